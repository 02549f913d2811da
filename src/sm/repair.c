/*
 * A switch whose route works keeps it, and any other takes the SM's. That makes no loop: the SM's
 * hops get nearer until they meet a working route, and those pass through working switches only.
 */
#include "repair.h"

#include <stdlib.h>

#include "routing.h"

enum verdict {
	UNTRIED,
	BROKEN, /* also while it is being followed, which catches loops */
	WORKING,
};

int repair_init(struct repair *repair, const struct graph *graph, const struct sm_view *sm)
{
	uint32_t count = graph->count + 1;

	*repair = (struct repair){
		.graph = graph,
		.sm = sm,
		.returned = calloc(count, sizeof(*repair->returned)),
		.doubted = calloc(count, sizeof(*repair->doubted)),
		.written.all = calloc(count, sizeof(*repair->written.all)),
		.doubtful.all = calloc(count, sizeof(*repair->doubtful.all)),
		.trail = calloc(count, sizeof(*repair->trail)),
		.verdicts = calloc(count, sizeof(*repair->verdicts)),
	};
	if (!repair->returned || !repair->doubted || !repair->written.all ||
	    !repair->doubtful.all || !repair->trail || !repair->verdicts)
		return -ENOMEM;
	return 0;
}

void repair_destroy(struct repair *repair)
{
	free(repair->returned);
	free(repair->doubted);
	free(repair->written.all);
	free(repair->doubtful.all);
	free(repair->trail);
	free(repair->verdicts);
}

void repair_suspect_all(struct repair *repair)
{
	memset(repair->suspects, 0xff, sizeof(repair->suspects));
}

void repair_suspect_port(struct repair *repair, const struct node *node, uint8_t port)
{
	for (uint32_t block = 0; node->sw->lft && block < LFT_BLOCKS; block++) {
		const uint8_t *entries = switch_written_block(node, block);

		for (unsigned int i = 0; entries && i < LFT_PER_BLOCK; i++)
			if (entries[i] == port)
				repair->suspects[block] |= BIT(i);
	}
}

/*
 * A written route to a host must not lean on one of the SM's detours: they may form a credit loop.
 */
static const struct node_port *exit_of(struct repair *repair, struct node *node, uint16_t lid)
{
	if (!switch_written_block(node, lid / LFT_PER_BLOCK) && repair->sm->by_lid[lid]->number &&
	    routing_is_detour(repair->sm->routes, node, lid))
		return NULL;
	return node_port_at(node, switch_route(node, lid));
}

/* Follows the route from @node until its fate is known, and marks the switches on the way. */
static enum verdict follow(struct repair *repair, struct node *node, uint16_t lid)
{
	const struct node_port *target = repair->sm->by_lid[lid];
	uint32_t start = repair->trail_length;
	enum verdict verdict = BROKEN;

	while (node && node_is_switch(node) && repair->verdicts[node->switch_index] == UNTRIED) {
		const struct node_port *exit = exit_of(repair, node, lid);
		bool active = exit && exit->number && port_state(exit) == PORT_ACTIVE;

		repair->verdicts[node->switch_index] = BROKEN;
		repair->trail[repair->trail_length++] = (uint16_t)node->switch_index;
		if (exit == target || (active && exit->peer == target))
			verdict = WORKING;
		node = active ? exit->peer->node : NULL;
	}
	if (node && node_is_switch(node))
		verdict = repair->verdicts[node->switch_index];
	for (uint32_t i = start; i < repair->trail_length; i++)
		repair->verdicts[repair->trail[i]] = (uint8_t)verdict;
	return verdict;
}

static bool fails_from_any(struct repair *repair, const struct switch_list *list, uint16_t lid)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (follow(repair, list->all[i], lid) == BROKEN)
			return true;
	return false;
}

static void replace_broken(struct repair *repair, uint16_t lid)
{
	struct route_source *routes = repair->sm->routes;

	for (uint32_t i = 0; i < repair->written.count; i++) {
		struct node *node = repair->written.all[i];
		uint8_t *entries = switch_written_block(node, lid / LFT_PER_BLOCK);

		if (entries && follow(repair, node, lid) == BROKEN)
			entries[lid % LFT_PER_BLOCK] = routes->route(routes, node, lid);
	}
}

static uint32_t repair_lid(struct repair *repair, uint16_t lid)
{
	uint32_t work = 1, searches = repair->sm->routes->searches;

	if (!repair->sm->by_lid[lid])
		return work;
	if (repair->sure & BIT(lid % LFT_PER_BLOCK) ||
	    fails_from_any(repair, &repair->doubtful, lid)) {
		replace_broken(repair, lid);
		work += repair->written.count;
	}
	work += repair->trail_length;
	while (repair->trail_length)
		repair->verdicts[repair->trail[--repair->trail_length]] = UNTRIED;
	return work + (repair->sm->routes->searches - searches) * repair->graph->count;
}

static uint32_t count_writers(const struct repair *repair, uint32_t block)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < repair->written.count; i++)
		count += switch_written_block(repair->written.all[i], block) != NULL;
	return count;
}

/*
 * A written route may lead to a switch that now sends it back, or that has missed a repair. That
 * shows from either side, so the smaller one is followed.
 */
static void add_doubts(struct repair *repair, uint32_t block, uint32_t writers)
{
	repair->doubtful.count = 0;
	for (uint32_t i = 0; i < repair->graph->count; i++) {
		struct node *node = repair->graph->nodes[i];

		if (repair->graph->switches[i].reached &&
		    (repair->doubted[i] || !switch_written_block(node, block)))
			repair->doubtful.all[repair->doubtful.count++] = node;
	}
	if (repair->doubtful.count)
		repair->left = UINT64_MAX;
	if (repair->doubtful.count >= writers)
		repair->sure = UINT64_MAX;
}

static uint32_t open_block(struct repair *repair, uint32_t block)
{
	bool *overwritten = &repair->sm->routes->overwritten[block];
	uint64_t suspects = *overwritten ? UINT64_MAX : repair->suspects[block];
	uint32_t writers;

	repair->suspects[block] = 0;
	*overwritten = false;
	if (!suspects && !repair->has_doubts)
		return 1;
	writers = count_writers(repair, block);
	repair->left = repair->sure = writers ? suspects : 0;
	if (!writers || !repair->has_doubts)
		return repair->written.count;
	add_doubts(repair, block, writers);
	return repair->graph->count;
}

void repair_begin(struct repair *repair)
{
	repair->has_doubts = repair->rerouted;
	repair->rerouted = false;
	repair->written.count = 0;
	for (uint32_t i = 0; i < repair->graph->count; i++) {
		struct node *node = repair->graph->nodes[i];

		repair->has_doubts |= repair->doubted[i] = repair->returned[i];
		repair->returned[i] = false;
		if (repair->graph->switches[i].reached && node->sw->lft)
			repair->written.all[repair->written.count++] = node;
	}
	repair->left = 0;
	repair->block = repair->written.count ? 0 : LFT_BLOCKS;
	if (!repair->written.count)
		memset(repair->suspects, 0, sizeof(repair->suspects));
}

uint32_t repair_step(struct repair *repair)
{
	unsigned int offset;

	if (!repair->left && repair->block * LFT_PER_BLOCK > repair->sm->top_lid)
		return 0;
	if (!repair->left)
		return open_block(repair, repair->block++);
	offset = (unsigned int)__builtin_ctzll(repair->left);
	repair->left &= ~BIT(offset);
	return repair_lid(repair, (uint16_t)((repair->block - 1) * LFT_PER_BLOCK + offset));
}
