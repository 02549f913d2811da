/* The attributes of subnet management. */
#pragma once

#include "gsad/wire/mad.h"
#include "gsad/wire/rate.h"

#define SMP_CLASS_VERSION 1
#define SMP_DATA_SIZE UMAD_LEN_SMP_DATA
#define NODE_DESCRIPTION_SIZE 64
#define NODE_INFO_SIZE 40
#define SL2VL_SIZE 8
#define NODE_MAX_PORTS 254

/* Entries in one block of each table. */
#define PKEYS_PER_BLOCK 32
#define VLARB_PER_BLOCK 32
#define LFT_PER_BLOCK 64
#define MFT_PER_BLOCK 32
#define PORTS_PER_MFT_MASK 16

#define LFT_NO_PORT 0xff

enum vlarb_block {
	VLARB_LOW = 1,
	VLARB_HIGH = 3,
};

enum node_type {
	NODE_ADAPTER = 1,
	NODE_SWITCH = 2,
	NODE_ROUTER = 3,
};

enum port_state {
	PORT_UNCHANGED,
	PORT_DOWN,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
};

enum physical_state {
	PHYSICAL_UNCHANGED,
	PHYSICAL_SLEEP,
	PHYSICAL_POLLING,
	PHYSICAL_DISABLED,
	PHYSICAL_TRAINING,
	PHYSICAL_LINK_UP,
};

enum mtu {
	MTU_256 = 1,
	MTU_512,
	MTU_1024,
	MTU_2048,
	MTU_4096,
};

enum sm_state {
	SM_NOT_ACTIVE,
	SM_DISCOVERING,
	SM_STANDBY,
	SM_MASTER,
};

enum port_capability {
	CAP_IS_SM = 1 << 1,
	CAP_TRAP = 1 << 3,
	CAP_SL_MAPPING = 1 << 6,
	CAP_LED_INFO = 1 << 9,
	CAP_SM_DISABLED = 1 << 10,
	CAP_SYSTEM_GUID = 1 << 11,
	CAP_SWITCH_PKEY_TRAP = 1 << 12,
	CAP_EXTENDED_SPEEDS = 1 << 14,
	CAP_CAPABILITIES2 = 1 << 15,
	CAP_CM = 1 << 16,
	CAP_VENDOR_CLASS = 1 << 20,
	CAP_DR_NOTICE = 1 << 21,
	CAP_CAPABILITY_NOTICE = 1 << 22,
	CAP_CLIENT_REREGISTER = 1 << 25,
	CAP_MULTICAST_FDB_TOP = 1 << 30,
};

enum port_capability2 {
	CAP2_PORT_INFO_EXTENDED = 1 << 1,
	CAP2_WIDTH_2X = 1 << 4,
	CAP2_HDR = 1 << 5,
	CAP2_NDR = 1 << 10,
	CAP2_EXTENDED_SPEEDS2 = 1 << 11,
	CAP2_XDR = 1 << 12,
};

#define NODE_DESCRIPTION_FIELDS(F, p) F(p, text, "NodeDesc", 0, 512, TEXT)
DECLARE_LAYOUT(node_description, NODE_DESCRIPTION_FIELDS);

#define NODE_INFO_FIELDS(F, p)                           \
	F(p, base_version, "BaseVers", 0, 8, DECIMAL)    \
	F(p, class_version, "ClassVers", 8, 8, DECIMAL)  \
	F(p, node_type, "NodeType", 16, 8, DECIMAL)      \
	F(p, port_count, "NumPorts", 24, 8, DECIMAL)     \
	F(p, system_guid, "SystemGuid", 32, 64, HEX)     \
	F(p, node_guid, "Guid", 96, 64, HEX)             \
	F(p, port_guid, "PortGuid", 160, 64, HEX)        \
	F(p, partition_cap, "PartCap", 224, 16, DECIMAL) \
	F(p, device_id, "DevId", 240, 16, HEX)           \
	F(p, revision, "Revision", 256, 32, HEX)         \
	F(p, local_port, "LocalPort", 288, 8, DECIMAL)   \
	F(p, vendor_id, "VendorId", 296, 24, HEX)
DECLARE_LAYOUT(node_info, NODE_INFO_FIELDS);

#define PORT_INFO_FIELDS(F, p)                                                          \
	F(p, m_key, "Mkey", 0, 64, KEY)                                                 \
	F(p, gid_prefix, "GidPrefix", 64, 64, HEX)                                      \
	F(p, lid, "Lid", 128, 16, DECIMAL)                                              \
	F(p, sm_lid, "SMLid", 144, 16, DECIMAL)                                         \
	F(p, capabilities, "CapMask", 160, 32, HEX)                                     \
	F(p, diag_code, "DiagCode", 192, 16, HEX)                                       \
	F(p, m_key_lease, "MkeyLeasePeriod", 208, 16, DECIMAL)                          \
	F(p, local_port, "LocalPort", 224, 8, DECIMAL)                                  \
	F(p, width_enabled, "LinkWidthEnabled", 232, 8, DECIMAL)                        \
	F(p, width_supported, "LinkWidthSupported", 240, 8, DECIMAL)                    \
	F(p, width_active, "LinkWidthActive", 248, 8, DECIMAL)                          \
	F(p, speed_supported, "LinkSpeedSupported", 256, 4, DECIMAL)                    \
	F(p, state, "LinkState", 260, 4, DECIMAL)                                       \
	F(p, physical_state, "PhysLinkState", 264, 4, DECIMAL)                          \
	F(p, link_down_default, "LinkDownDefState", 268, 4, DECIMAL)                    \
	F(p, m_key_protection, "ProtectBits", 272, 2, DECIMAL)                          \
	F(p, lmc, "LMC", 277, 3, DECIMAL)                                               \
	F(p, speed_active, "LinkSpeedActive", 280, 4, DECIMAL)                          \
	F(p, speed_enabled, "LinkSpeedEnabled", 284, 4, DECIMAL)                        \
	F(p, neighbor_mtu, "NeighborMTU", 288, 4, DECIMAL)                              \
	F(p, sm_sl, "SMSL", 292, 4, DECIMAL)                                            \
	F(p, vl_cap, "VLCap", 296, 4, DECIMAL)                                          \
	F(p, init_type, "InitType", 300, 4, HEX)                                        \
	F(p, vl_high_limit, "VLHighLimit", 304, 8, DECIMAL)                             \
	F(p, vlarb_high_cap, "VLArbHighCap", 312, 8, DECIMAL)                           \
	F(p, vlarb_low_cap, "VLArbLowCap", 320, 8, DECIMAL)                             \
	F(p, init_reply, "InitReply", 328, 4, HEX)                                      \
	F(p, mtu_cap, "MtuCap", 332, 4, DECIMAL)                                        \
	F(p, vl_stall_count, "VLStallCount", 336, 3, DECIMAL)                           \
	F(p, hoq_life, "HoqLife", 339, 5, DECIMAL)                                      \
	F(p, operational_vls, "OperVLs", 344, 4, DECIMAL)                               \
	F(p, enforce_inbound, "PartEnforceInb", 348, 1, DECIMAL)                        \
	F(p, enforce_outbound, "PartEnforceOutb", 349, 1, DECIMAL)                      \
	F(p, filter_raw_inbound, "FilterRawInb", 350, 1, DECIMAL)                       \
	F(p, filter_raw_outbound, "FilterRawOutb", 351, 1, DECIMAL)                     \
	F(p, m_key_violations, "MkeyViolations", 352, 16, DECIMAL)                      \
	F(p, pkey_violations, "PkeyViolations", 368, 16, DECIMAL)                       \
	F(p, qkey_violations, "QkeyViolations", 384, 16, DECIMAL)                       \
	F(p, guid_cap, "GuidCap", 400, 8, DECIMAL)                                      \
	F(p, client_reregister, "ClientReregister", 408, 1, DECIMAL)                    \
	F(p, pkey_trap_suppression, "McastPkeyTrapSuppressionEnabled", 409, 2, DECIMAL) \
	F(p, subnet_timeout, "SubnetTimeout", 411, 5, DECIMAL)                          \
	F(p, response_time, "RespTimeVal", 419, 5, DECIMAL)                             \
	F(p, local_physical_errors, "LocalPhysErr", 424, 4, DECIMAL)                    \
	F(p, overrun_errors, "OverrunErr", 428, 4, DECIMAL)                             \
	F(p, max_credit_hint, "MaxCreditHint", 432, 16, DECIMAL)                        \
	F(p, speed_ext2_active, "LinkSpeedExtActive2", 449, 2, DECIMAL)                 \
	F(p, speed_ext2_supported, "LinkSpeedExtSupported2", 451, 2, DECIMAL)           \
	F(p, speed_ext2_enabled, "LinkSpeedExtEnabled2", 453, 3, DECIMAL)               \
	F(p, round_trip, "RoundTrip", 456, 24, DECIMAL)                                 \
	F(p, capabilities2, "CapabilityMask2", 480, 16, HEX)                            \
	F(p, speed_ext_active, "LinkSpeedExtActive", 496, 4, DECIMAL)                   \
	F(p, speed_ext_supported, "LinkSpeedExtSupported", 500, 4, DECIMAL)             \
	F(p, speed_ext_enabled, "LinkSpeedExtEnabled", 507, 5, DECIMAL)
DECLARE_LAYOUT(port_info, PORT_INFO_FIELDS);

#define PORT_INFO_EXT_FIELDS(F, p)                                  \
	F(p, capabilities, "CapMask", 0, 32, HEX)                   \
	F(p, fec_active, "FECModeActive", 32, 16, HEX)              \
	F(p, fdr_fec_supported, "FDRFECModeSupported", 48, 16, HEX) \
	F(p, fdr_fec_enabled, "FDRFECModeEnabled", 64, 16, HEX)     \
	F(p, edr_fec_supported, "EDRFECModeSupported", 80, 16, HEX) \
	F(p, edr_fec_enabled, "EDRFECModeEnabled", 96, 16, HEX)
DECLARE_LAYOUT(port_info_ext, PORT_INFO_EXT_FIELDS);

#define MELLANOX_PORT_INFO_FIELDS(F, p)                            \
	F(p, state_change_enable, "StateChangeEnable", 24, 8, HEX) \
	F(p, speed_supported, "LinkSpeedSupported", 56, 8, HEX)    \
	F(p, speed_enabled, "LinkSpeedEnabled", 88, 8, HEX)        \
	F(p, speed_active, "LinkSpeedActive", 120, 8, HEX)
DECLARE_LAYOUT(mellanox_port_info, MELLANOX_PORT_INFO_FIELDS);

#define SWITCH_INFO_FIELDS(F, p)                                             \
	F(p, linear_cap, "LinearFdbCap", 0, 16, DECIMAL)                     \
	F(p, random_cap, "RandomFdbCap", 16, 16, DECIMAL)                    \
	F(p, multicast_cap, "McastFdbCap", 32, 16, DECIMAL)                  \
	F(p, linear_top, "LinearFdbTop", 48, 16, DECIMAL)                    \
	F(p, default_port, "DefPort", 64, 8, DECIMAL)                        \
	F(p, default_multicast_primary, "DefMcastPrimPort", 72, 8, DECIMAL)  \
	F(p, default_multicast_other, "DefMcastNotPrimPort", 80, 8, DECIMAL) \
	F(p, life_time, "LifeTime", 88, 5, DECIMAL)                          \
	F(p, port_state_change, "StateChange", 93, 1, DECIMAL)               \
	F(p, optimized_sl2vl, "OptSLtoVLMapping", 94, 2, DECIMAL)            \
	F(p, lids_per_port, "LidsPerPort", 96, 16, DECIMAL)                  \
	F(p, enforcement_cap, "PartEnforceCap", 112, 16, DECIMAL)            \
	F(p, can_enforce_inbound, "InboundPartEnf", 128, 1, DECIMAL)         \
	F(p, can_enforce_outbound, "OutboundPartEnf", 129, 1, DECIMAL)       \
	F(p, can_filter_inbound, "FilterRawInbound", 130, 1, DECIMAL)        \
	F(p, can_filter_outbound, "FilterRawOutbound", 131, 1, DECIMAL)      \
	F(p, enhanced_port0, "EnhancedPort0", 132, 1, DECIMAL)               \
	F(p, multicast_top, "MulticastFDBTop", 144, 16, HEX)
DECLARE_LAYOUT(switch_info, SWITCH_INFO_FIELDS);

#define SM_INFO_FIELDS(F, p)                           \
	F(p, guid, "SmInfoGuid", 0, 64, HEX)           \
	F(p, key, "SmInfoKey", 64, 64, KEY)            \
	F(p, activity, "SmActivity", 128, 32, DECIMAL) \
	F(p, priority, "SmPriority", 160, 4, DECIMAL)  \
	F(p, state, "SmState", 164, 4, DECIMAL)
DECLARE_LAYOUT(sm_info, SM_INFO_FIELDS);

#define LED_INFO_FIELDS(F, p) F(p, lit, "LedMask", 0, 1, DECIMAL)
DECLARE_LAYOUT(led_info, LED_INFO_FIELDS);

/*
 * The rate that a PortInfo shows. The extended speeds count only if @end_port_info announces
 * them; on a switch that is port 0's. @mellanox_active is 0 if it was not read.
 */
struct link_rate port_info_rate(const uint8_t *info, const uint8_t *end_port_info,
				uint8_t mellanox_active);

/* The widths and speeds that a port supports. A zeroed one is not known. */
struct link_abilities {
	uint8_t widths;
	struct speed_bits speeds;
};

/* What a PortInfo shows as supported, but for FDR10. */
struct link_abilities port_info_abilities(const uint8_t *info, const uint8_t *end_port_info);

/* The best that both support; zeroed if either is not known. */
struct link_rate rate_best(struct link_abilities near, struct link_abilities far);

/* Whether a link that reads as @rate may be FDR10, which only Mellanox's attribute shows. */
bool rate_may_be_fdr10(const uint8_t *node_info, struct link_rate rate);

/* "adapter", "Active", "LinkUp"; "unknown" for other values. */
const char *node_type_name(enum node_type type);
const char *port_state_name(enum port_state state);
const char *physical_state_name(enum physical_state state);
