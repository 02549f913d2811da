#include "lid_route.h"

#include "gsad/node/switch.h"

bool lid_route_trace(struct lid_route *route, const struct sa *sa, struct node_port *source,
		     const struct node_port *destination, uint16_t dlid)
{
	uint32_t capacity = lid_route_capacity(sa->nodes);
	struct node_port *port = source;

	route->exits = sa->exits;
	for (route->links = 0; port != destination; port = port->peer) {
		if (node_is_switch(port->node))
			port = node_port_at(port->node, switch_route(port->node, dlid));
		else if (route->links)
			return false;

		if (port && !port->number)
			return port == destination;
		if (!port || !port->peer || port_state(port) != PORT_ACTIVE ||
		    route->links == capacity)
			return false;
		route->exits[route->links++] = port;
	}
	return true;
}
