/* Where requests to QP1 go. */
#pragma once

#include "gsad/core/mad.h"
#include "gsad/node/node.h"

/*
 * QP1 of @lid, in the default partition and on the SL that the manager gave @local for its own
 * traffic. A hardware port that requires a GRH adds one when it sends.
 */
struct mad_address gsi_address(const struct node_port *local, uint16_t lid);

/* Takes the LID and SL, and the GRH if there is to be one, from a PathRecord. */
void address_set_path(struct mad_address *address, const uint8_t *path, bool global);
