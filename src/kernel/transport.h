/* Data between kernel adapters. What reaches a node that has none is counted, and ends there. */
#pragma once

#include "state.h"

/* Carries a datagram to its port, or to each member of its multicast group. */
void transport_send(struct kernel_adapter *adapter, struct node_port *port,
		    struct ib_gsad_packet *packet, size_t payload);

/* Takes RC or UC messages there and back, and gives the device its verdict. */
void transport_judge(struct kernel_device *device, struct node_port *port,
		     const struct ib_gsad_transfer *transfer);

/* Drops what slow links hold for the device. */
void transport_forget_delayed(struct kernel_device *device);
