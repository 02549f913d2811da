/* The phases of a discovery, and its end. */
#include <stdlib.h>

#include "sa_parts.h"
#include "steps.h"

#define PARTS_OF_TABLES (PART_LFT | PART_MFT | PART_PKEYS | PART_SL2VL | PART_MANAGERS)

struct phase {
	const char *name;
	bool by_lid;
	int (*plan)(struct discovery *discovery, struct fabric_node *node);
};

static const struct phase phases[] = {
	{ "links", false, NULL },
	{ "tables", false, plan_tables },
	{ "counters", true, plan_counters },
};

/* Half a table would pass for a wrong one. */
static void drop_partial_tables(struct fabric *fabric)
{
	for (const struct fabric_gap *gap = fabric->gaps;
	     gap && gap < fabric->gaps + fabric->gap_count; gap++) {
		struct fabric_node *node = &fabric->nodes[gap->node];

		node->have &= (uint16_t) ~(gap->part & (PART_LFT | PART_MFT));
		node->ports[gap->port].have &= (uint16_t) ~(gap->part & (PART_PKEYS | PART_SL2VL));
		node->lft_size = node->have & PART_LFT ? node->lft_size : 0;
		node->mft_size = node->have & PART_MFT ? node->mft_size : 0;
	}
}

static int conclude(struct discovery *discovery)
{
	struct fabric *fabric = discovery->fabric;

	if (!discovery->rereading)
		fabric->have |= PARTS_OF_WALK | (discovery->request.parts & PARTS_OF_TABLES);
	drop_partial_tables(fabric);
	return fabric_sort(fabric, discovery->rereading) ?: fabric_index(fabric);
}

static void begin_phase(struct discovery *discovery, const struct phase *phase)
{
	const struct discovery_request *request = &discovery->request;

	discovery->phase = phase;
	discovery->size = phase->by_lid ? request->gmp_window : request->smp_window;
	if (phase->by_lid && !discovery->rereading)
		discovery->fabric->taken_at =
			request->wall_time + (port_now(request->port) - discovery->started_at);
	for (uint32_t i = 0; phase->plan && !discovery->error && i < discovery->visit_count; i++) {
		discovery->visits[i]->silences = 0;
		if (discovery->visits[i]->wanted)
			discovery->error = phase->plan(discovery, &discovery->fabric->nodes[i]);
	}
	window_run(discovery);
}

/* A manager that did not answer SMInfo would cost its timeouts once more. */
static bool may_ask_sa(const struct discovery *discovery)
{
	const struct fabric *fabric = discovery->fabric;

	return discovery->request.sa && discovery->request.parts & (PART_MEMBERS | PART_PATHS) &&
	       !discovery->rereading && (fabric->manager_count || !(fabric->have & PART_MANAGERS));
}

static void finish(struct discovery *discovery)
{
	int err = discovery->error ?: conclude(discovery);

	if (!err && may_ask_sa(discovery)) {
		discovery->sa_parts = sa_parts_start(discovery->fabric, &discovery->request,
						     &discovery->requests);
		if (discovery->sa_parts)
			return;
		err = -ENOMEM;
	}
	discovery->request.done(discovery->request.context, err);
}

static void end_phase(struct discovery *discovery)
{
	if (!discovery->error && discovery->phase + 1 < phases + ARRAY_SIZE(phases))
		begin_phase(discovery, discovery->phase + 1);
	else
		finish(discovery);
}

static struct discovery *create(struct fabric *fabric, const struct discovery_request *request)
{
	struct discovery *discovery = calloc(1, sizeof(*discovery));

	if (!discovery)
		return NULL;
	discovery->request = *request;
	discovery->fabric = fabric;
	discovery->started_at = port_now(request->port);
	discovery->drained = end_phase;
	list_init(&discovery->ready);
	list_init(&discovery->busy);
	list_init(&discovery->idle);
	begin_phase(discovery, phases);
	return discovery;
}

struct discovery *discovery_start(struct fabric *fabric, const struct discovery_request *request)
{
	struct discovery *discovery = create(fabric, request);

	if (discovery)
		discovery->error = walk_from_origin(discovery);
	return discovery;
}

static void forget_managers(struct fabric *fabric, uint32_t node)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < fabric->manager_count; i++)
		if (fabric->managers[i].node != node)
			fabric->managers[kept++] = fabric->managers[i];
	fabric->manager_count = kept;
}

struct discovery *discovery_reread(struct fabric *fabric, const uint32_t *nodes, uint32_t count,
				   const struct discovery_request *request)
{
	struct discovery *discovery = create(fabric, request);

	if (!discovery)
		return NULL;
	discovery->rereading = true;
	discovery->error = walk_recall(discovery);
	for (uint32_t i = 0; i < count && !discovery->error; i++) {
		if (request->parts & PART_MANAGERS)
			forget_managers(fabric, nodes[i]);
		discovery->error = walk_from_node(discovery, nodes[i]);
	}
	return discovery;
}

struct discovery_progress discovery_progress(const struct discovery *discovery)
{
	return (struct discovery_progress){ discovery->sa_parts ? "the SA" : discovery->phase->name,
					    discovery->requests, discovery->overdue };
}

void discovery_stop(struct discovery *discovery)
{
	sa_parts_stop(discovery->sa_parts);
	window_destroy(discovery);
	for (uint32_t i = 0; i < discovery->visit_count; i++) {
		free(discovery->visits[i]->jobs);
		free(discovery->visits[i]);
	}
	free(discovery->visits);
	map_clear(&discovery->by_guid);
	free(discovery);
}
