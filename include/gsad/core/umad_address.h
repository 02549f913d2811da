/* Between libibumad's form of an address and ours. The route counts only if there is a GRH. */
#pragma once

#include "gsad/core/mad.h"

#define QP_NUMBER_MASK 0xffffff
#define SL_MASK 0xf
#define PATH_BITS_MASK 0x7f

/* Cuts each field to its width on the wire. */
static inline void address_from_umad(struct mad_address *to, const ib_mad_addr_t *from)
{
	*to = (struct mad_address){
		.lid = be16toh(from->lid),
		.pkey_index = from->pkey_index,
		.qp = be32toh(from->qpn) & QP_NUMBER_MASK,
		.qkey = be32toh(from->qkey),
		.sl = from->sl & SL_MASK,
		.path_bits = from->path_bits & PATH_BITS_MASK,
		.global = from->grh_present,
	};

	if (to->global) {
		to->gid_index = from->gid_index;
		to->hop_limit = from->hop_limit;
		to->traffic_class = from->traffic_class;
		to->flow_label = be32toh(from->flow_label);
		memcpy(to->gid, from->gid, GID_SIZE);
	}
}

static inline void address_to_umad(ib_mad_addr_t *to, const struct mad_address *from)
{
	*to = (ib_mad_addr_t){
		.qpn = htobe32(from->qp),
		.qkey = htobe32(from->qkey),
		.lid = htobe16(from->lid),
		.sl = from->sl,
		.path_bits = from->path_bits,
		.pkey_index = from->pkey_index,
		.grh_present = from->global,
	};

	if (from->global) {
		to->gid_index = from->gid_index;
		to->hop_limit = from->hop_limit;
		to->traffic_class = from->traffic_class;
		to->flow_label = htobe32(from->flow_label);
		memcpy(to->gid, from->gid, GID_SIZE);
	}
}
