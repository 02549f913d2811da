#include "gsad/core/port.h"

#include <stdio.h>

#include "gsad/core/transaction.h"

/* Gentle on a subnet manager, and enough to hide the round trip. */
#define DEFAULT_WINDOW 64

void core_init(struct core *core, struct timers *timers, const struct gsa_settings *settings)
{
	core->timers = timers;
	pool_init(&core->pool, settings);
	list_init(&core->taps);
}

int port_init(struct port *port, const struct port_ops *ops, struct core *core, const char *name,
	      const struct gsa_settings *settings, struct error *error)
{
	*port = (struct port){
		.ops = ops,
		.core = core,
		.send_depth = settings->send_depth,
		.recv_depth = settings->recv_depth,
		.transactions.window = DEFAULT_WINDOW,
		.transactions.last_id = (uint32_t)random_next(&core->random),
	};
	snprintf(port->name, sizeof(port->name), "%s", name);
	list_init(&port->services);
	list_init(&port->listeners);
	list_init(&port->transactions.in_flight);
	list_init(&port->transactions.waiting);
	return pool_join(&core->pool, port->shares, settings, error);
}

void port_destroy(struct port *port)
{
	transactions_close(port);
	pool_leave(port->shares);
}

struct mad *port_send_buffer(struct port *port, struct node_port *local, enum management_qp qp)
{
	struct mad *mad = pool_take(&port->shares[qp]);

	if (!mad) {
		port->stats.drops[DROP_NO_BUFFER]++;
		return NULL;
	}
	mad->local = local;
	return mad;
}

/* Within its reserve QP0 ignores the depths, which a flood on QP1 may have used up. */
static bool within_smi_reserve(const struct port *port, const struct mad *mad)
{
	return mad->share == &port->shares[QP_SMI] && mad->share->held <= mad->share->reserve;
}

struct mad *port_receive_buffer(struct port *port, struct node_port *local, enum management_qp qp)
{
	struct mad *mad = port_send_buffer(port, local, qp);

	if (!mad)
		return NULL;
	if (port->receiving >= port->recv_depth && !within_smi_reserve(port, mad)) {
		port->stats.drops[DROP_RECV_QUEUE_FULL]++;
		mad_free(mad);
		return NULL;
	}
	mad_charge(mad, &port->receiving);
	return mad;
}

void port_send(struct port *port, struct mad *mad)
{
	if (port->sending >= port->send_depth && !within_smi_reserve(port, mad)) {
		port_drop(port, mad, DROP_SEND_QUEUE_FULL);
		return;
	}
	mad_charge(mad, &port->sending);
	port->ops->send(port, mad);
}

void port_show(struct port *port, const struct mad *mad, enum tap_point point, const char *why)
{
	struct port_tap *tap;

	list_for_each_safe(tap, &port->core->taps, link)
		tap->see(tap, port, mad, point, why);
}

void port_count_drop(struct port *port, const struct mad *mad, enum drop_reason reason)
{
	port->stats.drops[reason]++;
	port_show(port, mad, TAP_DROPPED, drop_name(reason));
}

void port_drop(struct port *port, struct mad *mad, enum drop_reason reason)
{
	port_count_drop(port, mad, reason);
	mad_free(mad);
}

void port_count_sent(struct port *port, const struct mad *mad)
{
	port->stats.sent[mad->header->mgmt_class]++;
	port_show(port, mad, TAP_SENT, NULL);
}

void port_count_received(struct port *port, const struct mad *mad)
{
	port->stats.received[mad->header->mgmt_class]++;
	port_show(port, mad, TAP_RECEIVED, NULL);
}

void port_notify(struct port *port, struct node_port *local, enum port_event event)
{
	struct port_listener *listener;

	list_for_each_safe(listener, &port->listeners, link)
		listener->event(listener, local, event);
}
