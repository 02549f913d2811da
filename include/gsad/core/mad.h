/* A MAD in a pool buffer. A message of many segments travels whole, as the kernel hands it over. */
#pragma once

#include <stdalign.h>

#include "gsad/util/list.h"
#include "gsad/wire/mad.h"

struct node_port;

/* The far end, in host order. The address that a MAD came from is the one to answer it at. */
struct mad_address {
	uint16_t lid;
	uint16_t pkey_index; /* in the local port's table */
	uint32_t qp;
	uint32_t qkey;
	uint8_t sl;
	uint8_t path_bits; /* the low bits of the local LID */

	bool global; /* there is a GRH, with the rest */
	uint8_t gid_index;
	uint8_t hop_limit;
	uint8_t traffic_class;
	uint32_t flow_label;
	uint8_t gid[GID_SIZE];
};

/* A MAD's way through a soft subnet: what its packet headers would hold. */
struct mad_transit {
	struct node_port *source;
	uint64_t due; /* when a slow link lets it go */
	uint32_t hops;
	uint32_t source_qp; /* of data; 0 for a MAD, which has its class's at both ends */
	uint16_t slid, dlid, pkey;
	uint8_t in_port; /* by which it entered its last node */
};

struct mad {
	struct list link;	 /* for whoever holds it */
	struct node_port *local; /* the end port that it arrived at, or leaves from */
	struct mad_address peer;
	union {
		uint8_t *data; /* never fewer than MAD_SIZE bytes, whatever the length */
		struct umad_hdr *header;
		struct umad_smp *smp;
	};
	uint32_t length;
	uint32_t timeout_ms; /* for how long a response is awaited; 0 if none is */
	struct mad_transit transit;

	/* The pool's. */
	struct pool_share *share;
	uint32_t *queue; /* the queue depth that it counts towards */
	uint32_t capacity;
	alignas(8) uint8_t packet[MAD_SIZE];
};

/* Fills in a zeroed header. */
void header_init(struct umad_hdr *header, uint8_t mgmt_class, uint8_t class_version, uint8_t method,
		 uint16_t attribute, uint32_t modifier);

/*
 * Sets the length. Beyond one packet the data moves to the heap, and new bytes are zero.
 * Returns 0, -EMSGSIZE past MAD_MAX_LENGTH, or -ENOMEM.
 */
int mad_resize(struct mad *mad, size_t length);

/* Frees the heap data, if there is any, and goes back to the one packet. */
void mad_shrink(struct mad *mad);

static inline uint16_t mad_attribute(const struct mad *mad)
{
	return be16toh(mad->header->attr_id);
}

static inline uint32_t mad_modifier(const struct mad *mad)
{
	return be32toh(mad->header->attr_mod);
}
