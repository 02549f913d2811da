#include "gsad/topology/topology.h"

#include <stdlib.h>

#include "build.h"

void *array_grow(void *array, uint32_t count, size_t size)
{
	/* Its capacity doubles, so it is full whenever its count is a power of two. */
	return count & (count - 1) ? array : reallocarray(array, MAX(2 * (size_t)count, 1), size);
}

int topology_add_node(struct topology *topology, enum node_type type, uint8_t port_count,
		      struct error *error)
{
	struct topology_node *nodes =
		array_grow(topology->nodes, topology->node_count, sizeof(*nodes));
	struct topology_port *ports;

	if (!nodes)
		return error_no_memory(error);
	topology->nodes = nodes;
	ports = calloc(port_count + 1, sizeof(*ports));
	if (!ports)
		return error_no_memory(error);
	topology->nodes[topology->node_count++] = (struct topology_node){
		.type = type,
		.port_count = port_count,
		.vendor_id = OUI_MELLANOX,
		.device_id = type == NODE_SWITCH ? DEVICE_QUANTUM : DEVICE_CONNECTX6,
		.ports = ports,
	};
	return 0;
}

static void plug(struct topology_port *port, uint32_t peer, uint8_t peer_port,
		 struct link_rate rate)
{
	port->peer = peer;
	port->peer_port = peer_port;
	port->rate = rate;
}

void topology_connect(struct topology *topology, uint32_t a, uint8_t a_port, uint32_t b,
		      uint8_t b_port, struct link_rate rate)
{
	plug(&topology->nodes[a].ports[a_port], b, b_port, rate);
	plug(&topology->nodes[b].ports[b_port], a, a_port, rate);
}

int topology_load(struct topology *topology, const char *source,
		  const struct topology_warner *warner, struct error *error)
{
	int status;

	*topology = (struct topology){ 0 };
	if (shape_is_named(source))
		status = shape_build(topology, source, warner, error);
	else
		status = netfile_load(topology, source, warner, error);
	if (status)
		topology_free(topology);
	return status;
}

void topology_free(struct topology *topology)
{
	for (uint32_t i = 0; i < topology->node_count; i++) {
		free(topology->nodes[i].identifier);
		free(topology->nodes[i].ports);
	}
	free(topology->nodes);
	*topology = (struct topology){ 0 };
}
