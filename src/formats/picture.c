#include "picture.h"

#include <stdlib.h>

#include "gsad/check/link.h"
#include "gsad/fabric/gap.h"
#include "gsad/fabric/tiers.h"

/* With more hosts than this, those on sound links become a count in their switch's box. */
#define MAX_HOSTS_DRAWN 24

#define CHARACTER_WIDTH 6.8
#define MARGIN 28.0
#define SHORTEST_LABEL 8 /* "18 hosts" */
#define HANGING_DISTANCE 64.0
#define LEAST_ROW_DISTANCE 150.0
#define ROW_DISTANCE_PER_WIDTH 0.12

const char *picture_failure(const struct picture *picture, const struct fabric_port *port)
{
	const char *failure = link_fault(picture->fabric, port);
	bool managed = fabric_origin(picture->fabric)->state == PORT_ACTIVE;

	return failure == link_inactive && !managed ? NULL : failure;
}

bool picture_marks(const struct picture *picture, const struct fabric_port *port)
{
	return link_runs_slow(picture->fabric, port) || picture_failure(picture, port);
}

static bool leads_to_switch(const struct picture *picture, const struct fabric_port *port)
{
	return port->peer_port && fabric_is_switch(&picture->fabric->nodes[port->peer]);
}

static struct figure *figure_behind(const struct picture *picture, const struct fabric_port *port)
{
	return &picture->figures[port->peer];
}

static bool may_fold(const struct picture *picture, const struct fabric_node *node)
{
	if (node->type != NODE_ADAPTER ||
	    picture->fabric->node_count - picture->switches <= MAX_HOSTS_DRAWN)
		return false;
	fabric_for_each_port(port, node)
		if (port->peer_port &&
		    (!leads_to_switch(picture, port) || picture_marks(picture, port)))
			return false;
	return true;
}

static void plan_node(struct picture *picture, const struct fabric_node *node)
{
	struct figure *figure = &picture->figures[node->index];
	char text[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	size_t length = strlen(
		escape_text(text, sizeof(text), fabric_node_name(node), NODE_DESCRIPTION_SIZE));

	figure->drawn = !may_fold(picture, node);
	figure->width = MARGIN + CHARACTER_WIDTH * (double)(node->type == NODE_SWITCH
								    ? MAX(length, SHORTEST_LABEL)
								    : length);
	fabric_for_each_port(port, node) {
		if (node->type == NODE_SWITCH || !leads_to_switch(picture, port))
			continue;
		if (figure->drawn)
			figure->anchor = figure_behind(picture, port);
		else
			figure_behind(picture, port)->hosts++;
	}
}

static void plan_gap(struct picture *picture, const struct fabric_gap *gap, struct figure *figure)
{
	char route[DR_PATH_TEXT_SIZE];
	size_t length =
		MAX(strlen(gap_route(picture->fabric, gap, route)), strlen(fabric_gap_reason(gap)));

	figure->drawn = gap_is_beyond(gap) &&
			!fabric_port_at(picture->fabric, gap->node, gap->port)->peer_port;
	figure->width = MARGIN + CHARACTER_WIDTH * (double)length;
	if (figure->drawn)
		figure->anchor = &picture->figures[gap->node];
}

static double room_for(const struct figure *figure)
{
	return MAX(figure->width, figure->hanging);
}

static double row_width(const struct picture *picture, uint32_t level, uint32_t *count)
{
	double width = 0;

	*count = 0;
	for (const struct figure *figure = picture->figures;
	     figure < picture->figures + picture->fabric->node_count; figure++) {
		if (figure->level != level)
			continue;
		width += room_for(figure);
		++*count;
	}
	return width;
}

static int compare_names(const void *first, const void *second)
{
	const struct fabric_node *a = *(const struct fabric_node *const *)first;
	const struct fabric_node *b = *(const struct fabric_node *const *)second;
	int order = strverscmp(fabric_node_name(a), fabric_node_name(b));

	return order ? order : (int)a->index - (int)b->index;
}

/* Each row is spread over the width of the widest. */
static void place_switches(struct picture *picture, struct fabric_node *const *by_name)
{
	double width = 0;
	uint32_t count;

	for (uint32_t level = 1; level <= picture->levels; level++)
		width = MAX(width, row_width(picture, level, &count));

	for (uint32_t level = 1; level <= picture->levels; level++) {
		double spare = width - row_width(picture, level, &count), x = 0;

		for (uint32_t i = 0; i < picture->switches; i++) {
			struct figure *figure = &picture->figures[by_name[i]->index];
			double room = room_for(figure) + spare / count;

			if (figure->level != level)
				continue;
			figure->x = x + room / 2;
			figure->y = level * MAX(LEAST_ROW_DISTANCE, ROW_DISTANCE_PER_WIDTH * width);
			x += room;
		}
	}
}

/* Below a leaf and above any other switch, where fewer links are in the way. */
static void hang(struct figure *figure)
{
	struct figure *anchor = figure->anchor;

	figure->x = anchor->x - anchor->hanging / 2 + anchor->placed + figure->width / 2;
	figure->y = anchor->y + (anchor->level == 1 ? -HANGING_DISTANCE : HANGING_DISTANCE);
	anchor->placed += figure->width;
}

static int place(struct picture *picture)
{
	const struct fabric *fabric = picture->fabric;
	struct figure *end = picture->figures + fabric->node_count + fabric->gap_count;
	struct fabric_node **by_name = calloc(picture->switches, sizeof(*by_name));
	uint32_t count = 0;

	if (!by_name)
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		if (fabric_is_switch(node))
			by_name[count++] = node;
	qsort(by_name, picture->switches, sizeof(*by_name), compare_names);

	for (struct figure *figure = picture->figures; figure < end; figure++)
		if (figure->anchor)
			figure->anchor->hanging += figure->width;
	place_switches(picture, by_name);
	for (struct figure *figure = picture->figures; figure < end; figure++)
		if (figure->anchor)
			hang(figure);
	free(by_name);
	return 0;
}

static int find_levels(struct picture *picture)
{
	struct tiers tiers;
	int err = tiers_find(&tiers, picture->fabric);

	picture->levels = err ? 0 : tiers.count;
	for (uint32_t i = 0; picture->levels && i < picture->fabric->node_count; i++)
		picture->figures[i].level = tiers.level[i];
	tiers_free(&tiers);
	return err;
}

int picture_plan(struct picture *picture, const struct fabric *fabric)
{
	*picture = (struct picture){
		.fabric = fabric,
		.figures = calloc(fabric->node_count + fabric->gap_count, sizeof(struct figure)),
	};
	if (!picture->figures || find_levels(picture))
		return -ENOMEM;
	fabric_for_each_node(node, fabric)
		picture->switches += fabric_is_switch(node);
	fabric_for_each_node(node, fabric)
		plan_node(picture, node);
	for (uint32_t i = 0; i < fabric->gap_count; i++)
		plan_gap(picture, &fabric->gaps[i], &picture->figures[fabric->node_count + i]);
	return picture->levels && picture->switches ? place(picture) : 0;
}
