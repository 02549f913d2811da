/*
 * resolve_routes SGID DGID COUNT [PORT]: has the kernel resolve COUNT routes, as librdmacm would,
 * and prints the DLID of each. It writes to the device itself, since librdmacm would ask ibacm
 * before the kernel.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <infiniband/ib.h>
#include <rdma/rdma_user_cm.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gsad/util/parse.h"
#include "gsad/wire/sa.h"

/* So that some are in flight together. */
#define BATCH 50
#define TIMEOUT_MS 60000
#define DEFAULT_PORT 7000
#define QP_TYPE_RC 2
#define EVENT_ADDRESS_RESOLVED 0
#define EVENT_ROUTE_RESOLVED 2

static int device;

static void command(uint32_t code, const void *in, uint16_t in_size, uint16_t out_size)
{
	const struct rdma_ucm_cmd_hdr header = { code, in_size, out_size };
	uint8_t message[sizeof(header) + sizeof(struct rdma_ucm_resolve_addr)];

	memcpy(message, &header, sizeof(header));
	memcpy(message + sizeof(header), in, in_size);
	if (write(device, message, sizeof(header) + in_size) < 0)
		err(EXIT_FAILURE, "command %u", code);
}

static void await(uint32_t event, size_t count)
{
	struct rdma_ucm_event_resp response = { 0 };
	const struct rdma_ucm_get_event get = { .response = (uintptr_t)&response };

	while (count--) {
		command(RDMA_USER_CM_CMD_GET_EVENT, &get, sizeof(get), sizeof(response));
		if (response.event != event)
			errx(EXIT_FAILURE, "not resolved: %s", strerror(-(int)response.status));
	}
}

static struct sockaddr_ib address_of(const char *gid, uint64_t port)
{
	struct sockaddr_ib address = {
		.sib_family = AF_IB,
		.sib_pkey = htobe16(PKEY_DEFAULT),
		.sib_sid = htobe64((uint64_t)RDMA_PS_IB << 16 | port),
		.sib_sid_mask = htobe64(UINT64_MAX),
	};

	if (inet_pton(AF_INET6, gid, &address.sib_addr) != 1)
		errx(EXIT_FAILURE, "\"%s\" is no GID", gid);
	return address;
}

static uint32_t start_address(const struct sockaddr_ib *source,
			      const struct sockaddr_ib *destination)
{
	struct rdma_ucm_create_id_resp created = { 0 };
	const struct rdma_ucm_create_id create = { .uid = 1, /* with 0 there are no events */
						   .response = (uintptr_t)&created,
						   .ps = RDMA_PS_IB,
						   .qp_type = QP_TYPE_RC };
	struct rdma_ucm_resolve_addr resolve = { .timeout_ms = TIMEOUT_MS,
						 .src_size = sizeof(*source),
						 .dst_size = sizeof(*destination) };

	command(RDMA_USER_CM_CMD_CREATE_ID, &create, sizeof(create), sizeof(created));
	resolve.id = created.id;
	memcpy(&resolve.src_addr, source, sizeof(*source));
	memcpy(&resolve.dst_addr, destination, sizeof(*destination));
	command(RDMA_USER_CM_CMD_RESOLVE_ADDR, &resolve, sizeof(resolve), 0);
	return created.id;
}

static void start_route(uint32_t id)
{
	const struct rdma_ucm_resolve_route resolve = { id, TIMEOUT_MS };

	command(RDMA_USER_CM_CMD_RESOLVE_ROUTE, &resolve, sizeof(resolve), 0);
}

static void print_and_destroy(uint32_t id)
{
	struct rdma_ucm_query_route_resp route = { 0 };
	struct rdma_ucm_destroy_id_resp destroyed;
	const struct rdma_ucm_query query = { .response = (uintptr_t)&route, .id = id };
	const struct rdma_ucm_destroy_id destroy = { .response = (uintptr_t)&destroyed, .id = id };

	command(RDMA_USER_CM_CMD_QUERY_ROUTE, &query, sizeof(query), sizeof(route));
	printf("%u\n", be16toh(route.ib_route[0].dlid));
	command(RDMA_USER_CM_CMD_DESTROY_ID, &destroy, sizeof(destroy), sizeof(destroyed));
}

static void resolve_batch(const struct sockaddr_ib *source, const struct sockaddr_ib *destination,
			  size_t count)
{
	uint32_t ids[BATCH];

	for (size_t i = 0; i < count; i++)
		ids[i] = start_address(source, destination);
	await(EVENT_ADDRESS_RESOLVED, count);
	for (size_t i = 0; i < count; i++)
		start_route(ids[i]);
	await(EVENT_ROUTE_RESOLVED, count);
	for (size_t i = 0; i < count; i++)
		print_and_destroy(ids[i]);
}

int main(int argc, char **argv)
{
	struct sockaddr_ib source, destination;
	uint64_t count, port = DEFAULT_PORT;

	if (argc < 4 || parse_number(argv[3], UINT32_MAX, &count) ||
	    (argc > 4 && parse_number(argv[4], UINT16_MAX, &port)))
		errx(EXIT_FAILURE, "usage: resolve_routes SGID DGID COUNT [PORT]");
	source = address_of(argv[1], 0);
	destination = address_of(argv[2], port);
	device = open("/dev/infiniband/rdma_cm", O_RDWR);
	if (device < 0)
		err(EXIT_FAILURE, "/dev/infiniband/rdma_cm");
	for (uint64_t done = 0; done < count; done += BATCH)
		resolve_batch(&source, &destination, MIN(BATCH, count - done));
	return EXIT_SUCCESS;
}
