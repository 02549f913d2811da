/* Faults on a soft subnet's links. @port is either end of a cable. Each returns 0 or -ENOMEM. */
#pragma once

#include "gsad/node/link.h"
#include "gsad/subnet/subnet.h"

/* The MADs that a slow link holds, so that one flood cannot empty the pool. */
#define LINK_MAX_DELAYED 1024

/* Shared by both ends, for as long as anything is wrong with the link. */
struct link_fault {
	struct list link; /* in subnet->faults */
	struct subnet *subnet;
	struct node_port *port;
	struct link_rate sound_rate;
	struct link_abilities sound_abilities[2]; /* of that port and its peer */

	uint64_t flap_period;
	struct timer flap_timer;

	double loss;
	struct random random;

	uint64_t delay;
	struct list delayed;
	uint32_t delayed_count;
	struct timer delay_timer;
};

bool fault_has_sound_rate(const struct link_fault *fault);

/* Either one ends a flap. Going up also enables a port that a manager has disabled. */
int fault_set_down(struct subnet *subnet, struct node_port *port, bool down);

/* Down now, and from then on down for half of each period. */
int fault_set_flap(struct subnet *subnet, struct node_port *port, uint64_t period);

/* Retrains the link at @rate, which may be above the old one. */
int fault_set_rate(struct subnet *subnet, struct node_port *port, struct link_rate rate);

/* These apply to each direction, and 0 ends them. Losses repeat from the subnet's seed. */
int fault_set_loss(struct subnet *subnet, struct node_port *port, double fraction);
int fault_set_delay(struct subnet *subnet, struct node_port *port, uint64_t delay);

/* Pulls the cable out, with its faults and what is in it. */
void fault_remove_link(struct node_port *port);

/* Mends all links, unmutes all nodes and stops all counter ramps. */
void faults_clear(struct subnet *subnet);

/* Frees them, and mends nothing. */
void faults_destroy(struct subnet *subnet);

/* Loses what is in a link that has gone down. */
void fault_drain(struct link_fault *fault);

/* For a MAD that has just crossed to mad->local: true if the fault took the buffer. */
bool fault_intercept(struct link_fault *fault, struct mad *mad);
