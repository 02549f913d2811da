/* Errors past the thresholds in a port's PortInfo, and the traps that they send. */
#pragma once

#include "gsad/subnet/subnet.h"
#include "gsad/wire/counter.h"

/* Whether a rise of it can send a trap. */
bool counter_has_threshold(enum counter counter);

/* For a burst of errors that @counter has counted already. */
void threshold_judge(struct subnet *subnet, struct node_port *port, enum counter counter,
		     uint64_t burst);

/* For each packet that @port receives. A bad one raises @level, and a good one lowers it. */
void threshold_judge_packet(struct subnet *subnet, struct node_port *port, uint8_t *level,
			    bool bad);

/* Both ends of the link have had no flow control update for too long. */
void threshold_miss_credits(struct subnet *subnet, struct node_port *port);
