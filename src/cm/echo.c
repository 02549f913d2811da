#include "gsad/cm/echo.h"

#include <stdlib.h>

static struct cm_private payload(uint64_t service_id, const uint8_t *data, size_t size)
{
	size_t skipped =
		service_is_ip_cm(service_id) && ip_cm_is_header(data) ? IP_CM_HEADER_SIZE : 0;

	return (struct cm_private){ data + skipped, size - skipped };
}

void echo_session_end(struct echo_session *session)
{
	cm_abandon(&session->owner);
	if (session->has_pair)
		session->echo->pairs->close(session);
	timer_stop(session->echo->timers, &session->idle);
	list_remove(&session->link);
	session->echo->session_count--;
	free(session);
}

static void idle(struct timer *timer)
{
	echo_session_end(container_of(timer, struct echo_session, idle));
}

void echo_session_active(struct echo_session *session)
{
	cm_establish(session->owner.connection);
	timer_start(session->echo->timers, &session->idle, ECHO_IDLE_TIME, idle);
}

static void session_event(struct cm_owner *owner, enum cm_event event,
			  const uint8_t *message UNUSED)
{
	if (cm_event_is_last(event))
		echo_session_end(container_of(owner, struct echo_session, owner));
}

static struct echo_session *session_create(struct echo *echo, struct cm_connection *connection)
{
	struct echo_session *session =
		calloc(1, echo->pairs ? echo->pairs->session_size : sizeof(*session));

	if (!session)
		return NULL;
	session->echo = echo;
	session->owner.event = session_event;
	session->endpoint.qpn = made_up_qpn(++echo->last_qpn);
	session->endpoint.psn = random_next(echo->random) & PSN_MAX;
	cm_adopt(connection, &session->owner);
	list_append(&echo->sessions, &session->link);
	echo->session_count++;
	timer_start(echo->timers, &session->idle, ECHO_IDLE_TIME, idle);
	return session;
}

static void request(struct cm_listener *listener, struct cm_connection *connection,
		    const uint8_t *req)
{
	struct echo *echo = container_of(listener, struct echo, listener);
	struct echo_session *session;
	struct error error;

	if (cm_req_transport(req) != CM_TRANSPORT_RC) {
		cm_reject(connection, CM_REASON_INVALID_TRANSPORT, (struct cm_private){ 0 });
		return;
	}
	session = session_create(echo, connection);
	if (!session) {
		cm_reject(connection, CM_REASON_NO_RESOURCES, (struct cm_private){ 0 });
		return;
	}
	if (echo->pairs && echo->pairs->open(session, &error)) {
		cm_reject(connection, CM_REASON_CONSUMER,
			  (struct cm_private){ error.text, strlen(error.text) });
		echo_session_end(session);
		return;
	}
	echo->accepted++;
	cm_accept(connection, session->endpoint,
		  payload(listener->service_id, cm_req_private(req), CM_REQ_PRIVATE_SIZE));
}

/* There is no datagram queue pair to name, but the echo still measures a round trip. */
static enum cm_sidr_status resolve(struct cm_listener *listener, const uint8_t *sidr_req,
				   uint8_t *sidr_rep)
{
	struct cm_private private = payload(listener->service_id, cm_sidr_req_private(sidr_req),
					    CM_SIDR_REQ_PRIVATE_SIZE);

	cm_sidr_rep_set_private(sidr_rep, private.data);
	return CM_SIDR_NO_QP;
}

int echo_start(struct echo *echo, struct cm *cm, uint64_t service_id,
	       const struct echo_pairs *pairs)
{
	struct core *core = cm->service.port->core;

	*echo = (struct echo){
		.listener = {
			.service_id = service_id,
			.backlog = ECHO_BACKLOG,
			.request = request,
			.resolve = resolve,
		},
		.pairs = pairs,
		.timers = core->timers,
		.random = &core->random,
		.last_qpn = (uint32_t)random_next(&core->random),
	};
	list_init(&echo->sessions);
	return cm_listen(cm, &echo->listener);
}

void echo_stop(struct echo *echo)
{
	struct echo_session *session;

	if (!echo->listener.cm)
		return;
	cm_unlisten(&echo->listener);
	list_for_each_safe(session, &echo->sessions, link)
		echo_session_end(session);
}
