/*
 * usage: echo_client ADDRESS PORT [SIZE...]
 *
 * Sends a message of each size through librdmacm, and checks its echo. With no size it holds the
 * connection until it is killed.
 */
#include <err.h>
#include <rdma/rdma_verbs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_SIZE 4096

static struct {
	uint8_t out[MAX_SIZE], in[MAX_SIZE];
} buffers;

static void exchange(struct rdma_cm_id *id, struct ibv_mr *mr, size_t size)
{
	struct ibv_wc sent, received;

	for (size_t i = 0; i < size; i++)
		buffers.out[i] = (uint8_t)(buffers.out[i] + i + 1);
	if (rdma_post_recv(id, NULL, buffers.in, MAX_SIZE, mr) ||
	    rdma_post_send(id, NULL, buffers.out, size, mr, 0) ||
	    rdma_get_send_comp(id, &sent) != 1 || sent.status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "cannot send %zu bytes", size);
	if (rdma_get_recv_comp(id, &received) != 1 || received.status != IBV_WC_SUCCESS ||
	    received.byte_len != size || memcmp(buffers.in, buffers.out, size) != 0)
		errx(EXIT_FAILURE, "%zu bytes did not come back", size);
}

int main(int argc, char **argv)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *address;
	struct ibv_qp_init_attr attributes = { .cap = { 1, 1, 1, 1, 0 }, .sq_sig_all = 1 };
	struct rdma_cm_id *id;
	struct ibv_mr *mr;

	if (argc < 3 || rdma_getaddrinfo(argv[1], argv[2], &hints, &address) ||
	    rdma_create_ep(&id, address, NULL, &attributes))
		errx(EXIT_FAILURE, "no such address");
	mr = rdma_reg_msgs(id, &buffers, sizeof(buffers));
	if (!mr || rdma_connect(id, NULL))
		err(EXIT_FAILURE, "cannot connect");
	if (argc == 3)
		pause();
	for (int i = 3; i < argc; i++)
		exchange(id, mr, strtoul(argv[i], NULL, 0) % MAX_SIZE);

	rdma_disconnect(id);
	rdma_dereg_mr(mr);
	rdma_destroy_ep(id);
	rdma_freeaddrinfo(address);
	return EXIT_SUCCESS;
}
