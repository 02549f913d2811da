/* What follows from a record: links' rates, directed routes, and words for its gaps. */
#include "gsad/fabric/fabric.h"

bool fabric_multicasts(const struct fabric_node *node, uint16_t mlid, uint8_t port)
{
	size_t entry = mlid - LID_MULTICAST_BASE;

	return entry < node->mft_size && port <= node->port_count &&
	       node->mft[entry * fabric_mft_positions(node) + port / PORTS_PER_MFT_MASK] &
		       BIT(port % PORTS_PER_MFT_MASK);
}

struct link_rate fabric_port_best_rate(const struct fabric_port *port)
{
	return (struct link_rate){ width_widest(port->widths), speed_fastest(port->speeds) };
}

struct link_rate fabric_link_rate(const struct fabric *fabric, const struct fabric_port *port)
{
	struct link_rate near = port->rate, far = fabric_peer(fabric, port)->rate;

	/* The ends differ if only one of them could tell FDR10 from QDR. */
	return !near.width || far.speed > near.speed ? far : near;
}

struct link_rate fabric_link_best_rate(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(fabric, port);

	return rate_best((struct link_abilities){ port->widths, port->speeds },
			 (struct link_abilities){ peer->widths, peer->speeds });
}

uint32_t fabric_link_count(const struct fabric *fabric)
{
	uint32_t count = 0;

	fabric_for_each_node(node, fabric)
		fabric_for_each_port(port, node)
			count += fabric_starts_link(port);
	return count;
}

bool fabric_path_to(const struct fabric *fabric, const struct fabric_port *port,
		    struct dr_path *path)
{
	uint8_t backwards[DR_PATH_MAX_HOPS], hops = 0;

	/* An adapter's port answers only what arrives by its own cable. */
	while (fabric_end_port(fabric, port) != fabric_origin(fabric)) {
		const struct fabric_node *node = fabric_node_of(fabric, port);

		port = fabric_peer(fabric,
				   fabric_is_switch(node) ? &node->ports[node->entry_port] : port);
		if (!port || hops == DR_PATH_MAX_HOPS)
			return false;
		backwards[hops++] = port->number;
	}
	*path = (struct dr_path){ 0 };
	while (hops)
		dr_path_extend(path, backwards[--hops]);
	return true;
}

const char *fabric_part_name(enum fabric_part part)
{
	static const char *const names[] = {
		"NodeInfo",
		"NodeDescription",
		"SwitchInfo",
		"GeneralInfo",
		"LinearForwardingTable",
		"MulticastForwardingTable",
		"AdaptiveRouting",
		"PortInfo",
		"MellanoxPortInfo",
		"PortCounters",
		"P_KeyTable",
		"SLtoVLMappingTable",
		"SMInfo",
	};

	return NAME_IN(names, __builtin_ffs(part) - 1, "unknown");
}

const char *fabric_gap_reason(const struct fabric_gap *gap)
{
	static const char *const reasons[] = {
		[GAP_NO_ANSWER] = "no answer",
		[GAP_IMPOSSIBLE] = "an impossible answer",
		[GAP_TOO_FAR] = "too far for a directed route",
		[GAP_TOO_MANY] = "too many nodes",
		[GAP_NO_LID] = "no LID",
		[GAP_NOT_ACTIVE] = "the port is not Active",
		[GAP_OVER_BUDGET] = "over the budget of requests",
	};

	return NAME_IN(reasons, gap->reason, status_text(gap->status));
}
