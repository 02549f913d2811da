/* What the SM sets in a port besides its LID and its state. */
#pragma once

#include "gsad/node/node.h"

/* Gives an end port the SM's LID, and after a reset all else that it needs to reach the SM. */
void port_point_at_sm(struct node_port *port, const struct node_port *sm);

/* Makes the SM's port a full member of the default partition, so that limited ones reach the SA. */
void port_open_to_all(struct node_port *sm);
