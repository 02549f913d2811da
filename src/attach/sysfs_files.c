#include "gsad/attach/sysfs_files.h"

#include <inttypes.h>

#include "gsad/node/counters.h"
#include "gsad/node/tables.h"
#include "gsad/util/escape.h"

#define NAME_SIZE 96
#define LINE_SIZE ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)
#define GROUPS_SIZE sizeof("0000:0000:0000:0000")
#define MBPS_PER_GBPS 1000.0

#define UMAD_ABI 5
#define UVERBS_ABI 6
#define DRIVER_ABI 1
#define PCI_VENDOR_MELLANOX 0x15b3
#define FIXED_MAJOR 231
#define COUNTER_LIFESPAN_MS 10

/* A kind of device file. The first few have fixed numbers, and the rest a major of their own. */
struct device_kind {
	const char *class, *name;
	unsigned int first_minor, fixed_count, later_major;
};

static const struct device_kind umad = { "infiniband_mad", "umad", 0, 64, 511 };
static const struct device_kind issm = { "infiniband_mad", "issm", 64, 64, 510 };
static const struct device_kind uverbs = { "infiniband_verbs", "uverbs", 192, 32, 509 };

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

char *sysfs_firmware_version(const struct node *node, char *text, size_t size)
{
	const struct firmware_version *version = &node->firmware;

	if (version->major || version->minor || version->sub_minor)
		snprintf(text, size, "%" PRIu32 ".%" PRIu32 ".%04" PRIu32, version->major,
			 version->minor, version->sub_minor);
	else
		snprintf(text, size, GSAD_VERSION);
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
	put(directory, "fw_ver", "%s", sysfs_firmware_version(node, text, sizeof(text)));
	put(directory, "board_id", "gsad");
	put(directory, "hca_type", "MT%u", node->device_id);
	put(directory, "hw_rev", "%x", node->revision);

	if (is_mellanox(node->vendor_id, node->device_id))
		put(directory, "device/vendor", "0x%04x", PCI_VENDOR_MELLANOX);
	put(directory, "device/device", "0x%04x", node->device_id);
	put(directory, "device/numa_node", "-1");
}

/* It shows in its class, and also below the adapter's parent. @port is NULL for uverbs. */
static void put_device(struct sysfs_files *files, const struct sysfs_adapter *adapter,
		       const struct device_kind *kind, unsigned int number,
		       const struct node_port *port)
{
	bool fixed = number < kind->fixed_count;
	unsigned int major = fixed ? FIXED_MAJOR : kind->later_major;
	unsigned int minor = fixed ? kind->first_minor + number : number - kind->fixed_count;
	struct directory places[] = { { .files = files }, { .files = files } };

	snprintf(places[0].path, NAME_SIZE, "%s/%s%u", kind->class, kind->name, number);
	snprintf(places[1].path, NAME_SIZE, "infiniband/%s/device/%s/%s%u", adapter->name,
		 kind->class, kind->name, number);
	for (const struct directory *place = places; place < places + ARRAY_SIZE(places); place++) {
		put(place, "ibdev", "%s", adapter->name);
		put(place, "dev", "%u:%u", major, minor);
		put(place, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=infiniband/%s%u%s", major, minor,
		    kind->name, number, port ? "" : "\nDEVMODE=0666");
		if (port)
			put(place, "port", "%u", port->number);
		else
			put(place, "abi_version", "%d", DRIVER_ABI);
	}
}

static void put_devices(struct sysfs_files *files, const struct sysfs_adapter *adapter)
{
	const struct node_port *first = node_first_port(adapter->node);

	put(&(struct directory){ files, "infiniband_mad" }, "abi_version", "%d", UMAD_ABI);
	put(&(struct directory){ files, "infiniband_verbs" }, "abi_version", "%d", UVERBS_ABI);
	put_device(files, adapter, &uverbs, adapter->index, NULL);
	for (unsigned int i = 0; i < sysfs_umad_count(adapter->node); i++) {
		put_device(files, adapter, &umad, adapter->first_umad + i, first + i);
		put_device(files, adapter, &issm, adapter->first_umad + i, first + i);
	}
}

/* Those of the kernel's CM and of mlx5's queue pairs. A soft host has neither, so they stay 0. */
static void put_idle_counters(const struct directory *directory)
{
	static const char *const cm_groups[] = { "tx_msgs", "tx_retries", "rx_msgs",
						 "rx_duplicates" };
	static const char *const cm_messages[] = { "req",      "mra",  "rej",  "rep",
						   "rtu",      "dreq", "drep", "sidr_req",
						   "sidr_rep", "lap",  "apr" };
	static const char *const transport[] = {
		"duplicate_request",
		"implied_nak_seq_err",
		"local_ack_timeout_err",
		"out_of_buffer",
		"out_of_sequence",
		"packet_seq_err",
		"req_cqe_error",
		"req_cqe_flush_error",
		"req_remote_access_errors",
		"req_remote_invalid_request",
		"resp_cqe_error",
		"resp_cqe_flush_error",
		"resp_local_length_error",
		"resp_remote_access_errors",
		"rnr_nak_retry_err",
		"rx_atomic_requests",
		"rx_dct_connect",
		"rx_read_requests",
		"rx_write_requests",
	};
	char name[NAME_SIZE];

	for (size_t group = 0; group < ARRAY_SIZE(cm_groups); group++) {
		for (size_t i = 0; i < ARRAY_SIZE(cm_messages); i++) {
			snprintf(name, sizeof(name), "cm_%s/%s", cm_groups[group], cm_messages[i]);
			put(directory, name, "0");
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(transport); i++) {
		snprintf(name, sizeof(name), "hw_counters/%s", transport[i]);
		put(directory, name, "0");
	}
	put(directory, "hw_counters/lifespan", "%d", COUNTER_LIFESPAN_MS);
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
		snprintf(name, sizeof(name), "gid_attrs/ndevs/%u", i);
		put(directory, name, "%s", "");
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

	snprintf(directory.path, sizeof(directory.path), "infiniband/%s", adapter->name);
	if (extent == SYSFS_ALL) {
		put(&directory, "uevent", "NAME=%s", adapter->name);
		put_node(&directory, adapter->node);
		put_devices(files, adapter);
	}

	node_for_each_end_port(port, adapter->node) {
		snprintf(directory.path, sizeof(directory.path), "infiniband/%s/ports/%u",
			 adapter->name, port->number);
		if (extent == SYSFS_ALL) {
			put_tables(&directory, port);
			put_idle_counters(&directory);
		}
		put_counters(&directory, port, now);
		put_link(&directory, port);
	}
}
