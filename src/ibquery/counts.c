#include "counts.h"

#include "output.h"

enum role {
	BYTES,
	PACKETS,
	CAST_PACKETS, /* only in the extended attribute, and optional there */
	LINK_ERROR,
	OTHER_ERROR,
};

#define BOTH(name, field, role, needs)                                                          \
	{                                                                                       \
		name, role, port_counters_ext_index_##field, port_counters_index_##field, needs \
	}
#define COUNT(field, role) BOTH(#field, field, role, 0)
#define CAST(field)                                                         \
	{                                                                   \
#field, CAST_PACKETS, port_counters_ext_index_##field, 0, 0 \
	}

static const struct kind {
	const char *name;
	enum role role;
	uint8_t wide, narrow; /* rows of the two layouts */
	uint16_t needs;	      /* a capability, for the narrow one */
} kinds[] = {
	BOTH("xmit_bytes", xmit_data, BYTES, 0),
	BOTH("rcv_bytes", rcv_data, BYTES, 0),
	COUNT(xmit_packets, PACKETS),
	COUNT(rcv_packets, PACKETS),
	CAST(unicast_xmit_packets),
	CAST(unicast_rcv_packets),
	CAST(multicast_xmit_packets),
	CAST(multicast_rcv_packets),
	COUNT(symbol_errors, LINK_ERROR),
	COUNT(link_recoveries, LINK_ERROR),
	COUNT(link_downed, LINK_ERROR),
	COUNT(rcv_errors, LINK_ERROR),
	COUNT(rcv_remote_physical_errors, OTHER_ERROR),
	COUNT(rcv_switch_relay_errors, OTHER_ERROR),
	COUNT(xmit_discards, OTHER_ERROR),
	COUNT(xmit_constraint_errors, OTHER_ERROR),
	COUNT(rcv_constraint_errors, OTHER_ERROR),
	COUNT(link_integrity_errors, LINK_ERROR),
	COUNT(buffer_overruns, LINK_ERROR),
	COUNT(vl15_dropped, OTHER_ERROR),
	BOTH("xmit_wait", xmit_wait, OTHER_ERROR, PMA_CAP_XMIT_WAIT),
	BOTH("qp1_dropped", qp1_dropped, OTHER_ERROR, PMA_CAP_QP1_DROPPED),
};

_Static_assert(ARRAY_SIZE(kinds) == COUNT_KINDS, "a row for each kind");

const char *count_name(unsigned int kind)
{
	return kinds[kind].name;
}

bool count_is_link_error(unsigned int kind)
{
	return kinds[kind].role == LINK_ERROR;
}

void pma_prepare(const struct query *query, struct transaction *request, uint16_t lid,
		 uint16_t attribute, uint8_t port)
{
	query_prepare_get(query, request, lid, UMAD_CLASS_PERF_MGMT, attribute);
	if (attribute != UMAD_ATTR_CLASS_PORT_INFO)
		pma_select_set_port(request->request + PMA_DATA_OFFSET, port);
}

struct pma_abilities pma_abilities_of(const uint8_t *response)
{
	return (struct pma_abilities){ class_port_info_capabilities(response + PMA_DATA_OFFSET),
				       class_port_info_capabilities2(response + PMA_DATA_OFFSET) };
}

bool pma_has_extended(struct pma_abilities abilities)
{
	return abilities.capabilities & (PMA_CAP_EXTENDED | PMA_CAP_EXTENDED_NO_IETF);
}

static void take(struct counts *counts, unsigned int kind, const struct field *field,
		 const uint8_t *response)
{
	uint64_t value = field_get(field, response + PMA_DATA_OFFSET);
	uint32_t bit = 1U << kind;

	counts->present |= bit;
	counts->saturated &= ~bit;
	if (value == UINT64_MAX >> (64 - field->width))
		counts->saturated |= bit;
	if (kinds[kind].role == BYTES)
		value = MIN(value, UINT64_MAX / PMA_WORD_SIZE) * PMA_WORD_SIZE;
	counts->values[kind] = value;
}

void counts_take(struct counts *counts, struct pma_abilities abilities, const uint8_t *response)
{
	for (unsigned int i = 0; i < COUNT_KINDS; i++)
		if (kinds[i].role != CAST_PACKETS && !(kinds[i].needs & ~abilities.capabilities))
			take(counts, i, &port_counters_layout.fields[kinds[i].narrow], response);
}

static bool is_extended(enum role role, struct pma_abilities abilities)
{
	if (role == CAST_PACKETS)
		return abilities.capabilities & PMA_CAP_EXTENDED;
	return role == BYTES || role == PACKETS ||
	       abilities.capabilities2 & PMA_CAP2_EXTENDED_ERRORS;
}

void counts_take_extended(struct counts *counts, struct pma_abilities abilities,
			  const uint8_t *response)
{
	for (unsigned int i = 0; i < COUNT_KINDS; i++)
		if (is_extended(kinds[i].role, abilities))
			take(counts, i, &port_counters_ext_layout.fields[kinds[i].wide], response);
}

void counts_add(struct counts *sum, const struct counts *counts)
{
	sum->present |= counts->present;
	sum->saturated |= counts->saturated;
	for (unsigned int i = 0; i < COUNT_KINDS; i++)
		sum->values[i] += MIN(counts->values[i], UINT64_MAX - sum->values[i]);
}

json_t *counts_json(const struct counts *counts)
{
	json_t *object = json_object(), *saturated = json_array();

	for (unsigned int i = 0; i < COUNT_KINDS; i++) {
		object = with_member(object, kinds[i].name,
				     counts->present & BIT(i) ? json_count(counts->values[i])
							      : json_null());
		if (counts->saturated & BIT(i) || counts->values[i] > INT64_MAX)
			saturated = with_element(saturated, json_string(kinds[i].name));
	}
	return with_member(object, "saturated", saturated);
}
