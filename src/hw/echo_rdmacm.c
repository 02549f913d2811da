/* The echo service beside the kernel's CM, and on iWARP. */
#include <fcntl.h>
#include <stdlib.h>

#include "gsad/hw/echo.h"
#include "gsad/io/log.h"
#include "rdmacm_context.h"

/* What InfiniBand's REQ has room for, so that the echo is the same on every link layer. */
#define ECHOED_SIZE (CM_REQ_PRIVATE_SIZE - IP_CM_HEADER_SIZE)

struct session {
	struct rdmacm_offer *offer;
	struct list link;
	struct rdma_cm_id *id;
	uint64_t peer;
	struct timer idle;
	struct queue_pair pair;
};

static struct timers *timers_of(const struct session *session)
{
	return &session->offer->echo->loop->timers;
}

/* Call it before the last ID is destroyed, after which librdmacm may free the context. */
static void close_unused_device(struct rdmacm_offer *offer)
{
	if (!offer->sessions_by_peer.total)
		queue_pair_device_close(&offer->device);
}

/* The kernel disconnects what is destroyed. */
static void session_end(struct session *session)
{
	timer_stop(timers_of(session), &session->idle);
	queue_pair_close(&session->pair);
	list_remove(&session->link);
	tally_subtract(&session->offer->sessions_by_peer, session->peer, 1);
	close_unused_device(session->offer);
	rdma_destroy_id(session->id);
	free(session);
}

static void idle(struct timer *timer)
{
	session_end(container_of(timer, struct session, idle));
}

/* Here a sender is known by its IP address. */
static bool may_answer(struct rdmacm_offer *offer, const struct rdma_cm_id *id, size_t length)
{
	const struct rdma_addr *from = &id->route.addr;
	struct mad_address sender = { 0 };

	if (from->dst_addr.sa_family == AF_INET6)
		memcpy(sender.gid, &from->dst_sin6.sin6_addr, GID_SIZE);
	else
		memcpy(sender.gid, &from->dst_sin.sin_addr, sizeof(from->dst_sin.sin_addr));
	return hw_link_may_answer(offer->link, &sender, length);
}

static bool received(struct queue_pair *pair, const uint8_t *data UNUSED, size_t length)
{
	struct session *session = container_of(pair, struct session, pair);

	timer_start(timers_of(session), &session->idle, ECHO_IDLE_TIME, idle);
	return may_answer(session->offer, session->id, length);
}

static void failed(struct queue_pair *pair, enum ibv_wc_status status)
{
	log_debug("an echo connection has failed: %s", ibv_wc_status_str(status));
	session_end(container_of(pair, struct session, pair));
}

static int session_accept(struct session *session, const struct rdma_conn_param *request,
			  struct error *error)
{
	struct rdmacm_offer *offer = session->offer;
	struct rdma_conn_param reply = {
		.private_data = request->private_data,
		.private_data_len = MIN(request->private_data_len, ECHOED_SIZE),
		.rnr_retry_count = CM_RNR_RETRIES,
	};
	int err = queue_pair_device_open(&offer->device, offer->echo->loop, session->id->verbs,
					 error);

	if (!err)
		err = queue_pair_open_for_id(&session->pair, &offer->device, session->id, error);
	if (!err && rdma_accept(session->id, &reply))
		err = error_set(error, EIO, "cannot accept: %m");
	return err;
}

/* Tells peers apart by their IP addresses. */
static uint64_t peer_of(struct rdma_cm_id *id)
{
	const struct rdma_addr *address = &id->route.addr;
	const uint8_t *ipv6 = address->dst_sin6.sin6_addr.s6_addr;

	if (address->dst_addr.sa_family == AF_INET)
		return address->dst_sin.sin_addr.s_addr;
	return random_mix(bits_get(ipv6, 0, 64)) ^ bits_get(ipv6, 64, 64);
}

/* The peer with most sessions loses its oldest, if it then still has no fewer than @peer. */
static bool make_room(struct rdmacm_offer *offer, uint64_t peer)
{
	const struct tally *tally = &offer->sessions_by_peer;
	size_t most = tally_of(tally, peer) + 1;
	struct session *session, *surplus = NULL;

	if (tally->total < offer->echo->max_connections)
		return true;
	list_for_each(session, &offer->sessions, link) {
		if (tally_of(tally, session->peer) > most) {
			most = tally_of(tally, session->peer);
			surplus = session;
		}
	}
	if (surplus)
		session_end(surplus);
	return surplus;
}

static int session_start(struct rdmacm_offer *offer, const struct rdma_cm_event *event,
			 struct error *error)
{
	uint64_t peer = peer_of(event->id);
	struct session *session;
	int err;

	if (!offer)
		return error_set(error, ENOENT, "gsad offers no echo service on this port");
	if (!make_room(offer, peer))
		return error_set(error, ENOSPC, "gsad has reached [cm] MaxConnections");
	if (!may_answer(offer, event->id, MAD_SIZE))
		return error_set(error, EBUSY, "gsad has reached [gsa] AnswersPerSecond");
	session = calloc(1, sizeof(*session));
	if (!session || tally_add(&offer->sessions_by_peer, peer, 1)) {
		free(session);
		return error_no_memory(error);
	}
	session->peer = peer;
	session->offer = offer;
	session->id = event->id;
	session->pair.received = received;
	session->pair.failed = failed;
	err = session_accept(session, &event->param.conn, error);
	if (err) {
		queue_pair_close(&session->pair);
		tally_subtract(&offer->sessions_by_peer, peer, 1);
		close_unused_device(offer);
		free(session);
		return err;
	}
	event->id->context = session;
	list_append(&offer->sessions, &session->link);
	offer->accepted++;
	timer_start(timers_of(session), &session->idle, ECHO_IDLE_TIME, idle);
	return 0;
}

/* By its verbs device: librdmacm goes on using the name that a renamed device had. */
static struct rdmacm_offer *offer_for(struct rdmacm_echo *echo, const struct rdma_cm_id *id)
{
	struct rdmacm_offer *offer;

	list_for_each(offer, &echo->offers, node) {
		const struct hw_link *link = offer->link;

		if (link->verbs && link->id.number == id->port_num &&
		    strcmp(link->verbs->device->dev_name, id->verbs->device->dev_name) == 0)
			return offer;
	}
	return NULL;
}

/* Takes the event, since an ID cannot be destroyed while one of its events is out. */
static void handle_request(struct rdmacm_echo *echo, struct rdma_cm_event *event)
{
	struct rdma_cm_id *id = event->id;
	struct error error;
	int err = session_start(offer_for(echo, id), event, &error);

	rdma_ack_cm_event(event);
	contexts_note(&echo->contexts, id->verbs);
	if (!err)
		return;
	log_debug("an echo connection is refused: %s", error.text);
	rdma_reject(id, error.text, (uint8_t)strnlen(error.text, CM_REJ_PRIVATE_SIZE));
	rdma_destroy_id(id);
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct rdmacm_echo *echo = context;
	enum rdma_cm_event_type type;
	struct rdma_cm_event *event;
	struct session *session;

	if (rdma_get_cm_event(echo->channel, &event))
		return;
	type = event->event;
	if (type == RDMA_CM_EVENT_CONNECT_REQUEST) {
		handle_request(echo, event);
		return;
	}
	session = event->id->context;
	rdma_ack_cm_event(event);
	if (!session || type == RDMA_CM_EVENT_ESTABLISHED)
		return;
	/* This answers a DREQ. */
	rdma_disconnect(session->id);
	session_end(session);
}

int rdmacm_channel_open(struct rdma_event_channel **channel, struct error *error)
{
	*channel = rdma_create_event_channel();
	if (!*channel)
		return error_set(error, ENODEV,
				 "cannot use librdmacm: %m; it needs an RDMA device, and the "
				 "modules ib_uverbs and rdma_ucm");
	/* It cannot fail on a descriptor that has just been opened. */
	fcntl((*channel)->fd, F_SETFL, O_NONBLOCK);
	return 0;
}

/* Returns 0 or a negative errno. *@id is the caller's to destroy either way. */
static int listen_at(struct rdmacm_echo *echo, struct rdma_cm_id **id, void *address)
{
	int only = true;

	if (rdma_create_id(echo->channel, id, NULL, RDMA_PS_TCP) ||
	    rdma_set_option(*id, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY, &only, sizeof(only)) ||
	    rdma_bind_addr(*id, address) || rdma_listen(*id, ECHO_BACKLOG))
		return -errno;
	return 0;
}

static int start_listening(struct rdmacm_echo *echo, struct error *error)
{
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = htobe16(echo->tcp_port) };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6, .sin6_port = ipv4.sin_port };
	int err = rdmacm_channel_open(&echo->channel, error);

	if (err)
		return err;
	echo->readable = event_new(echo->loop->base, echo->channel->fd, EV_READ | EV_PERSIST,
				   readable, echo);
	if (!echo->readable || event_add(echo->readable, NULL))
		return error_no_memory(error);
	err = listen_at(echo, &echo->ipv4, &ipv4);
	if (err)
		return error_set(error, -err, "cannot listen on port %u: %s; see EchoPort in [cm]",
				 echo->tcp_port, strerror(-err));
	err = listen_at(echo, &echo->ipv6, &ipv6);
	if (err)
		log_info("the echo service is not offered over IPv6: %s", strerror(-err));
	return 0;
}

static void stop_listening(struct rdmacm_echo *echo)
{
	if (echo->ipv4)
		rdma_destroy_id(echo->ipv4);
	if (echo->ipv6)
		rdma_destroy_id(echo->ipv6);
	if (echo->readable)
		event_free(echo->readable);
	if (echo->channel)
		rdma_destroy_event_channel(echo->channel);
	echo->ipv4 = echo->ipv6 = NULL;
	echo->readable = NULL;
	echo->channel = NULL;
}

void rdmacm_echo_init(struct rdmacm_echo *echo, struct loop *loop, uint16_t tcp_port,
		      uint32_t max_connections)
{
	*echo = (struct rdmacm_echo){
		.loop = loop,
		.tcp_port = tcp_port,
		.max_connections = max_connections,
	};
	list_init(&echo->offers);
	list_init(&echo->contexts);
}

void rdmacm_echo_destroy(struct rdmacm_echo *echo)
{
	contexts_forget(&echo->contexts);
}

static void end_sessions_on(struct list *contexts, int command_fd)
{
	struct rdmacm_echo *echo = container_of(contexts, struct rdmacm_echo, contexts);
	struct rdmacm_offer *offer;
	struct session *session;

	list_for_each(offer, &echo->offers, node)
		list_for_each_safe(session, &offer->sessions, link)
			if (session->id->verbs->cmd_fd == command_fd)
				session_end(session);
}

void rdmacm_echo_check(struct rdmacm_echo *echo)
{
	contexts_release_removed(&echo->contexts, end_sessions_on);
}

int rdmacm_offer(struct rdmacm_echo *echo, struct rdmacm_offer *offer, struct hw_link *link,
		 struct error *error)
{
	int err = echo->channel ? 0 : start_listening(echo, error);

	if (err) {
		stop_listening(echo);
		return err;
	}
	*offer = (struct rdmacm_offer){ .link = link, .echo = echo };
	list_init(&offer->sessions);
	list_append(&echo->offers, &offer->node);
	return 0;
}

void rdmacm_withdraw(struct rdmacm_offer *offer)
{
	struct rdmacm_echo *echo = offer->echo;
	struct session *session;

	if (!echo)
		return;
	list_for_each_safe(session, &offer->sessions, link)
		session_end(session);
	tally_clear(&offer->sessions_by_peer);
	list_remove(&offer->node);
	offer->echo = NULL;
	if (list_empty(&echo->offers))
		stop_listening(echo);
}
