#include "picture.h"

#include <stdlib.h>

/* With more hosts than this, those on sound links become a count in their switch's box. */
#define MAX_HOSTS_DRAWN 24
/* A switch is a leaf if at least one link in so many leads to a host. */
#define LEAF_SHARE 4

#define CHARACTER_WIDTH 6.8
#define MARGIN 28.0
#define SHORTEST_LABEL 8 /* "18 hosts" */
#define HANGING_DISTANCE 64.0
#define LEAST_ROW_DISTANCE 150.0
#define ROW_DISTANCE_PER_WIDTH 0.12

const char *picture_failure(const struct picture *picture, const struct found_port *port)
{
	const char *failure = link_failure(port);

	return failure == link_not_active && picture->found->origin->state != PORT_ACTIVE ? NULL
											  : failure;
}

bool picture_marks(const struct picture *picture, const struct found_port *port)
{
	return link_is_slow(port) || picture_failure(picture, port);
}

static bool leads_to_switch(const struct found_port *port)
{
	return port->peer && port->peer->node->type == NODE_SWITCH;
}

static struct figure *figure_behind(const struct picture *picture, const struct found_port *port)
{
	return &picture->figures[port->peer->node->index];
}

static bool may_fold(const struct picture *picture, const struct found_node *node)
{
	if (node->type != NODE_ADAPTER ||
	    picture->found->node_count - picture->switches <= MAX_HOSTS_DRAWN)
		return false;
	for (const struct found_port *port = first_port(node); port; port = next_port(port))
		if (port->peer && (!leads_to_switch(port) || picture_marks(picture, port)))
			return false;
	return true;
}

static void plan_node(struct picture *picture, const struct found_node *node)
{
	struct figure *figure = &picture->figures[node->index];
	char text[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];
	size_t length =
		strlen(escape_text(text, sizeof(text), node->description, NODE_DESCRIPTION_SIZE));

	figure->drawn = !may_fold(picture, node);
	figure->width = MARGIN + CHARACTER_WIDTH * (double)(node->type == NODE_SWITCH
								    ? MAX(length, SHORTEST_LABEL)
								    : length);
	for (const struct found_port *port = first_port(node); port; port = next_port(port)) {
		if (node->type == NODE_SWITCH || !leads_to_switch(port))
			continue;
		if (figure->drawn)
			figure->anchor = figure_behind(picture, port);
		else
			figure_behind(picture, port)->hosts++;
	}
}

static void plan_problem(struct picture *picture, const struct problem *problem,
			 struct figure *figure)
{
	char route[DR_PATH_TEXT_SIZE];
	size_t length = MAX(strlen(dr_path_text(&problem->route, route)), strlen(problem->reason));

	figure->drawn = problem->beyond && !problem->port->peer;
	figure->width = MARGIN + CHARACTER_WIDTH * (double)length;
	if (figure->drawn)
		figure->anchor = &picture->figures[problem->port->node->index];
}

static bool is_leaf(const struct found_node *node)
{
	unsigned int links = 0, hosts = 0;

	for (const struct found_port *port = first_port(node); port; port = next_port(port)) {
		links += port->peer || port->silent;
		hosts += port->peer && !leads_to_switch(port);
	}
	return hosts && hosts * LEAF_SHARE >= links;
}

static bool is_beside_top_level(const struct picture *picture, const struct found_node *node)
{
	for (const struct found_port *port = first_port(node); port; port = next_port(port))
		if (port->peer && figure_behind(picture, port)->level == picture->levels)
			return true;
	return false;
}

/* Returns how many switches are on it. */
static uint32_t add_level(struct picture *picture)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < picture->switches; i++) {
		const struct found_node *node = picture->found->nodes[i];

		if (!picture->figures[i].level &&
		    (picture->levels ? is_beside_top_level(picture, node) : is_leaf(node))) {
			picture->figures[i].level = picture->levels + 1;
			count++;
		}
	}
	picture->levels += count > 0;
	return count;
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
	     figure < picture->figures + picture->switches; figure++) {
		if (figure->level != level)
			continue;
		width += room_for(figure);
		++*count;
	}
	return width;
}

static int compare_names(const void *first, const void *second)
{
	const struct found_node *a = *(const struct found_node *const *)first;
	const struct found_node *b = *(const struct found_node *const *)second;
	int order = strverscmp(a->description, b->description);

	return order ? order : (int)a->index - (int)b->index;
}

/* Each row is spread over the width of the widest. */
static void place_switches(struct picture *picture, struct found_node *const *by_name)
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
	const struct discovery *found = picture->found;
	struct figure *end = picture->figures + found->node_count + found->problem_count;
	struct found_node **by_name = calloc(picture->switches, sizeof(*by_name));

	if (!by_name)
		return -ENOMEM;
	memcpy(by_name, found->nodes, picture->switches * sizeof(*by_name));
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

int picture_plan(struct picture *picture, const struct discovery *found)
{
	uint32_t leaves;

	*picture = (struct picture){
		.found = found,
		.figures = calloc(found->node_count + found->problem_count, sizeof(struct figure)),
	};
	if (!picture->figures)
		return -ENOMEM;
	for (size_t i = 0; i < found->node_count; i++)
		picture->switches += found->nodes[i]->type == NODE_SWITCH;
	for (size_t i = 0; i < found->node_count; i++)
		plan_node(picture, found->nodes[i]);
	for (size_t i = 0; i < found->problem_count; i++)
		plan_problem(picture, &found->problems[i],
			     &picture->figures[found->node_count + i]);

	leaves = add_level(picture);
	/* In a torus or a mesh, no switch or every switch looks like a leaf. */
	if (!leaves || (leaves == picture->switches && leaves > 2)) {
		picture->levels = 0;
		return 0;
	}
	while (add_level(picture))
		;
	return place(picture);
}
