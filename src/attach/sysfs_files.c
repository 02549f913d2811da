#include "gsad/attach/sysfs_files.h"

#include <inttypes.h>

#include "gsad/node/counters.h"
#include "gsad/node/tables.h"
#include "gsad/util/escape.h"

#define NAME_SIZE 64
#define LINE_SIZE ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)
#define GROUPS_SIZE sizeof("0000:0000:0000:0000")
#define MBPS_PER_GBPS 1000.0

struct directory {
	struct sysfs_files *files;
	char path[NAME_SIZE];
};

static PRINTF(3, 4) void put(const struct directory *directory, const char *name,
			     const char *format, ...)
{
	struct sysfs_files *files = directory->files;
	char path[2 * NAME_SIZE], line[LINE_SIZE];
	const char *known;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	snprintf(path, sizeof(path), "%s/%s", directory->path, name);

	known = json_string_value(json_object_get(files->known, path));
	if (known && !strcmp(known, line))
		return;
	if (json_object_set_new(files->known, path, json_string(line)) ||
	    json_object_set(files->changed, path, json_object_get(files->known, path)))
		files->incomplete = true;
}

static const char *in_groups(uint64_t value, char text[static GROUPS_SIZE])
{
	snprintf(text, GROUPS_SIZE, "%04x:%04x:%04x:%04x", (uint16_t)(value >> 48),
		 (uint16_t)(value >> 32), (uint16_t)(value >> 16), (uint16_t)value);
	return text;
}

static void put_node(const struct directory *directory, const struct node *node)
{
	static const char *const types[] = {
		[NODE_ADAPTER] = "CA",
		[NODE_SWITCH] = "switch",
		[NODE_ROUTER] = "router",
	};
	char text[LINE_SIZE];

	put(directory, "node_type", "%d: %s", node->type, NAME_IN(types, node->type, "<unknown>"));
	put(directory, "node_guid", "%s", in_groups(node->guid, text));
	put(directory, "sys_image_guid", "%s", in_groups(node->system_guid, text));
	put(directory, "node_desc", "%s",
	    escape_text(text, sizeof(text), node->description, NODE_DESCRIPTION_SIZE));
	put(directory, "fw_ver", GSAD_VERSION);
	put(directory, "board_id", "gsad");
	put(directory, "hca_type", "MT%u", node->device_id);
	put(directory, "hw_rev", "%x", node->revision);
}

static void put_tables(const struct directory *directory, const struct node_port *port)
{
	char name[NAME_SIZE], prefix[GROUPS_SIZE], guid[GROUPS_SIZE];

	in_groups(port_info_gid_prefix(port->info), prefix);
	for (uint8_t i = 0; i < port_info_guid_cap(port->info); i++) {
		snprintf(name, sizeof(name), "gids/%u", i);
		put(directory, name, "%s:%s", prefix, in_groups(port_guid_at(port, i), guid));
		snprintf(name, sizeof(name), "gid_attrs/types/%u", i);
		put(directory, name, "IB/RoCE v1");
	}
	for (uint16_t i = 0; i < port_pkey_cap(port); i++) {
		snprintf(name, sizeof(name), "pkeys/%u", i);
		put(directory, name, "0x%04x", port_pkey(port, i));
	}
}

static void put_counters(const struct directory *directory, const struct node_port *port,
			 uint64_t now)
{
	char name[NAME_SIZE];

	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		uint64_t ceiling, value;

		if (!counter_table[counter].file)
			continue;
		ceiling = counter_file_ceiling(counter);
		value = counter_read(port, counter, ceiling == UINT64_MAX ? VIEW_WIDE : VIEW_NARROW,
				     now);
		snprintf(name, sizeof(name), "counters/%s", counter_table[counter].file);
		put(directory, name, "%" PRIu64, MIN(value, ceiling));
	}
}

static void put_link(const struct directory *directory, const struct node_port *port)
{
	static const char *const states[] = { "NOP", "DOWN", "INIT", "ARMED", "ACTIVE" };
	enum physical_state physical = port_info_physical_state(port->info);
	struct link_rate rate = port_rate(port);

	put(directory, "link_layer", "InfiniBand");
	put(directory, "rate", "%g Gb/sec (%uX %s)", link_rate_mbps(rate) / MBPS_PER_GBPS,
	    width_lanes(rate.width), speed_table[rate.speed].name);
	put(directory, "cap_mask", "0x%08x", port_info_capabilities(port->info));
	put(directory, "lid", "0x%x", port_lid(port));
	put(directory, "lid_mask_count", "%u", port_info_lmc(port->info));
	put(directory, "sm_lid", "0x%x", port_info_sm_lid(port->info));
	put(directory, "sm_sl", "%u", port_info_sm_sl(port->info));
	put(directory, "phys_state", "%d: %s", physical, physical_state_name(physical));
	/* Last, so that whoever waits for a state finds the rest current. */
	put(directory, "state", "%d: %s", port_state(port),
	    NAME_IN(states, port_state(port), "UNKNOWN"));
}

void sysfs_files_update(struct sysfs_files *files, const struct sysfs_adapter *adapter,
			enum sysfs_extent extent, uint64_t now)
{
	struct directory directory = { .files = files };

	snprintf(directory.path, sizeof(directory.path), "%s", adapter->name);
	if (extent == SYSFS_ALL)
		put_node(&directory, adapter->node);

	node_for_each_end_port(port, adapter->node) {
		snprintf(directory.path, sizeof(directory.path), "%s/ports/%u", adapter->name,
			 port->number);
		if (extent == SYSFS_ALL)
			put_tables(&directory, port);
		put_counters(&directory, port, now);
		put_link(&directory, port);
	}
}
