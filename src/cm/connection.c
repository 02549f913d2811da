/* Finds connections, and runs the machine and the timer of each. */
#include "connection.h"

#include <stdlib.h>

#include "gsad/node/node.h"

/* A peer may name hours. These codes, 17 s and 69 s, are no less than Linux asks for. */
#define MAX_TIME 22
#define MAX_SERVICE_TIME 24
/* So that a flood of REQs at a high cap costs little. */
#define MAX_CANDIDATES 1024

static struct core *core_of(const struct cm *cm)
{
	return cm->service.port->core;
}

uint64_t peer_key(const struct mad_address *peer)
{
	if (peer->lid || !peer->global)
		return peer->lid;
	return random_mix(bits_get(peer->gid, 0, 64)) ^ bits_get(peer->gid, 64, 64);
}

/* The connections that a peer has, and that an end port has. */
struct load {
	size_t peer, port;
};

static struct load load_of(const struct cm *cm, const struct node_port *local,
			   const struct mad_address *peer)
{
	return (struct load){ tally_of(&cm->by_peer, peer_key(peer)),
			      tally_of(&cm->by_port, (uintptr_t)local) };
}

/* The accepted connection whose peer or port has most, if it would still have no fewer than
 * @newcomer. */
static struct cm_connection *find_greediest(struct cm *cm, struct load newcomer)
{
	struct cm_connection *greediest = NULL;
	size_t most = 1;

	for (size_t i = MIN(cm_connection_count(cm), MAX_CANDIDATES); i--;) {
		struct cm_connection *candidate =
			list_first(&cm->connections, struct cm_connection, link);
		struct load load = load_of(cm, candidate->local, &candidate->peer);
		size_t excess = MAX(load.peer - newcomer.peer, load.port - newcomer.port);

		list_remove(&candidate->link);
		list_append(&cm->connections, &candidate->link);
		if (candidate->active || load.peer < newcomer.peer || load.port < newcomer.port ||
		    excess <= most)
			continue;
		greediest = candidate;
		most = excess;
	}
	return greediest;
}

/* Its peer is told once, and there is no waiting for the answer. */
static void evict(struct cm_connection *connection)
{
	struct cm *cm = connection->cm;
	uint32_t id = connection->local_id;

	connection_feed(connection, CM_DO_ABORT, NULL);
	connection = map_get(&cm->by_local_id, id);
	if (connection)
		connection_destroy(connection);
}

static bool make_room(struct cm *cm, struct load newcomer)
{
	struct cm_connection *greediest;

	if (cm_connection_count(cm) < cm->max_connections)
		return true;
	if (!list_empty(&cm->timewait))
		connection_destroy(list_first(&cm->timewait, struct cm_connection, link));
	else if ((greediest = find_greediest(cm, newcomer)))
		evict(greediest);
	return cm_connection_count(cm) < cm->max_connections;
}

static int count_in(struct cm *cm, struct cm_connection *connection)
{
	if (tally_add(&cm->by_peer, peer_key(&connection->peer), 1))
		return -ENOMEM;
	if (!tally_add(&cm->by_port, (uintptr_t)connection->local, 1))
		return 0;
	tally_subtract(&cm->by_peer, peer_key(&connection->peer), 1);
	return -ENOMEM;
}

/* At random, so that a restart does not reuse the IDs that peers remember. */
static uint32_t unused_id(struct cm *cm)
{
	uint32_t id;

	do
		id = (uint32_t)random_next(&core_of(cm)->random);
	while (!id || map_get(&cm->by_local_id, id));
	return id;
}

int connection_create(struct cm *cm, struct node_port *local, const struct mad_address *peer,
		      struct cm_connection **connection)
{
	struct cm_connection *fresh;

	if (!cm->service.port || cm->stopping)
		return -ENODEV;
	if (!make_room(cm, load_of(cm, local, peer)))
		return -ENOSPC;
	fresh = malloc(sizeof(*fresh));
	if (!fresh)
		return -ENOMEM;
	*fresh = (struct cm_connection){
		.cm = cm,
		.local = local,
		.peer = *peer,
		.local_id = unused_id(cm),
		.max_wait = TIME_NEVER,
	};
	if (map_put(&cm->by_local_id, fresh->local_id, fresh) || count_in(cm, fresh)) {
		map_remove(&cm->by_local_id, fresh->local_id);
		free(fresh);
		return -ENOMEM;
	}
	list_append(&cm->connections, &fresh->link);
	*connection = fresh;
	return 0;
}

/* A hash, so whoever looks one up compares the parts too. */
static uint64_t remote_key(const struct node_port *local, uint64_t ca_guid, uint32_t number)
{
	return random_mix(random_mix((uintptr_t)local->node) ^ ca_guid) ^ number;
}

static void unindex(struct map *map, struct cm_connection *connection, uint32_t number)
{
	uint64_t key = remote_key(connection->local, connection->remote_guid, number);

	if (map_get(map, key) == connection)
		map_remove(map, key);
}

static void forget_remote(struct cm_connection *connection)
{
	unindex(&connection->cm->by_remote_id, connection, connection->remote_id);
	unindex(&connection->cm->by_remote_qpn, connection, connection->remote_endpoint.qpn);
}

int connection_set_remote(struct cm_connection *connection, uint32_t id, uint64_t ca_guid,
			  struct cm_endpoint endpoint)
{
	struct cm *cm = connection->cm;
	const struct node_port *local = connection->local;

	connection->remote_id = id;
	connection->remote_guid = ca_guid;
	connection->remote_endpoint = endpoint;
	if (map_put(&cm->by_remote_id, remote_key(local, ca_guid, id), connection) ||
	    map_put(&cm->by_remote_qpn, remote_key(local, ca_guid, endpoint.qpn), connection)) {
		forget_remote(connection);
		return -ENOMEM;
	}
	connection->remote_known = true;
	return 0;
}

static struct cm_connection *find_remote(const struct map *map, const struct node_port *local,
					 uint64_t ca_guid, uint32_t number)
{
	struct cm_connection *found = map_get(map, remote_key(local, ca_guid, number));

	return found && found->local->node == local->node && found->remote_guid == ca_guid ? found
											   : NULL;
}

struct cm_connection *connection_by_remote_id(const struct cm *cm, const struct node_port *local,
					      uint64_t ca_guid, uint32_t id)
{
	return find_remote(&cm->by_remote_id, local, ca_guid, id);
}

struct cm_connection *connection_by_remote_qpn(const struct cm *cm, const struct node_port *local,
					       uint64_t ca_guid, uint32_t qpn)
{
	return find_remote(&cm->by_remote_qpn, local, ca_guid, qpn);
}

static void leave_backlog(struct cm_connection *connection)
{
	if (connection->listener)
		tally_subtract(&connection->listener->half_open, peer_key(&connection->peer), 1);
	connection->listener = NULL;
}

void connection_destroy(struct cm_connection *connection)
{
	struct cm *cm = connection->cm;

	timer_stop(core_of(cm)->timers, &connection->timer);
	leave_backlog(connection);
	forget_remote(connection);
	tally_subtract(&cm->by_peer, peer_key(&connection->peer), 1);
	tally_subtract(&cm->by_port, (uintptr_t)connection->local, 1);
	map_remove(&cm->by_local_id, connection->local_id);
	list_remove(&connection->link);
	free(connection);
}

static uint64_t round_trip(const struct cm_connection *connection)
{
	return time_from_exponent(MIN(connection->path.packet_life + 1, MAX_TIME));
}

void connection_set_timing(struct cm_connection *connection, uint8_t response_time, uint8_t retries)
{
	connection->response_wait =
		time_from_exponent(MIN(response_time, MAX_TIME)) + round_trip(connection);
	connection->max_retries = MIN(retries, CM_MAX_RETRIES);
}

static void expire(struct timer *timer);

static void wait_for(struct cm_connection *connection, uint64_t time)
{
	timer_start(core_of(connection->cm)->timers, &connection->timer, time, expire);
}

static void await_answer(struct cm_connection *connection, uint64_t time)
{
	wait_for(connection, MIN(time, connection->max_wait));
}

static void expire(struct timer *timer)
{
	struct cm_connection *connection = container_of(timer, struct cm_connection, timer);

	if (!connection->retries_left) {
		connection_feed(connection, CM_EXPIRY, NULL);
		return;
	}
	connection->retries_left--;
	await_answer(connection, connection->response_wait);
	connection_feed(connection, CM_RETRY, NULL);
}

static void enter(struct cm_connection *connection, enum cm_state state, const struct mad *cause)
{
	uint8_t service_time;

	connection->state = state;
	switch (state) {
	case CM_DREQ_SENT:
		/* A new exchange, and the kernel refuses a TID that is still being sent. */
		connection->tid = ~connection->tid;
		/* fall through */
	case CM_REQ_SENT:
	case CM_REP_SENT:
	case CM_SIDR_SENT:
		connection->retries_left = connection->max_retries;
		await_answer(connection, connection->response_wait);
		break;
	case CM_REQ_ACKED:
	case CM_REP_ACKED:
		service_time = cause ? cm_mra_service_time(message_of(cause)) : 0;
		await_answer(connection, time_from_exponent(MIN(service_time, MAX_SERVICE_TIME)) +
						 round_trip(connection));
		break;
	case CM_REQ_RECEIVED:
	case CM_REP_RECEIVED:
		connection->retries_left = 0;
		wait_for(connection, time_from_exponent(DECISION_TIME));
		break;
	case CM_ESTABLISHED:
		leave_backlog(connection);
		timer_stop(core_of(connection->cm)->timers, &connection->timer);
		break;
	case CM_TIMEWAIT:
		leave_backlog(connection);
		/* The peer may use its queue pair again at once. A late REQ is known by its ID. */
		unindex(&connection->cm->by_remote_qpn, connection,
			connection->remote_endpoint.qpn);
		list_remove(&connection->link);
		list_append(&connection->cm->timewait, &connection->link);
		connection->retries_left = 0;
		wait_for(connection, round_trip(connection));
		break;
	default:
		break;
	}
}

void connection_feed(struct cm_connection *connection, enum cm_input input, const struct mad *mad)
{
	struct cm_step step = cm_step(connection->state, input);
	struct cm_owner *owner = connection->owner;

	if (step.next != connection->state)
		enter(connection, step.next, mad);
	connection_send(connection, step.output, mad);
	if (owner && cm_event_is_last(step.event)) {
		owner->connection = NULL;
		connection->owner = NULL;
	}
	if (step.next == CM_CLOSED)
		connection_destroy(connection);

	/* Last, since the owner may do anything. It knows what it has asked for itself. */
	if (owner && step.event && input != CM_DO_REJECT && input != CM_DO_ESTABLISH)
		owner->event(owner, step.event, mad ? message_of(mad) : NULL);
}
