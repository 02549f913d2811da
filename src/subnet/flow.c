/* A flow, from the words of gsactl. */
#include <stdlib.h>

#include "gsad/node/host.h"
#include "gsad/subnet/traffic.h"
#include "gsad/util/array.h"
#include "gsad/util/hostlist.h"

#define MIN_GBPS 0.001
#define MAX_GBPS 100000
/* In a list, a name that is no host's may cost a look at every node. */
#define MAX_LOOKS 1000000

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
	struct node **sorted; /* the adapters, by host; NULL until a list needs them */
	size_t sorted_count;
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

static int compare_hosts(const char *a, const char *b)
{
	size_t a_length = strcspn(a, " "), b_length = strcspn(b, " ");

	return strncmp(a, b, MIN(a_length, b_length)) ?: (int)a_length - (int)b_length;
}

static int compare_adapters(const void *first, const void *second)
{
	const struct node *a = *(struct node *const *)first, *b = *(struct node *const *)second;

	return compare_hosts(a->description, b->description)
		       ?: strverscmp(a->description, b->description);
}

static int sort_adapters(struct reader *reader)
{
	if (reader->sorted)
		return 0;
	reader->sorted = calloc(reader->nodes->count, sizeof(struct node *));
	if (!reader->sorted)
		return error_no_memory(reader->error);
	node_set_for_each(node, reader->nodes)
		if (host_has_both(node, node))
			reader->sorted[reader->sorted_count++] = node;
	qsort(reader->sorted, reader->sorted_count, sizeof(struct node *), compare_adapters);
	return 0;
}

/* The first sorted adapter that does not come before the host @name. */
static size_t find_host(const struct reader *reader, const char *name)
{
	size_t low = 0, high = reader->sorted_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_hosts(reader->sorted[middle]->description, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int take_listed(void *context, const char *name)
{
	struct reader *reader = context;
	size_t first = find_host(reader, name), i = first;
	int err = 0;

	while (!err && i < reader->sorted_count &&
	       !compare_hosts(reader->sorted[i]->description, name))
		err = take_port(reader, first_cabled_port(reader->sorted[i++]));
	if (i > first)
		return err;
	reader->looks += reader->nodes->count;
	if (reader->looks > MAX_LOOKS)
		return error_set(
			reader->error, E2BIG,
			"on this subnet a list may have %u names that are not hosts' names",
			MAX_LOOKS / reader->nodes->count);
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
	return sort_adapters(reader) ?: hostlist_expand(text, take_listed, reader, reader->error);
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
	free(reader.sorted);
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
