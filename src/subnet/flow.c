/* A flow, from the words of gsactl. */
#include <stdlib.h>

#include "gsad/node/host.h"
#include "gsad/node/name_index.h"
#include "gsad/subnet/traffic.h"
#include "gsad/util/array.h"
#include "gsad/util/hostlist.h"

#define MIN_GBPS 0.001
#define MAX_GBPS 100000
/* A LID costs a look at every node, and most other names a dozen. */
#define MAX_LOOKS 4000000

static const struct form {
	const char *name;
	const char *command;
	uint8_t from, to, rate;
} forms[] = {
#define FORM(pattern, ...) [FLOW_##pattern] = { __VA_ARGS__ },
	FLOW_PATTERNS(FORM)
};

struct reader {
	const struct node_set *nodes;
	struct flow *flow;
	struct map places; /* by port: its place among the members, from 1 */
	bool sends, receives;
	uint64_t looks;
	struct error *error;
};

static int take_port(struct reader *reader, struct node_port *port)
{
	uintptr_t place = (uintptr_t)map_get(&reader->places, (uintptr_t)port);
	struct flow *flow = reader->flow;
	struct flow_member *member;

	if (node_is_switch(port->node))
		return error_set(reader->error, EINVAL,
				 "%s is a switch; traffic runs between adapters",
				 port->node->description);
	member = place ? &flow->members[place - 1] : array_append(flow->members, flow->count);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the members move as they grow */
	if (!member || map_put(&reader->places, (uintptr_t)port, (void *)(place ?: flow->count)))
		return error_no_memory(reader->error);
	member->port = port;
	member->sends |= reader->sends;
	member->receives |= reader->receives;
	return 0;
}

static struct node_port *first_cabled_port(struct node *node)
{
	node_for_each_physical_port(port, node)
		if (port->peer)
			return port;
	return node_first_port(node);
}

static int take_all(struct reader *reader)
{
	int err = 0;

	node_set_for_each(node, reader->nodes)
		if (!err && node->type == NODE_ADAPTER && first_cabled_port(node)->peer)
			err = take_port(reader, first_cabled_port(node));
	return err;
}

/* A host, a node or a port. */
static int take_name(struct reader *reader, const char *name)
{
	struct node_port *port;
	struct host host;
	int err = host_find(reader->nodes, name, &host, reader->error);

	if (err && strchr(name, ':'))
		return node_set_find_port(reader->nodes, name, &port, reader->error)
			       ?: take_port(reader, port);
	for (size_t i = 0; !err && i < host.count; i++)
		err = take_port(reader, first_cabled_port(host.adapters[i]));
	return err;
}

static uint32_t looks_for(const struct node_set *nodes, const char *name)
{
	struct name_search search;
	struct name_cursor cursor;
	uint32_t looks = 0;

	name_search_start(&search, name, NAME_NODE);
	for (cursor = name_cursor_for_search(nodes, &search); name_cursor_next(&cursor);)
		looks++;
	return looks;
}

static int take_listed(void *context, const char *name)
{
	struct reader *reader = context;

	reader->looks += looks_for(reader->nodes, name);
	if (reader->looks > MAX_LOOKS)
		return error_set(reader->error, E2BIG,
				 "the list has too many LIDs for a subnet of this size; "
				 "give hosts' names or GUIDs");
	return take_name(reader, name);
}

/* A description may look like a list, so the whole text is tried first. */
static int take_side(struct reader *reader, const char *text, bool sends)
{
	int err;

	reader->sends = sends;
	reader->receives = !sends;
	if (!*text)
		return take_all(reader);
	err = take_name(reader, text);
	if (!err || !strpbrk(text, ",["))
		return err;
	return hostlist_expand(text, take_listed, reader, reader->error);
}

/* The only receiver has nobody to send to. */
static void count_members(struct flow *flow)
{
	for (uint32_t i = 0; i < flow->count; i++)
		flow->receivers += flow->members[i].receives;
	for (uint32_t i = 0; i < flow->count; i++) {
		struct flow_member *member = &flow->members[i];

		member->sends &= flow->receivers > member->receives;
		flow->senders += member->sends;
	}
}

static int read_members(struct flow *flow, const struct node_set *nodes, struct error *error)
{
	struct reader reader = { .nodes = nodes, .flow = flow, .error = error };
	int err = take_side(&reader, flow->from, true) ?: take_side(&reader, flow->to, false);

	map_clear(&reader.places);
	if (err)
		return err;
	count_members(flow);
	return flow->senders ? 0 : error_set(error, EINVAL, "traffic needs two different adapters");
}

static int read_flow(struct flow *flow, const struct node_set *nodes, const char *const *arguments,
		     struct error *error)
{
	const struct form *form = &forms[flow->pattern];
	const char *rate = arguments[form->rate];
	char *end;

	flow->gbps = strtod(rate, &end);
	if (*end || !(flow->gbps >= MIN_GBPS && flow->gbps <= MAX_GBPS))
		return error_set(error, EINVAL, "\"%s\" is not a number of Gb/s from %g to %d",
				 rate, MIN_GBPS, MAX_GBPS);
	flow->from = strdup(arguments[form->from]);
	flow->to = strdup(arguments[form->to]);
	return flow->from && flow->to ? read_members(flow, nodes, error) : error_no_memory(error);
}

int flow_parse(struct flow **flow, const struct node_set *nodes, const char *command,
	       const char *const arguments[static FLOW_MAX_ARGUMENTS], struct error *error)
{
	enum flow_pattern pattern = 0;
	int err;

	while (strcmp(command, forms[pattern].command) != 0)
		if (++pattern == ARRAY_SIZE(forms))
			return error_set(error, EINVAL, "\"%s\" is not a pattern of traffic",
					 command);
	*flow = calloc(1, sizeof(**flow));
	if (!*flow)
		return error_no_memory(error);
	(*flow)->pattern = pattern;
	err = read_flow(*flow, nodes, arguments, error);
	if (err)
		flow_free(*flow);
	return err;
}

void flow_free(struct flow *flow)
{
	if (!flow)
		return;
	free(flow->from);
	free(flow->to);
	free(flow->members);
	free(flow);
}

const char *flow_pattern_name(enum flow_pattern pattern)
{
	return forms[pattern].name;
}
