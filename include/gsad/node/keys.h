/* A port's key checks. Each failure is counted on the port; the trap is the caller's to send. */
#pragma once

#include "gsad/node/node.h"

/* Whether an end port serves a Get, Set or TrapRepress with @key. Runs the lease. */
bool port_check_mkey(struct node_port *port, uint8_t method, uint64_t key, uint64_t now);

/* Whether a Get with @key may read the end port's M_Key. */
bool port_reveals_mkey(const struct node_port *port, uint64_t key);

/* The index of the end port's entry that accepts @pkey, or -1. */
int port_check_pkey(struct node_port *port, uint16_t pkey);

/* Whether an end port's QP1 accepts @qkey. */
bool port_check_qkey(struct node_port *port, uint32_t qkey);

/* For a packet that another of its queue pairs has refused. */
void port_count_bad_pkey(struct node_port *port);
void port_count_bad_qkey(struct node_port *port);

/* Whether a switch port that enforces partitions lets a packet with @pkey in, or out. */
bool port_check_inbound(struct node_port *port, uint16_t pkey);
bool port_check_outbound(struct node_port *port, uint16_t pkey);
