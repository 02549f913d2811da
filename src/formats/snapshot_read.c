/* Lines and members that it does not know are skipped, so that later writers may add some. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "gsad/io/pasted.h"
#include "gsad/util/array.h"
#include "gsad/util/escape.h"
#include "reader.h"
#include "scan.h"
#include "snapshot.h"

/* The largest subnet that has LIDs for all its nodes needs a gigabyte for its routes. */
#define MAX_FILE_MIB 4095
#define MAX_TABLES_MIB 1536
#define MAX_COLUMNS 256
#define UNKNOWN_COLUMN MAIN_COUNTERS

struct reader {
	struct load *load;
	struct fabric *fabric;
	struct fabric_node *node; /* that the following lines are about */
	struct fabric_port *port; /* likewise */
	uint8_t columns[MAX_COLUMNS];
	size_t column_count;
	size_t table_bytes;
	bool ended;
};

#define refuse(reader, ...) load_fail((reader)->load, __VA_ARGS__)

static int check_memory(struct reader *reader, int status)
{
	return status ? error_no_memory(reader->load->error) : 0;
}

/* Ends the word in place. NULL at the end of the line. */
static char *next_word(char **text, const char *ends)
{
	char *word = skip_blanks(*text), *end = word + strcspn(word, ends);

	*text = end + !!*end;
	*end = '\0';
	return *word ? word : NULL;
}

static size_t find_word(const char *word, const char *const *words, size_t count)
{
	size_t i = 0;

	while (i < count && strcasecmp(word, words[i]) != 0)
		i++;
	return i;
}

static bool parse_value(const struct member *member, char *text, uint64_t *value)
{
	*value = 0;
	if (member->kind == MEMBER_REASON) {
		*value = find_word(text, reason_words, GAP_REASONS);
		return *value < GAP_REASONS;
	}
	if (member->kind != MEMBER_PARTS)
		return take_number(&text, 10, value) && !*text &&
		       *value <= (member->max ?: UINT64_MAX >> (64 - 8 * member->size));
	for (const char *word; (word = next_word(&text, ","));)
		*value |= BIT(find_word(word, part_words, PART_WORDS)) & (BIT(PART_WORDS) - 1);
	return true;
}

static bool parse_member(const struct member *member, char *text, void *object)
{
	void *field = (char *)object + member->offset;
	uint64_t value;

	if (member->kind == MEMBER_RATE)
		return !link_rate_parse(text, field);
	if (member->kind == MEMBER_TEXT)
		return snprintf(field, member->size, "%s", unescape_text(text)) < member->size;
	if (!parse_value(member, text, &value))
		return false;
	member_set(member, object, value);
	return true;
}

/* Returns the parts that the members belong to, or -EINVAL. */
static int read_object(struct reader *reader, const struct object *type, char *text, void *object)
{
	size_t next = 0; /* they mostly come in order */
	int have = 0;

	for (char *name, *value; (name = next_word(&text, "=" BLANKS));) {
		size_t tried = 0;

		take_char(&text, '=');
		if (!take_quoted(&text, &value))
			value = next_word(&text, BLANKS);
		if (!value)
			return refuse(reader, "expected NAME=VALUE");
		for (; tried < type->count && strcasecmp(name, type->members[next].name) != 0;
		     tried++)
			next = (next + 1) % type->count;
		if (tried == type->count)
			continue;
		if (!parse_member(&type->members[next], value, object))
			return refuse(reader, "this is no value for %s", type->members[next].name);
		have |= type->members[next].part;
	}
	return have;
}

/* Turns the digits into bytes, in place. Returns how many units of @unit bytes, or -EINVAL. */
static int read_bytes(struct reader *reader, char *text, size_t unit)
{
	const char *in = skip_blanks(text);
	size_t count = 0;

	for (; digit_value(in[0]) < 16 && digit_value(in[1]) < 16; in += 2)
		text[count++] = (char)(digit_value(in[0]) << 4 | digit_value(in[1]));
	if (*in || count % unit)
		return refuse(reader, "expected hexadecimal digits, in groups of %zu", 2 * unit);
	return (int)(count / unit);
}

static int read_attribute(struct reader *reader, char *text)
{
	int count = read_bytes(reader, text, SMP_DATA_SIZE);

	if (count < 0 || count == 1)
		return MIN(count, 0);
	return refuse(reader, "expected %d hexadecimal digits", 2 * SMP_DATA_SIZE);
}

static int read_fabric(struct reader *reader, char *text)
{
	return read_object(reader, &fabric_object, text, reader->fabric);
}

static int read_columns(struct reader *reader, char *text)
{
	reader->column_count = 0;
	for (const char *name; (name = next_word(&text, BLANKS));) {
		enum counter counter;

		if (reader->column_count == MAX_COLUMNS)
			return refuse(reader, "over the limit of %d columns", MAX_COLUMNS);
		if (counter_find(name, &counter) || counter >= MAIN_COUNTERS)
			counter = UNKNOWN_COLUMN;
		reader->columns[reader->column_count++] = (uint8_t)counter;
	}
	return 0;
}

static int read_node(struct reader *reader, char *text)
{
	struct fabric_node node = { 0 };
	int have = read_object(reader, &node_object, text, &node), status;

	if (have < 0)
		return have;
	if (node.index != reader->fabric->node_count)
		return refuse(reader, "expected the node with index %" PRIu32,
			      reader->fabric->node_count);
	if (!node.type || !node.port_count || !node.guid)
		return refuse(reader, "a node needs a type, ports and a guid");
	status = load_add_node(reader->load, node.type, node.port_count, &reader->node);
	if (status)
		return status;
	node.ports = reader->node->ports;
	node.have = (uint16_t)have;
	*reader->node = node;
	reader->port = NULL;
	return 0;
}

static bool has_port(const struct fabric_node *node, unsigned int number)
{
	return number <= node->port_count && (number || fabric_is_switch(node));
}

static int read_port(struct reader *reader, char *text)
{
	struct fabric_port port = { .node = reader->node->index };
	int have = read_object(reader, &port_object, text, &port);

	if (have < 0)
		return have;
	if (!has_port(reader->node, port.number))
		return refuse(reader, "the node has no port %u", port.number);
	if (reader->port && port.number <= reader->port->number)
		return refuse(reader, "port %u comes after port %u", port.number,
			      reader->port->number);
	port.have = (uint16_t)have;
	port.peer = port.peer_port ? port.peer : 0;
	reader->port = &reader->node->ports[port.number];
	*reader->port = port;
	return 0;
}

static int read_switch_info(struct reader *reader, char *text)
{
	return read_attribute(reader, text)
		       ?: check_memory(reader,
				       fabric_set_switch_info(reader->node, (uint8_t *)text));
}

/* The port's own line has the last word, since it is the one that a person can edit. */
static int read_port_info(struct reader *reader, char *text)
{
	struct fabric_port *port = reader->port, own = *port;
	int status = read_attribute(reader, text);

	if (!status)
		status = check_memory(reader,
				      fabric_set_port_info(reader->fabric, port, (uint8_t *)text));
	own.info = port->info;
	own.have |= port->have & PART_PORT_INFO;
	*port = own;
	return status;
}

static size_t table_bytes(const struct fabric_node *node)
{
	return node->lft_size + sizeof(*node->mft) * node->mft_size * fabric_mft_positions(node);
}

/* One short line can ask for a table of any length. */
static int count_tables(struct reader *reader, size_t before)
{
	reader->table_bytes += table_bytes(reader->node) - before;
	if (reader->table_bytes > MAX_TABLES_MIB * MEBIBYTE)
		return refuse(reader, "the forwarding tables are over the limit of %d MiB",
			      MAX_TABLES_MIB);
	return 0;
}

static int read_lft(struct reader *reader, char *text)
{
	size_t before = table_bytes(reader->node);
	uint64_t lid = UINT64_MAX;
	int count;

	take_number(&text, 10, &lid);
	count = read_bytes(reader, text, 1);
	if (count < 0)
		return count;
	if (lid > LID_UNICAST_MAX + 1U - count)
		return refuse(reader, "expected unicast LIDs");
	return check_memory(reader, fabric_set_routes(reader->node, (uint16_t)lid, (uint8_t *)text,
						      (size_t)count))
		       ?: count_tables(reader, before);
}

static int read_mft(struct reader *reader, char *text)
{
	size_t before = table_bytes(reader->node), positions = fabric_mft_positions(reader->node);
	uint64_t mlid = 0;
	int count, status = 0;

	take_number(&text, 10, &mlid);
	count = read_bytes(reader, text, positions * sizeof(uint16_t));
	if (count < 0)
		return count;
	if (mlid < LID_MULTICAST_BASE || mlid > LID_PERMISSIVE - (unsigned int)count)
		return refuse(reader, "expected multicast LIDs");
	reader->node->have |= PART_MFT;
	for (unsigned int i = (unsigned int)(count * positions); !status && i--;)
		status = fabric_set_multicast(reader->node, (uint16_t)(mlid + i / positions),
					      (uint8_t)(i % positions),
					      (uint16_t)bits_get((uint8_t *)text, 16 * i, 16));
	return check_memory(reader, status) ?: count_tables(reader, before);
}

static int read_pkeys(struct reader *reader, char *text)
{
	int count = read_bytes(reader, text, sizeof(uint16_t)), status = 0;

	reader->port->have |= PART_PKEYS;
	for (int i = count; !status && i-- > 0;)
		status = fabric_set_pkey(reader->port, (uint16_t)i,
					 (uint16_t)bits_get((uint8_t *)text, 16 * i, 16));
	return count < 0 ? count : check_memory(reader, status);
}

static int read_sl2vl(struct reader *reader, char *text)
{
	int count = read_bytes(reader, text, SL2VL_SIZE), status = 0;

	if (count < 0)
		return count;
	if (count != 1 &&
	    (count != reader->node->port_count + 1 || !fabric_is_switch(reader->node)))
		return refuse(reader, "expected one table, or one for each port of a switch");
	for (size_t i = 0; !status && i < (size_t)count; i++)
		status = fabric_set_sl2vl(reader->fabric, reader->port, (uint8_t)i,
					  (uint8_t *)text + i * SL2VL_SIZE);
	return check_memory(reader, status);
}

static int read_counters(struct reader *reader, char *text)
{
	struct counts counts = { 0 };
	size_t column = 0;

	for (uint64_t value; column < reader->column_count; column++) {
		enum counter counter = reader->columns[column];
		bool saturated;

		if (take_char(&text, '-'))
			continue;
		if (!take_number(&text, 10, &value))
			break;
		saturated = take_char(&text, '+');
		if (counter == UNKNOWN_COLUMN)
			continue;
		counts.values[counter] = value;
		counts.present |= (uint32_t)BIT(counter);
		counts.saturated |= (uint32_t)saturated << counter;
	}
	if (column < reader->column_count || !at_end(text))
		return refuse(reader, "expected %zu counters, as there are columns",
			      reader->column_count);
	return check_memory(reader, fabric_set_counters(reader->port, &counts));
}

static int check_place(struct reader *reader, uint32_t node, unsigned int port)
{
	if (node >= reader->fabric->node_count || port > reader->fabric->nodes[node].port_count)
		return refuse(reader, "there is no port %u of node %" PRIu32, port, node);
	return 0;
}

static int read_manager(struct reader *reader, char *text)
{
	struct fabric_manager manager = { 0 };

	return read_object(reader, &manager_object, text, &manager)
		       ?: check_place(reader, manager.node, manager.port)
		       ?: check_memory(reader, fabric_add_manager(reader->fabric, manager));
}

static int read_gap(struct reader *reader, char *text)
{
	struct fabric_gap gap = { 0 };
	int status = read_object(reader, &gap_object, text, &gap)
			     ?: check_place(reader, gap.node, gap.port);

	/* A later writer may know more parts. */
	return status || !gap.part ? status
				   : check_memory(reader, fabric_add_gap(reader->fabric, gap));
}

static int read_item(struct reader *reader, const struct object *type, char *text, void *item)
{
	return item ? read_object(reader, type, text, item) : check_memory(reader, -ENOMEM);
}

static int read_member(struct reader *reader, char *text)
{
	struct fabric *fabric = reader->fabric;

	return read_item(reader, &member_object, text,
			 array_append(fabric->members, fabric->member_count));
}

static int read_path(struct reader *reader, char *text)
{
	struct fabric *fabric = reader->fabric;

	return read_item(reader, &path_object, text,
			 array_append(fabric->paths, fabric->path_count));
}

static bool leads_back(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer;

	if (port->peer >= fabric->node_count ||
	    port->peer_port > fabric->nodes[port->peer].port_count)
		return false;
	peer = fabric_peer(fabric, port);
	return port->number && peer != port && peer->peer == port->node &&
	       peer->peer_port == port->number;
}

static int read_end(struct reader *reader, char *text UNUSED)
{
	const struct fabric *fabric = reader->fabric;

	reader->ended = reader->load->has_origin = true;
	if (fabric->origin >= fabric->node_count ||
	    !has_port(&fabric->nodes[fabric->origin], fabric->origin_port) ||
	    fabric_end_port(fabric, fabric_origin(fabric)) != fabric_origin(fabric))
		return refuse(reader, "the origin is no end port of the snapshot");
	fabric_for_each_node(node, fabric)
		fabric_for_all_ports(port, node)
			if (port->peer_port && !leads_back(fabric, port))
				return refuse(reader,
					      "the peer of port %u of node %" PRIu32
					      " does not lead back to it",
					      port->number, node->index);
	return 0;
}

static int read_start(struct reader *reader, char *text)
{
	uint64_t version;

	if (reader->fabric->node_count)
		return refuse(reader, "a second snapshot starts here");
	if (!take_number(&text, 10, &version))
		return refuse(reader, "expected the number of the format's version");
	if (version != SNAPSHOT_VERSION)
		return refuse(reader,
			      "the snapshot has version %" PRIu64
			      " of the format, and this gsad reads version %d",
			      version, SNAPSHOT_VERSION);
	return 0;
}

enum owner {
	OF_FABRIC,
	OF_NODE,
	OF_SWITCH,
	OF_PORT,
};

/* The commonest first. */
static const struct line_type {
	const char *word;
	enum owner owner;
	int (*read)(struct reader *reader, char *text);
} line_types[] = {
	{ "port", OF_NODE, read_port },
	{ "port_info", OF_PORT, read_port_info },
	{ "counters", OF_PORT, read_counters },
	{ "sl2vl", OF_PORT, read_sl2vl },
	{ "pkeys", OF_PORT, read_pkeys },
	{ "lft", OF_SWITCH, read_lft },
	{ "mft", OF_SWITCH, read_mft },
	{ "switch_info", OF_SWITCH, read_switch_info },
	{ "node", OF_FABRIC, read_node },
	{ "member", OF_FABRIC, read_member },
	{ "path", OF_FABRIC, read_path },
	{ "gap", OF_FABRIC, read_gap },
	{ "manager", OF_FABRIC, read_manager },
	{ "columns", OF_FABRIC, read_columns },
	{ "fabric", OF_FABRIC, read_fabric },
	{ "end", OF_FABRIC, read_end },
	{ SNAPSHOT_MAGIC, OF_FABRIC, read_start },
};

static bool has_owner(const struct reader *reader, enum owner owner)
{
	return owner == OF_FABRIC ||
	       (reader->node && (owner != OF_SWITCH || fabric_is_switch(reader->node)) &&
		(owner != OF_PORT || reader->port));
}

static int read_line(struct reader *reader, char *text)
{
	const char *word = next_word(&text, BLANKS);

	for (size_t i = 0; word && i < ARRAY_SIZE(line_types); i++) {
		const struct line_type *type = &line_types[i];

		if (strcasecmp(word, type->word) != 0)
			continue;
		if (reader->ended && type->read != read_start)
			return refuse(reader, "this comes after the snapshot's end");
		if (!has_owner(reader, type->owner))
			return refuse(reader, "this belongs below a %s",
				      type->owner == OF_PORT	 ? "port"
				      : type->owner == OF_SWITCH ? "switch"
								 : "node");
		return type->read(reader, text);
	}
	return 0;
}

static int read_snapshot(struct load *load)
{
	struct reader reader = { .load = load, .fabric = load->fabric };
	char *line;
	int status;

	textfile_set_limit(load->file, MAX_FILE_MIB * MEBIBYTE);
	while ((status = load_line(load, &line)) > 0) {
		status = read_line(&reader, pasted_tidy(line));
		if (status && (reader.ended || !textfile_ends_in_line(load->file)))
			return status;
	}
	if (!status && !reader.ended)
		return load_fail(load,
				 "the snapshot is truncated: its last line should be \"end\"");
	return status;
}

static bool claims_snapshot(char *line)
{
	const char *word = next_word(&line, BLANKS);

	return word && !strcasecmp(word, SNAPSHOT_MAGIC) && is_digit(*skip_blanks(line));
}

const struct format snapshot_format = { .claims = claims_snapshot, .read = read_snapshot };
