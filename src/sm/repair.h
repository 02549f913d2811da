/*
 * The repair of forwarding tables that were written, by another SM or by hand. Only the LIDs that a
 * change may have broken are followed, and only from switches where they were written.
 */
#pragma once

#include "graph.h"
#include "gsad/node/sm_view.h"

struct switch_list {
	struct node **all;
	uint32_t count;
};

struct repair {
	const struct graph *graph;
	const struct sm_view *sm;

	/* For the next pass. */
	uint64_t suspects[LFT_BLOCKS]; /* a bit for each LID */
	bool rerouted;		       /* the SM's own routes have changed */
	bool *returned;		       /* by switch: it was out of reach, and has missed repairs */

	/* This pass. */
	bool has_doubts, *doubted;   /* those two, as it began */
	struct switch_list written;  /* in reach, with any written block */
	uint32_t block;		     /* the next to open */
	struct switch_list doubtful; /* whose routes in the open block may have changed */
	uint64_t left, sure;	     /* its LIDs to look at, and the suspects among them */
	uint16_t *trail;
	uint32_t trail_length;
	uint8_t *verdicts; /* by switch */
};

/* Returns 0 or -ENOMEM, and needs repair_destroy() either way. */
int repair_init(struct repair *repair, const struct graph *graph, const struct sm_view *sm);
void repair_destroy(struct repair *repair);

static inline void repair_suspect_lid(struct repair *repair, uint16_t lid)
{
	repair->suspects[lid / LFT_PER_BLOCK] |= BIT(lid % LFT_PER_BLOCK);
}

void repair_suspect_all(struct repair *repair);
/* The LIDs that a switch's written blocks send out by @port. */
void repair_suspect_port(struct repair *repair, const struct node *node, uint8_t port);

/* A pass deals with all that was suspect when it began. */
void repair_begin(struct repair *repair);
/* Takes a step, and returns the work that it took: 0 once the pass has ended. */
uint32_t repair_step(struct repair *repair);
