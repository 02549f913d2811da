/* What Linux's /dev/infiniband/umadN does for read(), write() and ioctl(). */
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

#include "preload.h"

/* libibumad has a structure of that name too. */
#define ib_user_mad kernel_user_mad
#include <rdma/ib_user_mad.h>
#undef ib_user_mad

static size_t header_size(int fd)
{
	return channel_header_form(fd) & HEADER_WITH_PKEY ? sizeof(struct ib_user_mad_hdr)
							  : sizeof(struct ib_user_mad_hdr_old);
}

/* Unlike poll(), this heeds SA_RESTART as a read() does. */
static int await_message(int fd)
{
	char signal;

	if (fcntl(fd, F_GETFL) & O_NONBLOCK)
		return -EAGAIN;
	return recv(fd, &signal, 1, MSG_PEEK) < 0 && errno == EINTR ? -EINTR : 0;
}

int device_file_read(int fd, void *buffer, size_t size)
{
	const size_t offset = header_size(fd);
	struct ib_user_mad header;
	struct receipt receipt = { .header = &header };
	int result;

	if (size < offset)
		return -EINVAL;
	receipt.data = (uint8_t *)buffer + offset;
	receipt.capacity = size - offset;
	do
		result = descriptor_receive(fd, &receipt, 0);
	while (result == -EAGAIN && !(result = await_message(fd)));
	if (result < 0 && result != -ENOSPC)
		return result;

	header.length -= (uint32_t)(sizeof(header) - offset);
	memcpy(buffer, &header, offset);
	return result < 0 ? result : (int)header.length;
}

int device_file_write(int fd, const void *buffer, size_t size)
{
	const size_t offset = header_size(fd);
	struct ib_user_mad header = { 0 };

	if (size < offset)
		return -EINVAL;
	memcpy(&header, buffer, offset);
	return descriptor_send(fd, &header, (const uint8_t *)buffer + offset, size - offset)
		       ?: (int)size;
}

static int register_on(int fd, uint32_t qpn, const struct umad_reg_attr *attr,
		       enum header_form form, uint32_t *id)
{
	int agent;

	if (qpn > QP_GSI || (attr->mgmt_class && class_is_smp(attr->mgmt_class) != (qpn == QP_SMI)))
		return -EINVAL;
	agent = descriptor_register(fd, attr, form);
	if (agent >= 0)
		*id = agent;
	return MIN(agent, 0);
}

static int register_agent(int fd, struct ib_user_mad_reg_req *request)
{
	struct umad_reg_attr attr = {
		.mgmt_class = request->mgmt_class,
		.mgmt_class_version = request->mgmt_class_version,
		.oui = request->oui[0] << 16 | request->oui[1] << 8 | request->oui[2],
		.rmpp_version = request->rmpp_version,
	};

	memcpy(attr.method_mask, request->method_mask, sizeof(attr.method_mask));
	return register_on(fd, request->qpn, &attr, 0, &request->id);
}

static int register_agent2(int fd, struct ib_user_mad_reg_req2 *request)
{
	const struct umad_reg_attr attr = {
		.mgmt_class = request->mgmt_class,
		.mgmt_class_version = request->mgmt_class_version,
		.flags = request->flags,
		.method_mask = { request->method_mask[0], request->method_mask[1] },
		.oui = request->oui,
		.rmpp_version = request->rmpp_version,
	};

	if (request->flags & ~IB_USER_MAD_REG_FLAGS_CAP) {
		request->flags = IB_USER_MAD_REG_FLAGS_CAP;
		return -EINVAL;
	}
	if (request->mgmt_class && request->oui > OUI_MASK)
		return -EINVAL;
	return register_on(fd, request->qpn, &attr, HEADER_WITH_PKEY, &request->id);
}

int device_file_ioctl(int fd, unsigned int request, void *argument)
{
	switch (request) {
	case IB_USER_MAD_ENABLE_PKEY:
		return channel_choose_header(fd, HEADER_WITH_PKEY);
	case IB_USER_MAD_REGISTER_AGENT:
		return argument ? register_agent(fd, argument) : -EFAULT;
	case IB_USER_MAD_REGISTER_AGENT2:
		return argument ? register_agent2(fd, argument) : -EFAULT;
	case IB_USER_MAD_UNREGISTER_AGENT:
		return argument ? descriptor_unregister(fd, *(uint32_t *)argument) : -EFAULT;
	default:
		return -ENOTTY;
	}
}
