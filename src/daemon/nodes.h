/* How the commands of a soft subnet name a port. */
#pragma once

#include "gsad/io/json.h"
#include "gsad/node/node.h"

/* {"node": description, "guid": ...}, and for a port also {"port": number}. */
json_t *node_reference(const struct node *node);
json_t *port_reference(const struct node_port *port);
