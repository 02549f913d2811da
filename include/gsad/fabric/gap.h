/* A gap in words. */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/util/escape.h"

#define GAP_TEXT_SIZE (DR_PATH_TEXT_SIZE + ESCAPED_SIZE(NODE_DESCRIPTION_SIZE) + 128)

/* Whether it concerns the node behind its port. */
static inline bool gap_is_beyond(const struct fabric_gap *gap)
{
	return gap->part == PART_NODE_INFO;
}

/* The directed route to what did not answer: "0,1,5". */
char *gap_route(const struct fabric *fabric, const struct fabric_gap *gap,
		char text[static DR_PATH_TEXT_SIZE]);

/* Escaped: route 0,1,5 (behind port 5 of "leaf0"): NodeInfo: no answer */
char *gap_text(const struct fabric *fabric, const struct fabric_gap *gap,
	       char text[static GAP_TEXT_SIZE]);
