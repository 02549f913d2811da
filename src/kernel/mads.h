/* MADs between a kernel's QP0 and QP1 and the subnet. */
#pragma once

#include "state.h"

bool packet_is_mad(const struct ib_gsad_packet *packet, size_t payload);

/* Puts such a packet from the kernel on the subnet. */
void mads_send(struct kernel_adapter *adapter, struct node_port *port,
	       const struct ib_gsad_packet *packet);

/* Turns what the kernel asks of its own firmware into the reply. */
void mads_answer(struct kernel_adapter *adapter, struct node_port *port,
		 struct ib_gsad_query *query);

/* The driver's receive(). */
void mads_receive(struct node_driver *driver, const struct mad *mad);

/* Gives the kernel one packet, as from mad->peer to mad->local. Returns as device_write(). */
int mads_write(struct kernel_adapter *adapter, const struct mad *mad,
	       const uint8_t data[static MAD_SIZE]);
