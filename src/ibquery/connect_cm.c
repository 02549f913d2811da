/* The route on which ibquery speaks CM itself. */
#include <arpa/inet.h>

#include "connect.h"
#include "destination.h"
#include "gsad/cm/echo.h"
#include "gsad/wire/sa_records.h"
#include "silence.h"

/* Ethernet has no manager to ask. This code is 67 ms. */
#define ROCE_PACKET_LIFE 14
#define MAX_TIME_CODE 31
#define POLL_INTERVAL (5 * MILLISECOND)
#define MAX_CONNECTIONS 1024
#define FIRST_DYNAMIC_PORT 0xc000

/* A connection or a SIDR request, and its latest event. */
struct call {
	struct cm_owner owner;
	struct probe *probe;
	bool heard;
	enum cm_event event;
	uint8_t message[CM_MESSAGE_SIZE];
};

struct cm_probe {
	struct probe probe;
	struct cm cm;
	struct echo echo;
	struct cm_request request;
	uint8_t private[IP_CM_HEADER_SIZE + TOKEN_SIZE];
	struct call connection, resolution;
};

static struct cm_probe *cm_probe_of(struct probe *probe)
{
	return container_of(probe, struct cm_probe, probe);
}

static bool on_roce(const struct probe *probe)
{
	return probe->query->link->id.link_layer == LINK_ROCE;
}

static void hear(struct cm_owner *owner, enum cm_event event, const uint8_t *message)
{
	struct call *call = container_of(owner, struct call, owner);

	call->heard = true;
	call->event = event;
	if (message)
		memcpy(call->message, message, CM_MESSAGE_SIZE);
	if (cm_event_is_last(event) && event != CM_EVENT_RESOLVED)
		call->probe->ended = true;
	loop_stop(&call->probe->query->loop);
}

/* The CM's timers see to it that there is an event. */
static int await(struct call *call)
{
	call->heard = false;
	return query_wait(call->probe->query, &call->heard);
}

static int no_answer(struct probe *probe)
{
	struct destination to = { .lid = cm_probe_of(probe)->request.path.remote_lid };

	error_format(&probe->query->error, "no answer from %s in %u attempts", probe->destination,
		     probe->retries + 1);
	if (!on_roce(probe))
		diagnose_silence(
			probe->query, &to,
			"no CM answers there, or its service is busy, or the way is lossy");
	return -ETIMEDOUT;
}

/* RoCE's GIDs are IPv6 addresses, with IPv4 mapped into them. */
static bool parse_address(const char *text, uint8_t gid[static GID_SIZE])
{
	char mapped[INET6_ADDRSTRLEN + sizeof("::ffff:")];

	snprintf(mapped, sizeof(mapped), "%s%s", strchr(text, ':') ? "" : "::ffff:", text);
	return strpbrk(text, ":.") && inet_pton(AF_INET6, mapped, gid) == 1;
}

static int open_route(struct probe *probe)
{
	struct cm_probe *raw = cm_probe_of(probe);
	struct query *query = probe->query;
	struct in_addr ipv4;

	raw->connection = raw->resolution = (struct call){ .owner.event = hear, .probe = probe };
	/* A person is waiting, so the SA gets no longer than the peer does. */
	query->sa.policy = (struct transaction_policy){ probe->retries + 1, probe->wait, 0 };

	if (on_roce(probe) && !parse_address(probe->destination, raw->request.path.remote_gid))
		return query_fail(query, EINVAL, "%s is RoCE, so DEST is an IP address, not \"%s\"",
				  query->link->name, probe->destination);
	if (!on_roce(probe) && !cli_given(query->line, &option_name) &&
	    inet_pton(AF_INET, probe->destination, &ipv4) == 1)
		return query_fail(query, EINVAL,
				  "%s is InfiniBand, where CM knows no IP addresses; give a LID, a "
				  "GUID, a GID or a description",
				  query->link->name);
	return 0;
}

static int make_roce_path(struct probe *probe, struct cm_request *request)
{
	const struct hw_link *link = probe->query->link;
	struct cm_path *path = &request->path;

	if (hw_link_address(link, path->remote_gid, &request->peer, path->local_gid))
		return query_fail(probe->query, EADDRNOTAVAIL,
				  "%s has no address of the same family as %s", link->name,
				  probe->destination);
	path->local_lid = path->remote_lid = LID_PERMISSIVE;
	path->pkey = PKEY_DEFAULT;
	path->hop_limit = request->peer.hop_limit;
	path->mtu = port_info_neighbor_mtu(link->local->info);
	path->packet_life = ROCE_PACKET_LIFE;
	return probe_succeed(probe, "%s, MTU %u", link->name, path_mtu_bytes(path->mtu));
}

static int look_up_path(struct probe *probe, struct cm_request *request)
{
	struct query *query = probe->query;
	struct cm_path *path = &request->path;
	uint8_t record[PATH_RECORD_SIZE];
	int err = resolve_path(query, probe->destination, probe->service_id, record);

	if (err)
		return err;
	*path = (struct cm_path){
		.local_lid = path_record_slid(record),
		.remote_lid = path_record_dlid(record),
		.pkey = path_record_pkey(record),
		.flow_label = path_record_flow_label(record),
		.traffic_class = path_record_traffic_class(record),
		.hop_limit = path_record_hop_limit(record),
		.sl = path_record_sl(record),
		.mtu = path_record_mtu(record),
		.rate = path_record_rate(record),
		.packet_life = path_record_packet_life(record),
	};
	memcpy(path->local_gid, path_record_sgid(record), GID_SIZE);
	memcpy(path->remote_gid, path_record_dgid(record), GID_SIZE);
	if (cm_path_address(query->local, path, &request->peer))
		return query_fail(query, EIO, "the SA's path is in a partition that %s is not in",
				  query->link->name);
	return probe_succeed(probe, "LID %u to %u, SL %u, MTU %u, %g Gb/s", path->local_lid,
			     path->remote_lid, path->sl, path_mtu_bytes(path->mtu),
			     rate_code_mbps(path->rate) / 1000.0);
}

static int find_path(struct probe *probe)
{
	return (on_roce(probe) ? make_roce_path : look_up_path)(probe,
								&cm_probe_of(probe)->request);
}

static int claim_class(struct cm_probe *raw)
{
	struct query *query = raw->probe.query;
	uint64_t deadline = query_now(query) + probe_patience(&raw->probe);
	int err;

	/* On a soft node, the holder is most likely another probe. */
	while ((err = cm_start(&raw->cm, query->port, MAX_CONNECTIONS)) == -EADDRINUSE &&
	       hw_is_attached() && query_now(query) < deadline)
		if (query_sleep(query, POLL_INTERVAL))
			return -EIO;
	if (err == -EADDRINUSE)
		return query_fail(query, EBUSY, "%s owns the CM class of %s%s",
				  hw_is_attached() ? "another program"
						   : "the kernel's ib_cm or gsad",
				  query->link->name,
				  hw_is_attached() ? "" : "; beside ib_cm, leave out --raw-cm");
	if (err)
		return query_fail(query, EIO, "cannot take the CM class of %s: %s",
				  query->link->name, strerror(-err));
	/* This hides the soft node's own echo service, so it stands in for that. */
	if (hw_is_attached())
		echo_start(&raw->echo, &raw->cm, IP_CM_SERVICE(ECHO_DEFAULT_PORT), NULL);
	return 0;
}

static int open_endpoint(struct cm_probe *raw)
{
	struct probe *probe = &raw->probe;
	struct query *query = probe->query;
	struct cm_endpoint *endpoint = &raw->request.endpoint;
	int err;

	endpoint->psn = random_next(&query->core.random) & PSN_MAX;
	endpoint->qpn = made_up_qpn(random_next(&query->core.random));
	if (!query->link->verbs)
		return 0;
	err = queue_pair_device_open(&probe->device, &query->loop, query->link->verbs,
				     &query->error);
	if (!err)
		err = queue_pair_open(&probe->pair, &probe->device, query->link->id.number,
				      raw->request.peer.pkey_index, &query->error);
	if (!err)
		endpoint->qpn = probe->pair.qp->qp_num;
	return err;
}

static void complete_request(struct cm_probe *raw)
{
	const struct probe *probe = &raw->probe;
	struct cm_request *request = &raw->request;
	struct in6_addr source, destination;
	size_t size = 0;

	request->local = probe->query->local;
	request->service_id = probe->service_id;
	request->retries = probe->retries;
	request->max_wait = probe->wait;
	while (request->response_time < MAX_TIME_CODE &&
	       time_from_exponent(request->response_time) < probe->wait)
		request->response_time++;

	if (service_is_ip_cm(probe->service_id)) {
		memcpy(&source, request->path.local_gid, GID_SIZE);
		memcpy(&destination, request->path.remote_gid, GID_SIZE);
		ip_cm_write_header(raw->private, &source,
				   (uint16_t)(FIRST_DYNAMIC_PORT | request->endpoint.qpn),
				   &destination);
		size = IP_CM_HEADER_SIZE;
	}
	memcpy(raw->private + size, probe->token, TOKEN_SIZE);
	request->private = (struct cm_private){ raw->private, size + TOKEN_SIZE };
}

/* Fails with the event that has ended the connection. */
static int explain_end(struct probe *probe, const struct call *call)
{
	if (call->event == CM_EVENT_TIMED_OUT)
		return no_answer(probe);
	if (call->event == CM_EVENT_REJECTED)
		return probe_rejected(probe, cm_rej_reason(call->message),
				      cm_rej_private(call->message), CM_REJ_PRIVATE_SIZE);
	return query_fail(probe->query, EREMOTEIO, "the peer ended the connection at once");
}

static int confirm(struct cm_probe *raw)
{
	struct cm_connection *connection = raw->connection.owner.connection;
	struct probe *probe = &raw->probe;
	struct error *error = &probe->query->error;

	probe->peer_echoes =
		memcmp(cm_rep_private(raw->connection.message), probe->token, TOKEN_SIZE) == 0;
	if (probe->pair.qp &&
	    queue_pair_connect(&probe->pair, connection, raw->request.endpoint.psn, error)) {
		cm_reject(connection, CM_REASON_CONSUMER,
			  (struct cm_private){ error->text, strlen(error->text) });
		return -EIO;
	}
	cm_confirm(connection);
	return probe_succeed(probe, "established");
}

static int make_connection(struct probe *probe)
{
	struct cm_probe *raw = cm_probe_of(probe);
	int err = claim_class(raw);

	if (!err)
		err = open_endpoint(raw);
	if (err)
		return err;
	complete_request(raw);
	if (cm_connect(&raw->cm, &raw->request, &raw->connection.owner))
		return error_no_memory(&probe->query->error);
	err = await(&raw->connection);
	if (err)
		return err;
	return raw->connection.event == CM_EVENT_REPLIED ? confirm(raw)
							 : explain_end(probe, &raw->connection);
}

/* With no queue pair, a SIDR request carries the token there and back. */
static int echo(struct probe *probe)
{
	struct cm_probe *raw = cm_probe_of(probe);
	const uint8_t *reply = raw->resolution.message;
	int err;

	if (probe->pair.qp)
		return probe_echo(probe);
	if (!probe->peer_echoes)
		return probe_succeed(probe,
				     "left out: no queue pair here, and no echo service there");
	if (cm_resolve(&raw->cm, &raw->request, &raw->resolution.owner))
		return error_no_memory(&probe->query->error);
	err = await(&raw->resolution);
	if (err)
		return err;
	if (raw->resolution.event != CM_EVENT_RESOLVED)
		return no_answer(probe);
	/* Another service refuses SIDR, and has echoed in its REP all the same. */
	if (cm_sidr_rep_status(reply) == CM_SIDR_NO_QP &&
	    memcmp(cm_sidr_rep_private(reply), probe->token, TOKEN_SIZE) != 0)
		return query_fail(probe->query, EIO, "the private data came back changed");
	return probe_succeed(probe, "%u bytes of private data came back", TOKEN_SIZE);
}

static int disconnect(struct probe *probe)
{
	struct call *call = &cm_probe_of(probe)->connection;
	bool by_peer = !call->owner.connection;
	int err = 0;

	if (!by_peer) {
		cm_disconnect(call->owner.connection);
		err = await(call);
	}
	if (err)
		return err;
	if (call->event != CM_EVENT_DISCONNECTED)
		return explain_end(probe, call);
	return probe_succeed(probe, by_peer ? "by the peer" : "confirmed");
}

static void close_route(struct probe *probe)
{
	struct cm_probe *raw = cm_probe_of(probe);
	uint64_t deadline = query_now(probe->query) + probe->wait;
	static const bool never;

	cm_abandon(&raw->connection.owner);
	cm_abandon(&raw->resolution.owner);
	/* Whoever is probing this node just now may finish. */
	while (raw->echo.session_count && query_now(probe->query) < deadline)
		if (probe_wait(probe, &never, POLL_INTERVAL))
			break;
	echo_stop(&raw->echo);
	cm_stop(&raw->cm);
	queue_pair_close(&probe->pair);
	queue_pair_device_close(&probe->device);
}

const struct probe_route cm_route = {
	.name = "cm",
	.size = sizeof(struct cm_probe),
	.open = open_route,
	.steps = { find_path, make_connection, echo, disconnect },
	.close = close_route,
};
