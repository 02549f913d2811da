/* Waits on the programs' sockets, and gives the busy ones their turns. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "agent.h"
#include "client.h"
#include "connection.h"
#include "deliver.h"
#include "events.h"
#include "issm.h"
#include "message.h"
#include "send.h"

/* How long requests are served before the event loop gets a look in. */
#define TURN_LENGTH (250 * MICROSECOND)

static void publish(struct attach *attach)
{
	while (!list_empty(&attach->unpublished)) {
		struct client *client =
			list_first(&attach->unpublished, struct client, unpublished_link);

		list_remove(&client->unpublished_link);
		deliver_publish(client);
	}
}

static void take_turns(struct attach *attach)
{
	uint64_t deadline = timers_now(attach->timers) + TURN_LENGTH;

	attach->in_turn = true;
	publish(attach);
	while (!list_empty(&attach->busy) && timers_now(attach->timers) < deadline) {
		struct client *client = list_first(&attach->busy, struct client, busy_link);

		list_remove(&client->busy_link);
		client_take_turn(client, deadline);
		publish(attach);
	}
	attach->in_turn = false;

	if (!list_empty(&attach->busy))
		timer_start(attach->timers, &attach->turn, 0, attach->take_turns);
}

static void turn_is_due(struct timer *timer)
{
	take_turns(container_of(timer, struct attach, turn));
}

static void sockets_are_ready(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct attach *attach = context;

	attach->in_turn = true;
	connections_poll(attach);
	take_turns(attach);
}

static bool offer(struct subnet_programs *programs, const struct mad *mad)
{
	struct attach *attach = container_of(programs, struct attach, programs);
	struct agent *agent = agent_find(attach, mad);

	if (!agent)
		return false;
	if (header_is_response(mad->header) && send_answer(agent, mad))
		return true;
	/* An agent that does its own RMPP needs the segments after the one that ended its send. */
	if (!header_is_response(mad->header) ||
	    (!agent_has_rmpp(agent) && segments_active(mad->data)))
		deliver_mad(agent, mad);
	else
		port_count_drop(&attach->subnet->port, mad, DROP_UNEXPECTED_RESPONSE);
	return true;
}

struct attach *attach_create(struct loop *loop, struct subnet *subnet, const char *adapter_prefix)
{
	struct attach *attach = calloc(1, sizeof(*attach));
	int error;

	if (!attach)
		return NULL;
	attach->programs.offer = offer;
	attach->take_turns = turn_is_due;
	attach->subnet = subnet;
	attach->timers = &loop->timers;
	snprintf(attach->prefix, sizeof(attach->prefix), "%s",
		 adapter_prefix ? adapter_prefix : ATTACH_DEFAULT_PREFIX);
	list_init(&attach->clients);
	list_init(&attach->holds);
	list_init(&attach->followers);
	list_init(&attach->busy);
	list_init(&attach->unpublished);
	list_init(&attach->spare_messages);
	subnet->programs = &attach->programs;

	attach->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (attach->epoll >= 0)
		attach->epoll_event = event_new(loop->base, attach->epoll, EV_READ | EV_PERSIST,
						sockets_are_ready, attach);
	if (attach->epoll_event && !event_add(attach->epoll_event, NULL))
		return attach;

	error = attach->epoll < 0 ? errno : ENOMEM;
	attach_destroy(attach);
	errno = error;
	return NULL;
}

void attach_destroy(struct attach *attach)
{
	struct client *client;

	if (!attach)
		return;
	list_for_each_safe(client, &attach->clients, link)
		client_close(client);
	issm_close_all(attach);
	events_close_all(attach);
	attach->subnet->programs = NULL;

	timer_stop(attach->timers, &attach->turn);
	message_free_spares(attach);
	map_clear(&attach->agents);
	if (attach->epoll_event)
		event_free(attach->epoll_event);
	if (attach->epoll >= 0)
		close(attach->epoll);
	free(attach);
}

void attach_update_depths(struct attach *attach)
{
	struct client *client;

	list_for_each(client, &attach->clients, link) {
		client->ring->send_depth = client->info.send_depth =
			attach->subnet->port.send_depth;
		client->info.recv_depth = attach->subnet->port.recv_depth;
	}
}

size_t attach_client_count(const struct attach *attach)
{
	return attach->client_count;
}

static json_t *client_json(const struct attach_client *client)
{
	const struct node *node = client->port->node;
	const struct json_member members[] = {
		{ "id", json_count(client->id) },
		{ "pid", json_integer(client->pid) },
		{ "program", json_string(client->program) },
		{ "node", json_text(node->description, NODE_DESCRIPTION_SIZE) },
		{ "guid", json_identifier(node->guid) },
		{ "port", json_count(client->port->number) },
		{ "manager", json_boolean(client->manager) },
		{ "agents", json_count(client->agents) },
		{ "sending", json_count(client->sending) },
		{ "send_depth", json_count(client->send_depth) },
		{ "receiving", json_count(client->receiving) },
		{ "recv_depth", json_count(client->recv_depth) },
		{ "sent", json_count(client->sent) },
		{ "received", json_count(client->received) },
		{ "timeouts", json_count(client->timeouts) },
		{ "send_drops", json_count(client->send_drops) },
		{ "recv_drops", json_count(client->recv_drops) },
	};

	return json_from(members);
}

int attach_list_clients(struct attach *attach, uint64_t *last_id, size_t most, json_t *items)
{
	struct client *client;

	list_for_each(client, &attach->clients, link) {
		if (client->info.id <= *last_id)
			continue;
		*last_id = client->info.id;
		client->info.manager = issm_is_held_by(client->point, client->info.pid);
		client->info.receiving = deliver_unread_count(client);
		if (json_array_append_new(items, client_json(&client->info)))
			return -ENOMEM;
		if (!--most)
			break;
	}
	return 0;
}
