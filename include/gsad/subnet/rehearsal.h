/*
 * Checks a series of faults and applies none. A later one may need the cable or the GUID that an
 * earlier one gives, so between enter and leave the nodes show those, and nobody else may look.
 */
#pragma once

#include "gsad/subnet/fault.h"

/* Starts zeroed. */
struct rehearsal {
	uint64_t clock; /* the delays so far, which the caller adds */
	uint64_t flows; /* likewise the flows of traffic, whose numbers later steps may use */
	struct pretence *pretences;
	size_t pretence_count;
	struct ending *endings; /* of the changes that have a duration */
	size_t ending_count;
};

void rehearsal_enter(struct rehearsal *rehearsal);
void rehearsal_leave(struct rehearsal *rehearsal);
void rehearsal_free(struct rehearsal *rehearsal);

/* Ends the changes whose time is up by @clock. Returns 0 or -ENOMEM. */
int rehearsal_catch_up(struct rehearsal *rehearsal, uint64_t clock);

int rehearse(struct rehearsal *rehearsal, const struct fault *fault, struct error *error);
