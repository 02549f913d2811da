#include "cabling_columns.h"

#include <ctype.h>
#include <string.h>

#define HEADING_SIZE 32

const char *const cabling_headings[] = { "StartDevice", "StartPort", "EndDevice", "EndPort" };

/* A heading is a word for the side and one for the thing, in either order. */
static const char *const sides[2][9] = {
	{ "start", "from", "source", "src", "local", "a", "aside", "1" },
	{ "end", "to", "destination", "dest", "dst", "remote", "b", "bside", "2" },
};
static const char *const things[2][7] = {
	{ "device", "devicename", "node", "name", "host", "hostname", "switch" },
	{ "port", "portnumber", "interface" },
};

/* Only letters and digits count, and nothing up to a colon: "#Fields:StartDevice". */
static void simplify(const char *text, char heading[static HEADING_SIZE])
{
	const char *colon = strchr(text, ':');
	size_t length = 0;

	for (text = colon && colon[1] ? colon : text; *text && length < HEADING_SIZE - 1; text++)
		if (isalnum((unsigned char)*text))
			heading[length++] = (char)tolower((unsigned char)*text);
	heading[length] = '\0';
}

static bool is_joined(const char *heading, const char *first, const char *second)
{
	return !strncmp(heading, first, strlen(first)) && !strcmp(heading + strlen(first), second);
}

static bool names_thing(const char *heading, const char *side, bool port)
{
	for (size_t i = 0; i < ARRAY_SIZE(*things) && things[port][i]; i++)
		if (is_joined(heading, side, things[port][i]) ||
		    is_joined(heading, things[port][i], side))
			return true;
	return false;
}

/* How well @heading fits: "From Device" before "From", and that before a bare "Device". */
static unsigned int fit(const char *heading, enum cabling_column column)
{
	const char *const *words = sides[column >= END_DEVICE];
	bool port = column == START_PORT || column == END_PORT;

	for (size_t i = 0; i < ARRAY_SIZE(*sides) && words[i]; i++) {
		if (names_thing(heading, words[i], port))
			return 3;
		if (!port && strlen(heading) > 1 && !strcmp(heading, words[i]))
			return 2;
	}
	return names_thing(heading, "", port);
}

unsigned int cabling_find_columns(const struct csv_row *row, size_t columns[static CABLING_COLUMNS])
{
	unsigned int found = 0;

	for (enum cabling_column column = 0; column < CABLING_COLUMNS; column++) {
		unsigned int best = 0;

		columns[column] = NO_COLUMN;
		for (size_t i = 0; i < row->count; i++) {
			char heading[HEADING_SIZE];

			/* Where a sheet has the same headings twice, the second are the end's. */
			if (column >= END_DEVICE && i == columns[column - END_DEVICE])
				continue;
			simplify(row->fields[i], heading);
			if (fit(heading, column) > best) {
				best = fit(heading, column);
				columns[column] = i;
			}
		}
		found += best > 0;
	}
	return found;
}
