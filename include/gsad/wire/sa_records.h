/*
 * The SA's records. A row's number is its bit in the component mask, so reserved fields have rows
 * too. PortInfo's fields are the exception: ask sa_component().
 */
#pragma once

#include "gsad/wire/notice.h"
#include "gsad/wire/smp.h"

/* The rows of another attribute, @base bits into the record. */
#define SA_EMBED(FIELDS, F, p, base) FIELDS(SA_EMBED_ROW, (F, p, base))
#define SA_EMBED_ROW(context, ...) SA_EMBED_CALL(SA_EMBED_UNPACK context, __VA_ARGS__)
#define SA_EMBED_UNPACK(...) __VA_ARGS__
#define SA_EMBED_CALL(...) SA_EMBED_SHIFT(__VA_ARGS__)
#define SA_EMBED_SHIFT(F, p, base, name, label, offset, width, format) \
	F(p, name, label, (base) + (offset), width, format)

/* Where the embedded attribute starts, in bytes. */
#define SA_ATTRIBUTE_OFFSET 4
#define INFORM_RECORD_INFO_OFFSET 24

#define PATH_RECORD_SIZE 64
#define MULTIPATH_GIDS_OFFSET 24
#define MEMBER_RECORD_SIZE 56
#define SERVICE_RECORD_SIZE 176
#define SERVICE_NAME_SIZE 64
#define SERVICE_KEY_SIZE 16
#define INFORM_INFO_SIZE 36

#define SERVICE_LEASE_FOREVER UINT32_MAX
#define HOP_LIMIT_MAX 0xff

/* InformInfo's wildcards, for LID, type and trap number, and for the producer. */
#define INFORM_ANY 0xffff
#define INFORM_ANY_PRODUCER 0xffffff

/* In PortInfoRecord's Options: the requester knows of extended speeds. */
#define PORT_RECORD_EXTENDED_SPEEDS 0x80
/* In its modifier: the capability masks match if they have at least the template's bits. */
#define PORT_RECORD_MATCH_BITS (UINT32_C(1) << 31)

#define NODE_RECORD_FIELDS(F, p)              \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, reserved1, "", 16, 16, RESERVED) \
	SA_EMBED(NODE_INFO_FIELDS, F, p, 32)  \
	F(p, description, "NodeDescription", 352, 512, TEXT)
DECLARE_LAYOUT(node_record, NODE_RECORD_FIELDS);

#define PORT_RECORD_FIELDS(F, p)                         \
	F(p, end_port_lid, "EndPortLid", 0, 16, DECIMAL) \
	F(p, port, "PortNum", 16, 8, DECIMAL)            \
	F(p, options, "Options", 24, 8, HEX)             \
	SA_EMBED(PORT_INFO_FIELDS, F, p, 32)
DECLARE_LAYOUT(port_record, PORT_RECORD_FIELDS);

#define SL2VL_RECORD_FIELDS(F, p)                 \
	F(p, lid, "LID", 0, 16, DECIMAL)          \
	F(p, in_port, "InPort", 16, 8, DECIMAL)   \
	F(p, out_port, "OutPort", 24, 8, DECIMAL) \
	F(p, reserved1, "", 32, 32, RESERVED)     \
	F(p, vls, "SLtoVL", 64, 64, BYTES)
DECLARE_LAYOUT(sl2vl_record, SL2VL_RECORD_FIELDS);

#define SWITCH_RECORD_FIELDS(F, p)            \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, reserved1, "", 16, 16, RESERVED) \
	SA_EMBED(SWITCH_INFO_FIELDS, F, p, 32)
DECLARE_LAYOUT(switch_record, SWITCH_RECORD_FIELDS);

#define LFT_RECORD_FIELDS(F, p)               \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, block, "Block", 16, 16, DECIMAL) \
	F(p, reserved1, "", 32, 32, RESERVED) \
	F(p, ports, "LinearForwardingTable", 64, 512, BYTES)
DECLARE_LAYOUT(lft_record, LFT_RECORD_FIELDS);

#define MFT_RECORD_FIELDS(F, p)                    \
	F(p, lid, "LID", 0, 16, DECIMAL)           \
	F(p, position, "Position", 16, 4, DECIMAL) \
	F(p, reserved1, "", 20, 3, RESERVED)       \
	F(p, block, "Block", 23, 9, DECIMAL)       \
	F(p, reserved2, "", 32, 32, RESERVED)      \
	F(p, port_masks, "MulticastForwardingTable", 64, 512, BYTES)
DECLARE_LAYOUT(mft_record, MFT_RECORD_FIELDS);

#define SM_RECORD_FIELDS(F, p)                \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, reserved1, "", 16, 16, RESERVED) \
	SA_EMBED(SM_INFO_FIELDS, F, p, 32)
DECLARE_LAYOUT(sm_record, SM_RECORD_FIELDS);

#define LINK_RECORD_FIELDS(F, p)                    \
	F(p, from_lid, "FromLID", 0, 16, DECIMAL)   \
	F(p, from_port, "FromPort", 16, 8, DECIMAL) \
	F(p, to_port, "ToPort", 24, 8, DECIMAL)     \
	F(p, to_lid, "ToLID", 32, 16, DECIMAL)
DECLARE_LAYOUT(link_record, LINK_RECORD_FIELDS);

#define GUID_RECORD_FIELDS(F, p)              \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, block, "Block", 16, 8, DECIMAL)  \
	F(p, reserved1, "", 24, 8, RESERVED)  \
	F(p, reserved2, "", 32, 32, RESERVED) \
	F(p, guid0, "GUID0", 64, 64, HEX)     \
	F(p, guid1, "GUID1", 128, 64, HEX)    \
	F(p, guid2, "GUID2", 192, 64, HEX)    \
	F(p, guid3, "GUID3", 256, 64, HEX)    \
	F(p, guid4, "GUID4", 320, 64, HEX)    \
	F(p, guid5, "GUID5", 384, 64, HEX)    \
	F(p, guid6, "GUID6", 448, 64, HEX)    \
	F(p, guid7, "GUID7", 512, 64, HEX)
DECLARE_LAYOUT(guid_record, GUID_RECORD_FIELDS);

#define PKEY_RECORD_FIELDS(F, p)              \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, block, "Block", 16, 16, DECIMAL) \
	F(p, port, "Port", 32, 8, DECIMAL)    \
	F(p, reserved1, "", 40, 24, RESERVED) \
	F(p, pkeys, "P_KeyTable", 64, 512, SECRET)
DECLARE_LAYOUT(pkey_record, PKEY_RECORD_FIELDS);

#define VLARB_RECORD_FIELDS(F, p)             \
	F(p, lid, "LID", 0, 16, DECIMAL)      \
	F(p, port, "Port", 16, 8, DECIMAL)    \
	F(p, block, "Block", 24, 8, DECIMAL)  \
	F(p, reserved1, "", 32, 32, RESERVED) \
	F(p, entries, "VLArbitrationTable", 64, 512, BYTES)
DECLARE_LAYOUT(vlarb_record, VLARB_RECORD_FIELDS);

/* ServiceID has two components, for its top byte and for the rest. */
#define PATH_RECORD_FIELDS(F, p)                                              \
	F(p, service_id, "ServiceID", 0, 64, HEX)                             \
	F(p, service_id_rest, "", 8, 56, RESERVED)                            \
	F(p, dgid, "DGID", 64, 128, GID)                                      \
	F(p, sgid, "SGID", 192, 128, GID)                                     \
	F(p, dlid, "DLID", 320, 16, DECIMAL)                                  \
	F(p, slid, "SLID", 336, 16, DECIMAL)                                  \
	F(p, raw_traffic, "RawTraffic", 352, 1, DECIMAL)                      \
	F(p, reserved1, "", 353, 3, RESERVED)                                 \
	F(p, flow_label, "FlowLabel", 356, 20, HEX)                           \
	F(p, hop_limit, "HopLimit", 376, 8, DECIMAL)                          \
	F(p, traffic_class, "TClass", 384, 8, DECIMAL)                        \
	F(p, reversible, "Reversible", 392, 1, DECIMAL)                       \
	F(p, path_count, "NumbPath", 393, 7, DECIMAL)                         \
	F(p, pkey, "P_Key", 400, 16, KEY)                                     \
	F(p, qos_class, "QoSClass", 416, 12, DECIMAL)                         \
	F(p, sl, "SL", 428, 4, DECIMAL)                                       \
	F(p, mtu_selector, "MTUSelector", 432, 2, DECIMAL)                    \
	F(p, mtu, "MTU", 434, 6, DECIMAL)                                     \
	F(p, rate_selector, "RateSelector", 440, 2, DECIMAL)                  \
	F(p, rate, "Rate", 442, 6, DECIMAL)                                   \
	F(p, packet_life_selector, "PacketLifeTimeSelector", 448, 2, DECIMAL) \
	F(p, packet_life, "PacketLifeTime", 450, 6, DECIMAL)                  \
	F(p, preference, "Preference", 456, 8, DECIMAL)
DECLARE_LAYOUT(path_record, PATH_RECORD_FIELDS);

/* The source GIDs follow, and then the destination GIDs. */
#define MULTIPATH_RECORD_FIELDS(F, p)                                        \
	F(p, raw_traffic, "RawTraffic", 0, 1, DECIMAL)                       \
	F(p, reserved1, "", 1, 3, RESERVED)                                  \
	F(p, flow_label, "FlowLabel", 4, 20, HEX)                            \
	F(p, hop_limit, "HopLimit", 24, 8, DECIMAL)                          \
	F(p, traffic_class, "TClass", 32, 8, DECIMAL)                        \
	F(p, reversible, "Reversible", 40, 1, DECIMAL)                       \
	F(p, path_count, "NumbPath", 41, 7, DECIMAL)                         \
	F(p, pkey, "P_Key", 48, 16, KEY)                                     \
	F(p, qos_class, "QoSClass", 64, 12, DECIMAL)                         \
	F(p, sl, "SL", 76, 4, DECIMAL)                                       \
	F(p, mtu_selector, "MTUSelector", 80, 2, DECIMAL)                    \
	F(p, mtu, "MTU", 82, 6, DECIMAL)                                     \
	F(p, rate_selector, "RateSelector", 88, 2, DECIMAL)                  \
	F(p, rate, "Rate", 90, 6, DECIMAL)                                   \
	F(p, packet_life_selector, "PacketLifeTimeSelector", 96, 2, DECIMAL) \
	F(p, packet_life, "PacketLifeTime", 98, 6, DECIMAL)                  \
	F(p, service_id_top, "ServiceID8MSB", 104, 8, HEX)                   \
	F(p, independence, "IndependenceSelector", 112, 2, DECIMAL)          \
	F(p, reserved2, "", 114, 6, RESERVED)                                \
	F(p, sgid_count, "SGIDCount", 120, 8, DECIMAL)                       \
	F(p, dgid_count, "DGIDCount", 128, 8, DECIMAL)                       \
	F(p, service_id_bottom, "ServiceID56LSB", 136, 56, HEX)
DECLARE_LAYOUT(multipath_record, MULTIPATH_RECORD_FIELDS);

#define MEMBER_RECORD_FIELDS(F, p)                                            \
	F(p, mgid, "MGID", 0, 128, GID)                                       \
	F(p, port_gid, "PortGID", 128, 128, GID)                              \
	F(p, qkey, "Q_Key", 256, 32, KEY)                                     \
	F(p, mlid, "MLID", 288, 16, HEX)                                      \
	F(p, mtu_selector, "MTUSelector", 304, 2, DECIMAL)                    \
	F(p, mtu, "MTU", 306, 6, DECIMAL)                                     \
	F(p, traffic_class, "TClass", 312, 8, DECIMAL)                        \
	F(p, pkey, "P_Key", 320, 16, KEY)                                     \
	F(p, rate_selector, "RateSelector", 336, 2, DECIMAL)                  \
	F(p, rate, "Rate", 338, 6, DECIMAL)                                   \
	F(p, packet_life_selector, "PacketLifeTimeSelector", 344, 2, DECIMAL) \
	F(p, packet_life, "PacketLifeTime", 346, 6, DECIMAL)                  \
	F(p, sl, "SL", 352, 4, DECIMAL)                                       \
	F(p, flow_label, "FlowLabel", 356, 20, HEX)                           \
	F(p, hop_limit, "HopLimit", 376, 8, DECIMAL)                          \
	F(p, scope, "Scope", 384, 4, DECIMAL)                                 \
	F(p, join_state, "JoinState", 388, 4, HEX)                            \
	F(p, proxy_join, "ProxyJoin", 392, 1, DECIMAL)
DECLARE_LAYOUT(member_record, MEMBER_RECORD_FIELDS);

#define SERVICE_RECORD_FIELDS(F, p)                      \
	F(p, id, "ServiceID", 0, 64, HEX)                \
	F(p, gid, "ServiceGID", 64, 128, GID)            \
	F(p, pkey, "ServiceP_Key", 192, 16, KEY)         \
	F(p, reserved1, "", 208, 16, RESERVED)           \
	F(p, lease, "ServiceLease", 224, 32, DECIMAL)    \
	F(p, key, "ServiceKey", 256, 128, SECRET)        \
	F(p, name, "ServiceName", 384, 512, TEXT)        \
	F(p, data8_0, "ServiceData8.1", 896, 8, HEX)     \
	F(p, data8_1, "ServiceData8.2", 904, 8, HEX)     \
	F(p, data8_2, "ServiceData8.3", 912, 8, HEX)     \
	F(p, data8_3, "ServiceData8.4", 920, 8, HEX)     \
	F(p, data8_4, "ServiceData8.5", 928, 8, HEX)     \
	F(p, data8_5, "ServiceData8.6", 936, 8, HEX)     \
	F(p, data8_6, "ServiceData8.7", 944, 8, HEX)     \
	F(p, data8_7, "ServiceData8.8", 952, 8, HEX)     \
	F(p, data8_8, "ServiceData8.9", 960, 8, HEX)     \
	F(p, data8_9, "ServiceData8.10", 968, 8, HEX)    \
	F(p, data8_10, "ServiceData8.11", 976, 8, HEX)   \
	F(p, data8_11, "ServiceData8.12", 984, 8, HEX)   \
	F(p, data8_12, "ServiceData8.13", 992, 8, HEX)   \
	F(p, data8_13, "ServiceData8.14", 1000, 8, HEX)  \
	F(p, data8_14, "ServiceData8.15", 1008, 8, HEX)  \
	F(p, data8_15, "ServiceData8.16", 1016, 8, HEX)  \
	F(p, data16_0, "ServiceData16.1", 1024, 16, HEX) \
	F(p, data16_1, "ServiceData16.2", 1040, 16, HEX) \
	F(p, data16_2, "ServiceData16.3", 1056, 16, HEX) \
	F(p, data16_3, "ServiceData16.4", 1072, 16, HEX) \
	F(p, data16_4, "ServiceData16.5", 1088, 16, HEX) \
	F(p, data16_5, "ServiceData16.6", 1104, 16, HEX) \
	F(p, data16_6, "ServiceData16.7", 1120, 16, HEX) \
	F(p, data16_7, "ServiceData16.8", 1136, 16, HEX) \
	F(p, data32_0, "ServiceData32.1", 1152, 32, HEX) \
	F(p, data32_1, "ServiceData32.2", 1184, 32, HEX) \
	F(p, data32_2, "ServiceData32.3", 1216, 32, HEX) \
	F(p, data32_3, "ServiceData32.4", 1248, 32, HEX) \
	F(p, data64_0, "ServiceData64.1", 1280, 64, HEX) \
	F(p, data64_1, "ServiceData64.2", 1344, 64, HEX)
DECLARE_LAYOUT(service_record, SERVICE_RECORD_FIELDS);

/* For a vendor's notices, the trap number is a device ID and the producer a vendor ID. */
#define INFORM_INFO_FIELDS(F, p)                              \
	F(p, gid, "GID", 0, 128, GID)                         \
	F(p, lid_begin, "LIDRangeBegin", 128, 16, DECIMAL)    \
	F(p, lid_end, "LIDRangeEnd", 144, 16, DECIMAL)        \
	F(p, reserved2, "", 160, 16, RESERVED)                \
	F(p, is_generic, "IsGeneric", 176, 8, DECIMAL)        \
	F(p, subscribe, "Subscribe", 184, 8, DECIMAL)         \
	F(p, type, "Type", 192, 16, DECIMAL)                  \
	F(p, trap_number, "TrapNumber", 208, 16, DECIMAL)     \
	F(p, qp, "QPN", 224, 24, HEX)                         \
	F(p, reserved3, "", 248, 3, RESERVED)                 \
	F(p, response_time, "RespTimeValue", 251, 5, DECIMAL) \
	F(p, reserved4, "", 256, 8, RESERVED)                 \
	F(p, producer, "ProducerType", 264, 24, DECIMAL)
DECLARE_LAYOUT(inform_info, INFORM_INFO_FIELDS);

#define INFORM_RECORD_FIELDS(F, p)                         \
	F(p, subscriber_gid, "SubscriberGID", 0, 128, GID) \
	F(p, serial, "Enum", 128, 16, DECIMAL)             \
	F(p, reserved1, "", 144, 48, RESERVED)             \
	SA_EMBED(INFORM_INFO_FIELDS, F, p, 192)
DECLARE_LAYOUT(inform_record, INFORM_RECORD_FIELDS);
