#include "options.h"

#include "gsad/util/time.h"

#define PORT OPTION_PER_PORT
#define RESTART OPTION_RESTART
#define WINDOW OPTION_WINDOW
#define MAX_COUNT (1 << 20)
#define DAY (24 * 3600 * SECOND)

/* clang-format off */
#define FIELD(section, field) \
	#section, offsetof(struct config, section.field), /* NOLINT: a member takes no brackets */ \
	sizeof(((struct config *)NULL)->section.field)

#define THRESHOLD(counter, key) \
	{ FIELD(health, thresholds[counter]), key, "default", OPTION_THRESHOLD, PORT, 0, 0 }

const struct config_option config_options[] = {
	{ FIELD(gsa, send_depth), "SendQDepth",
	  "8192", OPTION_NUMBER, PORT, 1, MAX_COUNT },
	{ FIELD(gsa, recv_depth), "RecvQDepth",
	  "8192", OPTION_NUMBER, PORT, 1, MAX_COUNT },
	{ FIELD(gsa, buffers_per_port), "PreAllocRecvBuffersPerPort",
	  "500", OPTION_NUMBER, PORT | RESTART, 1, MAX_COUNT },
	{ FIELD(gsa, reserve_per_port), "MinBuffersToPostPerPort",
	  "60", OPTION_NUMBER, PORT | RESTART, 1, MAX_COUNT },
	{ FIELD(gsa, max_buffers), "MaxRecvBuffers",
	  "8000", OPTION_NUMBER, RESTART, 2, MAX_COUNT },
	{ FIELD(gsa, answer_rate), "AnswersPerSecond",
	  "4000", OPTION_NUMBER, PORT, 0, UINT32_MAX },
	{ FIELD(gsa, answer_bytes), "AnswerBytesPerSecond",
	  "2000000", OPTION_NUMBER, PORT, 0, UINT32_MAX },
	{ FIELD(gsa, full_packet_dump), "FullPacketDump",
	  "no", OPTION_BOOL, 0, 0, 0 },

	{ FIELD(subnet, seed), "Seed",
	  "1", OPTION_NUMBER, RESTART, 0, UINT64_MAX },
	{ FIELD(subnet, adapter_prefix), "AdapterPrefix",
	  "mlx5_", OPTION_NAME, RESTART, 0, 0 },

	{ FIELD(ports, include), "Include",
	  "*", OPTION_PATTERNS, 0, 0, 0 },
	{ FIELD(ports, exclude), "Exclude",
	  "", OPTION_PATTERNS, 0, 0, 0 },

	{ FIELD(sma, hardware), "Hardware",
	  "no", OPTION_BOOL, PORT | RESTART, 0, 0 },

	{ FIELD(vendor, ping), "Ping",
	  "yes", OPTION_BOOL, PORT, 0, 0 },
	{ FIELD(vendor, sysstat), "Sysstat",
	  "yes", OPTION_BOOL, PORT, 0, 0 },
	{ FIELD(vendor, health), "Health",
	  "yes", OPTION_BOOL, PORT, 0, 0 },

	{ FIELD(sa, sm_key), "SMKey",
	  "1", OPTION_KEY, RESTART, 0, UINT64_MAX },
	{ FIELD(sa, client_key), "ClientKey",
	  "0", OPTION_KEY, PORT, 0, UINT64_MAX },
	{ FIELD(sa, cache), "Cache",
	  "no", OPTION_BOOL, PORT | RESTART, 0, 0 },
	{ FIELD(sa, cache_entries), "CacheEntries",
	  "65536", OPTION_NUMBER, RESTART, 1, MAX_COUNT },
	{ FIELD(sa, cache_lifetime), "CacheLifetime",
	  "5m", OPTION_DURATION, 0, MILLISECOND, DAY },
	{ FIELD(sa, cache_reports), "CacheReports",
	  "no", OPTION_BOOL, PORT, 0, 0 },
	{ FIELD(sa, prefetch), "Prefetch",
	  "no", OPTION_BOOL, PORT, 0, 0 },
	{ FIELD(sa, prefetch_limit), "PrefetchLimit",
	  "2048", OPTION_NUMBER, PORT, 1, MAX_COUNT },
	{ FIELD(sa, log_reports), "LogReports",
	  "no", OPTION_BOOL, PORT, 0, 0 },

	{ FIELD(cm, echo), "Echo",
	  "no", OPTION_BOOL, PORT | RESTART, 0, 0 },
	{ FIELD(cm, echo_port), "EchoPort",
	  "18507", OPTION_NUMBER, RESTART, 1, UINT16_MAX },
	{ FIELD(cm, take_class), "TakeClass",
	  "no", OPTION_BOOL, PORT | RESTART, 0, 0 },
	{ FIELD(cm, max_connections), "MaxConnections",
	  "1024", OPTION_NUMBER, RESTART, 1, 65536 },

	{ FIELD(health, interval), "Interval",
	  "10s", OPTION_DURATION, 0, 10 * MILLISECOND, DAY },
	{ FIELD(health, expected_ports), "ExpectedPorts",
	  "0", OPTION_NUMBER, 0, 0, 1024 },
	{ FIELD(health, expected_mbps), "ExpectedRate",
	  "best", OPTION_RATE, PORT, 0, 0 },
	{ FIELD(health, read_switch), "ReadSwitch",
	  "yes", OPTION_BOOL, PORT, 0, 0 },
	{ FIELD(health, flap_count), "FlapCount",
	  "3", OPTION_NUMBER, PORT, 1, 64 },
	{ FIELD(health, flap_window), "FlapWindow",
	  "10m", OPTION_DURATION, PORT | WINDOW, MILLISECOND, 7 * DAY },
	{ FIELD(health, error_threshold), "ErrorThreshold",
	  "default", OPTION_THRESHOLD, PORT, 0, 0 },
	{ FIELD(health, error_window), "ErrorWindow",
	  "10m", OPTION_DURATION, PORT | WINDOW, MILLISECOND, 7 * DAY },
	THRESHOLD(COUNTER_SYMBOL_ERRORS, "SymbolErrorCounter"),
	THRESHOLD(COUNTER_LINK_RECOVERIES, "LinkErrorRecoveryCounter"),
	THRESHOLD(COUNTER_RCV_ERRORS, "PortRcvErrors"),
	THRESHOLD(COUNTER_LINK_INTEGRITY_ERRORS, "LocalLinkIntegrityErrors"),
	THRESHOLD(COUNTER_BUFFER_OVERRUNS, "ExcessiveBufferOverrunErrors"),
	THRESHOLD(COUNTER_RCV_REMOTE_PHYSICAL_ERRORS, "PortRcvRemotePhysicalErrors"),
	THRESHOLD(COUNTER_RCV_SWITCH_RELAY_ERRORS, "PortRcvSwitchRelayErrors"),
	THRESHOLD(COUNTER_XMIT_DISCARDS, "PortXmitDiscards"),
	THRESHOLD(COUNTER_XMIT_CONSTRAINT_ERRORS, "PortXmitConstraintErrors"),
	THRESHOLD(COUNTER_RCV_CONSTRAINT_ERRORS, "PortRcvConstraintErrors"),
	THRESHOLD(COUNTER_VL15_DROPPED, "VL15Dropped"),

	{ FIELD(fabric, watch), "Watch",
	  "no", OPTION_BOOL, RESTART, 0, 0 },
	{ FIELD(fabric, port), "Port",
	  "*", OPTION_PATTERNS, RESTART, 0, 0 },
	{ FIELD(fabric, interval), "Interval",
	  "30s", OPTION_DURATION, 0, 10 * MILLISECOND, DAY },
	{ FIELD(fabric, sweep_interval), "SweepInterval",
	  "15m", OPTION_DURATION, 0, 10 * MILLISECOND, DAY / 2 },
	{ FIELD(fabric, budget), "MADsPerSecond",
	  "10000", OPTION_NUMBER, 0, 16, 10000000 },
	{ FIELD(fabric, m_key), "MKey",
	  "0", OPTION_KEY, 0, 0, UINT64_MAX },
	{ FIELD(fabric, series), "Series",
	  "all", OPTION_SERIES, 0, 0, 0 },

	{ FIELD(metrics, enable), "Enable",
	  "no", OPTION_BOOL, RESTART, 0, 0 },
	{ FIELD(metrics, address), "Address",
	  "127.0.0.1", OPTION_ADDRESS, RESTART, 0, 0 },
	{ FIELD(metrics, port), "Port",
	  "9790", OPTION_NUMBER, RESTART, 0, UINT16_MAX },

	{ FIELD(log, level), "Level",
	  "info", OPTION_LEVEL, 0, 0, 0 },
};
/* clang-format on */

const size_t config_option_count = ARRAY_SIZE(config_options);

_Static_assert(ARRAY_SIZE(config_options) <= CONFIG_MAX_OPTIONS, "raise CONFIG_MAX_OPTIONS");
