/* Two hosts, each with a CM of its own, on a wire that can misbehave. Time is simulated. */
#pragma once

#include "gsad/cm/cm.h"
#include "gsad/node/node.h"

#define RIG_SERVICE 0x1234
#define RIG_PACKET_LIFE 10
#define RIG_RESPONSE_TIME 12
#define RIG_RETRIES 3
/* The LID of a third port, which only listens. */
#define RIG_STRANGER 9

#define RIG_ATTRIBUTES (UMAD_CM_ATTR_APR + 1)

struct rig_host {
	struct port port;
	struct cm cm;
	struct node_port *local;
	struct cm_rig *rig;

	/* By attribute, whether or not the wire then lost it. */
	unsigned int sent[RIG_ATTRIBUTES];
	uint8_t last[RIG_ATTRIBUTES][CM_MESSAGE_SIZE];
	uint64_t last_tid;
};

struct cm_rig {
	struct rig_host client, server; /* LIDs 1 and 2 */
	uint64_t now;

	unsigned int loss, duplication; /* in percent */
	uint64_t max_delay;		/* at random, so that messages overtake each other */
	uint64_t losing;		/* BIT(attribute) for messages that are all lost */

	struct timers timers;
	struct core core;
	struct list packets;
};

/* False when out of memory; rig_stop() is needed all the same. */
bool rig_start(struct cm_rig *rig, uint64_t seed);
void rig_stop(struct cm_rig *rig);

/* With TIME_NEVER, until no timer is left. */
void rig_run(struct cm_rig *rig, uint64_t duration);

/* Hands @to a whole MAD, or a message, at once. */
void rig_deliver(struct rig_host *to, uint16_t from_lid, const uint8_t *data, size_t length);
void rig_inject(struct rig_host *to, uint16_t from_lid, uint16_t attribute, const uint8_t *message);

/* From @from to RIG_SERVICE on the other host. */
struct cm_request rig_request(struct rig_host *from, uint32_t qpn);
