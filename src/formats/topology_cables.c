/* Joins the two ends of each link, and tells a truncated file from one that was trimmed. */
#include "topology_draft.h"
#include "topology_line.h"

static const char *identifier(const struct draft *draft, uint32_t node)
{
	return draft->fabric->nodes[node].identifier;
}

static bool has_origin(const struct draft *draft)
{
	for (uint32_t i = 0; i < draft->fabric->node_count; i++) {
		if (draft->fabric->nodes[i].guid == draft->origin_guid)
			return true;
	}
	return !draft->origin_place.line;
}

static bool has_adapter(const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->node_count; i++) {
		if (fabric->nodes[i].type == NODE_ADAPTER)
			return true;
	}
	return false;
}

/*
 * People cut nodes out of a dump on purpose, so a missing node alone proves nothing. But
 * ibnetdiscover prints adapters after switches, and the one that it ran on last of all.
 */
static int check_missing_node(struct draft *draft, const struct draft_link *link, bool adapters)
{
	const char *name = link->peer->text;
	uint64_t guid = identifier_guid(name);

	if (guid && guid == draft->origin_guid)
		return draft_fail(
			draft, draft->end,
			"the file is truncated: \"%s\", where the dump was taken (%s), is never described",
			name, draft_refer(draft, draft->end, draft->origin_place).text);
	if (draft->ends_abruptly || (guid && *name == 'H' && !adapters))
		return draft_fail(draft, draft->end,
				  "the file seems truncated: \"%s\" of %s is never described", name,
				  draft_refer(draft, draft->end, link->place).text);
	return 0;
}

static int check_complete(struct draft *draft)
{
	uint32_t last = draft->fabric->node_count - 1;
	bool adapters = has_adapter(draft->fabric);

	if (draft->has_end_marker)
		return 0;
	if (!adapters && !has_origin(draft))
		return draft_fail(
			draft, draft->end,
			"the file is truncated: it describes no adapter, nor the node of %s",
			draft_refer(draft, draft->end, draft->origin_place).text);
	for (uint32_t i = 0; i < draft->link_count; i++) {
		const struct draft_link *link = &draft->links[i];
		int status = 0;

		if (link->peer->node == NO_NODE)
			status = check_missing_node(draft, link, adapters);
		else if (link->peer->node == last && link->dumped && !draft->nodes[last].link_count)
			status = draft_fail(draft, draft->end,
					    "the file is truncated: \"%s\" lacks its links",
					    link->peer->text);
		if (status)
			return status;
	}
	return 0;
}

/* Another line has put a cable in this port already. */
static int refuse_second_cable(struct draft *draft, const struct draft_link *link, uint32_t node,
			       uint8_t number)
{
	const struct fabric_port *port = &draft->fabric->nodes[node].ports[number];
	const struct draft_link *first = draft_find_link(draft, node, number);

	if (!first || first == link || first->peer->node != port->peer ||
	    first->peer_port != port->peer_port)
		first = draft_find_link(draft, port->peer, port->peer_port);
	return draft_fail(draft, link->place, "port %u of \"%s\" is cabled twice, here and on %s",
			  number, identifier(draft, node),
			  draft_refer(draft, link->place, first->place).text);
}

static struct link_rate agree_rate(struct draft *draft, const struct draft_link *first,
				   const struct draft_link *second)
{
	char here[LINK_RATE_NAME_SIZE], there[LINK_RATE_NAME_SIZE];

	if (!first->rate.width || !second->rate.width)
		return first->rate.width ? first->rate : second->rate;
	if (first->rate.width != second->rate.width || first->rate.speed != second->rate.speed)
		draft_warn(draft, second->place,
			   "the link is %s here and %s on %s; the slower holds",
			   link_rate_name(second->rate, here), link_rate_name(first->rate, there),
			   draft_refer(draft, second->place, first->place).text);
	if (link_rate_data_mbps(second->rate) < link_rate_data_mbps(first->rate))
		return second->rate;
	return first->rate;
}

static int connect_link(struct draft *draft, const struct draft_link *link)
{
	struct fabric *fabric = draft->fabric;
	struct fabric_port *near = &fabric->nodes[link->node].ports[link->port];
	uint32_t index = link->peer->node;
	struct fabric_node *peer = &fabric->nodes[index];
	struct link_rate rate = link->rate;
	struct fabric_port *far;

	if (link->peer_port > peer->port_count)
		return draft_fail(draft, link->place,
				  "port %u is beyond the port count of \"%s\", which is %u",
				  link->peer_port, peer->identifier, peer->port_count);
	far = &peer->ports[link->peer_port];
	if (far == near)
		return draft_fail(draft, link->place, "port %u of \"%s\" is cabled to itself",
				  link->port, peer->identifier);
	if (near->peer_port && (near->peer != index || near->peer_port != link->peer_port))
		return refuse_second_cable(draft, link, link->node, link->port);
	if (!near->peer_port && far->peer_port)
		return refuse_second_cable(draft, link, index, link->peer_port);

	if (near->peer_port)
		rate = agree_rate(draft, draft_find_link(draft, index, link->peer_port), link);
	else if (link->dumped && !draft_find_link(draft, index, link->peer_port))
		draft_warn(draft, link->place,
			   "\"%s\" does not list this link, which is made anyway",
			   peer->identifier);
	fabric_connect(near, far, rate);
	if (peer->type != NODE_SWITCH && !far->guid)
		far->guid = link->peer_guid;
	return 0;
}

/* The link stays down, so no other line may use its port. */
static int leave_unconnected(struct draft *draft, const struct draft_link *link)
{
	if (draft->fabric->nodes[link->node].ports[link->port].peer_port)
		return refuse_second_cable(draft, link, link->node, link->port);
	draft_warn(draft, link->place, "\"%s\" is never described, so this link stays down",
		   link->peer->text);
	return 0;
}

int draft_connect(struct draft *draft)
{
	int status = check_complete(draft);

	for (uint32_t i = 0; !status && i < draft->link_count; i++) {
		if (draft->links[i].peer->node != NO_NODE)
			status = connect_link(draft, &draft->links[i]);
	}
	for (uint32_t i = 0; !status && i < draft->link_count; i++) {
		if (draft->links[i].peer->node == NO_NODE)
			status = leave_unconnected(draft, &draft->links[i]);
	}
	return status;
}
