/* The commands that show a node's SMP attributes. */
#include "commands.h"
#include "gsad/wire/pma.h"
#include "output.h"
#include "resolve.h"

#define PKEY_PORT_SHIFT 16
#define VLARB_BLOCK_SHIFT 16
#define SL2VL_INPUT_SHIFT 8

/* DEST and PORT, with the node's NodeInfo. */
struct subject {
	struct destination to;
	uint8_t node_info[SMP_DATA_SIZE];
	bool is_switch;
	uint8_t port; /* by default the end port that answers */
};

static int find_subject(struct query *query, struct subject *subject)
{
	const uint8_t *info = subject->node_info;
	int port, err = parse_port_argument(query, query->arguments[1], &port);

	if (!err)
		err = resolve_destination(query, query->arguments[0], port, &subject->to);
	if (!err)
		err = smp_get(query, &subject->to, UMAD_SM_ATTR_NODE_INFO, 0, subject->node_info);
	if (err)
		return err;

	subject->is_switch = node_info_node_type(info) == NODE_SWITCH;
	if (port > 0)
		subject->port = (uint8_t)port;
	else
		subject->port = subject->is_switch ? 0 : node_info_local_port(info);
	return 0;
}

static int subject_get(struct query *query, const struct subject *subject, uint16_t attribute,
		       uint32_t modifier, uint8_t data[static SMP_DATA_SIZE])
{
	uint8_t port_count = node_info_port_count(subject->node_info);
	int err = smp_get(query, &subject->to, attribute, modifier, data);

	if (err == -EREMOTEIO && subject->port > port_count)
		error_format(&query->error, "%s; its last port is %u", query->error.text,
			     port_count);
	else if (err == -EREMOTEIO && attribute == UMAD_SM_ATTR_SWITCH_INFO && !subject->is_switch)
		error_format(&query->error, "%s; it is no switch", query->error.text);
	return err;
}

/* For tables: an adapter shows those of the port that a request arrives at, whatever it asks. */
static int find_table_subject(struct query *query, struct subject *subject,
			      uint8_t port_info[static SMP_DATA_SIZE])
{
	int err = find_subject(query, subject);

	if (!err)
		err = subject_get(query, subject, UMAD_SM_ATTR_PORT_INFO, subject->port, port_info);
	if (err || subject->is_switch || subject->port == node_info_local_port(subject->node_info))
		return err;
	return query_fail(query, EINVAL,
			  "DEST leads to port %u, and an adapter shows only that port's tables; "
			  "give the LID or GUID of port %u",
			  node_info_local_port(subject->node_info), subject->port);
}

int command_nodeinfo(struct query *query)
{
	struct subject subject;
	int err = find_subject(query, &subject);

	if (err)
		return err;
	return output_result(query, output_fields(query, &node_info_layout, subject.node_info));
}

int command_nodedesc(struct query *query)
{
	uint8_t text[SMP_DATA_SIZE];
	struct subject subject;
	int err = find_subject(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_NODE_DESC, 0, text);
	if (err)
		return err;
	return output_result(
		query, json_pack("{so}", "description", json_text((char *)text, sizeof(text))));
}

int command_switchinfo(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = find_subject(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_SWITCH_INFO, 0, info);
	return err ? err : output_result(query, output_fields(query, &switch_info_layout, info));
}

static json_t *capability_names(const uint8_t *info)
{
	static const char *const names[] = {
		/* clang-format off */
		[1] = "IsSM", "IsNoticeSupported", "IsTrapSupported", "IsOptionalIPDSupported",
		"IsAutomaticMigrationSupported", "IsSLMappingSupported", "IsMKeyNVRAM",
		"IsPKeyNVRAM", "IsLedInfoSupported", "IsSMdisabled", "IsSystemImageGUIDsupported",
		"IsPkeySwitchExternalPortTrapSupported", "IsCableInfoSupported",
		"IsExtendedSpeedsSupported", "IsCapabilityMask2Supported",
		"IsCommunicationManagementSupported", "IsSNMPTunnelingSupported",
		"IsReinitSupported", "IsDeviceManagementSupported", "IsVendorClassSupported",
		"IsDRNoticeSupported", "IsCapabilityMaskNoticeSupported",
		"IsBootManagementSupported", "IsLinkRoundTripLatencySupported",
		"IsClientRegistrationSupported", "IsOtherLocalChangesNoticeSupported",
		"IsLinkSpeedWidthPairsTableSupported", "IsVendorSpecificMadsTableSupported",
		"IsMcastPkeyTrapSuppressionSupported", "IsMulticastFDBTopSupported",
		"IsHierarchyInfoSupported",
		/* CapabilityMask2 */
		"IsSetNodeDescriptionSupported", "IsPortInfoExtendedSupported",
		"IsVirtualizationSupported", "IsSwitchPortStateTableSupported",
		"IsLinkWidth2xSupported", "IsLinkSpeedHDRSupported", "IsMKeyProtectBitsExtSupported",
		"IsEnhancedTrap128Supported", "IsPartitionTopSupported",
		"IsEnhancedQoSArbiterSupported", "IsLinkSpeedNDRSupported",
		"IsExtendedSpeeds2Supported", "IsLinkSpeedXDRSupported",
		/* clang-format on */
	};
	uint64_t mask = port_info_capabilities(info);
	json_t *list = json_array();

	if (mask & CAP_CAPABILITIES2)
		mask |= (uint64_t)port_info_capabilities2(info) << 32;
	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++)
		if (mask & BIT(bit) && names[bit])
			list = with_element(list, json_string(names[bit]));
	return list;
}

int command_portinfo(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	struct link_rate rate;
	json_t *result;
	int err = find_subject(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_PORT_INFO, subject.port, info);
	if (!err)
		err = smp_get_rate(query, &subject.to, subject.node_info, subject.port, info,
				   &rate);
	if (err)
		return err;

	result = json_pack("{siso}", "port", subject.port, "rate", json_link_rate(rate));
	result = with_members(result, output_fields(query, &port_info_layout, info));
	return output_result(query,
			     with_member(result, "capability_names", capability_names(info)));
}

/* A table that is read in blocks. */
struct table {
	uint16_t attribute;
	uint32_t first_modifier;
	uint32_t modifier_step;
	unsigned int entry_bits;
	unsigned int capacity;
	/* Returns false for an entry that is not in use. */
	bool (*describe)(uint64_t entry, json_t **members);
};

static int read_table(struct query *query, const struct subject *subject, const struct table *table,
		      json_t **rows)
{
	unsigned int per_block = 8 * SMP_DATA_SIZE / table->entry_bits;
	uint8_t block[SMP_DATA_SIZE];

	*rows = json_array();
	for (unsigned int i = 0; i < table->capacity; i++) {
		uint32_t modifier = table->first_modifier + i / per_block * table->modifier_step;
		int err = i % per_block
				  ? 0
				  : subject_get(query, subject, table->attribute, modifier, block);
		json_t *members;

		if (err) {
			json_decref(*rows);
			return err;
		}
		if (table->describe(
			    bits_get(block, i % per_block * table->entry_bits, table->entry_bits),
			    &members))
			*rows = with_element(*rows,
					     with_members(json_pack("{si}", "index", i), members));
	}
	return 0;
}

static int show_table(struct query *query, const struct subject *subject, const struct table *table,
		      const char *name)
{
	json_t *rows;
	int err = read_table(query, subject, table, &rows);

	if (err)
		return err;
	return output_result(query, json_pack("{sisiso}", "port", subject->port, "capacity",
					      table->capacity, name, rows));
}

static bool describe_guid(uint64_t guid, json_t **members)
{
	if (guid)
		*members = json_pack("{so}", "guid", json_identifier(guid));
	return guid;
}

int command_guids(struct query *query)
{
	struct table table = { UMAD_SM_ATTR_GUID_INFO, 0, 1, 64, 0, describe_guid };
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = find_table_subject(query, &subject, info);

	if (!err && subject.is_switch && subject.port) {
		subject.port = 0;
		err = subject_get(query, &subject, UMAD_SM_ATTR_PORT_INFO, 0, info);
	}
	if (err)
		return err;
	table.capacity = port_info_guid_cap(info);
	return show_table(query, &subject, &table, "guids");
}

static bool describe_pkey(uint64_t pkey, json_t **members)
{
	if (pkey & PKEY_BASE_MASK)
		*members = json_pack("{soss}", "pkey", json_sprintf("0x%04x", (unsigned int)pkey),
				     "membership", pkey & PKEY_FULL_MEMBER ? "full" : "limited");
	return pkey & PKEY_BASE_MASK;
}

int command_pkeys(struct query *query)
{
	struct table table = { UMAD_SM_ATTR_PKEY_TABLE, 0, 1, 16, 0, describe_pkey };
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	int err = find_table_subject(query, &subject, info);

	if (err)
		return err;
	table.capacity = node_info_partition_cap(subject.node_info);
	if (subject.is_switch && subject.port) {
		err = subject_get(query, &subject, UMAD_SM_ATTR_SWITCH_INFO, 0, info);
		if (err)
			return err;
		table.capacity = switch_info_enforcement_cap(info);
		table.first_modifier = (uint32_t)subject.port << PKEY_PORT_SHIFT;
	}
	return show_table(query, &subject, &table, "pkeys");
}

static bool describe_weight(uint64_t entry, json_t **members)
{
	*members =
		json_pack("{sisi}", "vl", (int)(entry >> 8 & 0xf), "weight", (int)(entry & 0xff));
	return true;
}

static int read_vlarb(struct query *query, const struct subject *subject, enum vlarb_block block,
		      uint8_t capacity, json_t **rows)
{
	const struct table table = {
		.attribute = UMAD_SM_ATTR_VL_ARB_TABLE,
		.first_modifier =
			block << VLARB_BLOCK_SHIFT | (subject->is_switch ? subject->port : 0),
		.modifier_step = 1 << VLARB_BLOCK_SHIFT,
		.entry_bits = 16,
		.capacity = MIN(capacity, 2 * VLARB_PER_BLOCK),
		.describe = describe_weight,
	};

	return read_table(query, subject, &table, rows);
}

int command_vlarb(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	json_t *low, *high;
	int err = find_table_subject(query, &subject, info);

	if (!err)
		err = read_vlarb(query, &subject, VLARB_LOW, port_info_vlarb_low_cap(info), &low);
	if (err)
		return err;
	err = read_vlarb(query, &subject, VLARB_HIGH, port_info_vlarb_high_cap(info), &high);
	if (err) {
		json_decref(low);
		return err;
	}
	return output_result(query,
			     json_pack("{sisisoso}", "port", subject.port, "high_limit",
				       port_info_vl_high_limit(info), "low", low, "high", high));
}

static json_t *mapping_json(json_t *input, const uint8_t table[static SL2VL_SIZE])
{
	json_t *vls = json_array();

	for (unsigned int sl = 0; sl < SL_COUNT; sl++)
		vls = with_element(vls, json_count(bits_get(table, 4 * sl, 4)));
	return json_pack("{soso}", "input_port", input, "vls", vls);
}

int command_sl2vl(struct query *query)
{
	uint8_t data[SMP_DATA_SIZE];
	struct subject subject;
	unsigned int last_input;
	json_t *rows;
	int err = find_table_subject(query, &subject, data);

	if (err)
		return err;
	rows = json_array();
	last_input = subject.is_switch ? node_info_port_count(subject.node_info) : 0;
	for (unsigned int input = 0; input <= last_input; input++) {
		err = subject_get(query, &subject, UMAD_SM_ATTR_SLVL_TABLE,
				  subject.is_switch ? input << SL2VL_INPUT_SHIFT | subject.port : 0,
				  data);
		if (err) {
			json_decref(rows);
			return err;
		}
		rows = with_element(
			rows,
			mapping_json(subject.is_switch ? json_integer(input) : json_null(), data));
	}
	return output_result(query, json_pack("{siso}", "port", subject.port, "mappings", rows));
}
