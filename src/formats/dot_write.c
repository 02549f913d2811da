/* The fabric for Graphviz. What is sound is drawn pale and merged, so that faults stand out. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/check/link.h"
#include "gsad/fabric/gap.h"
#include "gsad/formats/write.h"
#include "picture.h"

/* Beyond this, only Graphviz's layout for large graphs is quick enough. */
#define MAX_SWITCHES_FOR_NEATO 128
#define THICKEST_LINE 4.0

#define SLOW_COLOR "\"#d97d00\""
#define FAILING_COLOR "\"#d1242f\""

/* Inside a label, where a backslash and an ampersand start escapes. */
static void print_description(const struct fabric_node *node)
{
	char text[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	escape_text(text, sizeof(text), fabric_node_name(node), NODE_DESCRIPTION_SIZE);
	for (const char *next = text; *next; next++) {
		if (*next == '"' || *next == '\\')
			putchar('\\');
		putchar(*next);
		if (*next == '&')
			fputs("amp;", stdout);
	}
}

static void end_figure(const struct picture *picture, const struct figure *figure)
{
	if (picture->levels)
		printf(" pos=\"%.0f,%.0f\"", figure->x, figure->y);
	puts("];");
}

static void print_node(const struct picture *picture, const struct fabric_node *node)
{
	const struct figure *figure = &picture->figures[node->index];

	if (!figure->drawn)
		return;
	printf("\tn%u [label=\"", node->index);
	print_description(node);
	if (figure->hosts)
		printf("\\n%u host%s", figure->hosts, figure->hosts == 1 ? "" : "s");
	printf("\" tooltip=\"0x%016" PRIx64 "\"", node->guid);
	if (node->type != NODE_SWITCH)
		fputs(" fillcolor=\"#f6f8fa\" color=\"#8c959f\"", stdout);
	end_figure(picture, figure);
}

static void print_dead_end(const struct picture *picture, size_t index)
{
	const struct figure *figure = &picture->figures[picture->fabric->node_count + index];
	const struct fabric_gap *gap = &picture->fabric->gaps[index];
	char route[DR_PATH_TEXT_SIZE];

	if (!figure->drawn)
		return;
	printf("\tp%zu [label=\"%s\\n%s\" style=\"rounded,dashed,filled\" fillcolor=white"
	       " color=" FAILING_COLOR " fontcolor=" FAILING_COLOR,
	       index, fabric_gap_reason(gap), gap_route(picture->fabric, gap, route));
	end_figure(picture, figure);
	printf("\tn%u -- p%zu [color=" FAILING_COLOR " style=dashed penwidth=1.5];\n", gap->node,
	       index);
}

static bool is_plain(const struct picture *picture, const struct fabric_port *port)
{
	return fabric_starts_link(port) && !picture_marks(picture, port) &&
	       picture->figures[port->peer].drawn;
}

/* @bundles counts parallel links by the far node, and is left zeroed. */
static void print_plain_links(const struct picture *picture, const struct fabric_node *node,
			      uint8_t *bundles)
{
	fabric_for_each_port(port, node)
		if (is_plain(picture, port))
			bundles[port->peer]++;

	fabric_for_each_port(port, node) {
		uint32_t far = port->peer;

		if (!port->peer_port || !bundles[far])
			continue;
		printf("\tn%u -- n%u", node->index, far);
		if (bundles[far] > 1)
			printf(" [penwidth=%.1f tooltip=\"%u links\"]",
			       MIN(0.5 + 0.5 * bundles[far], THICKEST_LINE), bundles[far]);
		puts(";");
		bundles[far] = 0;
	}
}

static void print_marked_link(const struct picture *picture, const struct fabric_port *port,
			      unsigned int number)
{
	const char *color = picture_failure(picture, port) ? FAILING_COLOR : SLOW_COLOR;

	printf("\tn%u -- n%u [color=%s fontcolor=%s penwidth=2.5 label=\" %u \"];\n", port->node,
	       port->peer, color, color, number);
}

static void print_key_line(const struct picture *picture, const struct fabric_port *port,
			   unsigned int number)
{
	const char *failure = picture_failure(picture, port);
	char rate[LINK_RATE_NAME_SIZE], best[LINK_RATE_NAME_SIZE];

	printf("\\l%u   ", number);
	print_description(fabric_node_of(picture->fabric, port));
	printf(":%u to ", port->number);
	print_description(&picture->fabric->nodes[port->peer]);
	printf(":%u", port->peer_port);
	if (link_runs_slow(picture->fabric, port))
		printf("   slow: %s, not %s",
		       link_rate_name(fabric_link_rate(picture->fabric, port), rate),
		       link_rate_name(fabric_link_best_rate(picture->fabric, port), best));
	if (failure)
		printf("   failing: %s", failure);
}

/* Numbers them from 1, and returns how many there are. */
static unsigned int each_marked_link(const struct picture *picture,
				     void (*print)(const struct picture *picture,
						   const struct fabric_port *port,
						   unsigned int number))
{
	unsigned int number = 0;

	fabric_for_each_link(port, picture->fabric)
		if (picture_marks(picture, port))
			print(picture, port, ++number);
	return number;
}

static const char *layout_engine(const struct picture *picture)
{
	if (picture->levels)
		return "nop";
	return picture->switches > MAX_SWITCHES_FOR_NEATO ? "sfdp overlap=false"
							  : "neato overlap=false";
}

static void print_picture(const struct picture *picture, uint8_t *bundles)
{
	const struct fabric *fabric = picture->fabric;

	printf("graph fabric {\n"
	       "\tgraph [layout=%s outputorder=edgesfirst pad=0.2\n"
	       "\t       fontname=Helvetica fontsize=11 labeljust=l];\n"
	       "\tnode [shape=box style=\"rounded,filled\" fillcolor=\"#ddebfa\" color=\"#3b6ea5\"\n"
	       "\t      fontname=Helvetica fontsize=11 height=0.35 width=0.3];\n"
	       "\tedge [color=\"#57708a55\" fontname=\"Helvetica-Bold\" fontsize=14];\n",
	       layout_engine(picture));
	fabric_for_each_node(node, fabric)
		print_node(picture, node);
	fabric_for_each_node(node, fabric)
		print_plain_links(picture, node, bundles);
	for (size_t i = 0; i < fabric->gap_count; i++)
		print_dead_end(picture, i);
	if (each_marked_link(picture, print_marked_link)) {
		fputs("\tlabel=\"", stdout);
		each_marked_link(picture, print_key_line);
		puts("\\l\";");
	}
	puts("}");
}

int dot_write(const struct fabric *fabric)
{
	uint8_t *bundles = calloc(fabric->node_count, sizeof(*bundles));
	struct picture picture;
	int err = picture_plan(&picture, fabric);

	if (!err && !bundles)
		err = -ENOMEM;
	if (!err)
		print_picture(&picture, bundles);
	free(picture.figures);
	free(bundles);
	return err;
}
