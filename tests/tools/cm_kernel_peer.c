/*
 * The kernel's CM on an InfiniBand port, by GID and with no queue pair. It prints each event.
 *
 *	cm_kernel_peer connect OWN_GID PEER_GID SERVICE_ID TEXT
 *	cm_kernel_peer accept|reject OWN_GID SERVICE_ID TEXT
 *
 * TEXT is sent as private data. After `accept` it may be "", to echo the peer's. The kernel
 * zeroes the first byte of a request's, and zeros are not printed.
 */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/ib.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_MS 60000
#define PORT_SPACE(service_id) ((enum rdma_port_space)((service_id) >> 16))

static void check(int result, const char *what)
{
	if (result)
		err(EXIT_FAILURE, "%s", what);
}

static struct sockaddr_ib address_of(const char *gid, uint64_t service_id)
{
	struct sockaddr_ib address = {
		.sib_family = AF_IB,
		.sib_pkey = htobe16(0xffff),
		.sib_sid = htobe64(service_id),
		.sib_sid_mask = UINT64_MAX,
	};

	check(inet_pton(AF_INET6, gid, &address.sib_addr) != 1, gid);
	return address;
}

static struct rdma_conn_param parameters(const char *text)
{
	return (struct rdma_conn_param){
		.private_data = text,
		.private_data_len = (uint8_t)strlen(text),
		.qp_num = (uint32_t)getpid(), /* one that is used again would be stale */
	};
}

static int answer(const struct rdma_cm_event *event, bool accepts, const char *text)
{
	struct rdma_conn_param reply = parameters(text);

	if (!accepts)
		return rdma_reject(event->id, reply.private_data, reply.private_data_len);
	if (!*text) {
		reply.private_data = event->param.conn.private_data;
		reply.private_data_len = event->param.conn.private_data_len;
	}
	return rdma_accept(event->id, &reply);
}

static void print_event(const struct rdma_cm_event *event)
{
	const char *data = event->param.conn.private_data;

	printf("%s %d ", rdma_event_str(event->event), event->status);
	for (size_t i = 0; data && i < event->param.conn.private_data_len; i++)
		if (data[i])
			putchar(data[i]);
	putchar('\n');
}

/* Returns whether there is more to come. */
static bool handle(const struct rdma_cm_event *event, bool accepts, const char *text)
{
	struct rdma_conn_param request = parameters(text);

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		check(rdma_resolve_route(event->id, TIMEOUT_MS), "rdma_resolve_route");
		return true;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		check(rdma_connect(event->id, &request), "rdma_connect");
		return true;
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		check(rdma_establish(event->id), "rdma_establish");
		check(rdma_disconnect(event->id), "rdma_disconnect");
		return true;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		check(answer(event, accepts, text), "answering");
		return accepts;
	case RDMA_CM_EVENT_DISCONNECTED:
		rdma_disconnect(event->id);
		return false;
	default:
		return event->event == RDMA_CM_EVENT_ESTABLISHED;
	}
}

int main(int argc, char **argv)
{
	bool active = argc == 6 && strcmp(argv[1], "connect") == 0, more = true;
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct sockaddr_ib own, peer;
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;
	uint64_t service_id;

	if (!active && argc != 5)
		errx(EXIT_FAILURE, "wrong number of arguments");
	service_id = strtoull(argv[argc - 2], NULL, 0);
	own = address_of(argv[2], active ? service_id & ~UINT64_C(0xffff) : service_id);
	check(!channel || rdma_create_id(channel, &id, NULL, PORT_SPACE(service_id)), "librdmacm");
	if (active) {
		peer = address_of(argv[3], service_id);
		check(rdma_resolve_addr(id, (void *)&own, (void *)&peer, TIMEOUT_MS), "resolving");
	} else {
		check(rdma_bind_addr(id, (void *)&own) || rdma_listen(id, 1), "listening");
		puts("listening");
	}

	while (more) {
		fflush(stdout);
		check(rdma_get_cm_event(channel, &event), "rdma_get_cm_event");
		print_event(event);
		more = handle(event, strcmp(argv[1], "accept") == 0, argv[argc - 1]);
		rdma_ack_cm_event(event);
	}
	return EXIT_SUCCESS;
}
