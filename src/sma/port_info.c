#include "attribute.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"

/* With these bits a manager says that it knows the extended speeds. */
#define KNOWS_EXTENDED_SPEEDS 0xc0000000U

/* Fields that a Set copies as they are. */
static const uint8_t end_port_fields[] = {
	port_info_index_m_key,	    port_info_index_gid_prefix,	 port_info_index_lid,
	port_info_index_sm_lid,	    port_info_index_m_key_lease, port_info_index_m_key_protection,
	port_info_index_lmc,	    port_info_index_sm_sl,	 port_info_index_subnet_timeout,
	port_info_index_init_reply,
};
static const uint8_t link_fields[] = {
	port_info_index_neighbor_mtu,
	port_info_index_vl_high_limit,
	port_info_index_local_physical_errors,
	port_info_index_overrun_errors,
};
static const uint8_t switch_port_fields[] = {
	port_info_index_vl_stall_count,
	port_info_index_hoq_life,
	port_info_index_enforce_inbound,
	port_info_index_enforce_outbound,
};
/* Fields in which 0 means no change. */
static const uint8_t optional_fields[] = {
	port_info_index_link_down_default,
	port_info_index_operational_vls,
};
/* Counters, which a Set can only clear. */
static const uint8_t violation_fields[] = {
	port_info_index_m_key_violations,
	port_info_index_pkey_violations,
	port_info_index_qkey_violations,
};

/* Sets of widths or speeds: 0 means no change, and all ones all that is supported. */
static const struct choice {
	uint8_t enabled, supported;
	bool may_be_empty; /* then all ones but the lowest bit means none */
} choices[] = {
	{ port_info_index_width_enabled, port_info_index_width_supported, false },
	{ port_info_index_speed_enabled, port_info_index_speed_supported, false },
	{ port_info_index_speed_ext_enabled, port_info_index_speed_ext_supported, true },
	{ port_info_index_speed_ext2_enabled, port_info_index_speed_ext2_supported, true },
};

static enum mad_status get_port_info(const struct sma_request *request, uint8_t *out)
{
	memcpy(out, request->port->info, SMP_DATA_SIZE);
	port_info_set_local_port(out, request->arrival->number);
	if (!request->shows_m_key)
		port_info_set_m_key(out, 0);
	return MAD_OK;
}

static uint64_t value_at(const uint8_t *info, uint8_t index)
{
	return field_get(&port_info_layout.fields[index], info);
}

static void set_at(uint8_t *info, uint8_t index, uint64_t value)
{
	field_set(&port_info_layout.fields[index], info, value);
}

static void copy_fields(uint8_t *info, const uint8_t *in, const uint8_t *indexes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		set_at(info, indexes[i], value_at(in, indexes[i]));
}

static bool apply_choice(uint8_t *info, const uint8_t *in, const struct choice *choice)
{
	uint64_t all = BIT(port_info_layout.fields[choice->enabled].width) - 1;
	uint64_t supported = value_at(info, choice->supported);
	uint64_t wanted = value_at(in, choice->enabled);

	if (!wanted)
		return true;
	if (wanted == all)
		wanted = supported;
	else if (wanted == all - 1 && choice->may_be_empty)
		wanted = 0;
	set_at(info, choice->enabled, wanted);
	return !(wanted & ~supported);
}

/* Writes the fields of @in that this kind of port has over @info, and says if they are valid. */
static bool apply_fields(const struct node_port *port, uint8_t *info, const uint8_t *in)
{
	if (port_is_end_port(port))
		copy_fields(info, in, end_port_fields, ARRAY_SIZE(end_port_fields));
	else
		copy_fields(info, in, switch_port_fields, ARRAY_SIZE(switch_port_fields));
	if (port->number)
		copy_fields(info, in, link_fields, ARRAY_SIZE(link_fields));
	for (size_t i = 0; i < ARRAY_SIZE(optional_fields); i++)
		if (value_at(in, optional_fields[i]))
			copy_fields(info, in, &optional_fields[i], 1);
	for (size_t i = 0; i < ARRAY_SIZE(violation_fields); i++)
		if (!value_at(in, violation_fields[i]))
			set_at(info, violation_fields[i], 0);
	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		if (!apply_choice(info, in, &choices[i]))
			return false;

	if (!port->number && !switch_info_enhanced_port0(port->node->sw->info) &&
	    port_info_lmc(info))
		return false;
	return port_info_lid(info) <= LID_UNICAST_MAX &&
	       port_info_sm_lid(info) <= LID_UNICAST_MAX &&
	       port_info_neighbor_mtu(info) >= MTU_256 &&
	       port_info_neighbor_mtu(info) <= port_info_mtu_cap(info) &&
	       port_info_operational_vls(info) <= port_info_vl_cap(info) &&
	       port_info_link_down_default(info) <= PHYSICAL_POLLING;
}

static bool is_valid_transition(const struct node_port *port, enum port_state state,
				enum physical_state physical)
{
	switch (state) {
	case PORT_UNCHANGED:
	case PORT_DOWN:
		if (!port->number)
			return physical == PHYSICAL_UNCHANGED || physical == PHYSICAL_POLLING;
		return physical <= PHYSICAL_DISABLED;
	case PORT_ARMED:
	case PORT_ACTIVE:
		return physical == PHYSICAL_UNCHANGED &&
		       (port_state(port) == state || port_state(port) == state - 1);
	default: /* only training leads to Init */
		return false;
	}
}

static void raise_changes(struct node_port *port, const uint8_t *old, const uint8_t *in)
{
	const uint8_t *info = port->info;

	if (port_info_lid(info) != port_info_lid(old) || port_info_lmc(info) != port_info_lmc(old))
		port_raise(port, EVENT_LID_CHANGE);
	if (port_info_gid_prefix(info) != port_info_gid_prefix(old))
		port_raise(port, EVENT_GID_CHANGE);
	if (port_info_sm_lid(info) != port_info_sm_lid(old) ||
	    port_info_sm_sl(info) != port_info_sm_sl(old))
		port_raise(port, EVENT_SM_CHANGE);
	if (port_info_client_reregister(in) && port_is_end_port(port))
		port_raise(port, EVENT_CLIENT_REREGISTER);
}

static enum mad_status set_port_info(const struct sma_request *request, const uint8_t *in)
{
	struct node_port *port = request->port;
	enum physical_state physical = port_info_physical_state(in);
	enum port_state state = port_info_state(in);
	uint8_t old[SMP_DATA_SIZE], next[SMP_DATA_SIZE];

	memcpy(old, port->info, sizeof(old));
	memcpy(next, port->info, sizeof(next));
	if (!is_valid_transition(port, state, physical) || !apply_fields(port, next, in))
		return MAD_BAD_VALUE;

	memcpy(port->info, next, sizeof(next));
	raise_changes(port, old, in);
	/* New widths and speeds take effect here, and not before. */
	if (state == PORT_DOWN || physical != PHYSICAL_UNCHANGED)
		link_restart(port, physical);
	else if (state != PORT_UNCHANGED)
		link_advance(port, state);
	return MAD_OK;
}

const struct sma_attribute sma_port_info = {
	.id = UMAD_SM_ATTR_PORT_INFO,
	.modifier_bits = KNOWS_EXTENDED_SPEEDS | UINT8_MAX,
	.selector = SELECT_ANY_PORT,
	.get = get_port_info,
	.set = set_port_info,
};
