/* The route through librdmacm and the kernel's CM, by IP address. */
#include <netdb.h>
#include <stdlib.h>

#include "connect.h"
#include "gsad/hw/echo.h"
#include "gsad/util/parse.h"

struct rdmacm_probe {
	struct probe probe;
	struct sockaddr_storage address;
	struct rdma_event_channel *channel;
	struct event *readable;
	struct rdma_cm_id *id;

	/* The first event since a step began to wait. */
	bool heard;
	enum rdma_cm_event_type type;
	int status;
	uint8_t private[UINT8_MAX];
	uint8_t private_size;
};

static struct rdmacm_probe *rdmacm_probe_of(struct probe *probe)
{
	return container_of(probe, struct rdmacm_probe, probe);
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct rdmacm_probe *kernel = context;
	struct rdma_cm_event *event;

	if (rdma_get_cm_event(kernel->channel, &event))
		return;
	kernel->probe.ended |= event->event == RDMA_CM_EVENT_DISCONNECTED;
	if (!kernel->heard) {
		const struct rdma_conn_param *peer = &event->param.conn;

		kernel->heard = true;
		kernel->type = event->event;
		kernel->status = event->status;
		kernel->private_size = peer->private_data ? peer->private_data_len : 0;
		if (kernel->private_size)
			memcpy(kernel->private, peer->private_data, kernel->private_size);
	}
	rdma_ack_cm_event(event);
	loop_stop(&kernel->probe.query->loop);
}

static int explain_event(struct rdmacm_probe *kernel)
{
	struct probe *probe = &kernel->probe;
	const char *cause = strerror(abs(kernel->status));

	switch (kernel->type) {
	case RDMA_CM_EVENT_ADDR_ERROR:
		return query_fail(probe->query, ENOENT, "no RDMA port reaches %s: %s",
				  probe->destination, cause);
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return query_fail(probe->query, ENOENT, "no path to %s: %s", probe->destination,
				  cause);
	case RDMA_CM_EVENT_REJECTED:
		if (kernel->status > 0)
			return probe_rejected(probe, (uint16_t)kernel->status, kernel->private,
					      kernel->private_size);
		/* iWARP has an errno where CM has a reason. */
		return probe_rejected(
			probe, kernel->private_size ? CM_REASON_CONSUMER : CM_REASON_NO_LISTENER,
			kernel->private, kernel->private_size);
	case RDMA_CM_EVENT_UNREACHABLE:
		return query_fail(probe->query, ETIMEDOUT, "no answer from %s", probe->destination);
	default:
		return query_fail(probe->query, EIO, "%s: %s", rdma_event_str(kernel->type), cause);
	}
}

/* For the @wanted event of a librdmacm call that has just given @result. */
static int await(struct rdmacm_probe *kernel, int result, enum rdma_cm_event_type wanted,
		 uint64_t time)
{
	struct probe *probe = &kernel->probe;
	int err;

	/* iWARP's TCP connection may be refused inside the call. */
	if (result && errno == ECONNREFUSED)
		return probe_rejected(probe, CM_REASON_NO_LISTENER, NULL, 0);
	if (result)
		return query_fail(probe->query,
				  wanted == RDMA_CM_EVENT_ADDR_RESOLVED ? ENOENT : EIO,
				  "librdmacm cannot reach %s: %m", probe->destination);
	kernel->heard = false;
	err = probe_wait(probe, &kernel->heard, time);
	if (err)
		return err;
	if (!kernel->heard)
		return query_fail(probe->query, ETIMEDOUT, "no answer from %s", probe->destination);
	return kernel->type == wanted ? 0 : explain_event(kernel);
}

static int read_address(struct rdmacm_probe *kernel)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
	const char *text = kernel->probe.destination;
	struct query *query = kernel->probe.query;
	char port[sizeof("65535")];
	struct addrinfo *found;
	uint64_t number;
	int code;

	/* getaddrinfo() would take LID 5 for 0.0.0.5. */
	if (!parse_number(text, UINT64_MAX, &number) || strchr(text, ',') || !*text ||
	    cli_given(query->line, &option_guid) || cli_given(query->line, &option_directed) ||
	    cli_given(query->line, &option_name))
		return query_fail(query, EINVAL,
				  "on hardware, connect goes through librdmacm, so DEST is an IP "
				  "address or a host name; --raw-cm takes a LID or a GUID");
	snprintf(port, sizeof(port), "%u", (uint16_t)kernel->probe.service_id);
	code = getaddrinfo(text, port, &hints, &found);
	if (code)
		return query_fail(query, ENOENT, "cannot find %s: %s", text, gai_strerror(code));
	memcpy(&kernel->address, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
	return 0;
}

static int open_route(struct probe *probe)
{
	struct rdmacm_probe *kernel = rdmacm_probe_of(probe);
	struct query *query = probe->query;
	int err = read_address(kernel);

	if (!err)
		err = rdmacm_channel_open(&kernel->channel, &query->error);
	if (err)
		return err;
	/* An attempt here takes in the peer's program, and on iWARP a TCP handshake. */
	if (!cli_given(query->line, &option_timeout))
		probe->wait = SECOND;
	kernel->readable = event_new(query->loop.base, kernel->channel->fd, EV_READ | EV_PERSIST,
				     readable, kernel);
	if (!kernel->readable || event_add(kernel->readable, NULL))
		return error_no_memory(&query->error);
	return 0;
}

static int check_port(struct rdmacm_probe *kernel, const char *device)
{
	const char *wanted = cli_text(kernel->probe.query->line, &option_ca);
	uint64_t wanted_number = cli_number(kernel->probe.query->line, &option_port);
	uint8_t number = kernel->id->port_num;

	if ((wanted && strcmp(wanted, device) != 0) || (wanted_number && wanted_number != number))
		return query_fail(
			kernel->probe.query, ENOENT,
			"the IP route to %s leads through %s/%u, and not through the port "
			"that -C and -P name",
			kernel->probe.destination, device, number);
	return probe_succeed(&kernel->probe, "%s/%u", device, number);
}

static int find_path(struct probe *probe)
{
	struct rdmacm_probe *kernel = rdmacm_probe_of(probe);
	uint64_t time = probe_patience(probe);
	int ms = (int)(time / MILLISECOND);
	int err;

	if (rdma_create_id(kernel->channel, &kernel->id, NULL, RDMA_PS_TCP))
		return query_fail(probe->query, EIO, "cannot use librdmacm: %m");
	err = await(kernel, rdma_resolve_addr(kernel->id, NULL, (void *)&kernel->address, ms),
		    RDMA_CM_EVENT_ADDR_RESOLVED, time);
	if (!err)
		err = await(kernel, rdma_resolve_route(kernel->id, ms),
			    RDMA_CM_EVENT_ROUTE_RESOLVED, time);
	return err ? err : check_port(kernel, ibv_get_device_name(kernel->id->verbs->device));
}

static int attempt_connection(struct rdmacm_probe *kernel)
{
	struct probe *probe = &kernel->probe;
	struct query *query = probe->query;
	struct rdma_conn_param request = {
		.private_data = probe->token,
		.private_data_len = TOKEN_SIZE,
		.retry_count = CM_TRANSPORT_RETRIES,
		.rnr_retry_count = CM_RNR_RETRIES,
	};
	int err = queue_pair_device_open(&probe->device, &query->loop, kernel->id->verbs,
					 &query->error);

	if (!err)
		err = queue_pair_open_for_id(&probe->pair, &probe->device, kernel->id,
					     &query->error);
	if (!err)
		err = await(kernel, rdma_connect(kernel->id, &request), RDMA_CM_EVENT_ESTABLISHED,
			    probe->wait);
	return err;
}

static void drop_connection(struct rdmacm_probe *kernel)
{
	queue_pair_close(&kernel->probe.pair);
	queue_pair_device_close(&kernel->probe.device);
	if (kernel->id)
		rdma_destroy_id(kernel->id);
	kernel->id = NULL;
}

/* The kernel would retry only after four seconds, so each attempt is a new connection. */
static int make_connection(struct probe *probe)
{
	struct rdmacm_probe *kernel = rdmacm_probe_of(probe);
	int err = attempt_connection(kernel);

	for (uint8_t retry = 0; err == -ETIMEDOUT && retry < probe->retries; retry++) {
		drop_connection(kernel);
		err = find_path(probe);
		if (err)
			return err;
		err = attempt_connection(kernel);
	}
	if (err)
		return err;
	probe->peer_echoes = kernel->private_size >= TOKEN_SIZE &&
			     memcmp(kernel->private, probe->token, TOKEN_SIZE) == 0;
	return probe_succeed(probe, "established");
}

static int disconnect(struct probe *probe)
{
	struct rdmacm_probe *kernel = rdmacm_probe_of(probe);
	bool by_peer = probe->ended;
	int err;

	/* It fails only if the peer was quicker, and then the event is on its way too. */
	rdma_disconnect(kernel->id);
	err = probe_wait(probe, &probe->ended, probe_patience(probe));
	if (err)
		return err;
	if (!probe->ended)
		return query_fail(probe->query, ETIMEDOUT, "no answer from %s", probe->destination);
	return probe_succeed(probe, by_peer ? "by the peer" : "confirmed");
}

static void close_route(struct probe *probe)
{
	struct rdmacm_probe *kernel = rdmacm_probe_of(probe);

	drop_connection(kernel);
	if (kernel->readable)
		event_free(kernel->readable);
	if (kernel->channel)
		rdma_destroy_event_channel(kernel->channel);
}

const struct probe_route rdmacm_route = {
	.name = "librdmacm",
	.size = sizeof(struct rdmacm_probe),
	.open = open_route,
	.steps = { find_path, make_connection, probe_echo, disconnect },
	.close = close_route,
};
