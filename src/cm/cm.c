/* What listeners and owners call. */
#include "connection.h"

#include "gsad/node/tables.h"

/* The code of the time that an adapter may take to acknowledge, as Linux gives it: 134 ms. */
#define TARGET_ACK_DELAY 15
#define MAX_TIME_CODE 31

/* Copies private data into the field that @accessor reads. */
#define PUT_PRIVATE(message, accessor, capacity, private) \
	put_private((message) + (accessor(message) - (message)), capacity, private)

static void put_private(uint8_t *field, size_t capacity, struct cm_private private)
{
	if (private.size)
		memcpy(field, private.data, MIN(private.size, capacity));
}

int cm_start(struct cm *cm, struct port *port, uint32_t max_connections)
{
	*cm = (struct cm){ .max_connections = MIN(max_connections, CM_MAX_CONNECTIONS) };
	list_init(&cm->listeners);
	list_init(&cm->connections);
	list_init(&cm->timewait);
	return service_start(&cm->service, port, &cm_class, NULL);
}

/* One at a time from the front, since an owner that is told may end others. */
static void abort_all(struct cm *cm)
{
	while (!list_empty(&cm->connections)) {
		struct cm_connection *first =
			list_first(&cm->connections, struct cm_connection, link);

		list_remove(&first->link);
		list_append(&cm->timewait, &first->link);
		connection_feed(first, CM_DO_ABORT, NULL);
	}
	while (!list_empty(&cm->timewait))
		connection_destroy(list_first(&cm->timewait, struct cm_connection, link));
}

void cm_stop(struct cm *cm)
{
	if (!cm->service.port)
		return;
	cm->stopping = true;
	abort_all(cm);
	while (!list_empty(&cm->listeners))
		cm_unlisten(list_first(&cm->listeners, struct cm_listener, link));
	tally_clear(&cm->by_peer);
	tally_clear(&cm->by_port);
	map_clear(&cm->by_local_id);
	map_clear(&cm->by_remote_id);
	map_clear(&cm->by_remote_qpn);
	service_stop(&cm->service);
}

int cm_listen(struct cm *cm, struct cm_listener *listener)
{
	struct cm_listener *other;

	list_for_each(other, &cm->listeners, link)
		if (other->service_id == listener->service_id &&
		    (!other->local || !listener->local || other->local == listener->local))
			return -EADDRINUSE;
	listener->cm = cm;
	listener->half_open = (struct tally){ 0 };
	list_append(&cm->listeners, &listener->link);
	return 0;
}

void cm_unlisten(struct cm_listener *listener)
{
	struct cm_connection *connection;

	if (!listener->cm)
		return;
	list_for_each(connection, &listener->cm->connections, link)
		if (connection->listener == listener)
			connection->listener = NULL;
	tally_clear(&listener->half_open);
	list_remove(&listener->link);
	listener->cm = NULL;
}

int cm_path_address(const struct node_port *local, const struct cm_path *path,
		    struct mad_address *address)
{
	int pkey_index = port_find_partition(local, path->pkey);

	if (pkey_index < 0)
		return -ENOKEY;
	*address = (struct mad_address){
		.lid = path->remote_lid,
		.pkey_index = (uint16_t)pkey_index,
		.qp = QP_GSI,
		.qkey = UMAD_QKEY,
		.sl = path->sl,
		.path_bits = (uint8_t)(path->local_lid & (port_lid_count(local) - 1)),
		.global = path->hop_limit > 1,
		.hop_limit = path->hop_limit,
		.traffic_class = path->traffic_class,
		.flow_label = path->flow_label,
	};
	memcpy(address->gid, path->remote_gid, GID_SIZE);
	return 0;
}

void cm_adopt(struct cm_connection *connection, struct cm_owner *owner)
{
	connection->owner = owner;
	owner->connection = connection;
}

static int open_active(struct cm *cm, const struct cm_request *request, struct cm_owner *owner)
{
	struct cm_connection *connection;
	int err = connection_create(cm, request->local, &request->peer, &connection);

	if (err)
		return err;
	connection->active = true;
	connection->path = request->path;
	connection->local_endpoint = request->endpoint;
	connection->tid = connection->local_id;
	if (request->max_wait)
		connection->max_wait = request->max_wait;
	connection_set_timing(connection, request->response_time, request->retries);
	cm_adopt(connection, owner);
	return 0;
}

static void write_path(uint8_t *req, const struct cm_path *path)
{
	cm_req_set_pkey(req, path->pkey);
	cm_req_set_mtu(req, path->mtu);
	cm_req_set_local_lid(req, path->local_lid);
	cm_req_set_remote_lid(req, path->remote_lid);
	cm_req_set_local_gid(req, path->local_gid);
	cm_req_set_remote_gid(req, path->remote_gid);
	cm_req_set_flow_label(req, path->flow_label);
	cm_req_set_rate(req, path->rate);
	cm_req_set_traffic_class(req, path->traffic_class);
	cm_req_set_hop_limit(req, path->hop_limit);
	cm_req_set_sl(req, path->sl);
	cm_req_set_subnet_local(req, path->hop_limit <= 1);
	cm_req_set_ack_timeout(req, (uint8_t)MIN(path->packet_life + 1, MAX_TIME_CODE));
}

int cm_connect(struct cm *cm, const struct cm_request *request, struct cm_owner *owner)
{
	int err = open_active(cm, request, owner);
	uint8_t *req;

	if (err)
		return err;
	req = connection_keep(owner->connection, UMAD_CM_ATTR_REQ);
	cm_req_set_service_id(req, request->service_id);
	cm_req_set_ca_guid(req, request->local->node->guid);
	cm_req_set_transport(req, CM_TRANSPORT_RC);
	cm_req_set_qpn(req, request->endpoint.qpn);
	cm_req_set_psn(req, request->endpoint.psn);
	cm_req_set_remote_response_time(req, request->response_time);
	cm_req_set_local_response_time(req, request->response_time);
	cm_req_set_max_retries(req, owner->connection->max_retries);
	cm_req_set_retry_count(req, CM_TRANSPORT_RETRIES);
	cm_req_set_rnr_retry_count(req, CM_RNR_RETRIES);
	write_path(req, &request->path);
	PUT_PRIVATE(req, cm_req_private, CM_REQ_PRIVATE_SIZE, request->private);
	connection_feed(owner->connection, CM_DO_CONNECT, NULL);
	return 0;
}

int cm_resolve(struct cm *cm, const struct cm_request *request, struct cm_owner *owner)
{
	int err = open_active(cm, request, owner);
	uint8_t *sidr;

	if (err)
		return err;
	sidr = connection_keep(owner->connection, UMAD_CM_ATTR_SIDR_REQ);
	cm_sidr_req_set_pkey(sidr, request->path.pkey);
	cm_sidr_req_set_service_id(sidr, request->service_id);
	PUT_PRIVATE(sidr, cm_sidr_req_private, CM_SIDR_REQ_PRIVATE_SIZE, request->private);
	connection_feed(owner->connection, CM_DO_RESOLVE, NULL);
	return 0;
}

void cm_accept(struct cm_connection *connection, struct cm_endpoint endpoint,
	       struct cm_private private)
{
	uint8_t *rep;

	if (connection->state != CM_REQ_RECEIVED)
		return;
	connection->local_endpoint = endpoint;
	rep = connection_keep(connection, UMAD_CM_ATTR_REP);
	cm_rep_set_qpn(rep, endpoint.qpn);
	cm_rep_set_psn(rep, endpoint.psn);
	cm_rep_set_target_ack_delay(rep, TARGET_ACK_DELAY);
	if (connection->offers_alternate)
		cm_rep_set_failover(rep, CM_FAILOVER_UNSUPPORTED);
	cm_rep_set_rnr_retry_count(rep, CM_RNR_RETRIES);
	cm_rep_set_ca_guid(rep, connection->local->node->guid);
	PUT_PRIVATE(rep, cm_rep_private, CM_REP_PRIVATE_SIZE, private);
	connection_feed(connection, CM_DO_ACCEPT, NULL);
}

void cm_confirm(struct cm_connection *connection)
{
	if (connection->state != CM_REP_RECEIVED)
		return;
	connection_keep(connection, UMAD_CM_ATTR_RTU);
	connection_feed(connection, CM_DO_ACCEPT, NULL);
}

void cm_reject(struct cm_connection *connection, enum cm_reason reason, struct cm_private private)
{
	uint8_t *rej;

	if (connection->state != CM_REQ_RECEIVED && connection->state != CM_REP_RECEIVED)
		return;
	rej = connection_keep(connection, UMAD_CM_ATTR_REJ);
	rej_write(rej, connection->local, connection_subject(connection), reason);
	PUT_PRIVATE(rej, cm_rej_private, CM_REJ_PRIVATE_SIZE, private);
	connection_feed(connection, CM_DO_REJECT, NULL);
}

void cm_establish(struct cm_connection *connection)
{
	connection_feed(connection, CM_DO_ESTABLISH, NULL);
}

void cm_disconnect(struct cm_connection *connection)
{
	connection_feed(connection, CM_DO_DISCONNECT, NULL);
}

void cm_abandon(struct cm_owner *owner)
{
	struct cm_connection *connection = owner->connection;

	if (!connection)
		return;
	owner->connection = NULL;
	connection->owner = NULL;
	connection_feed(connection, CM_DO_ABORT, NULL);
}
