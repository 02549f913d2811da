#include "gsad/hw/port.h"

#include "gsad/core/umad_address.h"
#include "gsad/node/tables.h"
#include "gsad/sa_client/resolver.h"
#include "umad_device.h"

/* What the kernel queues for one descriptor before it drops. */
#define KERNEL_RECV_DEPTH 200000U
/* Then other ports and the timers get their turn. */
#define RECEIVE_BATCH 64
/* Waiting in libibumad is quicker than a turn of the loop. */
#define LINGER_MS 1
#define OUT_OF_MEMORY_PAUSE (100 * MILLISECOND)

/* A umad descriptor on the loop. */
struct channel {
	struct hw_port *hw;
	struct umad_device device;
	struct event *readable; /* NULL while closed */
	struct timer pause;
};

struct hw_port {
	struct port port;
	struct hw_link *link;
	struct channel own;
	struct channel plane; /* opened for the first SMP, if the port has no QP0 itself */
	struct resolver resolver;
};

static struct hw_port *hw_port_of(const struct port *port)
{
	return container_of(port, struct hw_port, port);
}

static void deliver(struct umad_device *device, const struct ib_user_mad *umad, size_t length)
{
	struct hw_port *hw = container_of(device, struct channel, device)->hw;
	const struct umad_hdr *header = (const void *)umad->data;
	struct port *port = &hw->port;
	struct mad *mad;

	if (length < MAD_HEADER_SIZE) {
		port->stats.drops[DROP_MALFORMED]++;
		return;
	}
	mad = port_receive_buffer(port, hw->link->local, class_queue_pair(header->mgmt_class));
	if (!mad)
		return;
	address_from_umad(&mad->peer, &umad->addr);
	if (mad_resize(mad, length)) {
		memcpy(mad->data, umad->data, MAD_SIZE);
		port_drop(port, mad, DROP_NO_BUFFER);
		return;
	}
	memcpy(mad->data, umad->data, length);
	port_count_received(port, mad);
	dispatch(port, mad);
}

static void channel_close(struct channel *channel)
{
	if (!channel->readable)
		return;
	timer_stop(&channel->hw->link->loop->timers, &channel->pause);
	event_free(channel->readable);
	channel->readable = NULL;
	umad_device_close(&channel->device);
}

static void resume(struct timer *timer)
{
	event_add(container_of(timer, struct channel, pause)->readable, NULL);
}

static int linger_ms(const struct port *port)
{
	return port->transactions.linger && port->transactions.in_flight_count ? LINGER_MS : 0;
}

static void readable(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct channel *channel = context;
	struct hw_port *hw = channel->hw;
	int err = 0;

	for (int i = 0; i < RECEIVE_BATCH && !err; i++)
		err = umad_device_receive(&channel->device, linger_ms(&hw->port));
	if (!err || err == -EAGAIN || err == -ETIMEDOUT || err == -EINTR)
		return;

	/* The descriptor stays readable, so waiting on it would spin. */
	event_del(channel->readable);
	if (err == -ENOMEM) {
		timer_start(hw->port.core->timers, &channel->pause, OUT_OF_MEMORY_PAUSE, resume);
	} else if (channel == &hw->plane) {
		channel_close(channel); /* an SMI device comes and goes by itself */
	} else {
		transactions_close(&hw->port);
		hw_link_lose(hw->link);
	}
}

static int channel_open(struct channel *channel, struct hw_port *hw, const char *device,
			uint8_t number, struct error *error)
{
	int err = umad_device_open(&channel->device, device, number, error);

	if (err)
		return err;
	channel->hw = hw;
	channel->device.received = deliver;
	channel->readable = event_new(hw->link->loop->base, umad_get_fd(channel->device.fd),
				      EV_READ | EV_PERSIST, readable, channel);
	if (channel->readable && !event_add(channel->readable, NULL))
		return 0;
	channel_close(channel);
	umad_device_close(&channel->device);
	return error_set(error, EIO, "%s: cannot wait on the umad device", hw->link->name);
}

static int transmit(struct hw_port *hw, const struct mad *mad)
{
	const struct hw_port_name *smi = &hw->link->id.smi;
	struct error error;
	int err = 0;

	if (!smi->device[0] || !class_is_smp(mad->header->mgmt_class))
		return umad_device_send(&hw->own.device, mad);
	if (!hw->plane.readable)
		err = channel_open(&hw->plane, hw, smi->device, smi->number, &error);
	return err ?: umad_device_send(&hw->plane.device, mad);
}

static void finish_send(struct hw_port *hw, struct mad *mad, int err)
{
	if (err) {
		transactions_refuse(&hw->port, mad, err);
		port_drop(&hw->port, mad, err == -EHOSTUNREACH ? DROP_NO_ROUTE : DROP_SEND_FAILED);
		return;
	}
	port_count_sent(&hw->port, mad);
	mad_free(mad);
}

static void resolved(struct resolver *resolver, struct mad *mad, int error)
{
	struct hw_port *hw = container_of(resolver, struct hw_port, resolver);

	finish_send(hw, mad, error ?: transmit(hw, mad));
}

/* A response must go back as its request came, or the asker's kernel would drop it. */
static bool is_half_addressed(const struct hw_link *link, const struct mad *mad)
{
	if (class_is_smp(mad->header->mgmt_class) || method_is_response(mad->header->method))
		return false;
	return mad->peer.global ? !mad->peer.lid : link->requires_grh;
}

static void send_mad(struct port *port, struct mad *mad)
{
	struct hw_port *hw = hw_port_of(port);

	if (hw->link->id.link_layer == LINK_ROCE)
		finish_send(hw, mad, mad->peer.global ? transmit(hw, mad) : -EHOSTUNREACH);
	else if (is_half_addressed(hw->link, mad))
		resolver_submit(&hw->resolver, mad);
	else
		finish_send(hw, mad, transmit(hw, mad));
}

static const char *refusal_advice(const struct hw_link *link, bool smp, int err)
{
	if (err == -EHOSTUNREACH && link->id.link_layer == LINK_INFINIBAND)
		return "; the packet needs a GRH, and the SA gave no path with the peer's GID";
	if (err == -EPROTONOSUPPORT && smp)
		return "; the port has no QP0. A multi-plane adapter needs an SMI device: "
		       "rdma dev add smi0 type SMI parent ADAPTER";
	if (err == -EINVAL && smp)
		return "; a virtual port may be unable to send SMPs";
	if (err == -EINVAL && !link->verbs)
		return "; the port may require a GRH, which only its verbs device can tell";
	return "";
}

void hw_port_explain_refusal(const struct hw_link *link, uint8_t mgmt_class, int err,
			     struct error *error)
{
	error_format(error, "cannot send on %s: %s%s", link->name, strerror(-err),
		     refusal_advice(link, class_is_smp(mgmt_class), err));
}

static int claim(struct port *port, const struct mad_class *mad_class)
{
	return umad_device_claim(&hw_port_of(port)->own.device, mad_class);
}

static void release(struct port *port, const struct mad_class *mad_class)
{
	umad_device_release(&hw_port_of(port)->own.device, mad_class);
}

static const struct port_ops hw_port_ops = {
	.claim = claim,
	.release = release,
	.send = send_mad,
	.find_partition = port_find_partition,
};

void hw_port_configure(struct port *port, const struct gsa_settings *settings)
{
	port->send_depth = settings->send_depth;
	port->recv_depth = MIN(settings->recv_depth, KERNEL_RECV_DEPTH);
}

bool hw_port_has_gsi(struct port *port)
{
	return umad_device_has_gsi(&hw_port_of(port)->own.device);
}

static int join_core(struct hw_port *hw, struct core *core, const struct gsa_settings *settings,
		     struct error *error)
{
	struct error cause;
	int err = port_init(&hw->port, &hw_port_ops, core, hw->link->name, settings, &cause);

	if (err)
		return error_set(error, -err, "%s: %s", hw->link->name, cause.text);
	hw_port_configure(&hw->port, settings);
	hw->port.answer_limits = hw->link->limits;
	resolver_start(&hw->resolver, &hw->port, hw->link->local, resolved);
	return 0;
}

static void destroy(struct hw_port *hw)
{
	channel_close(&hw->own);
	channel_close(&hw->plane);
	free(hw);
}

int hw_port_open(struct hw_link *link, struct core *core, const struct gsa_settings *settings,
		 struct error *error)
{
	struct hw_port *hw;
	int err;

	if (link->id.link_layer == LINK_IWARP)
		return error_set(error, EOPNOTSUPP, "%s: iWARP carries no MADs", link->name);
	hw = calloc(1, sizeof(*hw));
	if (!hw)
		return error_no_memory(error);
	hw->link = link;
	err = channel_open(&hw->own, hw, link->id.device, link->id.number, error);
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
	transactions_close(&hw->port);
	resolver_stop(&hw->resolver);
	port_destroy(&hw->port);
	link->port = NULL;
	destroy(hw);
}
