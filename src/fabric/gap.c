#include "gsad/fabric/gap.h"

#include <stdio.h>

char *gap_route(const struct fabric *fabric, const struct fabric_gap *gap,
		char text[static DR_PATH_TEXT_SIZE])
{
	const struct fabric_node *node = &fabric->nodes[gap->node];
	struct dr_path path = { 0 };

	if (gap->node != fabric->origin)
		fabric_path_to(fabric, &node->ports[gap->port ?: node->entry_port], &path);
	if (gap_is_beyond(gap))
		dr_path_extend(&path, gap->port);
	return dr_path_text(&path, text);
}

char *gap_text(const struct fabric *fabric, const struct fabric_gap *gap,
	       char text[static GAP_TEXT_SIZE])
{
	char route[DR_PATH_TEXT_SIZE], name[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	char port[sizeof("behind port 254 of ")] = "";

	if (gap->port)
		snprintf(port, sizeof(port), "%sport %u of ", gap_is_beyond(gap) ? "behind " : "",
			 gap->port);
	escape_text(name, sizeof(name), fabric_node_name(&fabric->nodes[gap->node]),
		    NODE_DESCRIPTION_SIZE);
	snprintf(text, GAP_TEXT_SIZE, "route %s (%s\"%s\"): %s: %s", gap_route(fabric, gap, route),
		 port, name, fabric_part_name(gap->part), fabric_gap_reason(gap));
	return text;
}
