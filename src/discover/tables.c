/* What a manager has written: forwarding tables, P_Keys and SL-to-VL maps. And who the managers
 * are. */
#include "steps.h"

#define MFT_POSITION_SHIFT 28
#define MFT_MAX_BLOCKS ((LID_PERMISSIVE - LID_MULTICAST_BASE) / MFT_PER_BLOCK)

static bool select_block(struct discovery *discovery UNUSED, struct job job,
			 struct transaction *request)
{
	request->header.attr_mod = htobe32(job.index);
	return true;
}

static uint16_t linear_top(const struct fabric_node *node)
{
	return (uint16_t)MIN(switch_info_linear_top(node->switch_info), LID_UNICAST_MAX);
}

/* A switch ignores its entries above the top. */
static int take_lft(struct discovery *discovery, struct job job, const uint8_t *ports)
{
	struct fabric_node *node = job_node(discovery, job);
	uint16_t first = (uint16_t)(job.index * LFT_PER_BLOCK);

	return fabric_set_routes(node, first, ports,
				 MIN(LFT_PER_BLOCK, linear_top(node) + 1 - first));
}

static const struct step read_lft = {
	.part = PART_LFT,
	.attribute = UMAD_SM_ATTR_LINEAR_FT,
	.prepare = select_block,
	.take = take_lft,
};

static int plan_lft(struct discovery *discovery, struct fabric_node *node)
{
	const uint8_t none = LFT_NO_PORT;

	node->lft_size = 0;
	/* Makes the whole table at once. */
	if (fabric_set_routes(node, linear_top(node), &none, 1))
		return -ENOMEM;
	return window_add(discovery, run_for(&read_lft, node->ports, 0,
					     linear_top(node) / LFT_PER_BLOCK + 1U));
}

static const struct step read_mft;

static bool has_multicast_top(const struct fabric_node *node)
{
	return switch_info_multicast_top(node->switch_info) >= LID_UNICAST_MAX;
}

/* Asks for the blocks below @count that are not asked for yet. */
static int plan_mft_blocks(struct discovery *discovery, const struct fabric_node *node,
			   unsigned int count)
{
	unsigned int cap =
		DIV_ROUND_UP(switch_info_multicast_cap(node->switch_info), MFT_PER_BLOCK);
	struct visit *visit = discovery->visits[node->index];
	unsigned int first = visit->mft_blocks, positions = fabric_mft_positions(node);

	count = MIN(count, MIN(cap, MFT_MAX_BLOCKS));
	if (count <= first)
		return 0;
	visit->mft_blocks = (uint16_t)count;
	return window_add(discovery, run_for(&read_mft, node->ports, first * positions,
					     (count - first) * positions));
}

static bool select_mft_block(struct discovery *discovery, struct job job,
			     struct transaction *request)
{
	unsigned int positions = fabric_mft_positions(job_node(discovery, job));

	request->header.attr_mod =
		htobe32(job.index % positions << MFT_POSITION_SHIFT | job.index / positions);
	return true;
}

/* Managers hand out multicast LIDs from the bottom, so without a top an empty block is the end. */
static int take_mft(struct discovery *discovery, struct job job, const uint8_t *masks)
{
	struct fabric_node *node = job_node(discovery, job);
	unsigned int block = job.index / fabric_mft_positions(node);
	uint8_t position = (uint8_t)(job.index % fabric_mft_positions(node));
	bool used = false;

	for (unsigned int i = 0; i < MFT_PER_BLOCK; i++) {
		uint16_t mlid = (uint16_t)(LID_MULTICAST_BASE + block * MFT_PER_BLOCK + i);
		uint16_t mask = (uint16_t)bits_get(masks, 16 * i, 16);

		used |= mask;
		if (fabric_set_multicast(node, mlid, position, mask))
			return -ENOMEM;
	}
	return used && !has_multicast_top(node) ? plan_mft_blocks(discovery, node, block + 2) : 0;
}

static const struct step read_mft = {
	.part = PART_MFT,
	.attribute = UMAD_SM_ATTR_MCAST_FT,
	.prepare = select_mft_block,
	.take = take_mft,
};

static int plan_mft(struct discovery *discovery, struct fabric_node *node)
{
	unsigned int count = switch_info_multicast_top(node->switch_info) + 1U - LID_MULTICAST_BASE;

	node->mft_size = 0;
	node->have |= PART_MFT;
	return plan_mft_blocks(discovery, node,
			       has_multicast_top(node) ? DIV_ROUND_UP(count, MFT_PER_BLOCK) : 1);
}

/* A switch wants the port in the modifier. An adapter takes the one that the request came by. */
static uint32_t switch_port(const struct discovery *discovery, struct job job)
{
	return fabric_is_switch(job_node(discovery, job)) ? job.port : 0;
}

static bool select_pkeys(struct discovery *discovery, struct job job, struct transaction *request)
{
	request->header.attr_mod = htobe32(switch_port(discovery, job) << 16 | job.index);
	return true;
}

static int take_pkeys(struct discovery *discovery, struct job job, const uint8_t *block)
{
	for (unsigned int i = PKEYS_PER_BLOCK; i--;)
		if (fabric_set_pkey(job_port(discovery, job),
				    (uint16_t)(job.index * PKEYS_PER_BLOCK + i),
				    (uint16_t)bits_get(block, 16 * i, 16)))
			return -ENOMEM;
	return 0;
}

static const struct step read_pkeys = {
	.part = PART_PKEYS,
	.attribute = UMAD_SM_ATTR_PKEY_TABLE,
	.prepare = select_pkeys,
	.take = take_pkeys,
};

static bool faces_switch(const struct fabric *fabric, const struct fabric_port *port)
{
	return port->peer_port && fabric_is_switch(&fabric->nodes[port->peer]);
}

/* Managers give a switch's port the table of the host behind it, and leave the others alone. */
static int plan_pkeys(struct discovery *discovery, const struct fabric_port *port)
{
	const struct fabric *fabric = discovery->fabric;
	const struct fabric_node *node = fabric_node_of(fabric, port);
	unsigned int cap = 0;

	if (port == fabric_end_port(fabric, port))
		cap = node->partition_cap;
	else if (node->switch_info && port->peer_port && !faces_switch(fabric, port))
		cap = switch_info_enforcement_cap(node->switch_info);
	if (!cap)
		return 0;
	return window_add(discovery,
			  run_for(&read_pkeys, port, 0, DIV_ROUND_UP(cap, PKEYS_PER_BLOCK)));
}

static const struct step read_sl2vl;

/* The index is the port of entry. */
static bool select_sl2vl(struct discovery *discovery, struct job job, struct transaction *request)
{
	request->header.attr_mod = htobe32(job.index << 8 | switch_port(discovery, job));
	return !job.index || job_node(discovery, job)->ports[job.index].peer_port;
}

/* The first port that leads to another switch, or else the first that has a link; or NULL. */
static const struct fabric_port *sample_port(const struct fabric *fabric,
					     const struct fabric_node *node)
{
	const struct fabric_port *linked = NULL;

	fabric_for_each_port(port, node) {
		if (faces_switch(fabric, port))
			return port;
		linked = linked || !port->peer_port ? linked : port;
	}
	return linked;
}

static bool sl2vl_is_uneven(const struct fabric *fabric, const struct fabric_port *port)
{
	if (port->sl2vl_varies || !faces_switch(fabric, port))
		return port->sl2vl_varies;
	fabric_for_each_port(other, fabric_node_of(fabric, port))
		if (other->sl2vl && faces_switch(fabric, other) &&
		    memcmp(other->sl2vl, port->sl2vl, SL2VL_SIZE) != 0)
			return true;
	return false;
}

static int take_sl2vl(struct discovery *discovery, struct job job, const uint8_t *table)
{
	const struct fabric_node *node = job_node(discovery, job);
	struct visit *visit = discovery->visits[job.node];
	struct fabric_port *port = job_port(discovery, job);
	int err = fabric_set_sl2vl(discovery->fabric, port, (uint8_t)job.index, table);

	if (err || !job.index || visit->all_sl2vl || !sl2vl_is_uneven(discovery->fabric, port))
		return err;
	visit->all_sl2vl = true;
	fabric_for_each_port(out, node)
		if (!err && out->peer_port)
			err = window_add(discovery, run_for(&read_sl2vl, out, 1, node->port_count));
	return err;
}

static const struct step read_sl2vl = {
	.part = PART_SL2VL,
	.attribute = UMAD_SM_ATTR_SLVL_TABLE,
	.prepare = select_sl2vl,
	.take = take_sl2vl,
};

/*
 * A switch has a table for each pair of ports, which would be two million SMPs at 11,664 hosts.
 * So this reads one row and one column of them, and the rest only if those differ.
 */
static int plan_sl2vl(struct discovery *discovery, const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(discovery->fabric, port);
	const struct fabric_port *sample = sample_port(discovery->fabric, node);

	if (!port->peer_port)
		return 0;
	if (!fabric_is_switch(node))
		return port_info_capabilities(port->info) & CAP_SL_MAPPING
			       ? window_add(discovery, job_for(&read_sl2vl, port))
			       : 0;
	return window_add(discovery, port == sample
					     ? run_for(&read_sl2vl, port, 1, node->port_count)
					     : run_for(&read_sl2vl, port, sample->number, 1));
}

static int take_manager(struct discovery *discovery, struct job job, const uint8_t *info)
{
	const struct fabric_manager manager = {
		.node = job.node,
		.port = job.port,
		.state = sm_info_state(info),
		.priority = sm_info_priority(info),
		.activity = sm_info_activity(info),
	};

	return fabric_add_manager(discovery->fabric, manager);
}

static const struct step read_manager = {
	.part = PART_MANAGERS,
	.attribute = UMAD_SM_ATTR_SM_INFO,
	.take = take_manager,
};

static int plan_port_tables(struct discovery *discovery, const struct fabric_port *port)
{
	uint16_t parts = discovery->request.parts;

	if ((parts & PART_PKEYS && plan_pkeys(discovery, port)) ||
	    (parts & PART_SL2VL && plan_sl2vl(discovery, port)))
		return -ENOMEM;
	if (parts & PART_MANAGERS && port == fabric_end_port(discovery->fabric, port) &&
	    port_info_capabilities(port->info) & CAP_IS_SM)
		return window_add(discovery, job_for(&read_manager, port));
	return 0;
}

int plan_tables(struct discovery *discovery, struct fabric_node *node)
{
	uint16_t parts = node->switch_info ? discovery->request.parts : 0;

	if ((parts & PART_LFT && plan_lft(discovery, node)) ||
	    (parts & PART_MFT && plan_mft(discovery, node)))
		return -ENOMEM;
	fabric_for_all_ports(port, node)
		if (port->info && plan_port_tables(discovery, port))
			return -ENOMEM;
	return 0;
}
