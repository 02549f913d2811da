/* What the commands share that redraw a screen of tables. Each screen is made from one look. */
#pragma once

#include "commands.h"

extern const struct cli_option live_interval, live_count;

/* A table of the list that has this name in a look. */
struct live_section {
	const char *name;
	const struct output_column *columns;
};

void live_print_sections(const json_t *look, const struct live_section *sections, size_t count,
			 int most_rows, int lines);

/* Takes @look. @print is told how many lines it may use. Returns false if the output has failed. */
bool live_show(json_t *look, enum output_format format,
	       void (*print)(const json_t *look, int lines));

/* Waits for the next look. Returns false if enough have been shown, or a signal says so. */
bool live_wait(const struct cli_line *line, uint64_t shown);
