/*
 * A port's P_Key, GUID, SL-to-VL and arbitration tables, a block at a time and as on the wire.
 * Block numbers must be in range. Entries past a table's capacity read as zero and ignore writes.
 */
#pragma once

#include "gsad/node/node.h"

#define MAX_PKEYS 128
#define MAX_GUIDS 8
#define VLARB_ENTRIES 8

/* Allocates the tables, after which no write can fail. Returns 0 or -ENOMEM. */
int port_prepare_tables(struct node_port *port);
void port_free_tables(struct node_port *port);

uint16_t port_pkey_cap(const struct node_port *port);
/* 0, which matches nothing, past the capacity. */
uint16_t port_pkey(const struct node_port *port, uint16_t index);
/* The index of an entry that may talk to @pkey, a full member's first; or -1. */
int port_match_pkey(const struct node_port *port, uint16_t pkey);
/* The index of an entry in @pkey's partition, a full member's first; or -1. */
int port_find_partition(const struct node_port *port, uint16_t pkey);
void port_read_pkeys(const struct node_port *port, uint16_t block, uint8_t *out);
void port_write_pkeys(struct node_port *port, uint16_t block, const uint8_t *in);

/* Entry 0 is the port's own GUID, and cannot be written. All fit in one block. */
uint64_t port_guid_at(const struct node_port *port, uint8_t index);
void port_read_guids(const struct node_port *port, uint8_t *out);
void port_write_guids(struct node_port *port, const uint8_t *in);

/* For packets that leave by @port. @in_port is 0 except on a switch. */
void port_read_sl2vl(const struct node_port *port, uint8_t in_port, uint8_t *out);
void port_write_sl2vl(struct node_port *port, uint8_t in_port, const uint8_t *in);
uint8_t port_vl(const struct node_port *port, uint8_t in_port, uint8_t sl);

void port_read_vlarb(const struct node_port *port, enum vlarb_block block, uint8_t *out);
void port_write_vlarb(struct node_port *port, enum vlarb_block block, const uint8_t *in);
