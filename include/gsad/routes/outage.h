/* What hosts would lose without a node or a cable, once the manager has routed around it. */
#pragma once

#include "gsad/fabric/tiers.h"

enum outage_loss {
	LOSES_NOTHING,
	LOSES_BANDWIDTH, /* one of its own links, or an uplink of a switch above it */
	LOSES_PATH,	 /* no link is left between it and most hosts */
};

struct outage_node {
	enum outage_loss loss;
	/* Of a host's links, or a switch's to its own tier and above. */
	uint64_t mbps, mbps_left;
	uint8_t links, links_left;
};

/*
 * Without the link at @port, or without its node if it is port 0. Returns an array by node, for
 * free(); or NULL if there is no memory.
 */
struct outage_node *outage_predict(const struct fabric *fabric, const struct tiers *tiers,
				   const struct fabric_port *port);
