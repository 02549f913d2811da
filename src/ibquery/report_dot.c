/* The fabric for Graphviz. What is sound is drawn pale and merged, so that faults stand out. */
#include "report.h"

#include <stdlib.h>

/* With more hosts than this, those on a sound link become a figure in their switch's box. */
#define MAX_HOSTS_DRAWN 24
/* Graphviz's layered layout takes minutes beyond this. */
#define MAX_SWITCHES_LAYERED 128
/* A switch is a leaf if at least one link in so many leads to a host. */
#define LEAF_SHARE 4

#define SLOW_COLOR "#e08a00"
#define FAILING_COLOR "#d1242f"

struct figure {
	uint32_t level;	 /* 0 for a host, 1 for a leaf, and so on upwards */
	uint32_t hosts;	 /* folded into it */
	uint32_t bundle; /* sound links to it, from the switch that is being drawn */
	bool folded;
};

struct picture {
	const struct discovery *found;
	struct figure *figures; /* by node */
	uint32_t switches;	/* they come first */
	uint32_t levels;	/* 0 if the fabric is no tree */
	bool managed;
};

static const char *failure_of(const struct picture *picture, const struct found_port *port)
{
	/* Without a manager no link is active, and marking all would say nothing. */
	const char *failure = link_failure(port);

	return failure == link_not_active && !picture->managed ? NULL : failure;
}

static bool is_sound(const struct picture *picture, const struct found_port *port)
{
	return !link_is_slow(port) && !failure_of(picture, port);
}

static struct figure *figure_behind(const struct picture *picture, const struct found_port *port)
{
	return &picture->figures[port->peer->node->index];
}

static void fold_host(struct picture *picture, const struct found_node *host)
{
	for (const struct found_port *port = first_port(host); port; port = next_port(port))
		if (port->peer &&
		    (port->peer->node->type != NODE_SWITCH || !is_sound(picture, port)))
			return;
	for (const struct found_port *port = first_port(host); port; port = next_port(port)) {
		if (!port->peer)
			continue;
		figure_behind(picture, port)->hosts++;
		picture->figures[host->index].folded = true;
	}
}

static bool is_leaf(const struct found_node *node)
{
	unsigned int links = 0, hosts = 0;

	for (const struct found_port *port = first_port(node); port; port = next_port(port)) {
		links += port->peer != NULL;
		hosts += port->peer && port->peer->node->type != NODE_SWITCH;
	}
	return hosts && hosts * LEAF_SHARE >= links;
}

/* Gives the next level to the switches beside the top one. False if there are none. */
static bool add_level(struct picture *picture)
{
	bool added = false;

	for (uint32_t i = 0; i < picture->switches; i++) {
		const struct found_node *node = picture->found->nodes[i];
		struct figure *figure = &picture->figures[i];
		bool next = !picture->levels && is_leaf(node);

		for (const struct found_port *port = first_port(node); picture->levels && port;
		     port = next_port(port))
			next |= port->peer &&
				figure_behind(picture, port)->level == picture->levels;
		if (next && !figure->level) {
			figure->level = picture->levels + 1;
			added = true;
		}
	}
	return added;
}

static void plan(struct picture *picture)
{
	const struct discovery *found = picture->found;

	while (picture->switches < found->node_count &&
	       found->nodes[picture->switches]->type == NODE_SWITCH)
		picture->switches++;
	for (size_t i = picture->switches; i < found->node_count; i++)
		if (found->node_count - picture->switches > MAX_HOSTS_DRAWN &&
		    found->nodes[i]->type == NODE_ADAPTER)
			fold_host(picture, found->nodes[i]);
	while (picture->switches <= MAX_SWITCHES_LAYERED && add_level(picture))
		picture->levels++;
	/* A torus or a mesh, where all switches have hosts. */
	if (picture->levels == 1 && picture->switches > 2)
		picture->levels = 0;
}

/* Inside a label, where a backslash and an ampersand start escapes. */
static void print_description(const struct found_node *node)
{
	char text[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	escape_text(text, sizeof(text), node->description, NODE_DESCRIPTION_SIZE);
	for (const char *next = text; *next; next++) {
		if (*next == '"' || *next == '\\')
			putchar('\\');
		putchar(*next);
		if (*next == '&')
			fputs("amp;", stdout);
	}
}

static void print_node(const struct picture *picture, const struct found_node *node)
{
	const struct figure *figure = &picture->figures[node->index];

	printf("\tn%u [label=\"", node->index);
	print_description(node);
	if (figure->hosts)
		printf("\\n%u host%s", figure->hosts, figure->hosts == 1 ? "" : "s");
	printf("\" tooltip=\"0x%016llx\"%s];\n", (unsigned long long)node->guid,
	       node->type == NODE_SWITCH ? "" : " fillcolor=\"#f6f8fa\" color=\"#8c959f\"");
}

/* From the higher level down, as the layered layout wants it. */
static void begin_edge(const struct picture *picture, const struct found_port *port)
{
	uint32_t near = port->node->index, far = port->peer->node->index;
	uint32_t near_level = picture->figures[near].level, far_level = picture->figures[far].level;
	bool upward = near_level < far_level;

	printf("\tn%u -- n%u [", upward ? far : near, upward ? near : far);
}

static void print_marked_link(const struct picture *picture, const struct found_port *port)
{
	const char *failure = failure_of(picture, port);
	const char *color = failure ? FAILING_COLOR : SLOW_COLOR;
	char rate[LINK_RATE_NAME_SIZE], best[LINK_RATE_NAME_SIZE];

	begin_edge(picture, port);
	printf("color=\"%s\" fontcolor=\"%s\" penwidth=2.5 label=\" ", color, color);
	if (link_is_slow(port))
		printf("%s, not %s%s", link_rate_name(link_rate_of(port), rate),
		       link_rate_name(link_best_rate(port), best), failure ? "\\n" : "");
	printf("%s \" tooltip=\"ports %u and %u\"];\n", failure ? failure : "", port->number,
	       port->peer->number);
}

static void print_sound_links(const struct picture *picture, const struct found_node *node)
{
	for (const struct found_port *port = first_port(node); port; port = next_port(port))
		if (starts_link(port) && is_sound(picture, port))
			figure_behind(picture, port)->bundle++;

	for (const struct found_port *port = first_port(node); port; port = next_port(port)) {
		struct figure *far = port->peer ? figure_behind(picture, port) : NULL;

		if (!far || !far->bundle || far->folded)
			continue;
		begin_edge(picture, port);
		printf("penwidth=%.1f tooltip=\"%u link%s\"];\n", MIN(0.5 + 0.5 * far->bundle, 4.0),
		       far->bundle, far->bundle == 1 ? "" : "s");
		far->bundle = 0;
	}
}

static void print_marked_links(const struct picture *picture, const struct found_node *node)
{
	for (const struct found_port *port = first_port(node); port; port = next_port(port))
		if (starts_link(port) && !is_sound(picture, port))
			print_marked_link(picture, port);
}

static void print_dead_ends(const struct discovery *found)
{
	char route[ROUTE_TEXT_SIZE];

	for (size_t i = 0; i < found->problem_count; i++) {
		const struct problem *problem = &found->problems[i];

		if (!problem->beyond || problem->port->peer)
			continue;
		printf("\tp%zu [label=\"%s\\n%s\" style=\"rounded,dashed\" color=\"" FAILING_COLOR
		       "\" fontcolor=\"" FAILING_COLOR "\"];\n",
		       i, problem->reason, route_text(&problem->route, route));
		printf("\tn%u -- p%zu [color=\"" FAILING_COLOR "\" style=dashed penwidth=1.5];\n",
		       problem->port->node->index, i);
	}
}

static void print_layout(const struct picture *picture)
{
	if (!picture->levels) {
		printf("\tlayout=%s; overlap=false;\n",
		       picture->switches > MAX_SWITCHES_LAYERED ? "sfdp" : "neato");
		return;
	}
	printf("\tranksep=%.1f; nodesep=0.2;\n", 0.6 + picture->switches / 40.0);
	for (uint32_t level = 1; level <= picture->levels; level++) {
		fputs("\t{ rank=same;", stdout);
		for (uint32_t i = 0; i < picture->switches; i++)
			if (picture->figures[i].level == level)
				printf(" n%u;", i);
		puts(" }");
	}
}

int report_dot(const struct discovery *found)
{
	struct picture picture = {
		.found = found,
		.figures = calloc(found->node_count, sizeof(struct figure)),
		.managed = found->origin->state == PORT_ACTIVE,
	};

	if (!picture.figures)
		return -ENOMEM;
	plan(&picture);

	puts("graph fabric {\n"
	     "\toutputorder=edgesfirst; splines=line; pad=0.2;\n"
	     "\tnode [shape=box style=\"rounded,filled\" fillcolor=\"#ddebfa\" color=\"#3b6ea5\"\n"
	     "\t      fontname=Helvetica fontsize=11 height=0.35 width=0.5];\n"
	     "\tedge [color=\"#b6c0ca\" fontname=\"Helvetica-Bold\" fontsize=11];");
	for (size_t i = 0; i < found->node_count; i++)
		if (!picture.figures[i].folded)
			print_node(&picture, found->nodes[i]);
	print_layout(&picture);
	for (size_t i = 0; i < found->node_count; i++)
		print_sound_links(&picture, found->nodes[i]);
	for (size_t i = 0; i < found->node_count; i++)
		print_marked_links(&picture, found->nodes[i]);
	print_dead_ends(found);
	puts("}");
	free(picture.figures);
	return 0;
}
