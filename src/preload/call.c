/* One request to gsad, and its reply. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "gsad/util/socket_path.h"
#include "preload.h"

/* A gsad that takes longer than this has been stopped. */
#define REPLY_TIMEOUT_SECONDS 30

/* Programs try several calls before they give up, and a person needs the reason once. */
static atomic_bool complained;

static void set_timeouts(int fd, time_t seconds)
{
	struct timeval timeout = { .tv_sec = seconds };

	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
}

static int connect_to(const struct sockaddr_un *address, bool patient)
{
	int fd, result;

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	set_timeouts(fd, patient ? 0 : REPLY_TIMEOUT_SECONDS);
	if (!TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)address, sizeof(*address))))
		return fd;
	result = errno == EAGAIN ? -ETIMEDOUT : -errno;
	close(fd);
	return result;
}

static ssize_t receive_part(int fd, void *data, size_t size, int *passed)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct iovec part = { data, size };
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = passed ? sizeof(control) : 0,
	};
	ssize_t length = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);

	if (length > 0 && passed && CMSG_FIRSTHDR(&message))
		memcpy(passed, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(*passed));
	return length;
}

static void close_on_cancel(void *fd)
{
	close(*(int *)fd);
}

/* Like open() on Linux, the wait for issm ends with a signal or with the thread's cancellation. */
static int await_issm(int fd, int cancel_state)
{
	volatile int result; /* the clean-up handler may be built on setjmp() */
	char first;

	pthread_cleanup_push(close_on_cancel, &fd);
	pthread_setcancelstate(cancel_state, NULL);
	result = recv(fd, &first, 1, MSG_PEEK) < 0 ? -errno : 0;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
	pthread_cleanup_pop(false);
	return result;
}

static int read_reply(int fd, struct attach_reply *reply, int *passed)
{
	size_t received = 0;

	while (received < sizeof(*reply)) {
		ssize_t length = receive_part(fd, (char *)reply + received,
					      sizeof(*reply) - received, passed);

		if (length > 0)
			received += length;
		else if (reply->result)
			break;
		else if (!length)
			return -ECONNRESET;
		else if (errno != EINTR)
			return errno == EAGAIN ? -ETIMEDOUT : -errno;
	}
	reply->error.text[sizeof(reply->error.text) - 1] = '\0';

	/* The kernel discards a passed descriptor for which there is no room. */
	return passed && *passed < 0 && !reply->result ? -EMFILE : 0;
}

static int exchange(int fd, const struct attach_request *request, struct attach_reply *reply,
		    int *passed, int cancel_state)
{
	int result = 0;

	/* If this fails, gsad may still have said why. */
	TEMP_FAILURE_RETRY(send(fd, request, sizeof(*request), MSG_NOSIGNAL));
	if (request->operation == ATTACH_WAIT_ISSM)
		result = await_issm(fd, cancel_state);
	return result ?: read_reply(fd, reply, passed);
}

void complain(const char *text)
{
	if (*text && !atomic_exchange(&complained, true))
		fprintf(stderr, "libgsad-umad: %s\n", text);
}

int call_daemon(const struct attach_request *request, struct attach_reply *reply, int *passed)
{
	struct sockaddr_un address;
	int fd, result, cancel_state;

	memset(reply, 0, sizeof(*reply));
	if (passed)
		*passed = -1;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	fd = socket_client_address(&address)
		     ?: connect_to(&address, request->operation == ATTACH_WAIT_ISSM);
	result = fd < 0 ? fd : exchange(fd, request, reply, passed, cancel_state);
	if (!result)
		result = reply->result;
	else if (result != -EINTR)
		snprintf(reply->error.text, sizeof(reply->error.text),
			 "cannot attach to gsad at %s: %s%s", address.sun_path, strerror(-result),
			 result == -ENOENT || result == -ECONNREFUSED
				 ? "; start gsad --topology, or set GSAD_SOCKET"
				 : "");

	if (!result) {
		complained = false;
		set_timeouts(fd, 0);
		result = fd;
	} else {
		complain(reply->error.text);
		if (fd >= 0)
			close(fd);
		if (passed && *passed >= 0)
			close(*passed);
	}
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

int ask_daemon(const struct attach_request *request, struct attach_reply *reply)
{
	int fd = call_daemon(request, reply, NULL);

	if (fd >= 0)
		syscall(SYS_close, fd); /* close() is a cancellation point */
	return MIN(fd, 0);
}
