/* Words for coded fields. They go by label, so a record that repeats a field gets them too. */
#include <inttypes.h>
#include <strings.h>

#include "gsad/io/layout_json.h"
#include "gsad/wire/smp.h"

#define SMALLEST_MTU 256

static json_t *word(const char *name, uint64_t code)
{
	if (!name || !strcmp(name, "unknown"))
		return json_sprintf("unknown (%" PRIu64 ")", code);
	return json_string(name);
}

static json_t *node_type(uint64_t code)
{
	return word(node_type_name((enum node_type)code), code);
}

static json_t *port_state(uint64_t code)
{
	return word(port_state_name((enum port_state)code), code);
}

static json_t *physical_state(uint64_t code)
{
	return word(physical_state_name((enum physical_state)code), code);
}

static json_t *sm_state(uint64_t code)
{
	static const char *const names[] = { "NotActive", "Discovering", "Standby", "Master" };

	return word(NAME_IN(names, code, NULL), code);
}

static json_t *virtual_lanes(uint64_t code)
{
	static const char *const names[] = { NULL, "VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14" };

	return word(NAME_IN(names, code, NULL), code);
}

static json_t *notice_type(uint64_t code)
{
	static const char *const names[] = {
		"fatal", "urgent", "security", "subnet management", "informational",
	};

	return word(NAME_IN(names, code, NULL), code);
}

static json_t *notice_producer(uint64_t code)
{
	static const char *const names[] = { NULL, "adapter", "switch", "router", "manager" };

	return word(NAME_IN(names, code, NULL), code);
}

static json_t *selector(uint64_t code)
{
	static const char *const names[] = { "greater", "less", "exactly", "best" };

	return word(NAME_IN(names, code, NULL), code);
}

static json_t *mtu(uint64_t code)
{
	if (code < MTU_256 || code > MTU_4096)
		return json_null();
	return json_integer(SMALLEST_MTU << (code - MTU_256));
}

static json_t *rate(uint64_t code)
{
	uint32_t mbps = rate_code_mbps((uint8_t)code);

	return mbps ? json_sprintf("%g Gb/s", mbps / 1000.0) : word(NULL, code);
}

static json_t *width(uint64_t code)
{
	unsigned int lanes = width_lanes((enum link_width)code);

	return lanes ? json_sprintf("%ux", lanes) : word(NULL, code);
}

static json_t *append(json_t *array, json_t *value)
{
	if (!json_array_append_new(array, value))
		return array;
	json_decref(array);
	return NULL;
}

static json_t *widths(uint64_t mask)
{
	static const enum link_width order[] = {
		WIDTH_1X, WIDTH_2X, WIDTH_4X, WIDTH_8X, WIDTH_12X,
	};
	json_t *names = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (mask & order[i])
			names = append(names, width(order[i]));
	return names;
}

static json_t *speed_names(struct speed_bits bits)
{
	json_t *names = json_array();

	for (unsigned int speed = 0; speed < SPEED_COUNT; speed++)
		if (speed_in(bits, speed))
			names = append(names, json_string(speed_table[speed].name));
	return names;
}

static json_t *speed_name(struct speed_bits bits)
{
	enum link_speed speed = speed_fastest(bits);

	return speed_in(bits, speed) ? json_string(speed_table[speed].name) : json_null();
}

static json_t *speed(uint64_t code)
{
	return speed_name((struct speed_bits){ .base = (uint8_t)code });
}

static json_t *speeds(uint64_t mask)
{
	return speed_names((struct speed_bits){ .base = (uint8_t)mask });
}

static json_t *speed_ext(uint64_t code)
{
	return speed_name((struct speed_bits){ .extended = (uint8_t)code });
}

static json_t *speeds_ext(uint64_t mask)
{
	return speed_names((struct speed_bits){ .extended = (uint8_t)mask });
}

static json_t *speed_ext2(uint64_t code)
{
	return speed_name((struct speed_bits){ .extended2 = (uint8_t)code });
}

static json_t *speeds_ext2(uint64_t mask)
{
	return speed_names((struct speed_bits){ .extended2 = (uint8_t)mask });
}

static const struct {
	const char *label;
	json_t *(*words)(uint64_t code);
} vocabulary[] = {
	{ "NodeType", node_type },
	{ "LinkState", port_state },
	{ "PhysLinkState", physical_state },
	{ "LinkDownDefState", physical_state },
	{ "LinkWidthActive", width },
	{ "LinkWidthEnabled", widths },
	{ "LinkWidthSupported", widths },
	{ "LinkSpeedActive", speed },
	{ "LinkSpeedEnabled", speeds },
	{ "LinkSpeedSupported", speeds },
	{ "LinkSpeedExtActive", speed_ext },
	{ "LinkSpeedExtEnabled", speeds_ext },
	{ "LinkSpeedExtSupported", speeds_ext },
	{ "LinkSpeedExtActive2", speed_ext2 },
	{ "LinkSpeedExtEnabled2", speeds_ext2 },
	{ "LinkSpeedExtSupported2", speeds_ext2 },
	{ "NeighborMTU", mtu },
	{ "MtuCap", mtu },
	{ "VLCap", virtual_lanes },
	{ "OperVLs", virtual_lanes },
	{ "SmState", sm_state },
	{ "NoticeType", notice_type },
	{ "NoticeProducerType", notice_producer },
	{ "MTU", mtu },
	{ "Rate", rate },
	{ "MTUSelector", selector },
	{ "RateSelector", selector },
	{ "PacketLifeTimeSelector", selector },
};

json_t *field_words(const struct field *field, uint64_t code, bool *has_words)
{
	*has_words = true;
	for (size_t i = 0; field->format == FIELD_DECIMAL && i < ARRAY_SIZE(vocabulary); i++)
		if (!strcasecmp(field->label, vocabulary[i].label))
			return vocabulary[i].words(code);
	*has_words = false;
	return NULL;
}
