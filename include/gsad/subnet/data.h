/*
 * Packets that are no MADs. They meet the same tables, keys and faults and move the same counters,
 * but only their size travels. Their way is worked out at once, and whoever has their bytes waits
 * out the delay. Each loss is counted among the subnet's drops.
 */
#pragma once

#include "gsad/subnet/subnet.h"

struct data_packets {
	struct node_port *source;
	uint16_t slid, dlid, pkey;
	uint8_t sl;
	uint32_t source_qp, destination_qp;
	struct port_traffic traffic;
	bool reliable; /* a packet that a link corrupts is sent again, a few times */
};

struct data_arrival {
	struct node_port *port; /* an end port */
	uint16_t pkey_index;
	uint64_t delay;
};

/* Returns whether all of them arrive. */
bool data_send(struct subnet *subnet, const struct data_packets *packets,
	       struct data_arrival *arrival);

/* Follows the multicast tree. The sender's own port gets a copy too, as from a real adapter. */
void data_multicast(struct subnet *subnet, const struct data_packets *packets,
		    void (*arrive)(void *context, const struct data_arrival *arrival),
		    void *context);

/* For packets that have arrived at @port, where their queue pair has another P_Key or Q_Key. */
void data_refuse_pkey(struct subnet *subnet, const struct data_packets *packets,
		      struct node_port *port);
void data_refuse_qkey(struct subnet *subnet, const struct data_packets *packets,
		      struct node_port *port, uint32_t qkey);
