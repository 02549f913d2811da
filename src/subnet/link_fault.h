/* What makes a link flap, stall, run at another rate, lose packets or hold them up. */
#pragma once

#include "gsad/node/link.h"
#include "gsad/subnet/subnet.h"
#include "gsad/util/tally.h"

/* Shared by both ends, for as long as anything is wrong with the link. */
struct link_fault {
	struct subnet *subnet;
	struct node_port *port;
	struct link_rate sound_rate;
	struct link_abilities sound_abilities[2]; /* of that port and its peer */

	uint64_t flap_period;
	struct timer flap_timer;

	bool stalled; /* no credits come, so only SMPs pass */

	double loss;
	struct random random;
	uint8_t error_levels[2]; /* of that port and its peer */

	uint64_t delay;
	struct list delayed;
	struct tally delayed_by_source;
	struct timer delay_timer;
};

/* For the cable at @port; NULL without memory. After the changes, give it back with put(). */
struct link_fault *link_fault_get(struct subnet *subnet, struct node_port *port);
void link_fault_put(struct link_fault *fault);

/* Frees it with what is in the link, and mends nothing. Takes NULL. */
void link_fault_destroy(struct link_fault *fault);

/* With a @period it changes state after each half of that. */
void link_fault_cut(struct link_fault *fault, bool cut, uint64_t period);

/* Retrains the link at @rate, which may be above the old one. */
void link_fault_set_rate(struct link_fault *fault, struct link_rate rate);
bool link_fault_has_sound_rate(const struct link_fault *fault);

/* These apply to each direction, and 0 ends them. Losses repeat from the subnet's seed. */
void link_fault_set_loss(struct link_fault *fault, double share);
void link_fault_set_delay(struct link_fault *fault, uint64_t delay);

/* Loses what is in a link that has gone down. */
void link_fault_drain(struct link_fault *fault);

/* For data on its way to @receiver: why it is lost, if each packet may be sent @tries times. */
enum drop_reason link_fault_pass(struct link_fault *fault, struct node_port *receiver,
				 uint64_t packets, unsigned int tries);

/* For a MAD that has just crossed to mad->local: true if the fault took it. */
bool link_fault_intercept(struct link_fault *fault, struct mad *mad);
