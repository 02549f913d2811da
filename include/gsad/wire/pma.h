/* The attributes of performance management. Data counters count words of four bytes. */
#pragma once

#include "gsad/wire/mad.h"

#define PMA_CLASS_VERSION 1
#define PMA_DATA_OFFSET 64
#define PMA_ALL_PORTS 0xff
#define PMA_WORD_SIZE 4
#define SL_COUNT 16
#define VL_COUNT 16
#define LANE_COUNT 12

/* What a soft port counts waiting in, in nanoseconds: a symbol's time on an SDR lane. */
#define PMA_TICK 4

enum pma_attribute_id {
	PMA_SAMPLES_CONTROL = 0x0010,
	PMA_PORT_COUNTERS = 0x0012,
	PMA_RCV_ERROR_DETAILS = 0x0015,
	PMA_XMIT_DISCARD_DETAILS = 0x0016,
	PMA_OP_RCV_COUNTERS = 0x0017,
	PMA_FLOW_CONTROL_COUNTERS = 0x0018,
	PMA_VL_OP_PACKETS = 0x0019,
	PMA_VL_OP_DATA = 0x001a,
	PMA_VL_FLOW_CONTROL_ERRORS = 0x001b,
	PMA_VL_XMIT_WAIT = 0x001c,
	PMA_PORT_COUNTERS_EXTENDED = 0x001d,
	PMA_EXTENDED_SPEEDS_COUNTERS = 0x001f,
	PMA_VL_CONGESTION = 0x0030,
	PMA_RCV_CONGESTION = 0x0031,
	PMA_SL_RCV_FECN = 0x0032,
	PMA_SL_RCV_BECN = 0x0033,
	PMA_XMIT_CONGESTION = 0x0034,
	PMA_VL_XMIT_CONGESTION = 0x0035,
	PMA_XMIT_DATA_SL = 0x0036,
	PMA_RCV_DATA_SL = 0x0037,
};

/* In ClassPortInfo. */
enum pma_capability {
	PMA_CAP_ALL_PORTS = 1 << 8,
	PMA_CAP_EXTENDED = 1 << 9,
	PMA_CAP_EXTENDED_NO_IETF = 1 << 10,
	PMA_CAP_XMIT_WAIT = 1 << 12,
	PMA_CAP_RS_FEC = 1 << 14,
	PMA_CAP_QP1_DROPPED = 1 << 15,
};

enum pma_capability2 {
	PMA_CAP2_EXTENDED_ERRORS = 1 << 1,
};

/* How most of the attributes begin. */
#define PMA_SELECT_FIELDS(F, p)                 \
	F(p, port, "PortSelect", 8, 8, DECIMAL) \
	F(p, counters, "CounterSelect", 16, 16, HEX)
DECLARE_LAYOUT(pma_select, PMA_SELECT_FIELDS);

#define PORT_COUNTERS_FIELDS(F, p)                                                       \
	F(p, symbol_errors, "SymbolErrorCounter", 32, 16, DECIMAL)                       \
	F(p, link_recoveries, "LinkErrorRecoveryCounter", 48, 8, DECIMAL)                \
	F(p, link_downed, "LinkDownedCounter", 56, 8, DECIMAL)                           \
	F(p, rcv_errors, "PortRcvErrors", 64, 16, DECIMAL)                               \
	F(p, rcv_remote_physical_errors, "PortRcvRemotePhysicalErrors", 80, 16, DECIMAL) \
	F(p, rcv_switch_relay_errors, "PortRcvSwitchRelayErrors", 96, 16, DECIMAL)       \
	F(p, xmit_discards, "PortXmitDiscards", 112, 16, DECIMAL)                        \
	F(p, xmit_constraint_errors, "PortXmitConstraintErrors", 128, 8, DECIMAL)        \
	F(p, rcv_constraint_errors, "PortRcvConstraintErrors", 136, 8, DECIMAL)          \
	F(p, link_integrity_errors, "LocalLinkIntegrityErrors", 152, 4, DECIMAL)         \
	F(p, buffer_overruns, "ExcessiveBufferOverrunErrors", 156, 4, DECIMAL)           \
	F(p, vl15_dropped, "VL15Dropped", 176, 16, DECIMAL)                              \
	F(p, xmit_data, "PortXmitData", 192, 32, DECIMAL)                                \
	F(p, rcv_data, "PortRcvData", 224, 32, DECIMAL)                                  \
	F(p, xmit_packets, "PortXmitPkts", 256, 32, DECIMAL)                             \
	F(p, rcv_packets, "PortRcvPkts", 288, 32, DECIMAL)                               \
	F(p, xmit_wait, "PortXmitWait", 320, 32, DECIMAL)                                \
	F(p, qp1_dropped, "QP1Dropped", 160, 16, DECIMAL)                                \
	F(p, select2, "CounterSelect2", 144, 8, HEX)
DECLARE_LAYOUT(port_counters, PORT_COUNTERS_FIELDS);

#define PORT_COUNTERS_EXT_FIELDS(F, p)                                                    \
	F(p, xmit_data, "PortXmitData", 64, 64, DECIMAL)                                  \
	F(p, rcv_data, "PortRcvData", 128, 64, DECIMAL)                                   \
	F(p, xmit_packets, "PortXmitPkts", 192, 64, DECIMAL)                              \
	F(p, rcv_packets, "PortRcvPkts", 256, 64, DECIMAL)                                \
	F(p, unicast_xmit_packets, "PortUnicastXmitPkts", 320, 64, DECIMAL)               \
	F(p, unicast_rcv_packets, "PortUnicastRcvPkts", 384, 64, DECIMAL)                 \
	F(p, multicast_xmit_packets, "PortMulticastXmitPkts", 448, 64, DECIMAL)           \
	F(p, multicast_rcv_packets, "PortMulticastRcvPkts", 512, 64, DECIMAL)             \
	F(p, symbol_errors, "SymbolErrorCounter", 576, 64, DECIMAL)                       \
	F(p, link_recoveries, "LinkErrorRecoveryCounter", 640, 64, DECIMAL)               \
	F(p, link_downed, "LinkDownedCounter", 704, 64, DECIMAL)                          \
	F(p, rcv_errors, "PortRcvErrors", 768, 64, DECIMAL)                               \
	F(p, rcv_remote_physical_errors, "PortRcvRemotePhysicalErrors", 832, 64, DECIMAL) \
	F(p, rcv_switch_relay_errors, "PortRcvSwitchRelayErrors", 896, 64, DECIMAL)       \
	F(p, xmit_discards, "PortXmitDiscards", 960, 64, DECIMAL)                         \
	F(p, xmit_constraint_errors, "PortXmitConstraintErrors", 1024, 64, DECIMAL)       \
	F(p, rcv_constraint_errors, "PortRcvConstraintErrors", 1088, 64, DECIMAL)         \
	F(p, link_integrity_errors, "LocalLinkIntegrityErrors", 1152, 64, DECIMAL)        \
	F(p, buffer_overruns, "ExcessiveBufferOverrunErrors", 1216, 64, DECIMAL)          \
	F(p, vl15_dropped, "VL15Dropped", 1280, 64, DECIMAL)                              \
	F(p, xmit_wait, "PortXmitWait", 1344, 64, DECIMAL)                                \
	F(p, qp1_dropped, "QP1Dropped", 1408, 64, DECIMAL)                                \
	F(p, select2, "CounterSelect2", 32, 32, HEX)
DECLARE_LAYOUT(port_counters_ext, PORT_COUNTERS_EXT_FIELDS);

#define RCV_ERROR_DETAILS_FIELDS(F, p)                                          \
	F(p, local_physical_errors, "PortLocalPhysicalErrors", 32, 16, DECIMAL) \
	F(p, malformed_packets, "PortMalformedPktErrors", 48, 16, DECIMAL)      \
	F(p, buffer_overruns, "PortBufferOverrunErrors", 64, 16, DECIMAL)       \
	F(p, dlid_mapping_errors, "PortDLIDMappingErrors", 80, 16, DECIMAL)     \
	F(p, vl_mapping_errors, "PortVLMappingErrors", 96, 16, DECIMAL)         \
	F(p, looping_errors, "PortLoopingErrors", 112, 16, DECIMAL)
DECLARE_LAYOUT(rcv_error_details, RCV_ERROR_DETAILS_FIELDS);

#define XMIT_DISCARD_DETAILS_FIELDS(F, p)                              \
	F(p, inactive, "PortInactiveDiscards", 32, 16, DECIMAL)        \
	F(p, neighbor_mtu, "PortNeighborMTUDiscards", 48, 16, DECIMAL) \
	F(p, lifetime, "PortSwLifetimeLimitDiscards", 64, 16, DECIMAL) \
	F(p, hoq_lifetime, "PortSwHOQLifetimeLimitDiscards", 80, 16, DECIMAL)
DECLARE_LAYOUT(xmit_discard_details, XMIT_DISCARD_DETAILS_FIELDS);

/* Rows for an array of counters, from @offset on. */
/* clang-format off */
#define COUNTER_AT(F, p, name, label, offset, width, i) \
	F(p, name##i, label #i, (offset) + (i) * (width), width, DECIMAL)
#define PER_LANE(...)								\
	COUNTER_AT(__VA_ARGS__, 0) COUNTER_AT(__VA_ARGS__, 1) COUNTER_AT(__VA_ARGS__, 2)	\
	COUNTER_AT(__VA_ARGS__, 3) COUNTER_AT(__VA_ARGS__, 4) COUNTER_AT(__VA_ARGS__, 5)	\
	COUNTER_AT(__VA_ARGS__, 6) COUNTER_AT(__VA_ARGS__, 7) COUNTER_AT(__VA_ARGS__, 8)	\
	COUNTER_AT(__VA_ARGS__, 9) COUNTER_AT(__VA_ARGS__, 10) COUNTER_AT(__VA_ARGS__, 11)
#define PER_DATA_VL(...)							\
	PER_LANE(__VA_ARGS__) COUNTER_AT(__VA_ARGS__, 12) COUNTER_AT(__VA_ARGS__, 13)	\
	COUNTER_AT(__VA_ARGS__, 14)
#define PER_VL(...) PER_DATA_VL(__VA_ARGS__) COUNTER_AT(__VA_ARGS__, 15)
#define PER_SL PER_VL
/* clang-format on */

#define SPEEDS_COUNTERS_FIELDS(F, p)                                              \
	F(p, sync_header_errors, "SyncHeaderErrorCounter", 128, 16, DECIMAL)      \
	F(p, unknown_blocks, "UnknownBlockCounter", 144, 16, DECIMAL)             \
	PER_LANE(F, p, errors_lane, "ErrorDetectionCounterLane", 160, 16)         \
	PER_LANE(F, p, corrected_lane, "FECCorrectableBlockCtrLane", 352, 32)     \
	PER_LANE(F, p, uncorrected_lane, "FECUncorrectableBlockCtrLane", 736, 32) \
	F(p, corrected, "PortFECCorrectableBlockCtr", 1120, 32, DECIMAL)          \
	F(p, uncorrected, "PortFECUncorrectableBlockCtr", 1152, 32, DECIMAL)      \
	F(p, select, "CounterSelect", 64, 64, HEX)
DECLARE_LAYOUT(speeds_counters, SPEEDS_COUNTERS_FIELDS);

#define XMIT_DATA_SL_FIELDS(F, p) PER_SL(F, p, sl, "XmtDataSL", 32, 32)
DECLARE_LAYOUT(xmit_data_sl, XMIT_DATA_SL_FIELDS);

#define RCV_DATA_SL_FIELDS(F, p) PER_SL(F, p, sl, "RcvDataSL", 32, 32)
DECLARE_LAYOUT(rcv_data_sl, RCV_DATA_SL_FIELDS);

#define OP_RCV_COUNTERS_FIELDS(F, p)                    \
	F(p, packets, "PortOpRcvPkts", 32, 32, DECIMAL) \
	F(p, data, "PortOpRcvData", 64, 32, DECIMAL)
DECLARE_LAYOUT(op_rcv_counters, OP_RCV_COUNTERS_FIELDS);

#define FLOW_CONTROL_COUNTERS_FIELDS(F, p)              \
	F(p, xmit, "PortXmitFlowPkts", 32, 32, DECIMAL) \
	F(p, rcv, "PortRcvFlowPkts", 64, 32, DECIMAL)
DECLARE_LAYOUT(flow_control_counters, FLOW_CONTROL_COUNTERS_FIELDS);

#define VL_OP_PACKETS_FIELDS(F, p) PER_VL(F, p, vl, "PortVLOpPackets", 32, 16)
DECLARE_LAYOUT(vl_op_packets, VL_OP_PACKETS_FIELDS);

#define VL_OP_DATA_FIELDS(F, p) PER_VL(F, p, vl, "PortVLOpData", 32, 32)
DECLARE_LAYOUT(vl_op_data, VL_OP_DATA_FIELDS);

#define VL_FLOW_CONTROL_ERRORS_FIELDS(F, p) PER_VL(F, p, vl, "PortVLXmitFlowCtlUpdateErrors", 32, 2)
DECLARE_LAYOUT(vl_flow_control_errors, VL_FLOW_CONTROL_ERRORS_FIELDS);

#define VL_XMIT_WAIT_FIELDS(F, p) PER_VL(F, p, vl, "PortVLXmitWait", 32, 16)
DECLARE_LAYOUT(vl_xmit_wait, VL_XMIT_WAIT_FIELDS);

#define VL_CONGESTION_FIELDS(F, p) PER_VL(F, p, vl, "SWPortVLCongestion", 32, 16)
DECLARE_LAYOUT(vl_congestion, VL_CONGESTION_FIELDS);

#define RCV_CONGESTION_FIELDS(F, p)                   \
	F(p, fecn, "PortPktRcvFECN", 32, 32, DECIMAL) \
	F(p, becn, "PortPktRcvBECN", 64, 32, DECIMAL)
DECLARE_LAYOUT(rcv_congestion, RCV_CONGESTION_FIELDS);

#define SL_RCV_FECN_FIELDS(F, p) PER_SL(F, p, sl, "PortSLRcvFECN", 32, 32)
DECLARE_LAYOUT(sl_rcv_fecn, SL_RCV_FECN_FIELDS);

#define SL_RCV_BECN_FIELDS(F, p) PER_SL(F, p, sl, "PortSLRcvBECN", 32, 32)
DECLARE_LAYOUT(sl_rcv_becn, SL_RCV_BECN_FIELDS);

#define XMIT_CONGESTION_FIELDS(F, p) F(p, time, "PortXmitTimeCong", 32, 32, DECIMAL)
DECLARE_LAYOUT(xmit_congestion, XMIT_CONGESTION_FIELDS);

#define VL_XMIT_CONGESTION_FIELDS(F, p) PER_DATA_VL(F, p, vl, "PortVLXmitTimeCong", 32, 32)
DECLARE_LAYOUT(vl_xmit_congestion, VL_XMIT_CONGESTION_FIELDS);

#define SAMPLES_CONTROL_FIELDS(F, p)   \
	F(p, tick, "Tick", 16, 8, HEX) \
	F(p, counter_width, "CounterWidth", 29, 3, DECIMAL)
DECLARE_LAYOUT(samples_control, SAMPLES_CONTROL_FIELDS);
