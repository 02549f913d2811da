/* Gives the sessions of cm/echo.h their queue pairs. */
#include "gsad/hw/echo.h"
#include "gsad/hw/sysfs.h"
#include "gsad/io/log.h"
#include "gsad/node/tables.h"

struct raw_session {
	struct echo_session session;
	struct queue_pair pair;
};

static bool received(struct queue_pair *pair, const uint8_t *data UNUSED, size_t length)
{
	struct echo_session *session = &container_of(pair, struct raw_session, pair)->session;

	echo_session_active(session);
	return hw_link_may_answer(container_of(session->echo, struct raw_echo, echo)->link,
				  &session->owner.connection->peer, length);
}

static void failed(struct queue_pair *pair, enum ibv_wc_status status)
{
	log_debug("an echo connection has failed: %s", ibv_wc_status_str(status));
	echo_session_end(&container_of(pair, struct raw_session, pair)->session);
}

static int open_pair(struct echo_session *session, struct error *error)
{
	struct raw_echo *raw = container_of(session->echo, struct raw_echo, echo);
	struct queue_pair *pair = &container_of(session, struct raw_session, session)->pair;
	const struct cm_connection *connection = session->owner.connection;
	const struct hw_link *link = raw->link;
	uint8_t mtu = port_info_neighbor_mtu(link->local->info);
	int err;

	if (!link->verbs)
		return 0;
	if (connection->path.mtu > mtu)
		return error_set(error, EMSGSIZE, "the path's MTU is %u, but the port's is %u",
				 path_mtu_bytes(connection->path.mtu), path_mtu_bytes(mtu));
	pair->received = received;
	pair->failed = failed;
	err = queue_pair_device_open(&raw->device, link->loop, link->verbs, error);
	if (!err)
		err = queue_pair_open(
			pair, &raw->device, link->id.number,
			(uint16_t)port_find_partition(link->local, connection->path.pkey), error);
	if (err)
		return err;
	session->has_pair = true;
	session->endpoint.qpn = pair->qp->qp_num;
	return queue_pair_connect(pair, connection, session->endpoint.psn, error);
}

static void close_pair(struct echo_session *session)
{
	queue_pair_close(&container_of(session, struct raw_session, session)->pair);
}

static const struct echo_pairs verbs_pairs = {
	.session_size = sizeof(struct raw_session),
	.open = open_pair,
	.close = close_pair,
};

static bool has_roce_gid(struct cm *cm, uint8_t gid_index, const uint8_t *gid)
{
	const struct hw_link *link = container_of(cm, struct raw_echo, cm)->link;
	uint8_t own[GID_SIZE];

	return sysfs_gid(link->id.directory, gid_index, own) && memcmp(own, gid, GID_SIZE) == 0;
}

int raw_echo_claim(struct raw_echo *raw, struct hw_link *link, uint32_t max_connections)
{
	int err = cm_start(&raw->cm, link->port, max_connections);

	raw->link = link;
	if (link->id.link_layer == LINK_ROCE)
		raw->cm.has_gid = has_roce_gid;
	return err;
}

void raw_echo_listen(struct raw_echo *raw, uint16_t tcp_port)
{
	/* This cannot fail: it is the CM's only listener. */
	echo_start(&raw->echo, &raw->cm, IP_CM_SERVICE(tcp_port), &verbs_pairs);
}

void raw_echo_stop(struct raw_echo *raw)
{
	echo_stop(&raw->echo);
	cm_stop(&raw->cm);
	queue_pair_device_close(&raw->device);
}
