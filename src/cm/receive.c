/* Finds the connection that a message is for, and answers those that are for none. */
#include "connection.h"

#include "gsad/node/tables.h"

#define ACCEPTABLE ((enum cm_reason)0)

static struct cm *cm_of(const struct exchange *exchange)
{
	return container_of(exchange->service, struct cm, service);
}

static enum mad_status drop(const struct exchange *exchange, enum drop_reason reason)
{
	port_count_drop(exchange->service->port, exchange->request, reason);
	return MAD_SILENT;
}

/* Makes the reply a message with the request's IDs crossed over. */
static uint8_t *answer(const struct exchange *exchange, uint16_t attribute)
{
	const uint8_t *request = message_of(exchange->request);
	uint8_t *reply = message_of(exchange->reply);

	header_init(exchange->reply->header, UMAD_CLASS_CM, CM_CLASS_VERSION, UMAD_METHOD_SEND,
		    attribute, 0);
	cm_set_remote_id(reply, cm_local_id(request));
	if (mad_attribute(exchange->request) != UMAD_CM_ATTR_REQ)
		cm_set_local_id(reply, cm_remote_id(request));
	return reply;
}

static enum mad_status reject(const struct exchange *exchange, enum cm_subject subject,
			      enum cm_reason reason)
{
	rej_write(answer(exchange, UMAD_CM_ATTR_REJ), exchange->request->local, subject, reason);
	return MAD_OK;
}

/* @connection, unless @mad came from somewhere else than its peer. */
static struct cm_connection *if_from_peer(struct cm_connection *connection, const struct mad *mad)
{
	const struct mad_address *from = &mad->peer;

	if (!connection || connection->local != mad->local)
		return NULL;
	if (connection->peer.global && from->global)
		return memcmp(connection->peer.gid, from->gid, GID_SIZE) ? NULL : connection;
	return connection->peer.lid == from->lid ? connection : NULL;
}

static struct cm_connection *find_connection(const struct exchange *exchange)
{
	const uint8_t *message = message_of(exchange->request);
	struct cm_connection *found = map_get(&cm_of(exchange)->by_local_id, cm_remote_id(message));

	if (found && found->remote_known && found->remote_id != cm_local_id(message))
		return NULL;
	return if_from_peer(found, exchange->request);
}

static enum mad_status feed(const struct exchange *exchange, struct cm_connection *connection,
			    enum cm_input input)
{
	if (!connection)
		return drop(exchange, DROP_UNEXPECTED_RESPONSE);
	connection_feed(connection, input, exchange->request);
	return MAD_SILENT;
}

static struct cm_listener *find_listener(const struct exchange *exchange, uint64_t service_id)
{
	struct cm_listener *listener;

	list_for_each(listener, &cm_of(exchange)->listeners, link)
		if (listener->service_id == service_id &&
		    (!listener->local || listener->local == exchange->request->local))
			return listener;
	return NULL;
}

/* A queue pair has one connection. If the peer offers it again, it has forgotten the first. */
static bool end_stale(const struct exchange *exchange, uint64_t ca_guid, uint32_t qpn)
{
	struct cm_connection *stale =
		connection_by_remote_qpn(cm_of(exchange), exchange->request->local, ca_guid, qpn);

	if (!stale)
		return false;
	connection_feed(stale, CM_DO_ABORT, NULL);
	return true;
}

static bool has_gid(struct cm *cm, const struct mad *mad, const uint8_t *gid)
{
	uint64_t guid = bits_get(gid, 64, 64);
	uint8_t first[GID_SIZE];

	if (cm->has_gid)
		return cm->has_gid(cm, mad->peer.gid_index, gid);
	port_gid(mad->local, first);
	if (!guid || memcmp(first, gid, GID_SIZE - sizeof(guid)) != 0)
		return false;
	for (uint8_t i = 0; i < MAX_GUIDS; i++)
		if (port_guid_at(mad->local, i) == guid)
			return true;
	return false;
}

static struct cm_path read_path(const struct mad *mad)
{
	const uint8_t *req = message_of(mad);
	struct cm_path path = {
		.local_lid = cm_req_remote_lid(req),
		.remote_lid = cm_req_local_lid(req),
		.pkey = cm_req_pkey(req),
		.flow_label = cm_req_flow_label(req),
		.traffic_class = cm_req_traffic_class(req),
		.hop_limit = cm_req_hop_limit(req),
		.sl = cm_req_sl(req),
		.mtu = cm_req_mtu(req),
		.rate = cm_req_rate(req),
		/* The ACK timeout is a round trip. */
		.packet_life = (uint8_t)(MAX(cm_req_ack_timeout(req), 1) - 1),
	};

	memcpy(path.local_gid, cm_req_remote_gid(req), GID_SIZE);
	memcpy(path.remote_gid, cm_req_local_gid(req), GID_SIZE);
	/* From beyond a router, the sender cannot know this subnet's LIDs. */
	if (path.local_lid == LID_PERMISSIVE)
		path.local_lid = port_lid(mad->local) | mad->peer.path_bits;
	if (path.remote_lid == LID_PERMISSIVE)
		path.remote_lid = mad->peer.lid;
	return path;
}

static enum cm_reason check_path(struct cm *cm, const struct mad *mad, const struct cm_path *path)
{
	if (cm_req_transport(message_of(mad)) > CM_TRANSPORT_UC)
		return CM_REASON_INVALID_TRANSPORT;
	if (!has_gid(cm, mad, path->local_gid) || port_find_partition(mad->local, path->pkey) < 0)
		return CM_REASON_INVALID_GID;
	if (port_lid(mad->local) && !port_owns_lid(mad->local, path->local_lid))
		return CM_REASON_INVALID_LID;
	if (!path_mtu_bytes(path->mtu))
		return CM_REASON_INVALID_MTU;
	return ACCEPTABLE;
}

static int open_passive(const struct exchange *exchange, struct cm_listener *listener,
			const struct cm_path *path)
{
	const struct mad *mad = exchange->request;
	const uint8_t *req = message_of(mad);
	struct cm_connection *connection;
	int err;

	err = connection_create(listener->cm, mad->local, &exchange->reply->peer, &connection);
	if (err)
		return err;
	err = connection_set_remote(connection, cm_req_local_id(req), cm_req_ca_guid(req),
				    (struct cm_endpoint){ cm_req_qpn(req), cm_req_psn(req) });
	if (!err)
		err = tally_add(&listener->half_open, peer_key(&connection->peer), 1);
	if (err) {
		connection_destroy(connection);
		return err;
	}
	connection->path = *path;
	connection->tid = be64toh(mad->header->tid);
	connection->offers_alternate = cm_req_alternate_lid(req);
	connection_set_timing(connection, cm_req_local_response_time(req), cm_req_max_retries(req));
	connection->listener = listener;

	connection_feed(connection, CM_GOT_REQ, mad);
	listener->request(listener, connection, req);
	return 0;
}

static enum mad_status receive_req(const struct exchange *exchange)
{
	struct cm *cm = cm_of(exchange);
	const struct mad *mad = exchange->request;
	const uint8_t *req = message_of(mad);
	struct cm_path path = read_path(mad);
	struct cm_connection *known;
	struct cm_listener *listener;
	enum cm_reason reason;

	known = connection_by_remote_id(cm, mad->local, cm_req_ca_guid(req), cm_req_local_id(req));
	if (known)
		return feed(exchange, known->active ? NULL : if_from_peer(known, mad), CM_GOT_REQ);
	if (end_stale(exchange, cm_req_ca_guid(req), cm_req_qpn(req)))
		return reject(exchange, CM_SUBJECT_REQ, CM_REASON_STALE);

	listener = find_listener(exchange, cm_req_service_id(req));
	reason = listener ? check_path(cm, mad, &path) : CM_REASON_NO_LISTENER;
	if (reason != ACCEPTABLE)
		return reject(exchange, CM_SUBJECT_REQ, reason);
	if (tally_of(&listener->half_open, peer_key(&mad->peer)) >= listener->backlog)
		return drop(exchange, DROP_BACKLOG_FULL);
	if (open_passive(exchange, listener, &path))
		return reject(exchange, CM_SUBJECT_REQ, CM_REASON_NO_RESOURCES);
	return MAD_SILENT;
}

static bool sent_req(const struct cm_connection *connection)
{
	return connection && connection->active && connection->state != CM_SIDR_SENT;
}

static enum mad_status receive_rep(const struct exchange *exchange)
{
	struct cm_connection *connection = find_connection(exchange);
	const uint8_t *rep = message_of(exchange->request);
	struct cm_endpoint endpoint = { cm_rep_qpn(rep), cm_rep_psn(rep) };
	uint64_t ca_guid = cm_rep_ca_guid(rep);

	if (!sent_req(connection))
		return reject(exchange, CM_SUBJECT_REP, CM_REASON_INVALID_ID);
	if (connection->remote_known)
		return feed(exchange, connection, CM_GOT_REP);

	if (connection_by_remote_qpn(connection->cm, connection->local, ca_guid, endpoint.qpn) ||
	    connection_by_remote_id(connection->cm, connection->local, ca_guid, cm_local_id(rep))) {
		/* Both ends learn of it from the one REJ. */
		reject(exchange, CM_SUBJECT_REP, CM_REASON_STALE);
		connection_feed(connection, CM_GOT_REJ, exchange->reply);
		end_stale(exchange, ca_guid, endpoint.qpn);
		return MAD_OK;
	}
	if (connection_set_remote(connection, cm_local_id(rep), ca_guid, endpoint))
		return drop(exchange, DROP_NO_BUFFER);
	return feed(exchange, connection, CM_GOT_REP);
}

static enum mad_status receive_mra(const struct exchange *exchange)
{
	struct cm_connection *connection = find_connection(exchange);
	enum cm_subject subject = cm_mra_subject(message_of(exchange->request));

	if (connection && subject != (connection->active ? CM_SUBJECT_REQ : CM_SUBJECT_REP))
		connection = NULL;
	return feed(exchange, connection, CM_GOT_MRA);
}

static enum mad_status receive_rej(const struct exchange *exchange)
{
	const struct mad *mad = exchange->request;
	const uint8_t *rej = message_of(mad);
	struct cm_connection *connection;

	if (cm_remote_id(rej) || cm_rej_reason(rej) != CM_REASON_TIMEOUT)
		return feed(exchange, find_connection(exchange), CM_GOT_REJ);

	/* The peer gave up before it learnt this end's ID. */
	connection = connection_by_remote_id(cm_of(exchange), mad->local, cm_rej_ca_guid(rej),
					     cm_local_id(rej));
	return feed(exchange, if_from_peer(connection, mad), CM_GOT_REJ);
}

static enum mad_status receive_dreq(const struct exchange *exchange)
{
	struct cm_connection *connection = find_connection(exchange);
	uint32_t qpn = cm_dreq_remote_qpn(message_of(exchange->request));

	if (!connection || !connection->remote_known) {
		/* The first DREP may have been lost, and the peer must not wait in vain. */
		answer(exchange, UMAD_CM_ATTR_DREP);
		return MAD_OK;
	}
	return feed(exchange, qpn == connection->local_endpoint.qpn ? connection : NULL,
		    CM_GOT_DREQ);
}

static enum mad_status receive_lap(const struct exchange *exchange)
{
	struct cm_connection *connection = find_connection(exchange);
	bool established = connection && connection->state == CM_ESTABLISHED;

	cm_apr_set_status(answer(exchange, UMAD_CM_ATTR_APR),
			  established ? CM_APR_UNSUPPORTED : CM_APR_INVALID_ID);
	return MAD_OK;
}

/* Nothing is kept: a duplicate is answered afresh. */
static enum mad_status receive_sidr_req(const struct exchange *exchange)
{
	const uint8_t *request = message_of(exchange->request);
	struct cm_listener *listener = find_listener(exchange, cm_sidr_req_service_id(request));
	uint8_t *reply = message_of(exchange->reply);
	enum cm_sidr_status status = CM_SIDR_NO_LISTENER;

	header_init(exchange->reply->header, UMAD_CLASS_CM, CM_CLASS_VERSION, UMAD_METHOD_SEND,
		    UMAD_CM_ATTR_SIDR_REP, 0);
	cm_sidr_rep_set_id(reply, cm_sidr_req_id(request));
	cm_sidr_rep_set_service_id(reply, cm_sidr_req_service_id(request));
	if (listener && listener->resolve)
		status = listener->resolve(listener, request, reply);
	cm_sidr_rep_set_status(reply, status);
	return MAD_OK;
}

static enum mad_status receive_sidr_rep(const struct exchange *exchange)
{
	uint32_t id = cm_sidr_rep_id(message_of(exchange->request));
	struct cm_connection *connection = map_get(&cm_of(exchange)->by_local_id, id);

	return feed(exchange, if_from_peer(connection, exchange->request), CM_GOT_SIDR_REP);
}

static enum mad_status serve(const struct exchange *exchange)
{
	if (exchange->request->length < MAD_SIZE)
		return drop(exchange, DROP_MALFORMED);

	switch (mad_attribute(exchange->request)) {
	case UMAD_CM_ATTR_REQ:
		return receive_req(exchange);
	case UMAD_CM_ATTR_MRA:
		return receive_mra(exchange);
	case UMAD_CM_ATTR_REJ:
		return receive_rej(exchange);
	case UMAD_CM_ATTR_REP:
		return receive_rep(exchange);
	case UMAD_CM_ATTR_RTU:
		return feed(exchange, find_connection(exchange), CM_GOT_RTU);
	case UMAD_CM_ATTR_DREQ:
		return receive_dreq(exchange);
	case UMAD_CM_ATTR_DREP:
		return feed(exchange, find_connection(exchange), CM_GOT_DREP);
	case UMAD_CM_ATTR_SIDR_REQ:
		return receive_sidr_req(exchange);
	case UMAD_CM_ATTR_SIDR_REP:
		return receive_sidr_rep(exchange);
	case UMAD_CM_ATTR_LAP:
		return receive_lap(exchange);
	default:
		return MAD_BAD_ATTRIBUTE;
	}
}

const struct mad_class cm_class = {
	.name = "cm",
	.id = UMAD_CLASS_CM,
	.version = CM_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_SEND),
	.serve = serve,
};
