#include "silence.h"

#define NODE_TEXT_SIZE (sizeof("adapter \"\"") + ESCAPED_SIZE(NODE_DESCRIPTION_SIZE))

/* How far the search has come. Each step returns false when it has found the cause. */
struct search {
	struct query *query;
	struct destination here;
	uint8_t node_info[SMP_DATA_SIZE];
	char node[NODE_TEXT_SIZE];
	uint64_t seen[DR_PATH_MAX_HOPS + 1];
	struct error cause;
};

#define conclude(search, ...) (error_format(&(search)->cause, __VA_ARGS__), false)

static bool read_here(struct search *search, uint16_t attribute, uint32_t modifier, uint8_t *data)
{
	return !smp_try(search->query, &search->here, attribute, modifier, data);
}

static bool at_switch(const struct search *search)
{
	return node_info_node_type(search->node_info) == NODE_SWITCH;
}

static bool arrive(struct search *search)
{
	char description[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	uint8_t text[SMP_DATA_SIZE] = { 0 };
	const char *name;

	if (!read_here(search, UMAD_SM_ATTR_NODE_INFO, 0, search->node_info))
		return false;
	read_here(search, UMAD_SM_ATTR_NODE_DESC, 0, text);
	name = name_map_name(&search->query->names, node_info_node_guid(search->node_info));
	escape_text(description, sizeof(description), name ?: (const char *)text, sizeof(text));
	snprintf(search->node, sizeof(search->node), "%s \"%s\"",
		 node_type_name(node_info_node_type(search->node_info)), description);
	search->seen[search->here.route.hops] = node_info_node_guid(search->node_info);
	return true;
}

static bool may_leave_by(struct search *search, uint8_t port)
{
	uint8_t own_port = node_info_local_port(search->node_info);

	if (!at_switch(search) && search->here.route.hops)
		return conclude(search, "%s is no switch, and forwards nothing", search->node);
	if (!at_switch(search) && port != own_port)
		return conclude(search, "the local port is %u, so a route starts with 0,%u",
				own_port, own_port);
	if (port > node_info_port_count(search->node_info))
		return conclude(search, "%s has no port %u", search->node, port);
	return true;
}

/* SMPs cross a link in Init; other packets need it Active. */
static bool link_carries(struct search *search, uint8_t port, enum port_state least)
{
	uint8_t info[SMP_DATA_SIZE];

	if (!read_here(search, UMAD_SM_ATTR_PORT_INFO, port, info))
		return conclude(search, "%s does not tell the state of port %u", search->node,
				port);
	if (port_info_state(info) < least)
		return conclude(search, "port %u of %s is %s (%s)", port, search->node,
				port_state_name(port_info_state(info)),
				physical_state_name(port_info_physical_state(info)));
	return true;
}

static bool cross(struct search *search, uint8_t port, enum port_state least)
{
	char route[DR_PATH_TEXT_SIZE];

	if (!may_leave_by(search, port) || !link_carries(search, port, least))
		return false;
	if (!dr_path_extend(&search->here.route, port))
		return conclude(search, "directed routes reach no further");
	if (arrive(search))
		return true;
	dr_path_text(&search->here.route, route);
	search->here.route.hops--;
	return conclude(search,
			"port %u of %s is up, but the node behind it (route %s) is silent: it is "
			"dead, or wants another M_Key (-y)",
			port, search->node, route);
}

static bool follow_route(struct search *search, const struct dr_path *route)
{
	for (unsigned int hop = 0; hop < route->hops; hop++)
		if (!cross(search, route->ports[hop], PORT_INIT))
			return false;
	return true;
}

static bool owns_lid(struct search *search, uint16_t lid)
{
	uint8_t info[SMP_DATA_SIZE];

	return read_here(search, UMAD_SM_ATTR_PORT_INFO, 0, info) && port_info_lid(info) &&
	       !((port_info_lid(info) ^ lid) >> port_info_lmc(info));
}

static bool find_exit(struct search *search, uint16_t lid, uint8_t *port)
{
	uint8_t info[SMP_DATA_SIZE], block[SMP_DATA_SIZE];
	uint8_t hops = search->here.route.hops;

	*port = node_info_local_port(search->node_info);
	if (!at_switch(search))
		return !hops || conclude(search, "the way ends at %s, which does not have LID %u",
					 search->node, lid);
	for (unsigned int hop = 0; hop < hops; hop++)
		if (search->seen[hop] == search->seen[hops])
			return conclude(search, "the forwarding tables loop back to %s",
					search->node);
	if (!read_here(search, UMAD_SM_ATTR_SWITCH_INFO, 0, info) ||
	    (lid <= switch_info_linear_top(info) &&
	     !read_here(search, UMAD_SM_ATTR_LINEAR_FT, lid / LFT_PER_BLOCK, block)))
		return conclude(search, "%s does not show its forwarding table", search->node);

	*port = lid <= switch_info_linear_top(info) ? block[lid % LFT_PER_BLOCK] : LFT_NO_PORT;
	if (*port == LFT_NO_PORT || !*port)
		return conclude(search, "%s has no route to LID %u", search->node, lid);
	return true;
}

static bool follow_lid(struct search *search, uint16_t lid, enum port_state least)
{
	uint8_t port;

	while (!owns_lid(search, lid))
		if (!find_exit(search, lid, &port) || !cross(search, port, least))
			return false;
	return true;
}

void diagnose_silence(struct query *query, const struct destination *to, const char *hint)
{
	struct search search = { .query = query };
	const struct error silence = query->error;

	if (!arrive(&search))
		error_format(
			&query->error,
			"%s: the local node answers no SMP either; does it want an M_Key (-y), or is it a virtual port?",
			silence.text);
	else if (to->lid ? follow_lid(&search, to->lid, hint ? PORT_ARMED : PORT_INIT)
			 : follow_route(&search, &to->route))
		error_format(&query->error, "%s: %s does answer a directed route; %s", silence.text,
			     search.node, hint ? hint : "the way back may be broken, or lossy");
	else
		error_format(&query->error, "%s: hop %u: %s", silence.text,
			     search.here.route.hops + 1, search.cause.text);
}
