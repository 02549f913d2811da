/*
 * The result of a check, as people and programs read it. The text and the page are made from the
 * JSON, so a client that is handed the JSON prints the same.
 */
#pragma once

#include <stdio.h>

#include "gsad/check/check.h"
#include "gsad/io/json.h"

/* docs/check.md has the members. @accepted is how many findings were left out. */
json_t *findings_json(const struct fabric *fabric, const struct check_result *result,
		      size_t accepted);

/* Adds "nodes", "places" and "hosts" to @object, which it returns. */
json_t *json_with_subjects(json_t *object, const struct finding *finding);

/* Unless @all, a check with very many findings shows only its first. */
void findings_print(FILE *out, const json_t *report, bool all);

/* "2 errors and 1 warning in 8 hosts, 6 switches and 16 links" */
void findings_print_summary(FILE *out, const json_t *report);

/* One page that needs no other file. Returns 0 or -ENOMEM. */
int findings_write_page(FILE *out, const struct fabric *fabric, const struct findings *findings,
			const json_t *report);

/* The same for what diff_fabrics() gives. */
json_t *changes_json(const struct findings *changes);
void changes_print(FILE *out, const json_t *report);
