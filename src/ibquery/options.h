/* ibquery's options. A new one is a constant here and a row in options.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "gsad/util/error.h"

enum option_id {
	OPTION_ADAPTER_NAME,
	OPTION_PORT,
	OPTION_DIRECTED,
	OPTION_GUID,
	OPTION_NAME,
	OPTION_TIMEOUT,
	OPTION_RETRIES,
	OPTION_M_KEY,
	OPTION_SM_KEY,
	OPTION_PKEY_INDEX,
	OPTION_JSON,
	OPTION_NUMERIC,
	OPTION_SHOW_KEYS,
	OPTION_HELP,
	OPTION_VERSION,

	/* The rest are for the commands that name them. */
	OPTION_FIRST_SPECIAL,
	OPTION_RATE_ADAPTER = OPTION_FIRST_SPECIAL,
	OPTION_COUNT,
	OPTION_INTERVAL,
	OPTION_SERVICE,
	OPTION_RAW_CM,
	OPTION_WINDOW,
	OPTION_COUNTERS,
	OPTION_DOT,
	OPTION_END,
};

struct option_value {
	bool given;
	uint64_t number; /* or its default; durations are nanoseconds */
	const char *text;
};

/* Moves the words that are no options to the end of @argv. Returns the first's index, or -EINVAL.
 */
int options_parse(struct option_value values[static OPTION_END], int argc, char **argv,
		  struct error *error);

/* "json" */
const char *option_name(enum option_id id);

void options_print_help(FILE *out);
