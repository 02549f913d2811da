/*
 * Standing flows of data on a soft subnet. No packet is sent for them. When a flow, a route or a
 * link changes, each link's rate is worked out anew, and its counters then rise by the clock.
 */
#pragma once

#include "gsad/subnet/subnet.h"

#define TRAFFIC_MAX_FLOWS 4096
#define TRAFFIC_MAX_MEMBERS (1 << 20) /* of all flows together */

/* The pattern, its name, its command, and which arguments are its senders, receivers and rate. */
#define FLOW_PATTERNS(X)                                              \
	X(DIRECT, "direct", "traffic", 0, 1, 2)                       \
	X(ALL_TO_ALL, "all-to-all", "traffic all-to-all", 1, 1, 0)    \
	X(MANY_TO_ONE, "many-to-one", "traffic many-to-one", 2, 0, 1) \
	X(RING, "ring", "traffic ring", 1, 1, 0)

#define FLOW_MAX_ARGUMENTS 3

enum flow_pattern {
#define FLOW_CONSTANT(pattern, ...) FLOW_##pattern,
	FLOW_PATTERNS(FLOW_CONSTANT)
#undef FLOW_CONSTANT
};

struct flow_member {
	struct node_port *port;
	bool sends, receives;
};

/* Each sender spreads its rate over the other receivers, or in a ring sends to the next member. */
struct flow {
	enum flow_pattern pattern;
	char *from, *to; /* as they were given; "" for all adapters */
	double gbps;
	struct flow_member *members;
	uint32_t count, senders, receivers;

	/* Once it is added. */
	struct traffic *traffic;
	struct list link;
	uint64_t id; /* rises along the list, from 1 */
	struct timer end;
	double carried;	 /* Gb/s, of all its senders */
	double counting; /* the same, while it is worked out */
};

struct traffic {
	struct node_set *nodes;
	struct timers *timers;
	struct port_listener port_listener;
	struct route_listener route_listener;
	struct list flows;
	uint32_t flow_count, member_count;
	uint64_t last_id;

	uint64_t changes;	 /* so far, of flows, routes and links */
	uint64_t changes_shown;	 /* how many of them the counters follow */
	uint64_t changes_taken;	 /* and will, when the sharing ends */
	struct sharing *sharing; /* NULL unless rates are being worked out */
	struct timer timer;
};

/* An argument that was not given is "". Changes nothing. */
int flow_parse(struct flow **flow, const struct node_set *nodes, const char *command,
	       const char *const arguments[static FLOW_MAX_ARGUMENTS], struct error *error);
/* For one that was not added. Takes NULL. */
void flow_free(struct flow *flow);
const char *flow_pattern_name(enum flow_pattern pattern);

/* A subnet has one at most, which must go before it does. */
void traffic_init(struct traffic *traffic, struct subnet *subnet);
void traffic_destroy(struct traffic *traffic);

/* Takes @flow, even if it fails. The flow ends after @duration, unless that is 0. */
int traffic_add(struct traffic *traffic, struct flow *flow, uint64_t duration, struct error *error);
void traffic_stop(struct flow *flow);
