/* Reads the lines of a topology file, and of those that it includes, into a draft. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gsad/io/pasted.h"
#include "gsad/util/array.h"
#include "topology_draft.h"
#include "topology_line.h"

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
	bool ours; /* it promises an end marker, and the best rate of a port that runs below it */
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

	if (!memchr(masks->given, true, sizeof(masks->given)))
		return (struct link_rate){ 0 };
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

static void identify_node(struct reader *reader, struct fabric_node *node)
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
		supply->next_guid += 1U + (fabric_is_switch(node) ? 0 : node->port_count);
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
	if (strlen(line->description) > NODE_DESCRIPTION_SIZE)
		draft_warn(draft, reader->place, "the description is cut to %d bytes",
			   NODE_DESCRIPTION_SIZE);
	return 0;
}

static int read_node(struct reader *reader, const struct line *line)
{
	struct draft *draft = &reader->draft;
	struct name *name = draft_name(draft, line->name);
	struct fabric_node *node;
	struct draft_node *source;
	int status = name ? check_node(reader, line, name) : error_no_memory(draft->error);

	if (!status)
		status = load_add_node(draft->load, line->type, line->port_count, &node);
	if (status)
		return status;
	name->node = node->index;
	node->have = PART_DESCRIPTION;
	node->identifier = strdup(line->name);
	source = array_append(draft->nodes, draft->node_count);
	if (!node->identifier || !source)
		return error_no_memory(draft->error);

	*source = (struct draft_node){ .place = reader->place, .first_link = draft->link_count };
	snprintf(node->description, sizeof(node->description), "%s", line->description);
	identify_node(reader, node);
	if (node->type == NODE_SWITCH) {
		node->enhanced_port0 = line->enhanced_port0;
		node->ports[0].lid = line->lid;
		node->ports[0].lmc = line->lmc;
	}
	return node->guid ? 0 : refuse(reader, "a node's GUID may not be 0");
}

/* What the comments of `ibquery discover` add to the last node. */
static void amend_node(struct fabric_node *node, const struct line *line)
{
	size_t used = strlen(node->description);

	if (line->kind == LINE_MORE)
		snprintf(node->description + used, sizeof(node->description) - used, "%s",
			 line->description);
	else if (line->port && line->port <= node->port_count)
		fabric_port_support(&node->ports[line->port], line->best);
}

static int check_link(struct reader *reader, const struct line *line)
{
	struct draft *draft = &reader->draft;
	uint32_t index = draft->fabric->node_count - 1;
	const struct fabric_node *node;
	const struct draft_link *twin;

	if (!draft->fabric->node_count || reader->preamble.open)
		return refuse(reader, "this link has no Switch, Ca or Rt line above it");
	node = &draft->fabric->nodes[index];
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
	uint32_t index = draft->fabric->node_count - 1;
	struct fabric_port *port;
	const struct name *peer;
	struct draft_link *link;
	int status = check_link(reader, line);

	if (status)
		return status;
	peer = draft_name(draft, line->name);
	link = peer ? array_append(draft->links, draft->link_count) : NULL;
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
		.dumped = line->dumped,
	};
	draft->nodes[index].link_count++;
	reader->rates_dumped = line->dumped && line->rate.width;

	port = fabric_port_at(draft->fabric, index, line->port);
	if (reader->ours && link->rate.width)
		fabric_port_support(port, link->rate);
	if (fabric_end_port(draft->fabric, port) == port) {
		port->guid = line->port_guid;
		port->lid = line->lid;
		port->lmc = line->lmc;
	}
	return 0;
}

static int push_file(struct reader *reader, struct textfile *file)
{
	struct draft *draft = &reader->draft;

	draft->load->file = reader->files[reader->depth] = file;
	reader->file_indexes[reader->depth++] = draft->file_count;
	draft->files[draft->file_count] = strdup(textfile_name(file));
	return draft->files[draft->file_count++] ? 0 : error_no_memory(draft->error);
}

/* The first file is the loader's to close. */
static void pop_file(struct reader *reader)
{
	struct textfile *file = reader->files[--reader->depth];

	if (!reader->depth)
		return;
	reader->finished_size += textfile_size(file);
	textfile_close(file);
	reader->draft.load->file = reader->files[reader->depth - 1];
}

/* Looks beside the including file, and then in the working directory, as ibsim does. */
static int read_include(struct reader *reader, const char *name)
{
	const char *parent = reader->draft.files[reader->place.file];
	const char *slash = strrchr(parent, '/');
	struct textfile *file;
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
	status = textfile_open(&file, name, LOAD_MAX_MIB * MEBIBYTE, reader->draft.error);
	if (status)
		draft_blame(&reader->draft, reader->place);
	return status ? status : push_file(reader, file);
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
	case LINE_START:
		reader->ours = true;
		draft->has_end_marker = false;
		return 0;
	case LINE_END:
		draft->has_end_marker = reader->ours;
		return 0;
	case LINE_MORE:
	case LINE_SUPPORT:
		if (draft->node_count)
			amend_node(&draft->fabric->nodes[draft->node_count - 1], line);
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
	int status = load_line(reader->draft.load, &text);

	if (status <= 0) {
		pop_file(reader);
		return status;
	}
	reader->place.file = reader->file_indexes[reader->depth - 1];
	reader->place.line = textfile_line_number(file);
	if (reader->finished_size + textfile_size(file) > LOAD_MAX_MIB * MEBIBYTE)
		return refuse(reader, "the included files are over the size limit of %d MiB",
			      LOAD_MAX_MIB);
	text = pasted_tidy(text);
	return *text ? read_line(reader, file, text) : 0;
}

static int read_files(struct reader *reader)
{
	struct draft *draft = &reader->draft;
	int status = push_file(reader, draft->load->file);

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
	if (reader->ours && !draft->has_end_marker)
		return draft_fail(draft, draft->end,
				  "the file is truncated: its last line should be \"%s\"",
				  TOPOLOGY_END);
	return 0;
}

static void choose_origin(struct draft *draft)
{
	fabric_for_each_node(node, draft->fabric) {
		if (node->guid == draft->origin_guid) {
			load_set_origin(draft->load, node, draft->origin_port_guid);
			return;
		}
	}
	if (draft->origin_place.line)
		draft_warn(
			draft, draft->origin_place,
			"this node is never described, so the first adapter is the default node");
}

static int read_topology(struct load *load)
{
	struct reader reader = {
		.draft = { .fabric = load->fabric, .load = load, .error = load->error },
		.supplies = {
			[NODE_ADAPTER] = { 0x100000, 0x100000, OUI_MELLANOX, DEVICE_CONNECTX6 },
			[NODE_SWITCH] = { 0x200000, 0x200000, OUI_MELLANOX, DEVICE_QUANTUM },
			[NODE_ROUTER] = { 0x300000, 0x300000, OUI_MELLANOX, DEVICE_QUANTUM },
		},
	};
	struct draft *draft = &reader.draft;
	int status = read_files(&reader);

	if (!status && draft->node_count) {
		status = draft_connect(draft);
		choose_origin(draft);
	}
	if (!status && draft->node_count)
		status = draft_survey(draft);
	load->fabric->have = PART_DESCRIPTION | (reader.ours ? PART_SUPPORTED : 0);
	draft_free(draft);
	return status;
}

static bool claims_topology(char *text)
{
	struct error error;
	struct line line;

	return line_parse(text, &line, &error) || line.kind != LINE_OTHER;
}

const struct format topology_format = { .claims = claims_topology, .read = read_topology };
