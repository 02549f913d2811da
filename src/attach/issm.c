#include "issm.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "connection.h"
#include "point.h"

struct hold {
	struct connection connection;
	struct attach *attach;
	struct attach_point *point;
	struct list link;
	struct list point_link;
};

static struct hold *holder(const struct attach_point *point)
{
	return list_empty(&point->holds) ? NULL
					 : list_first(&point->holds, struct hold, point_link);
}

bool issm_is_held_by(const struct attach_point *point, pid_t pid)
{
	return holder(point) && holder(point)->connection.pid == pid;
}

static void grant(const struct hold *hold)
{
	static const struct attach_reply granted;

	connection_reply(hold->connection.fd, &granted, -1);
}

static void close_hold(struct hold *hold)
{
	struct attach_point *point = hold->point;
	bool held = hold == holder(point);

	list_remove(&hold->link);
	list_remove(&hold->point_link);
	if (!holder(point))
		subnet_release_sm(hold->attach->subnet, point->port);
	else if (held)
		grant(holder(point));

	connection_close(hold->attach, &hold->connection);
	point_put(point);
	free(hold);
}

static void hung_up(struct connection *connection, uint32_t events UNUSED)
{
	close_hold(container_of(connection, struct hold, connection));
}

int issm_open(struct attach *attach, struct connection connection, struct node_port *port,
	      bool wait)
{
	struct hold *hold;
	int result;

	if (!wait && port->attached && holder(port->attached))
		return -EAGAIN;
	hold = malloc(sizeof(*hold));
	if (!hold)
		return -ENOMEM;
	connection.ready = hung_up;
	*hold = (struct hold){ .connection = connection, .attach = attach };

	hold->point = point_get(port);
	result = hold->point ? connection_add(attach, &hold->connection, EPOLLRDHUP) : -ENOMEM;
	if (result) {
		if (hold->point)
			point_put(hold->point);
		free(hold);
		return result;
	}

	list_append(&attach->holds, &hold->link);
	list_append(&hold->point->holds, &hold->point_link);
	if (hold == holder(hold->point)) {
		subnet_hold_sm(attach->subnet, port);
		grant(hold);
	}
	return 0;
}

void issm_close_all(struct attach *attach)
{
	struct hold *hold;

	/* Hang up on all first, or each waiter would be granted the port on the way out. */
	list_for_each(hold, &attach->holds, link)
		shutdown(hold->connection.fd, SHUT_RDWR);
	list_for_each_safe(hold, &attach->holds, link)
		close_hold(hold);
}
