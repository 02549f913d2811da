/*
 * Forwarding tables in a file beside a fabric's: fdbs from OpenSM or ibdiagnet, opensm-lfts.dump,
 * and the output of dump_fts or ibroute. All have a heading with a switch's GUID, and then a
 * hexadecimal LID and a decimal port on each line.
 */
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/io/pasted.h"
#include "reader.h"
#include "scan.h"

/* A line for each switch and LID: 21 million of them at 11,664 hosts. */
#define ROUTES_MAX_MIB 16384

struct tables {
	struct load *load;
	struct fabric_node *node; /* NULL in the table of a switch that the fabric lacks */
	uint32_t known, unknown;
};

static bool take_heading(char *text, uint64_t *guid)
{
	char *at = strstr(text, "dump_ucast_routes: Switch ");

	if (!at && !strncmp(text, "Unicast lids ", strlen("Unicast lids ")))
		at = strstr(text, " guid ");
	at = at ? strstr(at, "0x") : NULL;
	return at && take_number(&at, 16, guid);
}

static int read_route(struct tables *tables, char *text)
{
	uint64_t lid, port;

	if (!take_number(&text, 16, &lid) || lid > LID_UNICAST_MAX)
		return load_fail(tables->load, "this is no unicast LID");
	take_char(&text, ':');
	if (take_word(&text, "unreachable"))
		return 0;
	if (!take_number(&text, 10, &port) || port > LFT_NO_PORT)
		return load_fail(tables->load, "expected a port after the LID");
	if (fabric_set_routes(tables->node, (uint16_t)lid, &(uint8_t){ (uint8_t)port }, 1))
		return error_no_memory(tables->load->error);
	return 0;
}

static int read_line(struct tables *tables, char *text)
{
	uint64_t guid;

	if (text[0] == '0' && text[1] == 'x')
		return tables->node ? read_route(tables, text) : 0;
	/* `dump_fts -M` has rows like these. */
	if (!strncmp(text, "Multicast", strlen("Multicast")))
		tables->node = NULL;
	if (!take_heading(text, &guid))
		return 0;
	tables->node = fabric_node_by_guid(tables->load->fabric, guid);
	if (tables->node && !fabric_is_switch(tables->node))
		tables->node = NULL;
	if (!tables->node) {
		tables->unknown++;
		return 0;
	}
	tables->known++;
	return fabric_set_routes(tables->node, 0, NULL, 0);
}

/* A switch without a table is a gap in what is known, and not one that routes nothing. */
static int finish(const struct tables *tables, const char *name)
{
	struct load *load = tables->load;
	uint32_t lacking = 0;

	if (!tables->known) {
		load_warn(load, NULL, 0, "%s has no routes of this fabric, and is not used", name);
		return 0;
	}
	load->fabric->have |= PART_LFT;
	fabric_for_each_node(node, load->fabric) {
		struct fabric_gap gap = { .node = node->index, .part = PART_LFT };

		if (!fabric_is_switch(node) || node->have & PART_LFT)
			continue;
		lacking++;
		if (fabric_add_gap(load->fabric, gap))
			return error_no_memory(load->error);
	}
	if (lacking || tables->unknown)
		load_warn(load, NULL, 0,
			  "%s lacks %" PRIu32 " of the switches and has %" PRIu32
			  " others; is it cut short, or from another day?",
			  name, lacking, tables->unknown);
	return 0;
}

static int read_tables(struct load *load, const char *path)
{
	struct tables tables = { .load = load };
	char *line;
	int status = textfile_open(&load->file, path, ROUTES_MAX_MIB * MEBIBYTE, load->error);

	if (status)
		return status;
	while ((status = textfile_read(load->file, &line, load->error)) > 0) {
		status = read_line(&tables, pasted_tidy(line));
		if (status)
			break;
	}
	if (!status)
		status = finish(&tables, textfile_name(load->file));
	textfile_close(load->file);
	return status;
}

static int holds_routes(const struct dirent *entry)
{
	static const char *const marks[] = { "fdbs", "lfts", "dump_fts", "ibroute" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strstr(entry->d_name, marks[i]))
			return entry->d_type != DT_DIR && !strstr(entry->d_name, "mcfdbs");
	return false;
}

/*
 * How well the name of a file of routes goes with the fabric's: by how long they are the same, as
 * long as the rest is only what the tools put there. So monday.lst does not get tuesday.fdbs.
 */
static size_t kinship(const char *fabric, const char *routes)
{
	static const char *const rests[] = { "fdbs",	"lfts",	       "dump_fts", "ibroute",
					     "opensm.", "opensm-lfts", "osm." };
	size_t best = 0;

	for (size_t same = 0; routes[same]; same++) {
		for (size_t i = 0; i < ARRAY_SIZE(rests); i++)
			if (!strncmp(routes + same, rests[i], strlen(rests[i])))
				best = same + 1;
		/* "ibdiagnet2.fdbs" goes with "ibdiagnet2.db_csv", and "a-lfts" with "a.lst". */
		if (routes[same] != fabric[same] &&
		    !(strchr(".-_", routes[same]) && fabric[same] == '.'))
			break;
	}
	return best;
}

int route_tables_read(struct load *load)
{
	const char *slash = strrchr(load->path, '/'), *name = slash ? slash + 1 : load->path;
	int length = (int)(name - load->path);
	struct dirent **entries = NULL;
	char path[PATH_MAX];
	size_t best = 0;
	int count;

	snprintf(path, sizeof(path), "%.*s.", length, load->path);
	count = strcmp(load->path, "-") != 0 ? scandir(path, &entries, holds_routes, alphasort) : 0;
	for (int i = 0; i < count; i++) {
		size_t kin = strcmp(name, entries[i]->d_name) != 0
				     ? kinship(name, entries[i]->d_name)
				     : 0;

		if (kin > best) {
			best = kin;
			snprintf(path, sizeof(path), "%.*s%s", length, load->path,
				 entries[i]->d_name);
		}
		free(entries[i]);
	}
	free(entries);
	return best ? read_tables(load, path) : 0;
}
