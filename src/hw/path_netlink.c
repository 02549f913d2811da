#include "gsad/hw/path_netlink.h"

#include <linux/netlink.h>
#include <rdma/ib_user_sa.h>
#include <rdma/rdma_netlink.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUEST_SIZE 512
#define RECEIVE_BATCH 64
/* Some thousands of requests, for the start of a large job. */
#define SOCKET_BUFFER (4 << 20)

struct path_reply {
	struct nlmsghdr header;
	struct nlattr attribute;
	struct ib_path_rec_data path;
};

static int send_reply(int fd, uint32_t sequence, const uint8_t *record, uint16_t flags)
{
	struct path_reply reply = {
		.header = {
			.nlmsg_len = record ? sizeof(reply) : sizeof(reply.header),
			.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE),
			.nlmsg_flags = record ? flags : flags | RDMA_NL_LS_F_ERR,
			.nlmsg_seq = sequence,
		},
		.attribute = { sizeof(reply) - sizeof(reply.header), LS_NLA_TYPE_PATH_RECORD },
		.path.flags = IB_PATH_PRIMARY | IB_PATH_OUTBOUND,
	};

	if (record) {
		memcpy(reply.path.path_rec, record, PATH_RECORD_SIZE);
		if (path_record_reversible(record))
			reply.path.flags |= IB_PATH_GMP | IB_PATH_BIDIRECTIONAL;
	}
	return send(fd, &reply, reply.header.nlmsg_len, 0) < 0 ? -errno : 0;
}

void path_netlink_answer(struct path_netlink *netlink, uint32_t sequence, const uint8_t *record)
{
	/* If this is lost, the kernel's own timeout takes over. */
	send_reply(event_get_fd(netlink->readable), sequence, record, 0);
}

/* False once nothing more is queued. */
static bool receive(struct path_netlink *netlink)
{
	alignas(struct nlmsghdr) uint8_t message[REQUEST_SIZE];
	struct sockaddr_nl sender = { 0 };
	socklen_t sender_size = sizeof(sender);
	struct path_request request;
	ssize_t length = recvfrom(event_get_fd(netlink->readable), message, sizeof(message), 0,
				  (struct sockaddr *)&sender, &sender_size);
	int err;

	if (length < 0)
		return errno == ENOBUFS;
	if (sender.nl_pid)
		return true; /* not from the kernel */
	err = path_request_parse(&request, message, (size_t)length);
	if (!err && netlink->request)
		netlink->request(netlink, &request);
	else if (err != -ENOMSG)
		path_netlink_answer(netlink, request.sequence, NULL);
	return true;
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	for (int i = 0; i < RECEIVE_BATCH && receive(context); i++)
		continue;
}

/* Declines a request that nobody made. The kernel acknowledges before send() returns. */
static int try_answering(int fd)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr result;
	} acknowledgement;
	int err = send_reply(fd, 0, NULL, NLM_F_ACK);

	if (err)
		return err;
	if (recv(fd, &acknowledgement, sizeof(acknowledgement), 0) < 0)
		return -errno;
	return acknowledgement.result.error;
}

static int set_listening(int fd, bool on)
{
	const int group = RDMA_NL_GROUP_LS;

	if (setsockopt(fd, SOL_NETLINK, on ? NETLINK_ADD_MEMBERSHIP : NETLINK_DROP_MEMBERSHIP,
		       &group, sizeof(group)))
		return -errno;
	return 0;
}

static int listen_on(struct path_netlink *netlink, struct loop *loop)
{
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_RDMA);
	const int size = SOCKET_BUFFER;
	int err;

	if (fd < 0)
		return -errno;
	netlink->readable = loop_add_reader(loop, fd, readable, netlink);
	if (!netlink->readable)
		return -ENOMEM;
	/* Only a help: what does not fit goes straight to the SA. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size));
	err = try_answering(fd);
	return err ? err : set_listening(fd, true);
}

int path_netlink_open(struct path_netlink *netlink, struct loop *loop,
		      void (*request)(struct path_netlink *netlink,
				      const struct path_request *request),
		      struct error *error)
{
	int err;

	*netlink = (struct path_netlink){ .request = request };
	err = listen_on(netlink, loop);
	if (!err)
		return 0;
	path_netlink_close(netlink);
	return error_set(error, -err, "cannot answer on RDMA netlink: %s", strerror(-err));
}

void path_netlink_close(struct path_netlink *netlink)
{
	if (!netlink->readable)
		return;
	/* Decline what is queued, or the kernel would wait for it. */
	netlink->request = NULL;
	if (!set_listening(event_get_fd(netlink->readable), false))
		while (receive(netlink))
			continue;
	loop_remove_reader(netlink->readable);
	netlink->readable = NULL;
}

/* A row of /proc/net/netlink starts with an address, the protocol, a port ID and the groups. */
static bool is_listener(char *row)
{
	unsigned long protocol;

	strtoull(row, &row, 16);
	protocol = strtoul(row, &row, 10);
	strtoul(row, &row, 10);
	return protocol == NETLINK_RDMA && strtoul(row, NULL, 16) & BIT(RDMA_NL_GROUP_LS - 1);
}

bool path_netlink_has_rival(const struct path_netlink *netlink)
{
	FILE *sockets = fopen("/proc/self/net/netlink", "re");
	int others = netlink->readable ? -1 : 0;
	char row[256];

	if (!sockets)
		return false;
	while (fgets(row, sizeof(row), sockets))
		others += is_listener(row);
	fclose(sockets);
	return others > 0;
}
