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

/* For the two calls that each MAD goes through: what they share with device files is inlined. */
#define FLATTEN __attribute__((flatten))

/* Newer than the headers that we build with. Every soft port has QP0. */
int open_smi_port(const char *ca_name, int portnum) __asm__("umad_open_smi_port");

/* Read when a port is opened, since getenv() would cost as much as the rest of a send. */
static atomic_bool requires_grh;

int umad_init(void)
{
	return 0;
}

int umad_done(void)
{
	return 0;
}

int descriptor_open(const struct adapter *adapter, int port, int flags)
{
	struct attach_request request;
	struct attach_reply reply;
	int fd, memory, result;

	requires_grh = attached_requires_grh();
	adapter_request(adapter, ATTACH_OPEN, port, &request);
	fd = call_daemon(&request, &reply, &memory);
	if (fd < 0)
		return fd;
	fcntl(fd, F_SETFL, flags & O_NONBLOCK);
	result = channel_open(fd, memory);
	close(memory);
	if (result)
		close(fd);
	return result ?: fd;
}

int umad_open_port(const char *ca_name, int portnum)
{
	struct adapter adapter;
	int fd;

	if (!adapter_choose(ca_name, &portnum, &adapter))
		return fail(-ENODEV, ca_name && portnum ? -EINVAL : -ENODEV);
	if (!adapter_port(&adapter, portnum))
		return fail(-EINVAL, -EINVAL);
	fd = descriptor_open(&adapter, portnum, O_NONBLOCK);
	if (fd < 0)
		return fail(fd, -EIO);
	channel_choose_header(fd, HEADER_WITH_PKEY);
	return fd;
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

int descriptor_register(int fd, const struct umad_reg_attr *attr, enum header_form form)
{
	struct slot_header header = { .kind = SLOT_REGISTER, .length = sizeof(*attr) };
	int agent = request(fd, &header, attr);

	if (agent >= 0)
		channel_choose_header(fd, form | HEADER_SETTLED);
	return agent;
}

static int register_methods(int fd, struct umad_reg_attr *attr, const long *method_mask)
{
	int agent;

	if (method_mask)
		memcpy(attr->method_mask, method_mask, sizeof(attr->method_mask));
	agent = descriptor_register(fd, attr, 0);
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

	agent = descriptor_register(port_fd, attr, HEADER_WITH_PKEY);
	if (agent == -EINVAL)
		attr->flags = 0;
	if (agent < 0)
		return fail(agent, -agent);
	*agent_id = agent;
	return 0;
}

int descriptor_unregister(int fd, uint32_t agent)
{
	struct slot_header header = { .kind = SLOT_UNREGISTER, .agent = agent };

	return request(fd, &header, "");
}

int umad_unregister(int portid, int agentid)
{
	int result = descriptor_unregister(portid, agentid);

	return result < 0 ? fail(result, -1) : 0;
}

int descriptor_send(int fd, const struct ib_user_mad *header, const void *data, size_t length)
{
	struct slot_header slot = {
		.kind = SLOT_MESSAGE,
		.agent = header->agent_id,
		.timeout_ms = header->timeout_ms,
		.retries = header->retries,
		.length = (uint32_t)length,
		.address = header->addr,
	};

	if (length < SEND_MIN_LENGTH)
		return -EINVAL;
	if (!header->addr.grh_present && header->addr.qpn != QP_SMI && requires_grh)
		return -EINVAL;
	return length > MAD_MAX_LENGTH ? -EMSGSIZE : request(fd, &slot, data);
}

FLATTEN int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
	struct ib_user_mad *mad = umad;
	int result;

	mad->agent_id = agentid;
	mad->timeout_ms = timeout_ms;
	mad->retries = retries;
	result = descriptor_send(portid, mad, mad->data, MAX(length, 0));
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
static int receive_now(int fd, const struct receipt *receipt, bool spin, short events)
{
	struct channel *channel = channel_get(fd);
	int result;

	if (!channel)
		return -EBADF;
	result = channel_receive(channel, receipt, spin);
	if (result == -EAGAIN && events)
		channel_note_events(channel, events);
	channel_put(channel);
	return result;
}

/* Holds nothing while it sleeps, so the thread may be cancelled there. */
static int receive_later(int fd, const struct receipt *receipt, int timeout_ms)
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
		result = receive_now(fd, receipt, false, descriptor.revents);
		if (result == -EAGAIN && timeout_ms > 0)
			left = MAX(timeout_ms - (int)((monotonic_clock() - start) / MILLISECOND),
				   0);
	} while (result == -EAGAIN);
	return result;
}

int descriptor_receive(int fd, const struct receipt *receipt, int timeout_ms)
{
	int result;

	pthread_testcancel();
	result = receive_now(fd, receipt, timeout_ms != 0, 0);
	return result == -EAGAIN ? receive_later(fd, receipt, timeout_ms) : result;
}

FLATTEN int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
	struct ib_user_mad *mad = umad;
	int result;

	if (!umad || !length || *length < 0)
		return fail(-EINVAL, -EINVAL);

	result = descriptor_receive(portid, &(struct receipt){ mad, mad->data, *length },
				    timeout_ms);
	if (result == -ENOSPC)
		*length = (int)(mad->length - sizeof(*mad));
	if (result < 0)
		return fail(result, result == -EINTR ? -EIO : result);
	*length = result;
	errno = 0;
	return (int)mad->agent_id;
}
