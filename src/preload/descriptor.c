/* The calls on a descriptor, each with libibumad's own way of reporting failure. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "gsad/attach/spin.h"
#include "gsad/util/attached.h"
#include "preload.h"

#define OUI_MASK 0xffffff

/* Newer than the headers that we build with. Every soft port has QP0. */
int open_smi_port(const char *ca_name, int portnum) __asm__("umad_open_smi_port");

/* Sets errno to -@error, and gives @result. */
static int fail(int error, int result)
{
	errno = -error;
	return result;
}

int umad_init(void)
{
	return 0;
}

int umad_done(void)
{
	return 0;
}

int umad_open_port(const char *ca_name, int portnum)
{
	struct attach_request request;
	struct attach_reply reply;
	struct adapter adapter;
	int fd, memory, result;

	if (!adapter_choose(ca_name, &portnum, &adapter))
		return fail(-ENODEV, ca_name && portnum ? -EINVAL : -ENODEV);
	if (!adapter_port(&adapter, portnum) ||
	    !adapter_request(adapter.index, ATTACH_OPEN, portnum, &request))
		return fail(-EINVAL, -EINVAL);

	fd = call_daemon(&request, &reply, &memory);
	if (fd < 0)
		return fail(fd, -EIO);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	result = channel_open(fd, memory);
	close(memory);
	if (!result)
		return fd;
	close(fd);
	return fail(result, -EIO);
}

int open_smi_port(const char *ca_name, int portnum)
{
	return umad_open_port(ca_name, portnum);
}

int umad_close_port(int portid)
{
	channel_close(portid);
	close(portid);
	return 0;
}

int umad_get_fd(int portid)
{
	return portid;
}

static int request(int fd, struct slot_header *header, const void *data)
{
	struct channel *channel = channel_get(fd);
	int result;

	if (!channel)
		return -EBADF;
	result = channel_request(channel, header, data);
	channel_put(channel);
	return result;
}

static int register_agent(int fd, const struct umad_reg_attr *attr)
{
	struct slot_header header = { .kind = SLOT_REGISTER, .length = sizeof(*attr) };

	return request(fd, &header, attr);
}

static int register_methods(int fd, struct umad_reg_attr *attr, const long *method_mask)
{
	int agent;

	if (method_mask)
		memcpy(attr->method_mask, method_mask, sizeof(attr->method_mask));
	agent = register_agent(fd, attr);
	return agent < 0 ? fail(agent, -EPERM) : agent;
}

int umad_register(int portid, int mgmt_class, int mgmt_version, uint8_t rmpp_version,
		  long method_mask[16 / sizeof(long)])
{
	struct umad_reg_attr attr = {
		.mgmt_class = (uint8_t)mgmt_class,
		.mgmt_class_version = (uint8_t)mgmt_version,
		.oui = UMAD_OPENIB_OUI,
		.rmpp_version = rmpp_version,
	};

	return register_methods(portid, &attr, method_mask);
}

int umad_register_oui(int portid, int mgmt_class, uint8_t rmpp_version, uint8_t oui[3],
		      long method_mask[16 / sizeof(long)])
{
	struct umad_reg_attr attr = {
		.mgmt_class = (uint8_t)mgmt_class,
		.mgmt_class_version = 1,
		.oui = oui[0] << 16 | oui[1] << 8 | oui[2],
		.rmpp_version = rmpp_version,
	};

	if (mgmt_class != attr.mgmt_class || !class_has_oui(attr.mgmt_class))
		return -EINVAL;
	return register_methods(portid, &attr, method_mask);
}

int umad_register2(int port_fd, struct umad_reg_attr *attr, uint32_t *agent_id)
{
	int agent;

	if (!attr || !agent_id)
		return EINVAL;
	if (class_has_oui(attr->mgmt_class) && (!attr->oui || attr->oui > OUI_MASK))
		return EINVAL;

	agent = register_agent(port_fd, attr);
	if (agent == -EINVAL)
		attr->flags = 0;
	if (agent < 0)
		return fail(agent, -agent);
	*agent_id = agent;
	return 0;
}

int umad_unregister(int portid, int agentid)
{
	struct slot_header header = { .kind = SLOT_UNREGISTER, .agent = agentid };
	int result = request(portid, &header, "");

	return result < 0 ? fail(result, -1) : 0;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	struct ib_user_mad *mad = umad;
	struct slot_header header = {
		.kind = SLOT_MESSAGE,
		.agent = agentid,
		.timeout_ms = timeout_ms,
		.retries = retries,
		.length = length,
		.address = mad->addr,
	};
	int result;

	mad->agent_id = agentid;
	mad->timeout_ms = timeout_ms;
	mad->retries = retries;

	if (length < (int)SEND_MIN_LENGTH)
		return fail(-EINVAL, -EIO);
	if (!mad->addr.grh_present && mad->addr.qpn != QP_SMI && attached_requires_grh())
		return fail(-EINVAL, -EIO);
	if (header.length > MAD_MAX_LENGTH)
		return fail(-EMSGSIZE, -EIO);
	result = request(portid, &header, mad->data);
	return fail(result, result ? -EIO : 0);
}

int umad_poll(int portid, int timeout_ms)
{
	struct pollfd descriptor = { .fd = portid, .events = POLLIN };
	int ready = poll(&descriptor, 1, timeout_ms);

	if (ready < 0)
		return -EIO;
	return ready ? 0 : -ETIMEDOUT;
}

/* @events is what poll() has just reported, if anything. */
static int receive_now(int fd, struct ib_user_mad *umad, size_t capacity, bool spin, short events)
{
	struct channel *channel = channel_get(fd);
	int result;

	if (!channel)
		return -EBADF;
	result = channel_receive(channel, umad, capacity, spin);
	if (result == -EAGAIN && events)
		channel_note_events(channel, events);
	channel_put(channel);
	return result;
}

/* Holds nothing while it sleeps, so the thread may be cancelled there. */
static int receive_later(int fd, struct ib_user_mad *umad, size_t capacity, int timeout_ms)
{
	struct pollfd descriptor = { .fd = fd, .events = POLLIN };
	const uint64_t start = monotonic_clock();
	int result, left = timeout_ms;

	do {
		result = poll(&descriptor, 1, left);
		if (result < 0)
			return -errno;
		if (!result)
			return timeout_ms ? -ETIMEDOUT : -EAGAIN;
		if (descriptor.revents & POLLNVAL)
			return -EBADF;
		result = receive_now(fd, umad, capacity, false, descriptor.revents);
		if (result == -EAGAIN && timeout_ms > 0)
			left = MAX(timeout_ms - (int)((monotonic_clock() - start) / MILLISECOND),
				   0);
	} while (result == -EAGAIN);
	return result;
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	struct ib_user_mad *mad = umad;
	int result;

	if (!umad || !length || *length < 0)
		return fail(-EINVAL, -EINVAL);

	pthread_testcancel();
	result = receive_now(portid, mad, *length, timeout_ms != 0, 0);
	if (result == -EAGAIN)
		result = receive_later(portid, mad, *length, timeout_ms);

	if (result == -ENOSPC)
		*length = (int)(mad->length - sizeof(*mad));
	if (result < 0)
		return fail(result, result == -EINTR ? -EIO : result);
	*length = result;
	errno = 0;
	return (int)mad->agent_id;
}
