/* What is read by LID: counters, and versions of firmware. */
#include "gsad/node/node.h"
#include "steps.h"

/* A key may guard the whole class. If so many are silent before any answers, no more are asked. */
#define MAX_FIRMWARE_SILENCES 16

static bool select_fec(struct discovery *discovery, struct job job, struct transaction *request)
{
	return !discovery->visits[job.node]->lacks_fec && select_port(discovery, job, request);
}

static int take_fec(struct discovery *discovery, struct job job, const uint8_t *response)
{
	counts_take_fec(job_port(discovery, job)->counters, response);
	return 0;
}

static int fail_fec(struct discovery *discovery, struct job job, struct fabric_gap gap UNUSED)
{
	discovery->visits[job.node]->lacks_fec = true;
	return 0;
}

static const struct step read_fec = {
	.part = PART_COUNTERS,
	.mgmt_class = UMAD_CLASS_PERF_MGMT,
	.attribute = PMA_EXTENDED_SPEEDS_COUNTERS,
	.prepare = select_fec,
	.take = take_fec,
	.fail = fail_fec,
};

static int take_extended(struct discovery *discovery, struct job job, const uint8_t *response)
{
	counts_take_extended(job_port(discovery, job)->counters,
			     discovery->visits[job.node]->abilities, response);
	return 0;
}

static const struct step read_extended = {
	.part = PART_COUNTERS,
	.mgmt_class = UMAD_CLASS_PERF_MGMT,
	.attribute = PMA_PORT_COUNTERS_EXTENDED,
	.prepare = select_port,
	.take = take_extended,
};

static int take_counters(struct discovery *discovery, struct job job, const uint8_t *response)
{
	struct pma_abilities abilities = discovery->visits[job.node]->abilities;
	struct fabric_port *port = job_port(discovery, job);
	struct counts counts = { 0 };

	counts_take(&counts, abilities, response);
	if (fabric_set_counters(port, &counts) ||
	    (pma_has_extended(abilities) && window_add(discovery, job_for(&read_extended, port))))
		return -ENOMEM;
	return port->rate.speed >= SPEED_FDR ? window_add(discovery, job_for(&read_fec, port)) : 0;
}

/* Ports that are down are read too: their counters may say why. */
static const struct step read_counters = {
	.part = PART_COUNTERS,
	.mgmt_class = UMAD_CLASS_PERF_MGMT,
	.attribute = PMA_PORT_COUNTERS,
	.flags = STEP_BY_PORT,
	.prepare = select_port,
	.take = take_counters,
};

static int take_abilities(struct discovery *discovery, struct job job, const uint8_t *response)
{
	const struct fabric_node *node = job_node(discovery, job);

	discovery->visits[job.node]->abilities = pma_abilities_of(response);
	if (job.port)
		return window_add(discovery, job_for(&read_counters, job_port(discovery, job)));
	return window_add(discovery, run_for(&read_counters, &node->ports[1], 0, node->port_count));
}

static const struct step read_abilities = {
	.part = PART_COUNTERS,
	.mgmt_class = UMAD_CLASS_PERF_MGMT,
	.attribute = UMAD_ATTR_CLASS_PORT_INFO,
	.flags = STEP_FIRST,
	.take = take_abilities,
};

static bool firmware_may_answer(struct discovery *discovery, struct job job UNUSED,
				struct transaction *request UNUSED)
{
	return discovery->fabric->have & PART_FIRMWARE ||
	       discovery->firmware_silences < MAX_FIRMWARE_SILENCES;
}

static int take_firmware(struct discovery *discovery, struct job job, const uint8_t *response)
{
	struct fabric_node *node = job_node(discovery, job);

	node->firmware = general_info_version(response + MELLANOX_DATA_OFFSET);
	node->have |= PART_FIRMWARE;
	discovery->fabric->have |= PART_FIRMWARE;
	return 0;
}

static int fail_firmware(struct discovery *discovery, struct job job UNUSED, struct fabric_gap gap)
{
	discovery->firmware_silences += gap.reason == GAP_NO_ANSWER;
	return 0;
}

static const struct step read_firmware = {
	.part = PART_FIRMWARE,
	.mgmt_class = MELLANOX_CLASS,
	.attribute = MELLANOX_GENERAL_INFO,
	.flags = STEP_FIRST,
	.prepare = firmware_may_answer,
	.take = take_firmware,
	.fail = fail_firmware,
};

static int plan_end_port(struct discovery *discovery, const struct fabric_port *port)
{
	const struct job job = job_for(&read_abilities, port);

	if (port_state(discovery->request.local) != PORT_ACTIVE)
		return port == fabric_origin(discovery->fabric)
			       ? job_fail(discovery, job, GAP_NOT_ACTIVE, 0)
			       : 0;
	discovery->fabric->have |= PART_COUNTERS;
	return port->lid ? window_add(discovery, job) : job_fail(discovery, job, GAP_NO_LID, 0);
}

int plan_counters(struct discovery *discovery, struct fabric_node *node)
{
	uint16_t parts = discovery->request.parts;
	bool firmware = parts & PART_FIRMWARE && is_mellanox(node->vendor_id, node->device_id) &&
			port_state(discovery->request.local) == PORT_ACTIVE;

	fabric_for_each_end_port(port, node) {
		if (!port->guid)
			continue;
		if (parts & PART_COUNTERS && plan_end_port(discovery, port))
			return -ENOMEM;
		if (firmware && port->lid && window_add(discovery, job_for(&read_firmware, port)))
			return -ENOMEM;
		firmware &= !port->lid;
	}
	return 0;
}
