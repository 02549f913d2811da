#include "device.h"

#include <fcntl.h>
#include <unistd.h>

#include "adapter.h"
#include "gsad/wire/pma.h"
#include "mads.h"
#include "transport.h"

/* Messages that are read before the loop gets a look in. */
#define TURN_LENGTH 64
/* A message of 2 GiB at the smallest MTU, and the rest of its batch. */
#define MAX_PACKETS (UINT32_C(1) << 24)

int kernel_open_device(void)
{
	return open("/dev/" IB_GSAD_NAME, O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

int device_write(const struct kernel_device *device, const void *message, size_t size)
{
	return write(device->fd, message, size) < 0 ? -errno : 0;
}

enum drop_reason device_drop_reason(int err)
{
	return err == -ENOBUFS ? DROP_RECV_QUEUE_FULL : DROP_UNCLAIMED;
}

static bool is_sound_route(const struct ib_gsad_route *route)
{
	return route->sl < SL_COUNT;
}

static bool is_sound(const struct kernel_device *device, const union ib_gsad_message *message,
		     size_t size)
{
	if (size < sizeof(message->header))
		return false;
	if (message->header.type == IB_GSAD_STATUS)
		return size == sizeof(message->status) && message->status.phase <= IB_GSAD_GONE;
	if (!message->header.port || message->header.port > device->adapter->node->port_count)
		return false;

	switch (message->header.type) {
	case IB_GSAD_PACKET:
		return size >= IB_GSAD_PACKET_SIZE(0) && is_sound_route(&message->packet.route);
	case IB_GSAD_QUERY:
		return size == sizeof(message->query);
	case IB_GSAD_TRANSFER:
		return size == sizeof(message->transfer) &&
		       is_sound_route(&message->transfer.route) &&
		       MAX(message->transfer.out.packets, message->transfer.back.packets) <=
			       MAX_PACKETS;
	default:
		return false;
	}
}

static void hear(struct kernel_device *device, union ib_gsad_message *message, size_t size)
{
	struct kernel_adapter *adapter = device->adapter;
	struct node_port *port = &adapter->node->ports[message->header.port];
	size_t payload = size - IB_GSAD_PACKET_SIZE(0);

	if (message->header.type == IB_GSAD_QUERY) {
		mads_answer(adapter, port, &message->query);
		device_write(device, &message->query, size);
	} else if (message->header.type == IB_GSAD_TRANSFER) {
		transport_judge(device, port, &message->transfer);
	} else if (packet_is_mad(&message->packet, payload)) {
		mads_send(adapter, port, &message->packet);
	} else {
		transport_send(adapter, port, &message->packet, payload);
	}
}

static void readable(evutil_socket_t fd, short what UNUSED, void *context)
{
	struct kernel_device *device = context;
	union ib_gsad_message message;

	for (unsigned int i = 0; i < TURN_LENGTH; i++) {
		ssize_t size = read(fd, &message, sizeof(message));

		if (size < 0)
			return;
		if (!is_sound(device, &message, (size_t)size)) {
			subnet_of(device->adapter)->port.stats.drops[DROP_MALFORMED]++;
		} else if (message.header.type == IB_GSAD_STATUS) {
			adapter_hear_status(device, &message.status); /* which may free it */
			return;
		} else {
			hear(device, &message, (size_t)size);
		}
	}
}

int device_open(struct kernel_device *device)
{
	const struct kernel *kernel = device->adapter->kernel;
	int err;

	list_init(&device->delayed);
	device->fd = kernel->open_device();
	if (device->fd < 0)
		return errno == ENOENT ? -ENODEV : -errno;
	err = device_write(device, &device->told, sizeof(device->told));
	if (err) {
		close(device->fd);
		return err;
	}
	device->reader = loop_add_reader(kernel->loop, device->fd, readable, device);
	return device->reader ? 0 : -ENOMEM;
}

void device_close(struct kernel_device *device)
{
	transport_forget_delayed(device);
	loop_remove_reader(device->reader);
}
