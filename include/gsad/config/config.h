/*
 * The settings in gsa.conf, which says what each one means. Plain data: a config may be copied
 * and needs no freeing. Durations are nanoseconds.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "gsad/core/settings.h"
#include "gsad/util/error.h"
#include "gsad/wire/counter.h"

#define CONFIG_MAX_OVERRIDES 1024
#define CONFIG_PORT_NAME_SIZE 72
#define CONFIG_PATTERNS_SIZE 4096

struct config_subnet {
	uint64_t seed;
	char adapter_prefix[15];
};

/* Ask config_serves_port(). */
struct config_ports {
	char include[CONFIG_PATTERNS_SIZE];
	char exclude[CONFIG_PATTERNS_SIZE];
};

struct config_sma {
	bool hardware;
};

struct config_vendor {
	bool ping;
	bool sysstat;
	bool health;
};

struct config_sa {
	uint64_t sm_key;
	uint64_t client_key;
	bool cache;
	uint32_t cache_entries;
	uint64_t cache_lifetime;
	bool cache_reports;
	bool prefetch;
	uint32_t prefetch_limit;
	bool log_reports;
};

struct config_cm {
	bool echo;
	uint32_t echo_port; /* 1 to 65535 */
	bool take_class;
	uint32_t max_connections;
};

#define EXPECT_ANY_RATE 0
#define EXPECT_BEST_RATE UINT32_MAX
#define THRESHOLD_DEFAULT 0
#define THRESHOLD_OFF UINT32_MAX

struct config_health {
	uint64_t interval;
	uint32_t expected_ports;
	uint32_t expected_mbps; /* as link_rate_mbps() counts, or one of the two above */
	bool read_switch;
	uint32_t flap_count;
	uint64_t flap_window;
	uint64_t error_window;
	uint32_t error_threshold;
	uint32_t thresholds[ERROR_COUNTERS];
};

enum fabric_series {
	SERIES_ALL,
	SERIES_COMPACT,
	SERIES_SUMMARY,
};

struct config_fabric {
	bool watch;
	char port[CONFIG_PATTERNS_SIZE]; /* ask config_watches_from() */
	uint64_t interval;
	uint64_t sweep_interval;
	uint32_t budget; /* MADs a second */
	uint64_t m_key;
	enum fabric_series series;
};

struct config_metrics {
	bool enable;
	char address[INET6_ADDRSTRLEN]; /* numeric, IPv4 or IPv6 */
	uint32_t port;			/* 0 to 65535; 0 lets the kernel choose */
};

struct config_log {
	uint32_t level; /* a syslog priority, LOG_ERR to LOG_DEBUG */
};

/* One line of a [port NAME/NUMBER] section. Ask config_for_port(). */
struct config_override {
	char port[CONFIG_PORT_NAME_SIZE];
	uint32_t option;
	uint64_t value;
};

struct config {
	struct gsa_settings gsa; /* 1 <= reserve_per_port <= buffers_per_port <= max_buffers */
	struct config_subnet subnet;
	struct config_ports ports;
	struct config_sma sma;
	struct config_vendor vendor;
	struct config_sa sa;
	struct config_cm cm;
	struct config_health health;
	struct config_fabric fabric;
	struct config_metrics metrics;
	struct config_log log;
	bool by_host; /* some file has [match], so the host's name matters */
	uint32_t override_count;
	struct config_override overrides[CONFIG_MAX_OVERRIDES];
};

/* What is in force on one hardware port. */
struct config_port {
	struct gsa_settings gsa;
	struct config_sma sma;
	struct config_vendor vendor;
	struct config_sa sa;
	struct config_cm cm;
	struct config_health health;
};

/* Sets the defaults. */
void config_init(struct config *config);

/* Writes every setting as "Key = value" under its section's heading, with keys masked. */
void config_print(const struct config *config, FILE *out);

/* The same without the keys, so that it can be loaded again. */
void config_save(const struct config *config, FILE *out);

/* Each port or device that [ports] selects by its full name. *@place starts at 0. */
bool config_next_named_port(const struct config *config, size_t *place,
			    char name[static CONFIG_PORT_NAME_SIZE]);

/* Whether [ports] selects port @number of @device, such as "mlx5_0". */
bool config_serves_port(const struct config *config, const char *device, unsigned int number);

/* Whether [fabric] Port allows @port, such as "mlx5_0/1". */
bool config_watches_from(const struct config *config, const char *port);

void config_for_port(const struct config *config, const char *device, unsigned int number,
		     struct config_port *port);

/*
 * For a reload: copies to @running the settings of @fresh that can change while gsad runs.
 * Returns how many others differ, and names them in @names: "[gsa] MaxRecvBuffers, [cm] Echo".
 */
unsigned int config_update(struct config *running, const struct config *fresh, char *names,
			   size_t size);
