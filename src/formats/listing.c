#include "listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/io/pasted.h"

struct fabric_node *listing_find(const struct listing *listing, uint64_t key)
{
	const struct fabric_port *ports = map_get(&listing->nodes, key);

	return ports ? fabric_node_of(listing->load->fabric, ports) : NULL;
}

/* `ibnetdiscover -p` does not say how many ports a node has. */
static int add_ports(struct load *load, struct fabric_node *node, uint8_t count)
{
	struct fabric_port *ports;

	load->ports += count - node->port_count;
	if (load->ports > FABRIC_MAX_PORTS)
		return load_fail(load, "over the limit of %d ports in all", FABRIC_MAX_PORTS);
	ports = reallocarray(node->ports, count + 1U, sizeof(*ports));
	if (!ports)
		return error_no_memory(load->error);
	node->ports = ports;
	while (node->port_count < count) {
		node->port_count++;
		ports[node->port_count] =
			(struct fabric_port){ .node = node->index, .number = node->port_count };
	}
	return 0;
}

int listing_node(struct listing *listing, uint64_t key, enum node_type type, uint64_t port_count,
		 struct fabric_node **node)
{
	struct load *load = listing->load;
	int err;

	*node = listing_find(listing, key);
	if (!port_count || port_count > LISTING_LAST_PORT)
		return load_fail(load, "%" PRIu64 " is no port; they go from 1 to %d", port_count,
				 LISTING_LAST_PORT);
	if (*node && (*node)->type != type)
		return load_fail(load, "0x%016" PRIx64 " was a node of another type before",
				 (*node)->guid);
	if (*node && port_count <= (*node)->port_count)
		return 0;
	err = *node ? add_ports(load, *node, (uint8_t)port_count)
		    : load_add_node(load, type, (uint8_t)port_count, node);
	if (!err && map_put(&listing->nodes, key, (*node)->ports))
		err = error_no_memory(load->error);
	return err;
}

int listing_port(struct listing *listing, struct fabric_node *node, uint64_t number,
		 struct fabric_port **port)
{
	if (number > node->port_count || (!number && !fabric_is_switch(node)))
		return load_fail(listing->load, "0x%016" PRIx64 " has no port %" PRIu64, node->guid,
				 number);
	*port = &node->ports[number];
	return 0;
}

void listing_describe(struct fabric_node *node, const char *description)
{
	snprintf(node->description, sizeof(node->description), "%s", description);
	node->have |= PART_DESCRIPTION;
}

void listing_address(struct fabric_node *node, uint8_t port, uint64_t guid, uint64_t lid)
{
	struct fabric_port *end = &node->ports[fabric_is_switch(node) ? 0 : port];

	end->guid = guid;
	end->lid = lid <= LID_UNICAST_MAX ? (uint16_t)lid : 0;
}

static bool leads_elsewhere(const struct fabric_port *port, const struct fabric_port *peer)
{
	return port->peer_port && (port->peer != peer->node || port->peer_port != peer->number);
}

int listing_link(struct listing *listing, struct fabric_port *a, struct fabric_port *b,
		 struct link_rate rate)
{
	struct load *load = listing->load;
	const struct fabric_port *taken = leads_elsewhere(a, b) ? a : b;

	if (!a->number || !b->number || a == b)
		return load_fail(load, "a cable needs two ports, and port 0 takes none");
	if (leads_elsewhere(a, b) || leads_elsewhere(b, a))
		return load_fail(load, "port %u of 0x%016" PRIx64 " has another link already",
				 taken->number, fabric_node_of(load->fabric, taken)->guid);
	fabric_connect(a, b, rate);
	return 0;
}

int listing_read(struct load *load, int (*read_line)(struct listing *listing, char *line))
{
	struct listing listing = { .load = load };
	char *line;
	int status;

	while ((status = load_line(load, &line)) > 0) {
		status = read_line(&listing, pasted_tidy(line));
		if (status)
			break;
	}
	load->fabric->have |= PART_DESCRIPTION;
	map_clear(&listing.nodes);
	return status;
}
