/* An order that does not depend on who answered first. */
#include <stdlib.h>

#include "steps.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_nodes(const void *first, const void *second)
{
	const struct fabric_node *a = first, *b = second;

	return COMPARE(fabric_is_switch(b), fabric_is_switch(a)) ?: COMPARE(a->type, b->type) ?:
	       COMPARE(a->guid, b->guid) ?: COMPARE(a->index, b->index);
}

static int compare_gaps(const void *first, const void *second)
{
	const struct fabric_gap *a = first, *b = second;

	return COMPARE(a->node, b->node) ?: COMPARE(a->port, b->port) ?: COMPARE(a->part, b->part);
}

static int compare_managers(const void *first, const void *second)
{
	const struct fabric_manager *a = first, *b = second;

	return COMPARE(a->node, b->node) ?: COMPARE(a->port, b->port);
}

static int sort_nodes(struct fabric *fabric)
{
	uint32_t *moved = calloc(fabric->node_count, sizeof(*moved));

	if (!moved)
		return -ENOMEM;
	qsort(fabric->nodes, fabric->node_count, sizeof(*fabric->nodes), compare_nodes);
	for (uint32_t i = 0; i < fabric->node_count; i++)
		moved[fabric->nodes[i].index] = i;
	fabric_for_each_node(node, fabric) {
		node->index = moved[node->index];
		for (unsigned int number = 0; number <= node->port_count; number++) {
			struct fabric_port *port = &node->ports[number];

			port->node = node->index;
			port->peer = port->peer_port ? moved[port->peer] : 0;
		}
	}
	for (uint32_t i = 0; i < fabric->gap_count; i++)
		fabric->gaps[i].node = moved[fabric->gaps[i].node];
	for (uint32_t i = 0; i < fabric->manager_count; i++)
		fabric->managers[i].node = moved[fabric->managers[i].node];
	fabric->origin = moved[fabric->origin];
	free(moved);
	return 0;
}

/* Each block of a table may have left the same gap. */
static void sort_gaps(struct fabric *fabric)
{
	uint32_t kept = 1;

	qsort(fabric->gaps, fabric->gap_count, sizeof(*fabric->gaps), compare_gaps);
	for (uint32_t i = 1; i < fabric->gap_count; i++)
		if (compare_gaps(&fabric->gaps[kept - 1], &fabric->gaps[i]))
			fabric->gaps[kept++] = fabric->gaps[i];
	fabric->gap_count = kept;
}

int fabric_sort(struct fabric *fabric, bool stay)
{
	if (!stay && sort_nodes(fabric))
		return -ENOMEM;
	if (fabric->gap_count)
		sort_gaps(fabric);
	if (fabric->manager_count)
		qsort(fabric->managers, fabric->manager_count, sizeof(*fabric->managers),
		      compare_managers);
	return 0;
}

int discovery_tidy(struct fabric *fabric)
{
	return fabric_prune(fabric) ?: fabric_sort(fabric, false) ?: fabric_index(fabric);
}
