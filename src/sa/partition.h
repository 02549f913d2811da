/* Who may know of whom, by the ports' P_Key tables. */
#pragma once

#include "gsad/node/node.h"

/* A port with an empty table, as a switch's may be, hides from nobody. */
bool ports_share_partition(const struct node_port *a, const struct node_port *b);

/* Whether both are in @pkey's partition, and one of them is a full member. */
bool ports_share_pkey(const struct node_port *a, const struct node_port *b, uint16_t pkey);

/* @source's entry for a partition in which the two may talk, or 0. */
uint16_t ports_common_pkey(const struct node_port *source, const struct node_port *destination);

/* Whether @port is a member of any kind. An invalid @pkey, such as 0, shuts out nobody. */
bool port_in_partition(const struct node_port *port, uint16_t pkey);
