#include "gsad/node/node.h"

#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/node/node_set.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"

#define SWITCH_PARTITION_CAP 32
#define EIGHT_VLS 4
#define RESPONSE_TIME 16 /* 268 ms */
#define ERROR_THRESHOLD 8

#define COMMON_CAPABILITIES                                                               \
	(CAP_TRAP | CAP_SL_MAPPING | CAP_LED_INFO | CAP_SYSTEM_GUID | CAP_CAPABILITIES2 | \
	 CAP_VENDOR_CLASS | CAP_DR_NOTICE | CAP_CAPABILITY_NOTICE)
#define ADAPTER_CAPABILITIES (COMMON_CAPABILITIES | CAP_CM | CAP_CLIENT_REREGISTER)
#define SWITCH_CAPABILITIES (COMMON_CAPABILITIES | CAP_SWITCH_PKEY_TRAP | CAP_MULTICAST_FDB_TOP)

static void reset_end_port(struct node_port *port, const uint8_t *old)
{
	bool on_switch = node_is_switch(port->node);
	uint8_t *info = port->info;

	port_info_set_gid_prefix(info, DEFAULT_GID_PREFIX);
	port_info_set_capabilities(
		info, port_info_capabilities(old) |
			      (on_switch ? SWITCH_CAPABILITIES : ADAPTER_CAPABILITIES));
	port_info_set_capabilities2(info, port_info_capabilities2(old) | CAP2_PORT_INFO_EXTENDED);
	port_info_set_guid_cap(info, on_switch ? 1 : MAX_GUIDS);
	port_info_set_response_time(info, RESPONSE_TIME);
}

/* What the hardware can do survives; what it was told does not. */
static void reset_port(struct node_port *port)
{
	uint8_t *info = port->info;
	uint8_t old[SMP_DATA_SIZE];

	memcpy(old, info, sizeof(old));
	memset(info, 0, sizeof(old));
	port_info_set_width_supported(info, port_info_width_supported(old));
	port_info_set_speed_supported(info, port_info_speed_supported(old));
	port_info_set_speed_ext_supported(info, port_info_speed_ext_supported(old));
	port_info_set_speed_ext2_supported(info, port_info_speed_ext2_supported(old));
	port_info_set_link_down_default(info, PHYSICAL_POLLING);
	port_info_set_neighbor_mtu(info, MTU_4096);
	port_info_set_mtu_cap(info, MTU_4096);
	port_info_set_vl_cap(info, EIGHT_VLS);
	port_info_set_operational_vls(info, EIGHT_VLS);
	port_info_set_vlarb_high_cap(info, VLARB_ENTRIES);
	port_info_set_vlarb_low_cap(info, VLARB_ENTRIES);
	port_info_set_local_physical_errors(info, ERROR_THRESHOLD);
	port_info_set_overrun_errors(info, ERROR_THRESHOLD);
	if (port_is_end_port(port))
		reset_end_port(port, old);
	link_power_on(port);

	port->lease_end = 0;
	port->transmitted = port->received = (struct port_traffic){ 0 };
	port_free_tables(port);
	port_free_counters(port);
}

static void free_extras(struct node *node)
{
	free(node->loads);
	free(node->congestion);
	free(node->mellanox);
	node->loads = NULL;
	node->congestion = NULL;
	node->mellanox = NULL;
}

void node_reset(struct node *node)
{
	free_extras(node);
	node->led_lit = false;
	if (node->sw)
		switch_reset(node);
	node_for_each_port(port, node)
		reset_port(port);
}

struct node *node_create(enum node_type type, uint8_t port_count)
{
	struct node *node = calloc(1, sizeof(*node) + (port_count + 1U) * sizeof(node->ports[0]));

	if (!node)
		return NULL;
	node->type = type;
	node->port_count = port_count;
	node->partition_cap = type == NODE_SWITCH ? SWITCH_PARTITION_CAP : MAX_PKEYS;
	for (unsigned int number = 0; number <= port_count; number++) {
		node->ports[number].node = node;
		node->ports[number].number = (uint8_t)number;
	}
	if (type == NODE_SWITCH) {
		node->sw = calloc(1, sizeof(*node->sw));
		if (!node->sw) {
			free(node);
			return NULL;
		}
	}
	node_reset(node);
	return node;
}

void node_destroy(struct node *node)
{
	if (!node)
		return;
	node_for_each_port(port, node) {
		port_free_tables(port);
		port_free_counters(port);
	}
	if (node->sw)
		switch_reset(node);
	free_extras(node);
	free(node->sw);
	free(node->name);
	free(node->identifier);
	free(node);
}

void port_gid(const struct node_port *port, uint8_t gid[static GID_SIZE])
{
	const struct node_port *end = port_end_port(port);

	bits_set(gid, 0, 64, port_info_gid_prefix(end->info));
	bits_set(gid, 64, 64, end->guid);
}

void node_read_info(const struct node_port *port, uint8_t out[static NODE_INFO_SIZE])
{
	const struct node *node = port->node;

	node_info_set_base_version(out, UMAD_BASE_VERSION);
	node_info_set_class_version(out, SMP_CLASS_VERSION);
	node_info_set_node_type(out, (uint8_t)node->type);
	node_info_set_port_count(out, node->port_count);
	node_info_set_system_guid(out, node->system_guid);
	node_info_set_node_guid(out, node->guid);
	node_info_set_port_guid(out, port_end_port(port)->guid);
	node_info_set_partition_cap(out, node->partition_cap);
	node_info_set_device_id(out, node->device_id);
	node_info_set_revision(out, node->revision);
	node_info_set_local_port(out, port->number);
	node_info_set_vendor_id(out, node->vendor_id);
}

void port_raise(struct node_port *port, enum port_event event)
{
	struct node_set *nodes = port->node->nodes;

	if (nodes && nodes->notify)
		nodes->notify(nodes, port, event);
}

void port_set_capability(struct node_port *port, enum port_capability bits, bool set)
{
	uint32_t old = port_info_capabilities(port->info);

	port_info_set_capabilities(port->info, set ? old | bits : old & ~bits);
	if (port_info_capabilities(port->info) != old)
		port_raise(port, EVENT_CAPABILITY_CHANGE);
}
