#include "gsad/hw/port.h"

#include "gsad/core/transaction.h"
#include "gsad/core/umad_address.h"
#include "umad_device.h"

/* What the kernel queues for one descriptor before it drops. */
#define KERNEL_RECV_DEPTH 200000U
/* Then other ports and the timers get their turn. */
#define RECEIVE_BATCH 64
/* Waiting in libibumad is quicker than a turn of the loop. */
#define LINGER_MS 1
#define OUT_OF_MEMORY_PAUSE (100 * MILLISECOND)

struct hw_port {
	struct port port;
	struct hw_link *link;
	struct umad_device device;
	struct event *readable;
	struct timer pause;
};

/* A message as libibumad passes it: on the stack if it is one packet. */
struct message {
	struct ib_user_mad *umad;
	alignas(8) uint8_t packet[sizeof(struct ib_user_mad) + MAD_SIZE];
};

static struct hw_port *hw_port_of(const struct port *port)
{
	return container_of(port, struct hw_port, port);
}

struct hw_link *hw_port_link(const struct port *port)
{
	return hw_port_of(port)->link;
}

static bool message_init(struct message *message, size_t length)
{
	message->umad = length <= MAD_SIZE ? (void *)message->packet
					   : malloc(sizeof(*message->umad) + length);
	return message->umad;
}

static void message_destroy(struct message *message)
{
	if (message->umad != (void *)message->packet)
		free(message->umad);
}

static bool transmit(struct hw_port *hw, const struct mad *mad)
{
	const struct umad_agent *agent = umad_device_agent(&hw->device, mad);
	struct message message;
	int err;

	if (!agent || !message_init(&message, mad->length))
		return false;
	*message.umad = (struct ib_user_mad){ .addr = address_to_umad(&mad->peer) };
	memcpy(message.umad->data, mad->data, mad->length);
	/* No retries: transactions make their own, with back-off. */
	err = umad_send(hw->device.fd, (int)agent->id, message.umad,
			(int)mad->length + umad_header_skew(), (int)mad->timeout_ms, 0);
	message_destroy(&message);
	return !err;
}

static void send_mad(struct port *port, struct mad *mad)
{
	struct hw_port *hw = hw_port_of(port);

	if (hw->link->id.link_layer == LINK_ROCE && !mad->peer.global) {
		port_drop(port, mad, DROP_NO_ROUTE);
	} else if (!transmit(hw, mad)) {
		port_drop(port, mad, DROP_SEND_FAILED);
	} else {
		port_count_sent(port, mad);
		mad_free(mad);
	}
}

static void deliver(struct hw_port *hw, const struct ib_user_mad *umad, size_t length)
{
	const struct umad_hdr *header = (const void *)umad->data;
	struct port *port = &hw->port;
	struct mad *mad;

	/* One of our requests has come back unanswered, which its transaction's timer knows. */
	if (umad->status)
		return;
	if (length < MAD_HEADER_SIZE) {
		port->stats.drops[DROP_MALFORMED]++;
		return;
	}
	mad = port_receive_buffer(port, hw->link->local, class_queue_pair(header->mgmt_class));
	if (!mad)
		return;
	mad->peer = address_from_umad(&umad->addr);
	if (mad_resize(mad, length)) {
		memcpy(mad->data, umad->data, MAD_SIZE);
		port_drop(port, mad, DROP_NO_BUFFER);
		return;
	}
	memcpy(mad->data, umad->data, length);
	port_count_received(port, mad);
	dispatch(port, mad);
}

/* Returns 0 or a negative errno. After -ENOSPC the message is still queued, and has *@length. */
static int receive_up_to(struct hw_port *hw, size_t *length)
{
	int skew = umad_header_skew(), size = (int)*length + skew;
	bool linger = hw->port.transactions.linger && hw->port.transactions.in_flight_count;
	struct message message;
	int agent;

	if (!message_init(&message, *length))
		return -ENOMEM;
	message.umad->length = 0;
	agent = umad_recv(hw->device.fd, message.umad, &size, linger ? LINGER_MS : 0);
	/* libibumad gives a wait that a signal has cut short the status of a dead device. */
	if (agent == -EIO && errno == EINTR)
		agent = -EINTR;
	*length = (size_t)MAX(size - skew, 0);
	if (agent >= 0)
		deliver(hw, message.umad, *length);
	message_destroy(&message);
	return MIN(agent, 0);
}

static int receive(struct hw_port *hw)
{
	size_t length = MAD_SIZE;
	int err = receive_up_to(hw, &length);

	return err == -ENOSPC ? receive_up_to(hw, &length) : err;
}

static void resume(struct timer *timer)
{
	event_add(container_of(timer, struct hw_port, pause)->readable, NULL);
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct hw_port *hw = context;
	int err = 0;

	for (int i = 0; i < RECEIVE_BATCH && !err; i++)
		err = receive(hw);
	if (!err || err == -EAGAIN || err == -ETIMEDOUT || err == -EINTR)
		return;

	/* The descriptor stays readable, so waiting on it would spin. */
	event_del(hw->readable);
	if (err == -ENOMEM) {
		timer_start(hw->port.core->timers, &hw->pause, OUT_OF_MEMORY_PAUSE, resume);
		return;
	}
	transactions_close(&hw->port);
	hw_link_lose(hw->link);
}

static int claim(struct port *port, const struct mad_class *mad_class)
{
	return umad_device_claim(&hw_port_of(port)->device, mad_class);
}

static void release(struct port *port, const struct mad_class *mad_class)
{
	umad_device_release(&hw_port_of(port)->device, mad_class);
}

static const struct port_ops hw_port_ops = {
	.claim = claim,
	.release = release,
	.send = send_mad,
};

static int watch(struct hw_port *hw, struct error *error)
{
	hw->readable = event_new(hw->link->loop->base, umad_get_fd(hw->device.fd),
				 EV_READ | EV_PERSIST, readable, hw);
	if (!hw->readable || event_add(hw->readable, NULL))
		return error_set(error, EIO, "%s: cannot wait on the umad device", hw->link->name);
	return 0;
}

void hw_port_set_depths(struct port *port, const struct gsa_settings *settings)
{
	port->send_depth = settings->send_depth;
	port->recv_depth = MIN(settings->recv_depth, KERNEL_RECV_DEPTH);
}

bool hw_port_has_gsi(struct port *port)
{
	return umad_device_has_gsi(&hw_port_of(port)->device);
}

static int join_core(struct hw_port *hw, struct core *core, const struct gsa_settings *settings,
		     struct error *error)
{
	struct error cause;
	int err = port_init(&hw->port, &hw_port_ops, core, hw->link->name, settings, &cause);

	if (err)
		return error_set(error, -err, "%s: %s", hw->link->name, cause.text);
	hw_port_set_depths(&hw->port, settings);
	return 0;
}

static void destroy(struct hw_port *hw)
{
	if (hw->readable)
		event_free(hw->readable);
	umad_device_close(&hw->device);
	free(hw);
}

int hw_port_open(struct hw_link *link, struct core *core, const struct gsa_settings *settings,
		 struct error *error)
{
	struct hw_port *hw = calloc(1, sizeof(*hw));
	int err;

	if (!hw)
		return error_no_memory(error);
	hw->link = link;
	err = umad_device_open(&hw->device, link, error);
	if (!err)
		err = watch(hw, error);
	if (!err)
		err = join_core(hw, core, settings, error);
	if (err)
		destroy(hw);
	else
		link->port = &hw->port;
	return err;
}

void hw_port_close(struct hw_link *link)
{
	struct hw_port *hw;

	if (!link || !link->port)
		return;
	hw = hw_port_of(link->port);
	timer_stop(hw->port.core->timers, &hw->pause);
	port_destroy(&hw->port);
	link->port = NULL;
	destroy(hw);
}
