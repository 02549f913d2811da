#include "config_options.h"

#include "gsad/util/time.h"

#define PORT OPTION_PER_PORT
#define RESTART OPTION_RESTART
#define MAX_COUNT (1 << 20)
#define DAY (24 * 3600 * SECOND)

/* clang-format off */
#define FIELD(section, field) \
	#section, offsetof(struct config, section.field), /* NOLINT: a member takes no brackets */ \
	sizeof(((struct config *)NULL)->section.field)

const struct config_option config_options[] = {
	{ FIELD(gsa, send_depth), "SendQDepth",
	  OPTION_NUMBER, "8192", PORT, 1, MAX_COUNT },
	{ FIELD(gsa, recv_depth), "RecvQDepth",
	  OPTION_NUMBER, "8192", PORT, 1, MAX_COUNT },
	{ FIELD(gsa, buffers_per_port), "PreAllocRecvBuffersPerPort",
	  OPTION_NUMBER, "500", PORT | RESTART, 1, MAX_COUNT },
	{ FIELD(gsa, reserve_per_port), "MinBuffersToPostPerPort",
	  OPTION_NUMBER, "60", PORT | RESTART, 1, MAX_COUNT },
	{ FIELD(gsa, max_buffers), "MaxRecvBuffers",
	  OPTION_NUMBER, "8000", RESTART, 2, MAX_COUNT },
	{ FIELD(gsa, full_packet_dump), "FullPacketDump",
	  OPTION_BOOL, "no", 0, 0, 0 },

	{ FIELD(subnet, seed), "Seed",
	  OPTION_NUMBER, "1", RESTART, 0, UINT64_MAX },
	{ FIELD(subnet, adapter_prefix), "AdapterPrefix",
	  OPTION_NAME, "mlx5_", RESTART, 0, 0 },

	{ FIELD(ports, include), "Include",
	  OPTION_PATTERNS, "*", 0, 0, 0 },
	{ FIELD(ports, exclude), "Exclude",
	  OPTION_PATTERNS, "", 0, 0, 0 },

	{ FIELD(sma, hardware), "Hardware",
	  OPTION_BOOL, "no", PORT | RESTART, 0, 0 },

	{ FIELD(vendor, ping), "Ping",
	  OPTION_BOOL, "yes", PORT, 0, 0 },
	{ FIELD(vendor, sysstat), "Sysstat",
	  OPTION_BOOL, "yes", PORT, 0, 0 },

	{ FIELD(sa, sm_key), "SMKey",
	  OPTION_KEY, "1", RESTART, 0, UINT64_MAX },
	{ FIELD(sa, cache), "Cache",
	  OPTION_BOOL, "no", PORT | RESTART, 0, 0 },
	{ FIELD(sa, cache_entries), "CacheEntries",
	  OPTION_NUMBER, "65536", RESTART, 1, MAX_COUNT },
	{ FIELD(sa, cache_lifetime), "CacheLifetime",
	  OPTION_DURATION, "5m", 0, MILLISECOND, DAY },
	{ FIELD(sa, prefetch), "Prefetch",
	  OPTION_BOOL, "no", PORT, 0, 0 },
	{ FIELD(sa, log_reports), "LogReports",
	  OPTION_BOOL, "no", PORT, 0, 0 },

	{ FIELD(cm, echo), "Echo",
	  OPTION_BOOL, "no", PORT | RESTART, 0, 0 },
	{ FIELD(cm, echo_port), "EchoPort",
	  OPTION_NUMBER, "18507", RESTART, 1, UINT16_MAX },
	{ FIELD(cm, take_class), "TakeClass",
	  OPTION_BOOL, "no", PORT | RESTART, 0, 0 },
	{ FIELD(cm, max_connections), "MaxConnections",
	  OPTION_NUMBER, "1024", RESTART, 1, 65536 },

	{ FIELD(health, interval), "Interval",
	  OPTION_DURATION, "10s", 0, 10 * MILLISECOND, DAY },
	{ FIELD(health, expected_mbps), "ExpectedRate",
	  OPTION_RATE, "any", PORT, 0, 0 },
	{ FIELD(health, flap_count), "FlapCount",
	  OPTION_NUMBER, "3", PORT, 1, 64 },
	{ FIELD(health, flap_window), "FlapWindow",
	  OPTION_DURATION, "10m", PORT, MILLISECOND, 7 * DAY },
	{ FIELD(health, error_threshold), "ErrorThreshold",
	  OPTION_NUMBER, "10", PORT, 1, UINT32_MAX },
	{ FIELD(health, error_window), "ErrorWindow",
	  OPTION_DURATION, "10m", PORT, MILLISECOND, 7 * DAY },

	{ FIELD(metrics, enable), "Enable",
	  OPTION_BOOL, "no", RESTART, 0, 0 },
	{ FIELD(metrics, address), "Address",
	  OPTION_ADDRESS, "127.0.0.1", RESTART, 0, 0 },
	{ FIELD(metrics, port), "Port",
	  OPTION_NUMBER, "9790", RESTART, 0, UINT16_MAX },

	{ FIELD(log, level), "Level",
	  OPTION_LEVEL, "info", 0, 0, 0 },
};
/* clang-format on */

const size_t config_option_count = ARRAY_SIZE(config_options);

_Static_assert(ARRAY_SIZE(config_options) <= CONFIG_MAX_OPTIONS, "raise CONFIG_MAX_OPTIONS");
