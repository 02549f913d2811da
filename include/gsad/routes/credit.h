/*
 * Credit loops. A packet holds its buffer until the next link has one for it, so links that routes
 * use in turn, all round a ring, can deadlock. Each VL has its own buffers, and some engines break
 * such rings with an SL for each pair of hosts, which only the SA knows.
 */
#pragma once

#include "gsad/routes/survey.h"

enum credit_verdict {
	CREDIT_NO_LOOP,
	CREDIT_LOOP_POSSIBLE, /* it is there on one VL, and the record lacks SLs or SL2VL tables */
	CREDIT_LOOP_CERTAIN,
};

struct credit_hop {
	const struct fabric_port *exit;
	uint8_t vl; /* if the loop is certain */
};

struct credit_loop {
	enum credit_verdict verdict;
	struct credit_hop *hops; /* of one short loop */
	uint32_t hop_count;
	/* If it is only possible: the routes that feed any such loop, and those with known VLs. */
	uint64_t routes, known_routes;
};

/* Returns 0 or -ENOMEM. The caller frees loop->hops in any case. */
int credit_loop_find(const struct route_survey *survey, struct credit_loop *loop);

enum credit_evidence {
	EVIDENCE_OF_ONE, /* a route for each turn of one loop: enough to prove that it is there */
	EVIDENCE_OF_ALL, /* all that feed any loop: what it takes to prove that none is */
};

/* Appends the routes whose SLs are needed, with SL_UNKNOWN. Returns 0 or -ENOMEM. */
int credit_loop_questions(const struct route_survey *survey, enum credit_evidence evidence,
			  struct fabric_path **paths, uint32_t *count);
