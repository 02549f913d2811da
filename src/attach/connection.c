#include "connection.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#define EVENTS_PER_POLL 64

int connection_add(struct attach *attach, struct connection *connection, uint32_t events)
{
	struct epoll_event event = { .events = events, .data.ptr = connection };

	return epoll_ctl(attach->epoll, EPOLL_CTL_ADD, connection->fd, &event) ? -errno : 0;
}

void connection_close(struct attach *attach, struct connection *connection)
{
	/* Closing alone leaves it in the set while a child of ours has not reached exec. */
	epoll_ctl(attach->epoll, EPOLL_CTL_DEL, connection->fd, NULL);
	close(connection->fd);
}

void connections_poll(struct attach *attach)
{
	struct epoll_event events[EVENTS_PER_POLL];
	size_t rounds = attach->client_count / EVENTS_PER_POLL + 1;
	int count;

	do {
		count = epoll_wait(attach->epoll, events, EVENTS_PER_POLL, 0);
		for (int i = 0; i < count; i++) {
			struct connection *connection = events[i].data.ptr;

			connection->ready(connection, events[i].events);
		}
	} while (count == EVENTS_PER_POLL && rounds--);
}

bool connection_has_hung_up(const struct connection *connection)
{
	struct pollfd socket = { .fd = connection->fd, .events = POLLRDHUP };

	return poll(&socket, 1, 0) > 0;
}

void connection_reply(int fd, const struct attach_reply *reply, int passed)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(passed))] = { 0 };
	struct iovec whole = { (void *)reply, sizeof(*reply) };
	struct msghdr message = { .msg_iov = &whole, .msg_iovlen = 1 };
	struct cmsghdr *rights = (struct cmsghdr *)(void *)control;

	if (passed >= 0) {
		message.msg_control = control;
		message.msg_controllen = sizeof(control);
		rights->cmsg_level = SOL_SOCKET;
		rights->cmsg_type = SCM_RIGHTS;
		rights->cmsg_len = CMSG_LEN(sizeof(passed));
		memcpy(CMSG_DATA(rights), &passed, sizeof(passed));
	}
	/* A new socket has room for it. After a failure, both ends see a hang-up and clean up. */
	if (sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL) != sizeof(*reply))
		shutdown(fd, SHUT_RDWR);
}
