/* An SMA attribute is one file with one such row, and its name in the list below. */
#pragma once

#include "gsad/core/port.h"
#include "gsad/node/sm_view.h"

struct sma_request {
	struct node *node;
	struct node_port *arrival; /* the port that the SMP came in by */
	struct node_port *port;	   /* the one that the modifier names, or else the end port */
	struct sm_view *sm;	   /* may be NULL */
	const struct port *clock;  /* for port_now(), which few attributes need */
	uint32_t modifier;
	bool shows_m_key; /* judged before a Set, so that whoever installs a key reads it back */
};

/* Where the modifier has a port number. */
enum port_selector {
	SELECT_NO_PORT,
	SELECT_ANY_PORT,	   /* the low byte; on an adapter, 0 is the port of arrival */
	SELECT_SWITCH_PORT,	   /* the low byte, on a switch only */
	SELECT_SWITCH_PORT_BY_TOP, /* the top half, on a switch only */
};

struct sma_attribute {
	uint16_t id;
	bool switches_only;
	uint32_t modifier_bits; /* any other makes the modifier invalid */
	enum port_selector selector;
	/* Optional: a further check of the modifier. */
	bool (*in_range)(const struct sma_request *request);
	/* @out is zeroed. */
	enum mad_status (*get)(const struct sma_request *request, uint8_t *out);
	/* Optional. Checks all before it changes anything. The reply is then a Get's. */
	enum mad_status (*set)(const struct sma_request *request, const uint8_t *in);
};

/* Running out of memory passes, so the manager should try again. */
#define SMA_NO_MEMORY MAD_BUSY

#define SMA_ATTRIBUTES(X)         \
	X(sma_port_info)          \
	X(sma_node_info)          \
	X(sma_node_description)   \
	X(sma_linear_table)       \
	X(sma_switch_info)        \
	X(sma_pkey_table)         \
	X(sma_sl2vl_table)        \
	X(sma_vlarb_table)        \
	X(sma_multicast_table)    \
	X(sma_guid_info)          \
	X(sma_mellanox_port_info) \
	X(sma_port_info_extended) \
	X(sma_led_info)           \
	X(sma_sm_info)

#define SMA_DECLARE(name) extern const struct sma_attribute name;
SMA_ATTRIBUTES(SMA_DECLARE)
