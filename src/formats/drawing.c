/* A tree is drawn in rows, and any other fabric in a ring. Hosts are dots beside their switch. */
#include "drawing.h"

#include <math.h>
#include <stdlib.h>

#include "gsad/check/link.h"
#include "gsad/fabric/label.h"
#include "gsad/fabric/tiers.h"
#include "gsad/node/name.h"
#include "gsad/util/escape.h"

/* In pixels, at the page's full width. */
#define WIDTH 1200.0
#define MARGIN 40.0
#define ROW_DISTANCE 130.0
#define RING_RADIUS 260.0
#define BOX_HEIGHT 22.0
#define WIDEST_BOX 130.0
#define CHARACTER_WIDTH 6.6
#define HOST_GAP 26.0
#define WIDEST_PITCH 24.0
#define STUB_LENGTH 30.0
#define BADGE_RADIUS 10.0

#define MOST_HOST_LINES 256 /* beyond so many, hosts' links would hide the dots */
#define MOST_BADGES 99
#define SHORTEST_NAME 4

struct point {
	double x, y;
};

struct spot {
	struct point at;
	struct point outwards; /* a switch's: a unit towards its hosts */
	double room;	       /* a switch's share of its row; a host's, of its grid */
	bool placed;
};

struct drawing {
	FILE *out;
	const struct fabric *fabric;
	struct tiers tiers;
	struct spot *spots; /* by node */
	double bottom;
};

void markup_print(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("&<>\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

static struct point step(struct point from, struct point direction, double length)
{
	return (struct point){ from.x + direction.x * length, from.y + direction.y * length };
}

static void place(struct drawing *drawing, uint32_t node, struct spot spot)
{
	spot.placed = true;
	drawing->spots[node] = spot;
	drawing->bottom = MAX(drawing->bottom, spot.at.y);
}

static bool leads_to_unplaced_host(const struct drawing *drawing, const struct fabric_port *port)
{
	return port->peer_port && fabric_is_host(&drawing->fabric->nodes[port->peer]) &&
	       !drawing->spots[port->peer].placed;
}

static void place_hosts(struct drawing *drawing, const struct fabric_node *node)
{
	const struct spot *spot = &drawing->spots[node->index];
	const struct point along = { spot->outwards.y, -spot->outwards.x };
	unsigned int count = 0, columns, i = 0;
	double pitch;

	fabric_for_each_port(port, node)
		count += leads_to_unplaced_host(drawing, port);
	if (!count)
		return;
	pitch = MIN(MAX(spot->room / (count + 1), MIN(spot->room, 7)), WIDEST_PITCH);
	columns = MIN(count, (unsigned int)MAX(spot->room / pitch - 0.5, 1));
	fabric_for_each_port(port, node) {
		unsigned int row = i / columns, column = i % columns;
		struct point at = step(spot->at, spot->outwards, HOST_GAP + pitch * (row + 0.5));

		if (!leads_to_unplaced_host(drawing, port))
			continue;
		place(drawing, port->peer,
		      (struct spot){ .at = step(at, along, pitch * (column - (columns - 1) / 2.0)),
				     .room = pitch });
		i++;
	}
}

static int compare_switches(const void *first, const void *second, void *context)
{
	const struct fabric_node *a = *(const struct fabric_node *const *)first;
	const struct fabric_node *b = *(const struct fabric_node *const *)second;
	const struct tiers *tiers = context;
	int order = (int)tiers->level[a->index] - (int)tiers->level[b->index];

	if (!order)
		order = strverscmp(fabric_node_name(a), fabric_node_name(b));
	return order ? order : (int)a->index - (int)b->index;
}

static void place_row(struct drawing *drawing, const struct fabric_node **nodes, size_t count)
{
	uint32_t level = drawing->tiers.level[nodes[0]->index];
	double room = (WIDTH - 2 * MARGIN) / (double)count;
	double y = 1.5 * MARGIN + ROW_DISTANCE * (drawing->tiers.count - level);

	for (size_t i = 0; i < count; i++)
		place(drawing, nodes[i]->index,
		      (struct spot){ .at = { MARGIN + room * ((double)i + 0.5), y },
				     .outwards = { 0, level > TIER_LEAF ? -1 : 1 },
				     .room = room });
}

static void place_ring(struct drawing *drawing, const struct fabric_node **nodes, size_t count)
{
	const struct point centre = { WIDTH / 2, RING_RADIUS + 2 * MARGIN };
	double angle = 2 * M_PI / (double)count;

	for (size_t i = 0; i < count; i++) {
		struct point outwards = { sin(angle * (double)i), -cos(angle * (double)i) };

		place(drawing, nodes[i]->index,
		      (struct spot){ .at = step(centre, outwards, RING_RADIUS),
				     .outwards = outwards,
				     .room = MIN(angle * RING_RADIUS, WIDEST_BOX / 2) });
	}
}

/* @nodes has room for all. Without any switch, it is the hosts that stand in the ring. */
static void lay_out(struct drawing *drawing, const struct fabric_node **nodes)
{
	const uint32_t *level = drawing->tiers.level;
	size_t count = 0, first = 0;

	fabric_for_each_node(node, drawing->fabric)
		if (fabric_is_switch(node))
			nodes[count++] = node;
	for (bool none = !count; none && count < drawing->fabric->node_count; count++)
		nodes[count] = &drawing->fabric->nodes[count];
	qsort_r(nodes, count, sizeof(struct fabric_node *), compare_switches, &drawing->tiers);
	if (!drawing->tiers.count)
		place_ring(drawing, nodes, count);
	for (size_t i = 1; drawing->tiers.count && i <= count; i++) {
		if (i < count && level[nodes[i]->index] == level[nodes[first]->index])
			continue;
		place_row(drawing, &nodes[first], i - first);
		first = i;
	}
	for (size_t i = 0; i < count; i++)
		place_hosts(drawing, nodes[i]);
}

static void draw_line(const struct drawing *drawing, struct point from, struct point to)
{
	fprintf(drawing->out, "M%.1f %.1fL%.1f %.1f", from.x, from.y, to.x, to.y);
}

static void draw_links(const struct drawing *drawing)
{
	const struct fabric *fabric = drawing->fabric;
	uint32_t count = fabric_link_count(fabric);

	/* Where thousands overlap, each must be fainter. */
	fprintf(drawing->out, "<path class=links stroke-width=%.2f d=\"",
		MIN(1.2, 12 / sqrt(count + 1)));
	fabric_for_each_link(port, fabric) {
		const struct spot *near = &drawing->spots[port->node],
				  *far = &drawing->spots[port->peer];

		if (near->placed && far->placed &&
		    (count <= MOST_HOST_LINES || link_joins_switches(fabric, port)))
			draw_line(drawing, near->at, far->at);
	}
	fputs("\"/>\n", drawing->out);
}

static void print_text(FILE *out, const char *text)
{
	char escaped[ESCAPED_SIZE(sizeof(struct label))];

	markup_print(out, escape_text(escaped, sizeof(escaped), text, SIZE_MAX));
}

static void draw_node(const struct drawing *drawing, const struct fabric_node *node)
{
	const struct spot *spot = &drawing->spots[node->index];
	double width = MIN(0.88 * spot->room, WIDEST_BOX), height = MIN(BOX_HEIGHT, 4 * width);

	if (fabric_is_switch(node))
		fprintf(drawing->out, "<rect x=%.1f y=%.1f width=%.1f height=%.1f rx=%.1f><title>",
			spot->at.x - width / 2, spot->at.y - height / 2, width, height,
			MIN(4, width / 4));
	else
		fprintf(drawing->out, "<circle cx=%.1f cy=%.1f r=%.1f><title>", spot->at.x,
			spot->at.y, 0.36 * MIN(spot->room, WIDEST_PITCH));
	print_text(drawing->out, node_label(node).text);
	fprintf(drawing->out, "</title></%s>\n", fabric_is_switch(node) ? "rect" : "circle");
}

/* Of a switch's name that does not fit, it is the end that tells it from its neighbours. */
static void draw_name(const struct drawing *drawing, const struct fabric_node *node)
{
	const struct spot *spot = &drawing->spots[node->index];
	size_t room = (size_t)(MIN(0.88 * spot->room, WIDEST_BOX) / CHARACTER_WIDTH);
	char name[NODE_DESCRIPTION_SIZE + 1];
	size_t length = strlen(node_short_name(node_label(node).text, name));

	if (length > room && (!fabric_is_switch(node) || room < SHORTEST_NAME))
		return;
	fprintf(drawing->out, "<text x=%.1f y=%.1f>%s", spot->at.x,
		spot->at.y + (fabric_is_switch(node) ? 0 : 0.75 * WIDEST_PITCH),
		length > room ? "&#8230;" : "");
	print_text(drawing->out, length > room ? name + length - (room - 1) : name);
	fputs("</text>\n", drawing->out);
}

/* A port without a link is a stub, towards where its peer would be. */
static struct point mark_port(const struct drawing *drawing, const struct fabric_port *port)
{
	const struct spot *spot = &drawing->spots[port->node];
	bool linked = port->peer_port && drawing->spots[port->peer].placed;
	double length = tiers_faces_switch(&drawing->tiers, port) ? -STUB_LENGTH : STUB_LENGTH;
	struct point end =
		linked ? drawing->spots[port->peer].at : step(spot->at, spot->outwards, length);

	fprintf(drawing->out, "<path%s d=\"", linked ? "" : " class=stub");
	draw_line(drawing, spot->at, end);
	fputs("\"/>", drawing->out);
	if (!linked)
		return end;
	/* Off the middle, where the links of a tree cross. */
	return step(spot->at, (struct point){ end.x - spot->at.x, end.y - spot->at.y }, 0.4);
}

/* Returns where a badge may go. */
static struct point mark_subject(const struct drawing *drawing, const struct fabric_node *node,
				 int port)
{
	const struct spot *spot = &drawing->spots[node->index];
	struct point badge = { spot->at.x, spot->at.y - 2 * BADGE_RADIUS };

	if (port > 0 && port <= node->port_count)
		badge = mark_port(drawing, &node->ports[port]);
	if (port == WHOLE_NODE || !fabric_is_switch(node))
		draw_node(drawing, node);
	if (fabric_is_switch(node))
		return badge;
	return (struct point){ spot->at.x + 1.6 * BADGE_RADIUS, spot->at.y - BADGE_RADIUS };
}

static void mark_finding(const struct drawing *drawing, const struct finding *finding,
			 size_t number)
{
	struct point badge = { 0 };

	fprintf(drawing->out, "<a id=m%zu href=\"#f%zu\" class=%s>", number, number,
		severity_name(finding->severity));
	for (size_t i = finding->subjects.count; i--;) {
		const struct finding_subject *subject = &finding->subjects.items[i];
		const struct fabric_node *node =
			fabric_node_by_guid(drawing->fabric, subject->guid);

		if (node && drawing->spots[node->index].placed)
			badge = mark_subject(drawing, node, subject->port);
	}
	if (badge.x > 0 && number <= MOST_BADGES)
		fprintf(drawing->out,
			"<circle class=badge cx=%.1f cy=%.1f r=%.0f /><text x=%.1f y=%.1f>%zu</text>",
			badge.x, badge.y, BADGE_RADIUS, badge.x, badge.y, number);
	fputs("</a>\n", drawing->out);
}

static void draw(const struct drawing *drawing, const struct findings *findings)
{
	fprintf(drawing->out,
		"<svg viewBox=\"0 0 %.0f %.0f\" role=img aria-label=\"The fabric\">\n", WIDTH,
		drawing->bottom + MARGIN);
	draw_links(drawing);
	fabric_for_each_node(node, drawing->fabric)
		if (drawing->spots[node->index].placed)
			draw_node(drawing, node);
	/* The worst is drawn last, and so on top. */
	for (size_t number = findings->count; number; number--)
		mark_finding(drawing, findings->items[number - 1], number);
	fabric_for_each_node(node, drawing->fabric)
		if (drawing->spots[node->index].placed)
			draw_name(drawing, node);
	fputs("</svg>\n", drawing->out);
}

int drawing_write(FILE *out, const struct fabric *fabric, const struct findings *findings)
{
	const struct fabric_node **nodes =
		calloc(fabric->node_count + 1, sizeof(struct fabric_node *));
	struct drawing drawing = { .out = out,
				   .fabric = fabric,
				   .spots = calloc(fabric->node_count + 1, sizeof(struct spot)) };
	int err = nodes && drawing.spots ? tiers_find(&drawing.tiers, fabric) : -ENOMEM;

	if (!err) {
		lay_out(&drawing, nodes);
		draw(&drawing, findings);
	}
	tiers_free(&drawing.tiers);
	free(drawing.spots);
	free(nodes);
	return err;
}
