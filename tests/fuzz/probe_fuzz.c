/* Health asks a switch whose answers the input drops and falsifies. Each round ends, and only
 * reads. */
#include "fuzz/input.h"
#include "gsad/core/dispatch.h"
#include "gsad/health/probe.h"
#include "support/sim.h"

#define ROUNDS 4
/* The survey, and two questions for each port of the largest switch; each is sent twice. */
#define MOST_MADS (2 * (12 + 2 * NODE_MAX_PORTS))

static struct list sent;

static void keep(struct port *port UNUSED, struct mad *mad)
{
	require(mad->header->method == UMAD_METHOD_GET);
	list_append(&sent, &mad->link);
}

/* By default a switch of four ports, which are all up. */
static void answer(struct port *port, struct mad *request, struct input *input)
{
	struct mad *mad = port_receive_buffer(port, request->local, request->peer.qp);
	uint16_t attribute = mad_attribute(request);

	if (!mad)
		return;
	memcpy(mad->data, request->data, MAD_SIZE);
	mad->peer = request->peer;
	if (attribute == UMAD_SM_ATTR_NODE_INFO) {
		node_info_set_node_type(mad->smp->data, NODE_SWITCH);
		node_info_set_port_count(mad->smp->data, 4);
	} else if (attribute == UMAD_SM_ATTR_PORT_INFO) {
		port_info_set_state(mad->smp->data, PORT_ACTIVE);
		port_info_set_lid(mad->smp->data, 1);
	}
	take_patches(input, mad->data);
	mad->header->method = UMAD_METHOD_GET_RESP;
	dispatch(port, mad);
}

static void run_round(struct sim *sim, struct probe *probe, struct input *input)
{
	unsigned int count = 0;

	probe_poll(probe, take_byte(input) & 1);
	while (probe_is_busy(probe) || !list_empty(&sent)) {
		struct mad *mad = list_empty(&sent) ? NULL : list_first(&sent, struct mad, link);

		if (!mad) {
			sim_advance(sim, SECOND / 2);
			continue;
		}
		require(++count <= MOST_MADS);
		list_remove(&mad->link);
		if (take_byte(input) != UINT8_MAX)
			answer(probe->port, mad, input);
		mad_free(mad);
	}
}

static void ignore(struct probe *probe UNUSED)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct port_ops ops = { .send = keep };
	static struct config config;
	static struct sim sim;
	struct node *node = node_create(NODE_ADAPTER, 1);
	struct health health = { .state = PORT_ACTIVE, .was_up = true, .sm_lid = 1 };
	struct findings findings = { 0 };
	struct input input = { data, size };
	struct error error;
	struct port port;

	if (!config.health.interval)
		config_init(&config);
	health.limits = config.health;
	list_init(&sent);
	sim_start_core(&sim);
	if (node && !port_init(&port, &ops, &sim.core, "port", &sim.settings, &error)) {
		struct probe probe = { &port, &node->ports[1], 1, &health, .done = ignore };

		for (int i = 0; i < ROUNDS; i++) {
			run_round(&sim, &probe, &input);
			health.rate = probe.rate;
			health_judge(&health, true, sim.now, &findings);
			sim_advance(&sim, 20 * take_duration(&input));
		}
		port_destroy(&port);
	}
	findings_free(&findings);
	if (node)
		node_destroy(node);
	sim_stop(&sim);
	return 0;
}
