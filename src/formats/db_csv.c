#include "db_csv.h"

#include <inttypes.h>
#include <strings.h>

#include "gsad/io/pasted.h"
#include "gsad/util/parse.h"

#define START "START_"
#define END "END_"
#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static size_t find_column(const struct database *database, const char *names)
{
	for (;; names += strcspn(names, "|") + 1) {
		size_t length = strcspn(names, "|");

		for (size_t i = 0; i < database->headings->count; i++) {
			const char *heading = database->headings->fields[i];

			if (!strncasecmp(heading, names, length) && !heading[length])
				return i;
		}
		if (!names[length])
			return SIZE_MAX;
	}
}

const char *db_text(const struct database *database, const char *names)
{
	return csv_row_field(database->row, find_column(database, names));
}

bool db_value(struct database *database, size_t column, uint64_t max, uint64_t *value)
{
	const char *text = csv_row_field(database->row, column);

	if (!*text || !strcmp(text, "N/A") || !strcmp(text, "-1"))
		return false;
	if (!parse_number(text, max, value))
		return true;
	if (!database->error)
		database->error = load_fail(database->listing.load,
					    "%s is \"%s\", which is no number up to %" PRIu64,
					    database->headings->fields[column], text, max);
	return false;
}

bool db_lookup(struct database *database, const char *names, uint64_t max, uint64_t *value)
{
	return db_value(database, find_column(database, names), max, value);
}

uint64_t db_optional(struct database *database, const char *names, uint64_t max)
{
	uint64_t value;

	return db_lookup(database, names, max, &value) ? value : 0;
}

uint64_t db_number(struct database *database, const char *names, uint64_t max)
{
	uint64_t value;

	if (db_lookup(database, names, max, &value))
		return value;
	if (!database->error)
		database->error = load_fail(database->listing.load, "the row has no %.*s",
					    (int)strcspn(names, "|"), names);
	return 0;
}

/* The NAME of a line that is @marker and a NAME. A spreadsheet adds empty fields to it. */
static const char *marked_name(char *line, const char *marker)
{
	char *end;

	if (strncmp(line, marker, strlen(marker)) != 0)
		return NULL;
	end = line + strspn(line, NAME_LETTERS);
	if (end[strspn(end, ",")])
		return NULL;
	*end = '\0';
	return line + strlen(marker);
}

static bool claims_db_csv(char *line)
{
	return marked_name(line, START);
}

/* A description may have a lone quote, so a row ends with its line. */
static int split(struct database *database, struct csv_row *row, const char *line)
{
	struct load *load = database->listing.load;
	int status = csv_row_feed(row, line, textfile_line_number(load->file), load->error);

	if (!status)
		status = csv_row_finish(row, load->error);
	if (status < 0)
		load_blame(load);
	return MIN(status, 0);
}

static int read_row(struct database *database, const struct db_section *section, const char *line)
{
	int err;

	if (!database->headings->count)
		return split(database, database->headings, line);
	err = split(database, database->row, line);
	if (!err)
		err = section->read(database);
	return database->error ? database->error : err;
}

/* @section is NULL for one to skip. */
static int read_section(struct database *database, const struct db_section *section)
{
	struct load *load = database->listing.load;
	unsigned int start = textfile_line_number(load->file);
	char *line;
	int status;

	database->headings->count = 0;
	while ((status = load_line(load, &line)) > 0) {
		line = pasted_tidy(line);
		if (marked_name(line, END))
			return 0;
		if (!section || !line[strspn(line, ",")] || *line == '#')
			continue;
		status = read_row(database, section, line);
		if (status)
			return status;
	}
	return status ? status
		      : load_fail(load, "the file is cut short, in the section from line %u",
				  start);
}

static int read_sections(struct database *database)
{
	struct load *load = database->listing.load;
	uint32_t seen = 0;
	char *line;
	int status;

	while ((status = load_line(load, &line)) > 0) {
		const char *name = marked_name(pasted_tidy(line), START);
		size_t i = 0;

		if (!name)
			continue;
		while (i < db_section_count && strcmp(name, db_sections[i].name) != 0)
			i++;
		seen |= 1U << i;
		status = read_section(database, i < db_section_count ? &db_sections[i] : NULL);
		if (status)
			return status;
	}
	for (size_t i = 0; !status && i < db_section_count; i++)
		if (db_sections[i].required && !(seen & 1U << i))
			return load_fail(load, "the file has no section %s", db_sections[i].name);
	return status;
}

static int read_db_csv(struct load *load)
{
	struct database database = { .listing.load = load,
				     .headings = csv_row_create(','),
				     .row = csv_row_create(',') };
	int err = database.headings && database.row ? read_sections(&database)
						    : error_no_memory(load->error);

	csv_row_destroy(database.row);
	csv_row_destroy(database.headings);
	map_clear(&database.listing.nodes);
	return err;
}

const struct format db_csv_format = {
	.claims = claims_db_csv,
	.read = read_db_csv,
	.takes_routes = true,
};
