#include "gsad/wire/smp.h"

#include "gsad/wire/mellanox.h"

DEFINE_LAYOUT(node_description, NODE_DESCRIPTION_FIELDS);
DEFINE_LAYOUT(node_info, NODE_INFO_FIELDS);
DEFINE_LAYOUT(port_info, PORT_INFO_FIELDS);
DEFINE_LAYOUT(port_info_ext, PORT_INFO_EXT_FIELDS);
DEFINE_LAYOUT(mellanox_port_info, MELLANOX_PORT_INFO_FIELDS);
DEFINE_LAYOUT(switch_info, SWITCH_INFO_FIELDS);
DEFINE_LAYOUT(sm_info, SM_INFO_FIELDS);
DEFINE_LAYOUT(led_info, LED_INFO_FIELDS);

struct link_rate port_info_rate(const uint8_t *info, const uint8_t *end_port_info,
				uint8_t mellanox_active)
{
	uint32_t capabilities = port_info_capabilities(end_port_info);
	struct speed_bits active = {
		.base = port_info_speed_active(info),
		.mellanox = mellanox_active,
	};

	if (capabilities & CAP_EXTENDED_SPEEDS)
		active.extended = port_info_speed_ext_active(info);
	if (capabilities & CAP_CAPABILITIES2 &&
	    port_info_capabilities2(end_port_info) & CAP2_EXTENDED_SPEEDS2)
		active.extended2 = port_info_speed_ext2_active(info);
	return (struct link_rate){ width_widest(port_info_width_active(info)),
				   speed_fastest(active) };
}

struct link_abilities port_info_abilities(const uint8_t *info, const uint8_t *end_port_info)
{
	uint32_t capabilities = port_info_capabilities(end_port_info);
	struct speed_bits speeds = { .base = port_info_speed_supported(info) };

	if (capabilities & CAP_EXTENDED_SPEEDS)
		speeds.extended = port_info_speed_ext_supported(info);
	if (capabilities & CAP_CAPABILITIES2 &&
	    port_info_capabilities2(end_port_info) & CAP2_EXTENDED_SPEEDS2)
		speeds.extended2 = port_info_speed_ext2_supported(info);
	return (struct link_abilities){ port_info_width_supported(info), speeds };
}

/* Another vendor may mean something else by the attribute's number. */
struct link_rate rate_best(struct link_abilities near, struct link_abilities far)
{
	const struct speed_bits speeds = {
		.base = near.speeds.base & far.speeds.base,
		.extended = near.speeds.extended & far.speeds.extended,
		.extended2 = near.speeds.extended2 & far.speeds.extended2,
		.mellanox = near.speeds.mellanox & far.speeds.mellanox,
	};
	enum link_width width = width_widest(near.widths & far.widths);

	return (struct link_rate){ width, width ? speed_fastest(speeds) : SPEED_SDR };
}

bool rate_may_be_fdr10(const uint8_t *node_info, struct link_rate rate)
{
	return rate.speed == SPEED_QDR &&
	       is_mellanox(node_info_vendor_id(node_info), node_info_device_id(node_info));
}

const char *node_type_name(enum node_type type)
{
	static const char *const names[] = { NULL, "adapter", "switch", "router" };

	return NAME_IN(names, type, "unknown");
}

const char *port_state_name(enum port_state state)
{
	static const char *const names[] = { NULL, "Down", "Init", "Armed", "Active" };

	return NAME_IN(names, state, "unknown");
}

const char *physical_state_name(enum physical_state state)
{
	static const char *const names[] = {
		NULL,
		"Sleep",
		"Polling",
		"Disabled",
		"PortConfigurationTraining",
		"LinkUp",
		"LinkErrorRecovery",
	};

	return NAME_IN(names, state, "unknown");
}
