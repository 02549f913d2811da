/* The attributes of congestion control. */
#pragma once

#include "gsad/wire/mad.h"

#define CC_CLASS_VERSION 2
#define CC_LOG_OFFSET 32 /* CongestionLog begins before the data of the others */
#define CC_DATA_OFFSET 64
#define CC_TICK 1024 /* nanoseconds, in a time stamp */

enum cc_attribute_id {
	CC_INFO = 0x0011,
	CC_KEY_INFO = 0x0012,
	CC_LOG = 0x0013,
	CC_SWITCH_SETTING = 0x0014,
	CC_SWITCH_PORT_SETTING = 0x0015,
	CC_ADAPTER_SETTING = 0x0016,
	CC_TABLE = 0x0017,
	CC_TIME_STAMP = 0x0018,
};

/* From the start of the MAD. */
#define CC_HEADER_FIELDS(F, p) F(p, key, "CC_Key", 192, 64, KEY)
DECLARE_LAYOUT(cc_header, CC_HEADER_FIELDS);

#define CC_INFO_FIELDS(F, p) F(p, table_cap, "ControlTableCap", 16, 8, DECIMAL)
DECLARE_LAYOUT(cc_info, CC_INFO_FIELDS);

#define CC_KEY_INFO_FIELDS(F, p)                          \
	F(p, key, "CC_Key", 0, 64, KEY)                   \
	F(p, protect, "CC_KeyProtectBit", 64, 1, DECIMAL) \
	F(p, lease, "CC_KeyLeasePeriod", 80, 16, DECIMAL) \
	F(p, violations, "CC_KeyViolations", 96, 16, DECIMAL)
DECLARE_LAYOUT(cc_key_info, CC_KEY_INFO_FIELDS);

enum cc_log_type {
	CC_LOG_OF_SWITCH = 1,
	CC_LOG_OF_ADAPTER = 2,
};

#define CC_LOG_FIELDS(F, p)                                    \
	F(p, type, "LogType", 0, 8, DECIMAL)                   \
	F(p, switch_time, "CurrentTimeStamp", 32, 32, DECIMAL) \
	F(p, adapter_time, "CurrentTimeStamp", 64, 32, DECIMAL)
DECLARE_LAYOUT(cc_log, CC_LOG_FIELDS);

#define CC_SWITCH_SETTING_SIZE 76
#define CC_SWITCH_SETTING_FIELDS(F, p)                          \
	F(p, control_map, "Control_Map", 0, 32, HEX)            \
	F(p, victim_mask, "Victim_Mask", 32, 256, BYTES)        \
	F(p, credit_mask, "Credit_Mask", 288, 256, BYTES)       \
	F(p, threshold, "Threshold", 544, 4, HEX)               \
	F(p, packet_size, "Packet_Size", 552, 8, DECIMAL)       \
	F(p, starvation_threshold, "CS_Threshold", 560, 4, HEX) \
	F(p, starvation_delay, "CS_ReturnDelay", 576, 16, HEX)  \
	F(p, marking_rate, "Marking_Rate", 592, 16, DECIMAL)
DECLARE_LAYOUT(cc_switch_setting, CC_SWITCH_SETTING_FIELDS);

/* Which fields a Set is about. */
enum cc_switch_control {
	CC_CONTROL_VICTIM_MASK = 1 << 0,
	CC_CONTROL_CREDIT_MASK = 1 << 1,
	CC_CONTROL_THRESHOLD = 1 << 2,
	CC_CONTROL_STARVATION = 1 << 3,
	CC_CONTROL_MARKING_RATE = 1 << 4,
};

/* One element for each port. */
#define CC_PORTS_PER_BLOCK 32
#define CC_PORT_ELEMENT_SIZE 4
#define CC_PORT_ELEMENT_FIELDS(F, p) F(p, valid, "Valid", 0, 1, DECIMAL)
DECLARE_LAYOUT(cc_port_element, CC_PORT_ELEMENT_FIELDS);

/* An entry for each SL follows. A Set is about those in its control map. */
#define CC_ADAPTER_HEAD_SIZE 4
#define CC_ADAPTER_ENTRY_SIZE 8
#define CC_ADAPTER_ENTRIES 16
#define CC_ADAPTER_SETTING_FIELDS(F, p)                \
	F(p, port_control, "Port_Control", 0, 16, HEX) \
	F(p, control_map, "Control_Map", 16, 16, HEX)
DECLARE_LAYOUT(cc_adapter_setting, CC_ADAPTER_SETTING_FIELDS);

#define CC_TABLE_PER_BLOCK 64
#define CC_TABLE_BLOCK_SIZE 128
#define CC_TABLE_FIELDS(F, p)                     \
	F(p, limit, "CCTI_Limit", 0, 16, DECIMAL) \
	F(p, entries, "CCT_Entries", 32, 1024, BYTES)
DECLARE_LAYOUT(cc_table, CC_TABLE_FIELDS);

#define CC_TIME_STAMP_FIELDS(F, p) F(p, ticks, "Timestamp", 0, 32, DECIMAL)
DECLARE_LAYOUT(cc_time_stamp, CC_TIME_STAMP_FIELDS);
