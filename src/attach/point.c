#include "point.h"

#include <stdlib.h>

struct attach_point *point_get(struct node_port *port)
{
	struct attach_point *point = port->attached;

	if (!point) {
		point = calloc(1, sizeof(*point));
		if (!point)
			return NULL;
		point->port = port;
		list_init(&point->servers);
		list_init(&point->holds);
		port->attached = point;
	}
	point->users++;
	return point;
}

void point_put(struct attach_point *point)
{
	if (--point->users)
		return;
	point->port->attached = NULL;
	free(point);
}
