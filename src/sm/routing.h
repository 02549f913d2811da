/*
 * The SM's own routes, worked out when they are asked for. Each LID has a route on the cabling that
 * the subnet started with, and keeps it for as long as that works. So a change moves only the
 * routes that it must, and undoing it brings them back.
 */
#pragma once

#include "graph.h"
#include "gsad/node/switch.h"

/* Allocates all that it will ever need, and has no LIDs yet. NULL if that fails. */
struct route_source *routing_create(const struct graph *graph);
void routing_destroy(struct route_source *source);

/* Leads @lid to @end, an end port whose link is up. With NULL it has no route. */
void routing_set_lid(struct route_source *source, uint16_t lid, const struct node_port *end);

/* Puts those LIDs and the graph's Active links into effect. Returns whether links had changed. */
bool routing_update(struct route_source *source);

/* Whether the route from @node takes a turn that traffic between hosts must not. */
bool routing_is_detour(struct route_source *source, const struct node *node, uint16_t lid);
