/* ibdiagnet 2's database: sections of CSV, each from START_NAME to END_NAME. */
#pragma once

#include "csv_row.h"
#include "listing.h"

struct database {
	struct listing listing;
	struct csv_row *headings, *row;
	int error; /* the first that a row's values gave */
};

/* Any section but these is skipped. */
struct db_section {
	const char *name;
	bool required;
	/* Reads database->row. */
	int (*read)(struct database *database);
};

extern const struct db_section db_sections[];
extern const size_t db_section_count;

/*
 * The row's value under the first of @names, which '|' divides, in any case. False if there is no
 * such column or the value is "N/A". One that is no number up to @max sets database->error.
 */
bool db_lookup(struct database *database, const char *names, uint64_t max, uint64_t *value);
bool db_value(struct database *database, size_t column, uint64_t max, uint64_t *value);

/* 0 where db_lookup() gives false. */
uint64_t db_optional(struct database *database, const char *names, uint64_t max);
/* The same, but that sets database->error. */
uint64_t db_number(struct database *database, const char *names, uint64_t max);
const char *db_text(const struct database *database, const char *names);
