#include "support/sim_discover.h"

#include <stdlib.h>

#define RUNNING 1

static void finish(void *context, int error)
{
	*(int *)context = error;
}

struct discovery_request sim_discovery(struct port *port, struct node_port *local, uint16_t parts)
{
	return (struct discovery_request){
		.port = port,
		.local = local,
		.policy = { .attempts = 3, .timeout = 200 * MILLISECOND },
		.pkey_index = -1,
		.parts = parts,
		.smp_window = GENTLE_SMP_WINDOW,
		.gmp_window = 8,
		.done = finish,
	};
}

static int run(struct sim *sim, struct discovery *discovery, const int *result)
{
	if (!discovery)
		abort();
	while (*result == RUNNING)
		sim_advance(sim, MILLISECOND);
	discovery_stop(discovery);
	return *result;
}

int sim_discover(struct sim *sim, struct fabric *fabric, const struct discovery_request *request)
{
	struct discovery_request own = *request;
	int result = RUNNING;

	own.context = &result;
	return run(sim, discovery_start(fabric, &own), &result);
}

int sim_reread(struct sim *sim, struct fabric *fabric, uint32_t node,
	       const struct discovery_request *request)
{
	struct discovery_request own = *request;
	int result = RUNNING;

	own.context = &result;
	return run(sim, discovery_reread(fabric, &node, 1, &own), &result);
}

void sim_record(struct sim *sim, struct fabric *fabric, uint16_t parts)
{
	struct discovery_request request =
		sim_discovery(&sim->subnet->port, sim->subnet->origin, parts);

	if (sim_discover(sim, fabric, &request))
		abort();
}
