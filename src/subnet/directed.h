/* The rules of directed routes, with their optional LID-routed parts at either end. */
#pragma once

#include <stdbool.h>

#include "gsad/wire/mad.h"

struct directed_step {
	enum {
		STEP_INVALID,
		STEP_ARRIVED,
		STEP_BY_PORT,
		STEP_BY_LID,
	} kind;
	uint16_t target; /* the port or the LID */
};

/* Whether an SMP that is about to be sent begins with a LID-routed part. */
bool directed_starts_by_lid(const struct umad_smp *smp);

/* Moves the hop pointer over one node, and says where the SMP goes from there. */
struct directed_step directed_advance(struct umad_smp *smp, uint8_t in_port);
