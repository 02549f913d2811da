/* A file of findings that are known, and no longer to be reported. docs/check.md has its form. */
#pragma once

#include "gsad/check/finding.h"
#include "gsad/io/json.h"
#include "gsad/util/error.h"

/* A zeroed one accepts nothing. */
struct accepted {
	json_t *keys; /* the worst severity that is accepted, by key */
};

/* Call accepted_free() in any case. */
int accepted_read(struct accepted *accepted, const char *path, struct error *error);
void accepted_free(struct accepted *accepted);

/* Frees the findings that are accepted, and returns how many they were. */
size_t accepted_remove(const struct accepted *accepted, struct findings *findings);

/* Adds @findings to the end of the file, which need not exist. */
int accepted_append(const char *path, const struct findings *findings, struct error *error);
