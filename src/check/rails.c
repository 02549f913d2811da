/*
 * Where hosts have several adapters and each leaf takes the same one of every host, that is the
 * leaf's rail. A host that is cabled otherwise sends over the spines what should stay in a leaf.
 */
#include <stdlib.h>

#include "checker.h"

struct plug {
	const struct fabric_node *node;
	const struct fabric_port *port;
	size_t host_size; /* how many its host has */
};

struct rail {
	const struct plug *usual; /* a plug of the kind that leads */
	size_t lead, votes, plugs;
};

/* "mlx5_0", after the host's name. */
static const char *device_of(const struct plug *plug)
{
	const char *device = plug->node->description + strcspn(plug->node->description, " ");

	return device + strspn(device, " ");
}

static bool is_same_kind(const struct plug *a, const struct plug *b)
{
	return a->port->number == b->port->number && !strcmp(device_of(a), device_of(b));
}

static int compare_plugs(const void *first, const void *second)
{
	const struct plug *a = first, *b = second;
	int order = strcmp(a->node->description, b->node->description);

	if (!order)
		order = (int)a->node->index - (int)b->node->index;
	return order ? order : a->port->number - b->port->number;
}

/* Sorts them by host, and keeps those of hosts that have several. */
static size_t keep_railed(struct plug *plugs, size_t count)
{
	size_t kept = 0, size;

	qsort(plugs, count, sizeof(*plugs), compare_plugs);
	for (size_t first = 0; first < count; first += size) {
		size = 1;
		while (first + size < count &&
		       nodes_share_host(plugs[first].node, plugs[first + size].node))
			size++;
		for (size_t i = 0; size > 1 && i < size; i++) {
			plugs[kept] = plugs[first + i];
			plugs[kept++].host_size = size;
		}
	}
	return kept;
}

static bool is_clear_majority(size_t part, size_t whole)
{
	return part > 1 && 3 * part >= 2 * whole;
}

/* Boyer and Moore's vote for each leaf. Returns whether the fabric is built in rails. */
static bool elect(struct rail *rails, const struct plug *plugs, size_t count)
{
	size_t on_rail = 0;

	for (const struct plug *plug = plugs; plug < plugs + count; plug++) {
		struct rail *rail = &rails[plug->port->peer];

		if (!rail->lead)
			rail->usual = plug;
		rail->lead = is_same_kind(plug, rail->usual) ? rail->lead + 1 : rail->lead - 1;
		rail->plugs++;
	}
	for (const struct plug *plug = plugs; plug < plugs + count; plug++) {
		struct rail *rail = &rails[plug->port->peer];

		rail->votes += is_same_kind(plug, rail->usual);
		on_rail += is_same_kind(plug, rail->usual);
	}
	return is_clear_majority(on_rail, count);
}

/*
 * A host that names its adapters otherwise, or is a smaller kind of server, has no rails to keep.
 */
static bool is_astray(const struct rail *rail, const struct plug *plug, const struct plug *host)
{
	if (!is_clear_majority(rail->votes, rail->plugs) || is_same_kind(plug, rail->usual) ||
	    2 * plug->host_size <= rail->usual->host_size)
		return false;
	for (size_t i = 0; i < host->host_size; i++)
		if (is_same_kind(&host[i], rail->usual))
			return true;
	return false;
}

static void judge_host(struct checker *checker, const struct rail *rails, const struct plug *host)
{
	struct finding *finding = NULL;

	for (const struct plug *plug = host; plug < host + host->host_size; plug++) {
		const struct rail *rail = &rails[plug->port->peer];

		if (!is_astray(rail, plug, host))
			continue;
		if (finding)
			finding_append(finding, "; ");
		else
			finding = checker_add(checker, SEVERITY_WARNING, "rails", "wrong rail: ");
		finding_append(finding, "%s, where other hosts have %s:%u",
			       link_label(checker->fabric, plug->port).text, device_of(rail->usual),
			       rail->usual->port->number);
		checker_blame_link(checker, finding, plug->port);
	}
	finding_advise(finding,
		       "cable this host as its neighbours are, or correct its adapters' names");
}

static void judge_rails(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	struct plug *plugs = checker_alloc(checker, fabric_link_count(fabric), sizeof(*plugs));
	struct rail *rails = checker_alloc(checker, fabric->node_count, sizeof(*rails));
	size_t count = 0;

	if (plugs && rails) {
		fabric_for_each_node(node, fabric)
			fabric_for_each_port(port, node)
				if (port->peer_port && fabric_is_host(node) &&
				    fabric_is_switch(&fabric->nodes[port->peer]))
					plugs[count++] =
						(struct plug){ .node = node, .port = port };
		count = keep_railed(plugs, count);
		if (elect(rails, plugs, count))
			for (size_t i = 0; i < count; i += plugs[i].host_size)
				judge_host(checker, rails, &plugs[i]);
	}
	free(rails);
	free(plugs);
}

const struct check check_rails = {
	.name = "topology",
	.run = judge_rails,
};
