#include "commands.h"
#include "subject.h"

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
			json_array_append_new(list, json_string(names[bit]));
	return list;
}

static int run(struct query *query)
{
	uint8_t info[SMP_DATA_SIZE];
	struct subject subject;
	struct link_rate rate;
	json_t *result;
	int err = subject_find(query, &subject);

	if (!err)
		err = subject_get(query, &subject, UMAD_SM_ATTR_PORT_INFO, subject.port, info);
	if (!err)
		err = smp_get_rate(query, &subject.to, subject.node_info, subject.port, info,
				   &rate);
	if (err)
		return err;

	result = json_of({ "port", json_count(subject.port) }, { "rate", json_link_rate(rate) });
	json_merge(result, query_fields(query, &port_info_layout, info));
	json_object_set_new(result, "capability_names", capability_names(info));
	return query_print(query, result);
}

const struct query_command ibquery_portinfo = {
	.cli = {
		.name = "portinfo",
		.arguments = "DEST [PORT]",
		.summary = "show a port's state, rate and settings",
		.example = "ibquery portinfo leaf0 3",
	},
	.run = run,
};
