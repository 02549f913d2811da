/* What the built-in SM lends to the handlers that answer for it: the SA, and SMInfo. */
#pragma once

#include "gsad/node/switch.h"

struct sm_view {
	struct node_port *port; /* the SM's, or NULL while another is in charge */
	struct route_source *routes;
	struct node **switches; /* by switch index */
	uint32_t activity;	/* for SMInfo */
	uint16_t top_lid;
	struct node_port *by_lid[LID_UNICAST_MAX + 1]; /* the end ports that are in service */
};

/* The end port in service that owns @lid, or NULL. */
static inline struct node_port *sm_port_by_lid(const struct sm_view *sm, uint16_t lid)
{
	return lid <= LID_UNICAST_MAX ? sm->by_lid[lid] : NULL;
}
