/*
 * What gsad has learnt and keeps across restarts: a JSON object that starts with "format" and
 * "version". A version may gain members, and changes only when old readers would misread it.
 */
#pragma once

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#include "gsad/util/error.h"

struct state_format {
	const char *name;
	int version;
};

/* In $STATE_DIRECTORY, or else beside @socket_path, which may be NULL. "" if there is no place. */
void state_path(const char *socket_path, const char *name, char path[static PATH_MAX]);

/* Renames it to PATH.damaged, and logs why. */
void state_file_set_aside(const char *path, const struct error *why);

/*
 * Hands the file's object to @take, which returns 0, or -EINVAL if it is damaged and nothing was
 * taken. A file that is damaged or of another version is renamed to PATH.damaged, with a message
 * in the log. A missing file is no news. Returns whether the state was taken.
 */
bool state_file_load(const char *path, const struct state_format *format,
		     int (*take)(json_t *state, void *context, struct error *error), void *context);

/* Takes @state, which may be NULL for want of memory. The file is replaced atomically. */
int state_file_save(const char *path, const struct state_format *format, json_t *state,
		    struct error *error);
