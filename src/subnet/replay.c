#include "replay.h"

#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"

static struct node_port *soft_port(const struct node_set *nodes, uint32_t node, uint8_t number)
{
	return &nodes->all[node]->ports[number];
}

/* Most ports need no more than their totals, and so no memory. */
static int replay_counters(struct node_port *port, const struct counts *counts)
{
	const uint64_t *values = counts->values;

	port->transmitted =
		(struct port_traffic){ values[COUNTER_XMIT_PACKETS], values[COUNTER_XMIT_DATA] };
	port->received =
		(struct port_traffic){ values[COUNTER_RCV_PACKETS], values[COUNTER_RCV_DATA] };
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		if (counts->saturated & BIT(counter) && counter < COUNTER_XMIT_DATA &&
		    values[counter] == counter_ceiling(counter))
			port->node->narrow_errors = true;
		if (counter_read(port, counter, VIEW_WIDE, 0) == values[counter])
			continue;
		if (port_prepare_counters(port))
			return -ENOMEM;
		counter_write(port, counter, VIEW_WIDE, values[counter], 0);
		if (counter < NARROW_COUNTERS)
			counter_write(port, counter, VIEW_NARROW, values[counter], 0);
	}
	return 0;
}

int replay_devices(struct node_set *nodes, const struct fabric *fabric)
{
	struct firmware_version own = { 0 };

	/* Where the record has versions, a node without one did not tell, and its copy will not. */
	if (!(fabric->have & PART_FIRMWARE))
		firmware_version_parse(GSAD_VERSION, &own);
	fabric_for_each_node(source, fabric) {
		struct node *node = nodes->all[source->index];

		node->firmware = source->firmware;
		if (!(source->have & PART_FIRMWARE) &&
		    is_mellanox(node->vendor_id, node->device_id))
			node->firmware = own;
		node->revision = source->revision;
		if (source->partition_cap)
			node->partition_cap = MIN(source->partition_cap, MAX_PKEYS);
		fabric_for_each_port(port, source)
			if (port->counters &&
			    replay_counters(&node->ports[port->number], port->counters))
				return -ENOMEM;
	}
	return 0;
}

/* A link that flapped may have been read as up at one end and down at the other. */
static void replay_states(struct node_port *port, const struct fabric_port *source)
{
	bool up = port->peer || !port->number;
	uint8_t state =
		source->state ? MIN(MAX(source->state, PORT_INIT), PORT_ACTIVE) : PORT_ACTIVE;

	port_info_set_state(port->info, up ? state : PORT_DOWN);
	port_info_set_physical_state(port->info, up ? PHYSICAL_LINK_UP
						    : source->physical_state ?: PHYSICAL_POLLING);
}

static void replay_port_info(struct node_port *port, const struct fabric_port *source,
			     uint16_t sm_lid)
{
	if (source->info) {
		memcpy(port->info, source->info, SMP_DATA_SIZE);
		port->rate = source->rate.width ? source->rate : port->rate;
		port->mellanox_speed.supported = source->speeds.mellanox;
		port->mellanox_speed.enabled = source->speeds.mellanox;
	} else if (port_is_end_port(port)) {
		port_info_set_sm_lid(port->info, sm_lid);
	}
	if (port_is_end_port(port) && (source->lid || port_lid(port) != LID_PERMISSIVE)) {
		port_info_set_lid(port->info, source->lid);
		port_info_set_lmc(port->info, source->lmc);
	}
	replay_states(port, source);
}

static int replay_pkeys(struct node_port *port, const struct fabric_port *source)
{
	for (uint16_t block = 0; block * PKEYS_PER_BLOCK < port_pkey_cap(port); block++) {
		uint8_t wanted[SMP_DATA_SIZE] = { 0 }, old[SMP_DATA_SIZE] = { 0 };
		unsigned int first = block * PKEYS_PER_BLOCK;

		for (unsigned int i = 0; i < PKEYS_PER_BLOCK && first + i < source->pkey_count; i++)
			bits_set(wanted, 16 * i, 16, source->pkeys[first + i]);
		port_read_pkeys(port, block, old);
		if (!memcmp(old, wanted, sizeof(old)))
			continue;
		if (port_prepare_tables(port))
			return -ENOMEM;
		port_write_pkeys(port, block, wanted);
	}
	return 0;
}

static int replay_sl2vl(struct node_port *port, const struct fabric_port *source)
{
	unsigned int last = node_is_switch(port->node) ? port->node->port_count : 0;

	for (unsigned int in = 0; in <= last; in++) {
		const uint8_t *wanted = fabric_port_sl2vl(source, (uint8_t)in);
		uint8_t old[SL2VL_SIZE];

		port_read_sl2vl(port, (uint8_t)in, old);
		if (!memcmp(old, wanted, sizeof(old)))
			continue;
		if (port_prepare_tables(port))
			return -ENOMEM;
		port_write_sl2vl(port, (uint8_t)in, wanted);
	}
	return 0;
}

static uint16_t last_routed_lid(const struct fabric_node *source)
{
	uint16_t size = source->lft_size;

	while (size && source->lft[size - 1] == LFT_NO_PORT)
		size--;
	return size ? size - 1 : 0;
}

/* A real switch may hold more than a soft one, which must not promise that. */
static void replay_switch_info(uint8_t *info, const struct fabric_node *source)
{
	if (!source->switch_info) {
		switch_info_set_linear_top(info, last_routed_lid(source));
		return;
	}
	memcpy(info, source->switch_info, SMP_DATA_SIZE);
	switch_info_set_linear_cap(info, MIN(switch_info_linear_cap(info), LFT_CAP));
	switch_info_set_linear_top(info, MIN(switch_info_linear_top(info), LID_UNICAST_MAX));
	switch_info_set_multicast_cap(info, MIN(switch_info_multicast_cap(info), MFT_CAP));
	switch_info_set_multicast_top(
		info, MIN(switch_info_multicast_top(info), LID_MULTICAST_BASE + MFT_CAP - 1));
	switch_info_set_enforcement_cap(
		info, MIN(switch_info_enforcement_cap(info), SWITCH_ENFORCEMENT_CAP));
}

static int replay_switch(struct node *node, const struct fabric_node *source)
{
	uint16_t top = (uint16_t)(LID_MULTICAST_BASE + MIN(source->mft_size, MFT_CAP));

	for (uint16_t block = 0; block < source->lft_size / LFT_PER_BLOCK; block++)
		if (switch_write_lft(node, block, source->lft + (size_t)block * LFT_PER_BLOCK))
			return -ENOMEM;
	for (uint16_t mlid = LID_MULTICAST_BASE; mlid < top; mlid++)
		fabric_for_all_ports(port, source)
			if (fabric_multicasts(source, mlid, port->number) &&
			    switch_set_multicast(node, mlid, port->number, true))
				return -ENOMEM;
	replay_switch_info(node->sw->info, source);
	return 0;
}

static void replay_managers(struct node_set *nodes, const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->manager_count; i++) {
		const struct fabric_manager *manager = &fabric->managers[i];
		struct node_port *port = soft_port(nodes, manager->node, manager->port);

		port->replayed_sm =
			(struct replayed_sm){ true, false, manager->state, manager->priority };
		port_set_capability(port, CAP_IS_SM, true);
	}
	for (const struct fabric_gap *gap = fabric->gaps;
	     gap && gap < fabric->gaps + fabric->gap_count; gap++)
		if (gap->part == PART_MANAGERS)
			soft_port(nodes, gap->node, gap->port)->replayed_sm =
				(struct replayed_sm){ .present = true, .hung = true };
	if (!fabric->manager_count && !fabric_origin(fabric)->info)
		port_set_capability(soft_port(nodes, fabric->origin, fabric->origin_port),
				    CAP_IS_SM, true);
}

/* For files that have routes, and do not say where the ports look for their manager. */
static uint16_t guess_sm_lid(const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->manager_count; i++)
		if (fabric->managers[i].state == SM_MASTER)
			return fabric_port_at(fabric, fabric->managers[i].node,
					      fabric->managers[i].port)
				->lid;
	return fabric_origin(fabric)->lid;
}

/* Some engines' routes are free of credit loops only on these SLs. */
static int replay_sls(struct node_set *nodes, const struct fabric *fabric)
{
	static const uint8_t sls[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (uint32_t i = 0; i < fabric->path_count; i++) {
		const struct fabric_path *path = &fabric->paths[i];

		if (path->sl && path->sl < ARRAY_SIZE(sls) &&
		    map_put(&nodes->path_sls, path_key(path->slid, path->dlid),
			    (void *)&sls[path->sl]))
			return -ENOMEM;
	}
	return 0;
}

int replay_configuration(struct node_set *nodes, const struct fabric *fabric)
{
	uint16_t sm_lid = guess_sm_lid(fabric);

	fabric_for_each_node(source, fabric) {
		struct node *node = nodes->all[source->index];

		if (node->sw && replay_switch(node, source))
			return -ENOMEM;
		fabric_for_all_ports(described, source) {
			struct node_port *port = &node->ports[described->number];

			replay_port_info(port, described, sm_lid);
			if ((described->have & PART_PKEYS && replay_pkeys(port, described)) ||
			    (described->have & PART_SL2VL && replay_sl2vl(port, described)))
				return -ENOMEM;
		}
	}
	replay_managers(nodes, fabric);
	nodes->configured = true;
	return replay_sls(nodes, fabric);
}
