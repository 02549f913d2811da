/*
 * A link's MADs, through libibumad. It needs no daemon:
 *
 *	hw_find(&id, NULL, HW_ANY_PORT, error);
 *	hw_link_open(&link, &loop, &id, error);
 *	hw_port_open(link, &core, &settings, error);
 *
 * and then link->port takes transactions and services, with link->local as their end port.
 *
 * Agents for our own requests are registered when first needed, and take no method from anybody.
 * A claim fails with -EADDRINUSE if another agent has one of the methods, and -EPROTONOSUPPORT if
 * the port lacks the queue pair. On RoCE, a MAD needs an address from hw_link_address() or from
 * a received MAD. When the device goes, transactions end with -ENODEV and the link is lost.
 *
 * Senders need not know the kind of port. A request gets a GRH where the port requires one, and
 * an SMP leaves by the adapter's SMI device where the port has no QP0.
 */
#pragma once

#include "gsad/hw/link.h"

/* Sets link->port. */
int hw_port_open(struct hw_link *link, struct core *core, const struct gsa_settings *settings,
		 struct error *error);

/* Takes up the two queue depths, as far as the port allows. */
void hw_port_configure(struct port *port, const struct gsa_settings *settings);

/* Says why a request of @mgmt_class ended with @err before it was sent, and what to do. */
void hw_port_explain_refusal(const struct hw_link *link, uint8_t mgmt_class, int err,
			     struct error *error);

/* False on the SMI half of a split device, which has no QP1. */
bool hw_port_has_gsi(struct port *port);

/* Stop its services first, and do not call this from one of its callbacks. It may have no port. */
void hw_port_close(struct hw_link *link);
