/* What the walk reads of every node: its description, SwitchInfo and each port's PortInfo. */
#include "gsad/wire/mellanox.h"
#include "steps.h"

static const struct step read_port;

static int take_description(struct discovery *discovery, struct job job, const uint8_t *text)
{
	struct fabric_node *node = job_node(discovery, job);

	strncpy(node->description, (const char *)text, NODE_DESCRIPTION_SIZE);
	node->have |= PART_DESCRIPTION;
	return 0;
}

static const struct step describe = {
	.part = PART_DESCRIPTION,
	.attribute = UMAD_SM_ATTR_NODE_DESC,
	.flags = STEP_OF_NODE,
	.take = take_description,
};

static int take_switch(struct discovery *discovery, struct job job, const uint8_t *info)
{
	return fabric_set_switch_info(job_node(discovery, job), info);
}

static const struct step read_switch = {
	.part = PART_SWITCH_INFO,
	.attribute = UMAD_SM_ATTR_SWITCH_INFO,
	.take = take_switch,
};

static int take_mellanox(struct discovery *discovery, struct job job, const uint8_t *info)
{
	struct fabric_port *port = job_port(discovery, job);

	port->speeds.mellanox = mellanox_port_info_speed_supported(info);
	if (speed_in((struct speed_bits){ .mellanox = mellanox_port_info_speed_active(info) },
		     SPEED_FDR10))
		port->rate.speed = SPEED_FDR10;
	return 0;
}

/* Only this shows FDR10, which PortInfo takes for QDR. */
static const struct step read_mellanox = {
	.part = PART_SUPPORTED,
	.attribute = UMAD_SM_ATTR_MLNX_EXT_PORT_INFO,
	.flags = STEP_OPTIONAL,
	.prepare = select_port,
	.take = take_mellanox,
};

/* Port 0 comes first, because it says how to read the others' speeds. */
static int plan_switch_ports(struct discovery *discovery, struct job job)
{
	const struct fabric_node *node = job_node(discovery, job);

	return window_add(discovery, run_for(&read_port, &node->ports[1], 0, node->port_count));
}

/* A switch that was reached by this very link cannot be asked about it. */
static int lose_link(struct discovery *discovery, struct fabric_port *port)
{
	bool is_way_there = discovery->fabric->nodes[port->peer].entry_port == port->peer_port;
	int err = is_way_there ? 0 : plan_far_port(discovery, port);

	fabric_disconnect(discovery->fabric, port);
	return err;
}

static int take_port(struct discovery *discovery, struct job job, const uint8_t *info)
{
	struct fabric *fabric = discovery->fabric;
	const struct fabric_node *node = job_node(discovery, job);
	struct fabric_port *port = job_port(discovery, job);

	if (fabric_set_port_info(fabric, port, info))
		return -ENOMEM;
	if (!port->number)
		return plan_switch_ports(discovery, job);
	if (port->state <= PORT_DOWN)
		return discovery->rereading ? lose_link(discovery, port) : 0;
	if (port->rate.speed == SPEED_QDR && is_mellanox(node->vendor_id, node->device_id) &&
	    window_add(discovery, job_for(&read_mellanox, port)))
		return -ENOMEM;
	/* Only switches forward, and we can send from our own port alone. */
	if (!discovery->visits[job.node]->wanted ||
	    (!fabric_is_switch(node) && port != fabric_origin(fabric)))
		return 0;
	return plan_probe(discovery, port);
}

static int fail_port(struct discovery *discovery, struct job job, struct fabric_gap gap)
{
	if (!job.port && plan_switch_ports(discovery, job))
		return -ENOMEM;
	return fabric_add_gap(discovery->fabric, gap);
}

static const struct step read_port = {
	.part = PART_PORT_INFO,
	.attribute = UMAD_SM_ATTR_PORT_INFO,
	.flags = STEP_BY_PORT,
	.prepare = select_port,
	.take = take_port,
	.fail = fail_port,
};

int plan_port(struct discovery *discovery, const struct fabric_port *port)
{
	return window_add(discovery, job_for(&read_port, port));
}

int plan_node(struct discovery *discovery, const struct fabric_port *port)
{
	const struct fabric_port *end = fabric_end_port(discovery->fabric, port);

	discovery->visits[port->node]->wanted = true;
	if (window_add(discovery, job_for(&describe, end)) ||
	    (!end->number && window_add(discovery, job_for(&read_switch, end))))
		return -ENOMEM;
	return plan_port(discovery, end);
}
