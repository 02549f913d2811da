#include "snapshot.h"

#define MAX_LMC 7
#define MAX_NIBBLE 15

/* clang-format off */
#define MEMBER(type, name, field, ...) \
	{ name, offsetof(struct type, field), sizeof(((struct type *)0)->field), __VA_ARGS__ }
#define OBJECT(name, word, ...)							\
	static const struct member name##_members[] = { __VA_ARGS__ };		\
	const struct object name##_object = { word, name##_members, ARRAY_SIZE(name##_members) }

OBJECT(fabric, "fabric",
	MEMBER(fabric, "taken_at", taken_at, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric, "origin", origin, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric, "origin_port", origin_port, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric, "parts", have, MEMBER_PARTS, 0, 0));

#define NODE(...) MEMBER(fabric_node, __VA_ARGS__)
OBJECT(node, "node",
	NODE("index", index, MEMBER_DECIMAL, 0, 0),
	NODE("description", description, MEMBER_TEXT, 0, PART_DESCRIPTION),
	NODE("type", type, MEMBER_DECIMAL, NODE_ROUTER, 0),
	NODE("ports", port_count, MEMBER_DECIMAL, NODE_MAX_PORTS, 0),
	NODE("guid", guid, MEMBER_HEX, 0, 0),
	NODE("system_guid", system_guid, MEMBER_HEX, 0, 0),
	NODE("vendor", vendor_id, MEMBER_HEX, 0xffffff, 0),
	NODE("device", device_id, MEMBER_HEX, 0, 0),
	NODE("revision", revision, MEMBER_HEX, 0, PART_NODE_INFO),
	NODE("partition_cap", partition_cap, MEMBER_DECIMAL, 0, PART_NODE_INFO),
	NODE("enhanced_port0", enhanced_port0, MEMBER_DECIMAL, true, 0),
	NODE("adaptive", adaptive, MEMBER_DECIMAL, true, PART_ADAPTIVE),
	NODE("firmware_major", firmware.major, MEMBER_DECIMAL, 0, PART_FIRMWARE),
	NODE("firmware_minor", firmware.minor, MEMBER_DECIMAL, 0, PART_FIRMWARE),
	NODE("firmware_sub_minor", firmware.sub_minor, MEMBER_DECIMAL, 0, PART_FIRMWARE));

#define PORT(...) MEMBER(fabric_port, __VA_ARGS__)
OBJECT(port, "port",
	PORT("number", number, MEMBER_DECIMAL, 0, 0),
	PORT("guid", guid, MEMBER_HEX, 0, 0),
	PORT("lid", lid, MEMBER_DECIMAL, LID_UNICAST_MAX, 0),
	PORT("lmc", lmc, MEMBER_DECIMAL, MAX_LMC, 0),
	PORT("state", state, MEMBER_DECIMAL, MAX_NIBBLE, 0),
	PORT("physical_state", physical_state, MEMBER_DECIMAL, MAX_NIBBLE, 0),
	PORT("peer", peer, MEMBER_DECIMAL, 0, 0),
	PORT("peer_port", peer_port, MEMBER_DECIMAL, 0, 0),
	PORT("rate", rate, MEMBER_RATE, 0, 0),
	PORT("widths", widths, MEMBER_HEX, 0, PART_SUPPORTED),
	PORT("speeds", speeds.base, MEMBER_HEX, MAX_NIBBLE, 0),
	PORT("speeds_ext", speeds.extended, MEMBER_HEX, MAX_NIBBLE, 0),
	PORT("speeds_ext2", speeds.extended2, MEMBER_HEX, MAX_NIBBLE, 0),
	PORT("speeds_mellanox", speeds.mellanox, MEMBER_HEX, 0, 0));

OBJECT(manager, "manager",
	MEMBER(fabric_manager, "node", node, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric_manager, "port", port, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric_manager, "state", state, MEMBER_DECIMAL, MAX_NIBBLE, 0),
	MEMBER(fabric_manager, "priority", priority, MEMBER_DECIMAL, MAX_NIBBLE, 0),
	MEMBER(fabric_manager, "activity", activity, MEMBER_DECIMAL, 0, 0));

OBJECT(gap, "gap",
	MEMBER(fabric_gap, "node", node, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric_gap, "port", port, MEMBER_DECIMAL, 0, 0),
	MEMBER(fabric_gap, "part", part, MEMBER_PARTS, 0, 0),
	MEMBER(fabric_gap, "reason", reason, MEMBER_REASON, 0, 0),
	MEMBER(fabric_gap, "status", status, MEMBER_HEX, 0, 0));

OBJECT(member, "member",
	MEMBER(fabric_member, "mlid", mlid, MEMBER_HEX, 0, 0),
	MEMBER(fabric_member, "lid", lid, MEMBER_DECIMAL, LID_UNICAST_MAX, 0));

OBJECT(path, "path",
	MEMBER(fabric_path, "slid", slid, MEMBER_DECIMAL, LID_UNICAST_MAX, 0),
	MEMBER(fabric_path, "dlid", dlid, MEMBER_DECIMAL, LID_UNICAST_MAX, 0),
	MEMBER(fabric_path, "sl", sl, MEMBER_DECIMAL, 0, 0));

const char *const part_words[] = {
	"node_info", "description", "switch_info", "firmware", "lft", "mft", "adaptive",
	"port_info", "supported", "counters", "pkeys", "sl2vl", "managers", "members", "paths",
};

const char *const reason_words[] = {
	"no_answer", "refused", "impossible", "too_far", "too_many", "no_lid", "not_active",
	"over_budget",
};
/* clang-format on */

uint64_t member_get(const struct member *member, const void *object)
{
	const void *field = (const char *)object + member->offset;

	switch (member->size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)field;
	case sizeof(uint16_t):
		return *(const uint16_t *)field;
	case sizeof(uint32_t):
		return *(const uint32_t *)field;
	default:
		return *(const uint64_t *)field;
	}
}

void member_set(const struct member *member, void *object, uint64_t value)
{
	void *field = (char *)object + member->offset;

	switch (member->size) {
	case sizeof(uint8_t):
		*(uint8_t *)field = (uint8_t)value;
		break;
	case sizeof(uint16_t):
		*(uint16_t *)field = (uint16_t)value;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)field = (uint32_t)value;
		break;
	default:
		*(uint64_t *)field = value;
	}
}
