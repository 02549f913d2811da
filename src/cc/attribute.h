/* A new attribute is one such row in a file of its own, and a name in the list. */
#pragma once

#include "gsad/node/node.h"
#include "gsad/wire/cc.h"

#define CC_TABLE_BLOCKS 2 /* as many as OpenSM can fill */

struct cc_key {
	uint64_t value;
	bool protects_reads;
	uint16_t lease; /* seconds */
	uint16_t violations;
	uint64_t lease_end; /* 0 if no lease runs */
};

/* An end port's settings, as on the wire. A zeroed one is as after power-on. */
struct cc_port {
	struct cc_key key;
	union {
		struct {
			uint8_t setting[CC_SWITCH_SETTING_SIZE];
			uint8_t ports[UINT8_MAX + 1][CC_PORT_ELEMENT_SIZE];
		} sw;
		struct {
			uint8_t head[CC_ADAPTER_HEAD_SIZE];
			uint8_t entries[CC_ADAPTER_ENTRIES][CC_ADAPTER_ENTRY_SIZE];
			uint16_t table_limit;
			uint8_t table[CC_TABLE_BLOCKS][CC_TABLE_BLOCK_SIZE];
		} adapter;
	};
};

struct cc_request {
	const struct node *node;
	uint32_t block;
	uint32_t time_stamp;
};

enum cc_nodes {
	CC_ANY_NODE,
	CC_SWITCHES,
	CC_ADAPTERS, /* and routers */
};

struct cc_attribute {
	uint16_t id;
	enum cc_nodes nodes;
	uint32_t (*blocks)(const struct node *node); /* optional: without it there is one */
	/* It also fills in the reply to a Set. */
	void (*get)(const struct cc_request *request, const struct cc_port *port, uint8_t *out);
	/* Optional. */
	enum mad_status (*set)(const struct cc_request *request, struct cc_port *port,
			       const uint8_t *in);
};

#define CC_ATTRIBUTES(X)          \
	X(cc_class_port_info)     \
	X(cc_info)                \
	X(cc_key_info)            \
	X(cc_log)                 \
	X(cc_switch_setting)      \
	X(cc_switch_port_setting) \
	X(cc_adapter_setting)     \
	X(cc_table)               \
	X(cc_time_stamp)

#define CC_DECLARE(name) extern const struct cc_attribute name;
CC_ATTRIBUTES(CC_DECLARE)

/* Whether a Get or Set with @given is served. Counts a violation, and runs the lease. */
bool cc_key_admits(struct cc_key *key, uint8_t method, uint64_t given, uint64_t now);
