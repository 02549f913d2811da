/* Reads the lines of a topology file, and of those that it includes, into a draft. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "draft.h"
#include "gsad/io/textfile.h"
#include "line.h"

#define MAX_INCLUDE_DEPTH 8
#define EXTENDED2_SHIFT 4 /* ibnetdiscover prints both fields of extended speeds as one mask */

/* What the next node of a type gets. The first GUIDs are ibsim's, so that scripts carry over. */
struct supply {
	uint64_t base_guid;
	uint64_t next_guid;
	uint32_t vendor_id;
	uint16_t device_id;
};

/* The settings that stand right before a node's line. */
struct preamble {
	bool given[SETTING_RATE];
	uint64_t values[SETTING_RATE];
	uint64_t port_guid;
	bool open;
};

struct reader {
	struct draft draft;
	struct textfile *files[MAX_INCLUDE_DEPTH]; /* the last is being read */
	uint32_t file_indexes[MAX_INCLUDE_DEPTH];
	unsigned int depth;
	size_t finished_size;
	struct place place;
	struct supply supplies[NODE_ROUTER + 1];
	struct preamble preamble;
	struct rate_masks default_masks;
	uint32_t line_total;
	uint32_t port_total;
	bool rates_dumped; /* the last link had its rate in a comment */
};

#define refuse(reader, ...) draft_fail(&(reader)->draft, (reader)->place, __VA_ARGS__)

static struct rate_masks overlay_masks(struct rate_masks masks, const struct rate_masks *over)
{
	for (int i = 0; i < MASK_COUNT; i++) {
		if (over->given[i]) {
			masks.bits[i] = over->bits[i];
			masks.given[i] = true;
		}
	}
	return masks;
}

/* ibsim's default is 4xSDR, and it reads a speed of 0 as QDR. */
static struct link_rate rate_from_masks(const struct rate_masks *masks)
{
	struct speed_bits speeds = {
		.base = masks->bits[MASK_SPEED],
		.extended = masks->bits[MASK_EXTENDED] & (BIT(EXTENDED2_SHIFT) - 1),
		.extended2 = masks->bits[MASK_EXTENDED] >> EXTENDED2_SHIFT,
	};

	if (masks->given[MASK_SPEED] && !speeds.base)
		speeds.base = speed_table[SPEED_QDR].bit.base;
	return (struct link_rate){
		masks->given[MASK_WIDTH] ? width_widest(masks->bits[MASK_WIDTH]) : WIDTH_4X,
		speed_fastest(speeds),
	};
}

static void read_setting(struct reader *reader, const struct line *line)
{
	struct preamble *preamble = &reader->preamble;
	struct supply *supply = &reader->supplies[line->type];

	if (line->setting == SETTING_RATE) {
		reader->default_masks = overlay_masks(reader->default_masks, &line->masks);
		return;
	}
	preamble->open = true;
	preamble->given[line->setting] = true;
	preamble->values[line->setting] = line->value;
	if (line->setting != SETTING_GUID)
		return;
	if (!line->relative)
		supply->base_guid = line->value;
	supply->next_guid = supply->base_guid + (line->relative ? line->value : 0);
	preamble->port_guid = line->port_guid;
}

static void identify_node(struct reader *reader, struct topology_node *node)
{
	const struct preamble *preamble = &reader->preamble;
	struct supply *supply = &reader->supplies[node->type];

	if (preamble->given[SETTING_VENDOR])
		supply->vendor_id = (uint32_t)preamble->values[SETTING_VENDOR];
	if (preamble->given[SETTING_DEVICE])
		supply->device_id = (uint16_t)preamble->values[SETTING_DEVICE];
	node->vendor_id = supply->vendor_id;
	node->device_id = supply->device_id;

	if (!preamble->given[SETTING_GUID])
		node->guid = identifier_guid(node->identifier);
	if (!node->guid) {
		node->guid = supply->next_guid;
		supply->next_guid += 1 + last_end_port(node);
	}
	node->system_guid = preamble->values[SETTING_SYSTEM_GUID];
	if (!node->system_guid)
		node->system_guid = node->guid;
	if (node->type == NODE_SWITCH)
		node->ports[0].guid = preamble->port_guid ? preamble->port_guid : node->guid;
	reader->preamble = (struct preamble){ 0 };
}

static int check_node(struct reader *reader, const struct line *line, const struct name *name)
{
	struct draft *draft = &reader->draft;

	if (name->node != NO_NODE)
		return refuse(
			reader, "duplicate node \"%s\"%s, first described on %s", name->text,
			identifier_guid(name->text) ? " and GUID" : "",
			draft_refer(draft, reader->place, draft->nodes[name->node].place).text);
	if (draft->topology->node_count == TOPOLOGY_MAX_NODES)
		return refuse(reader, "over the limit of %d nodes", TOPOLOGY_MAX_NODES);
	if (reader->port_total + line->port_count > TOPOLOGY_MAX_PORTS)
		return refuse(reader, "over the limit of %d ports in all", TOPOLOGY_MAX_PORTS);
	if (strlen(line->description) > NODE_DESCRIPTION_SIZE)
		draft_warn(draft, reader->place, "the description is cut to %d bytes",
			   NODE_DESCRIPTION_SIZE);
	return 0;
}

static int read_node(struct reader *reader, const struct line *line)
{
	struct draft *draft = &reader->draft;
	struct topology *topology = draft->topology;
	struct name *name = draft_name(draft, line->name);
	struct topology_node *node;
	struct draft_node *source;
	int status = name ? check_node(reader, line, name) : error_no_memory(draft->error);

	if (!status)
		status = topology_add_node(topology, line->type, line->port_count, draft->error);
	if (status)
		return status;
	name->node = topology->node_count - 1;
	node = &topology->nodes[name->node];
	node->identifier = strdup(line->name);
	source = draft_add_node(draft);
	if (!node->identifier || !source)
		return error_no_memory(draft->error);

	*source = (struct draft_node){ .place = reader->place, .first_link = draft->link_count };
	reader->port_total += line->port_count;
	snprintf(node->description, sizeof(node->description), "%s", line->description);
	identify_node(reader, node);
	if (node->type == NODE_SWITCH) {
		node->enhanced_port0 = line->enhanced_port0;
		node->ports[0].lid = line->lid;
		node->ports[0].lmc = line->lmc;
	}
	return 0;
}

static int check_link(struct reader *reader, const struct line *line)
{
	struct draft *draft = &reader->draft;
	uint32_t index = draft->topology->node_count - 1;
	const struct topology_node *node;
	const struct draft_link *twin;

	if (!draft->topology->node_count || reader->preamble.open)
		return refuse(reader, "this link has no Switch, Ca or Rt line above it");
	node = &draft->topology->nodes[index];
	if (line->port > node->port_count)
		return refuse(reader, "port %u is beyond the port count of \"%s\", which is %u",
			      line->port, node->identifier, node->port_count);
	twin = draft_find_link(draft, index, line->port);
	if (twin)
		return refuse(reader, "port %u of \"%s\" is cabled twice, here and on %s",
			      line->port, node->identifier,
			      draft_refer(draft, reader->place, twin->place).text);
	return 0;
}

static int read_link(struct reader *reader, const struct line *line)
{
	struct rate_masks masks = overlay_masks(reader->default_masks, &line->masks);
	struct draft *draft = &reader->draft;
	uint32_t index = draft->topology->node_count - 1;
	struct topology_node *node;
	const struct name *peer;
	struct draft_link *link;
	int status = check_link(reader, line);

	if (status)
		return status;
	peer = draft_name(draft, line->name);
	link = peer ? draft_add_link(draft) : NULL;
	if (!link)
		return error_no_memory(draft->error);
	*link = (struct draft_link){
		.place = reader->place,
		.node = index,
		.port = line->port,
		.peer = peer,
		.peer_port = line->peer_port,
		.peer_guid = line->peer_guid,
		.rate = line->rate.width ? line->rate : rate_from_masks(&masks),
		.rate_stated = line->rate.width || memchr(masks.given, true, sizeof(masks.given)),
		.dumped = line->dumped,
	};
	draft->nodes[index].link_count++;
	reader->rates_dumped = line->dumped && line->rate.width;

	node = &draft->topology->nodes[index];
	if (node->type != NODE_SWITCH)
		node->ports[line->port] = (struct topology_port){
			.guid = line->port_guid,
			.lid = line->lid,
			.lmc = line->lmc,
		};
	return 0;
}

static int push_file(struct reader *reader, const char *path)
{
	struct draft *draft = &reader->draft;
	struct textfile *file;
	int status = textfile_open(&file, path, TOPOLOGY_MAX_FILE_MIB * MEBIBYTE, draft->error);

	if (status)
		return status;
	reader->files[reader->depth] = file;
	reader->file_indexes[reader->depth++] = draft->file_count;
	draft->files[draft->file_count] = strdup(textfile_name(file));
	return draft->files[draft->file_count++] ? 0 : error_no_memory(draft->error);
}

static void pop_file(struct reader *reader)
{
	struct textfile *file = reader->files[--reader->depth];

	reader->finished_size += textfile_size(file);
	textfile_close(file);
}

/* Looks beside the including file, and then in the working directory, as ibsim does. */
static int read_include(struct reader *reader, const char *name)
{
	const char *parent = reader->draft.files[reader->place.file];
	const char *slash = strrchr(parent, '/');
	char beside[PATH_MAX];
	int status;

	if (reader->depth == MAX_INCLUDE_DEPTH)
		return refuse(reader, "includes are over the limit of %d levels",
			      MAX_INCLUDE_DEPTH);
	if (reader->draft.file_count == DRAFT_MAX_FILES)
		return refuse(reader, "over the limit of %d included files", DRAFT_MAX_FILES);
	if (slash && *name != '/' &&
	    snprintf(beside, sizeof(beside), "%.*s/%s", (int)(slash - parent), parent, name) <
		    (int)sizeof(beside) &&
	    !access(beside, F_OK))
		name = beside;
	status = push_file(reader, name);
	if (status)
		draft_blame(&reader->draft, reader->place);
	return status;
}

static int apply_line(struct reader *reader, const struct line *line)
{
	struct draft *draft = &reader->draft;

	if (line->doubt)
		draft_warn(draft, reader->place, "%s", line->doubt);
	switch (line->kind) {
	case LINE_ORIGIN:
		if (draft->origin_place.line)
			return 0;
		draft->origin_place = reader->place;
		draft->origin_guid = line->guid;
		draft->origin_port_guid = line->port_guid;
		return 0;
	case LINE_SETTING:
		read_setting(reader, line);
		return 0;
	case LINE_NODE:
		return read_node(reader, line);
	case LINE_LINK:
		return read_link(reader, line);
	case LINE_INCLUDE:
		return read_include(reader, line->name);
	default:
		return 0;
	}
}

static int read_line(struct reader *reader, const struct textfile *file, char *text)
{
	struct draft *draft = &reader->draft;
	bool unended = textfile_ends_in_line(file);
	bool is_word = !strpbrk(text, " \t#$>%"); /* unlike a prompt or a comment */
	struct line line;
	int status = line_parse(text, &line, draft->error);

	draft->end = reader->place;
	draft->ends_abruptly = unended && !line.rate.width && (line.kind != LINE_OTHER || is_word);

	if (status)
		return refuse(reader, "%s%s", unended ? "the file seems truncated: " : "",
			      draft->error->text);
	if (unended && line.kind == LINE_LINK && reader->rates_dumped && !line.rate.width)
		return refuse(reader, "the file is truncated within this link");
	return apply_line(reader, &line);
}

/* Reads a line of the innermost file, or closes that at its end. */
static int read_next(struct reader *reader)
{
	struct textfile *file = reader->files[reader->depth - 1];
	char *text;
	int status = textfile_read(file, &text, reader->draft.error);

	if (status <= 0) {
		pop_file(reader);
		return status;
	}
	reader->place.file = reader->file_indexes[reader->depth - 1];
	reader->place.line = textfile_line_number(file);
	if (++reader->line_total > TOPOLOGY_MAX_LINES)
		return refuse(reader, "over the limit of %d lines", TOPOLOGY_MAX_LINES);
	if (reader->finished_size + textfile_size(file) > TOPOLOGY_MAX_FILE_MIB * MEBIBYTE)
		return refuse(reader, "the included files are over the size limit of %d MiB",
			      TOPOLOGY_MAX_FILE_MIB);
	return *text ? read_line(reader, file, text) : 0;
}

static int read_files(struct reader *reader, const char *path)
{
	struct draft *draft = &reader->draft;
	int status = push_file(reader, path);

	while (!status && reader->depth)
		status = read_next(reader);
	while (reader->depth)
		pop_file(reader);
	if (status)
		return status;
	if (reader->preamble.open)
		return draft_fail(
			draft, draft->end,
			"the file is truncated: it ends before a node's Switch, Ca or Rt line");
	if (!draft->topology->node_count)
		return draft_fail(
			draft, draft->end,
			"no node found; expected the output of `ibnetdiscover` or an ibsim net file");
	return 0;
}

int netfile_load(struct topology *topology, const char *path, const struct topology_warner *warner,
		 struct error *error)
{
	struct reader reader = {
		.draft = { .topology = topology, .warner = warner, .error = error, .end.line = 1 },
		.supplies = {
			[NODE_ADAPTER] = { 0x100000, 0x100000, OUI_MELLANOX, DEVICE_CONNECTX6 },
			[NODE_SWITCH] = { 0x200000, 0x200000, OUI_MELLANOX, DEVICE_QUANTUM },
			[NODE_ROUTER] = { 0x300000, 0x300000, OUI_MELLANOX, DEVICE_QUANTUM },
		},
	};
	struct draft *draft = &reader.draft;
	int status = read_files(&reader, path);

	if (!status)
		status = draft_connect(draft);
	if (!status)
		status = draft_settle_guids(draft);
	if (!status) {
		draft_choose_origin(draft);
		status = draft_settle_lids(draft);
	}
	draft_free(draft);
	return status;
}
