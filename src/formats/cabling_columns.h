/* Which columns of a sheet hold a cable's two ends. */
#pragma once

#include <stdint.h>

#include "csv_row.h"

enum cabling_column {
	START_DEVICE,
	START_PORT,
	END_DEVICE,
	END_PORT,
	CABLING_COLUMNS,
};

#define NO_COLUMN SIZE_MAX

/* As we write them, and as NDT files have them. */
extern const char *const cabling_headings[CABLING_COLUMNS];

/* Takes @row for headings, and returns how many of the columns it has. */
unsigned int cabling_find_columns(const struct csv_row *row,
				  size_t columns[static CABLING_COLUMNS]);
