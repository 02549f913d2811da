/* Messages through a umad descriptor. */
#include "gsad/core/umad_address.h"
#include "umad_device.h"

/* The longest packet of any port. Linux fails a read that has no room for one. */
#define PACKET_ROOM 2048

/* A message as libibumad passes it: on the stack if it is one packet. */
struct message {
	struct ib_user_mad *umad;
	alignas(8) uint8_t packet[sizeof(struct ib_user_mad) + PACKET_ROOM];
};

/*
 * What to add to a length for umad_send() and umad_recv(). They assume the header of before 2007
 * until umad_open_port() has succeeded once, and we may have opened the device without it.
 */
static int header_skew(void)
{
	return (int)(sizeof(struct ib_user_mad) - umad_size());
}

static bool message_init(struct message *message, size_t length)
{
	message->umad = length <= PACKET_ROOM ? (void *)message->packet
					      : malloc(sizeof(*message->umad) + length);
	return message->umad;
}

static void message_destroy(struct message *message)
{
	if (message->umad != (void *)message->packet)
		free(message->umad);
}

int umad_device_send(struct umad_device *device, const struct mad *mad)
{
	int agent = umad_device_agent(device, mad), err = 0;
	struct message message;

	if (agent < 0)
		return agent;
	if (!message_init(&message, mad->length))
		return -ENOMEM;
	*message.umad = (struct ib_user_mad){ 0 };
	address_to_umad(&message.umad->addr, &mad->peer);
	memcpy(message.umad->data, mad->data, mad->length);
	/* No retries: transactions make their own, with back-off. */
	if (umad_send(device->fd, agent, message.umad, (int)mad->length + header_skew(),
		      (int)mad->timeout_ms, 0))
		err = -errno ?: -EIO;
	message_destroy(&message);
	return err;
}

/* After -ENOSPC the message is still queued, and has *@length. */
static int receive_up_to(struct umad_device *device, int wait_ms, size_t *length)
{
	int skew = header_skew(), size = (int)*length + skew;
	struct message message;
	int agent;

	if (!message_init(&message, *length))
		return -ENOMEM;
	message.umad->length = 0;
	agent = umad_recv(device->fd, message.umad, &size, wait_ms);
	/* libibumad gives a wait that a signal has cut short the status of a dead device. */
	if (agent == -EIO && errno == EINTR)
		agent = -EINTR;
	*length = (size_t)MAX(size - skew, 0);
	/*
	 * With a status it is a request that went unanswered, which its transaction's timer knows.
	 */
	if (agent >= 0 && !message.umad->status)
		device->received(device, message.umad, *length);
	message_destroy(&message);
	return MIN(agent, 0);
}

int umad_device_receive(struct umad_device *device, int wait_ms)
{
	size_t length = PACKET_ROOM;
	int err = receive_up_to(device, wait_ms, &length);

	return err == -ENOSPC ? receive_up_to(device, wait_ms, &length) : err;
}
