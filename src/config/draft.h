/* The settings while they are being read, each with the line that it came from. */
#pragma once

#include "gsad/config/load.h"
#include "options.h"

struct origin {
	const char *file; /* NULL for a default */
	unsigned int line;
	unsigned int order; /* rises with each setting, across the files */
};

struct config_draft {
	const struct config_source *source;
	struct config config;
	struct origin option_origins[CONFIG_MAX_OPTIONS];
	struct origin override_origins[CONFIG_MAX_OVERRIDES];
	unsigned int settings_read;
};

/* Tells the source of something in a file, on a line of it unless that is 0. */
void draft_remark(const struct config_draft *draft, int priority, struct origin origin,
		  const char *format, ...) PRINTF(4, 5);
