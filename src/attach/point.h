/* The end ports that programs have open. */
#pragma once

#include "state.h"

/* Takes a reference, or returns NULL. */
struct attach_point *point_get(struct node_port *port);
void point_put(struct attach_point *point);
