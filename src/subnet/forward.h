/* A MAD's way across the subnet. */
#pragma once

#include "gsad/subnet/subnet.h"

/* One node's decision: the port to leave by, NULL to deliver here, or why to drop. */
struct hop {
	struct node_port *exit;
	enum drop_reason drop;
};

/* That of the node at mad->local, and two of its parts. They count errors, and raise traps. */
struct hop forward_next_hop(struct subnet *subnet, struct mad *mad, bool starting);
enum drop_reason forward_check_entry(struct subnet *subnet, struct mad *mad,
				     struct node_port *entry);
struct hop forward_check_exit(struct subnet *subnet, struct mad *mad, struct node_port *exit);

/* The rest take the buffer. This sends it on its way from mad->local. */
void forward_depart(struct subnet *subnet, struct mad *mad);

/* Goes on with one that a slow link has let go at mad->local. */
void forward_resume(struct subnet *subnet, struct mad *mad);

/* Checks the keys at the end port mad->local, and hands it to whoever answers there. */
void deliver(struct subnet *subnet, struct mad *mad);
