#include "events.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "connection.h"

struct follower {
	struct connection connection;
	struct attach *attach;
	struct list link;
	struct port_listener listener;
	struct node *node;
	/* While the socket is full, events of a kind merge. A bit for each, by port. */
	uint16_t unsent[UMAD_CA_MAX_PORTS];
};

/* Returns false if the socket is full. */
static bool send_if_unsent(struct follower *follower, uint8_t port, enum port_event kind)
{
	const struct attach_event event = { .port = port, .kind = (uint8_t)kind };

	if (!(follower->unsent[port] & BIT(kind)))
		return true;
	if (send(follower->connection.fd, &event, sizeof(event), MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return false;
	follower->unsent[port] &= (uint16_t)~BIT(kind);
	return true;
}

static bool send_unsent(struct follower *follower, const struct node_port *port)
{
	/* Of a link that has gone both ways, the present state must be told last. */
	if (port_state(port) != PORT_ACTIVE &&
	    !send_if_unsent(follower, port->number, EVENT_ACTIVE))
		return false;
	for (enum port_event kind = EVENT_LINK_DOWN; follower->unsent[port->number]; kind++)
		if (!send_if_unsent(follower, port->number, kind))
			return false;
	return true;
}

static void hear_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event)
{
	struct follower *follower = container_of(listener, struct follower, listener);

	if (port->node != follower->node || !port_is_end_port(port) ||
	    port->number >= UMAD_CA_MAX_PORTS || !(ATTACH_EVENTS_SENT & BIT(event)))
		return;
	follower->unsent[port->number] |= (uint16_t)BIT(event);
	send_unsent(follower, port);
}

static void close_follower(struct follower *follower)
{
	list_remove(&follower->link);
	list_remove(&follower->listener.link);
	connection_close(follower->attach, &follower->connection);
	free(follower);
}

static void socket_is_ready(struct connection *connection, uint32_t events)
{
	struct follower *follower = container_of(connection, struct follower, connection);

	if (events != EPOLLOUT) {
		close_follower(follower);
		return;
	}
	node_for_each_end_port(port, follower->node)
		if (port->number == UMAD_CA_MAX_PORTS || !send_unsent(follower, port))
			return;
}

int events_open(struct attach *attach, struct connection connection, struct node *node)
{
	static const struct attach_reply opened;
	struct follower *follower = malloc(sizeof(*follower));
	int result;

	if (!follower)
		return -ENOMEM;
	connection.ready = socket_is_ready;
	*follower = (struct follower){
		.connection = connection,
		.attach = attach,
		.listener.event = hear_event,
		.node = node,
	};
	result = connection_add(attach, &follower->connection, EPOLLOUT | EPOLLRDHUP | EPOLLET);
	if (result) {
		free(follower);
		return result;
	}
	list_append(&attach->followers, &follower->link);
	list_append(&attach->subnet->port.listeners, &follower->listener.link);
	connection_reply(connection.fd, &opened, -1);
	return 0;
}

void events_close_all(struct attach *attach)
{
	struct follower *follower;

	list_for_each_safe(follower, &attach->followers, link)
		close_follower(follower);
}
