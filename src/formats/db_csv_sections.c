/* The rows of ibdiagnet's database. Its keys, MKey and Sm_Key, are never read. */
#include <inttypes.h>
#include <stdio.h>

#include "db_csv.h"

#define PORT_COLUMN "PortNum|PortNumber"
#define WIDE_SUFFIX "Ext" /* or "Extended" */

static struct load *load_of(const struct database *database)
{
	return database->listing.load;
}

static int find_node(struct database *database, const char *column, struct fabric_node **node)
{
	uint64_t guid = db_number(database, column, UINT64_MAX);

	*node = listing_find(&database->listing, guid);
	if (database->error)
		return database->error;
	return *node ? 0 : load_fail(load_of(database), "0x%016" PRIx64 " is not in NODES", guid);
}

static int find_port(struct database *database, const char *node_column, const char *port_column,
		     struct fabric_port **port)
{
	uint64_t number = db_number(database, port_column, UINT8_MAX);
	struct fabric_node *node;
	int err = find_node(database, node_column, &node);

	return err ? err : listing_port(&database->listing, node, number, port);
}

static int read_node(struct database *database)
{
	uint64_t guid = db_number(database, "NodeGUID", UINT64_MAX);
	uint64_t type = db_number(database, "NodeType", NODE_ROUTER);
	uint64_t port_count = db_number(database, "NumPorts", LISTING_LAST_PORT);
	struct fabric_node *node;
	int err = database->error;

	if (!err && (!guid || !type))
		err = load_fail(load_of(database), "a node's GUID and type cannot be 0");
	if (!err)
		err = listing_node(&database->listing, guid, type, port_count, &node);
	if (err)
		return err;
	node->guid = guid;
	node->system_guid = db_optional(database, "SystemImageGUID", UINT64_MAX);
	node->vendor_id = (uint32_t)db_optional(database, "VendorID", 0xffffff);
	node->device_id = (uint16_t)db_optional(database, "DeviceID", UINT16_MAX);
	listing_describe(node, db_text(database, "NodeDesc"));
	load_of(database)->fabric->have |= PART_DESCRIPTION;
	return 0;
}

/* Each field of speeds has a byte of the one column. */
static struct speed_bits speeds_of(uint64_t value)
{
	return (struct speed_bits){ .base = (uint8_t)value,
				    .extended = (uint8_t)(value >> 8),
				    .mellanox = (uint8_t)(value >> 16),
				    .extended2 = (uint8_t)(value >> 24) };
}

/* What the checks want of PortInfo. Without any one of these columns, the port has none. */
static int read_port_info(struct database *database, struct fabric_port *port)
{
	static const struct {
		const char *column;
		size_t field;
	} fields[] = {
		{ "GIDPrfx", port_info_index_gid_prefix },
		{ "LID", port_info_index_lid },
		{ "MSMLID", port_info_index_sm_lid },
		{ "CapMsk", port_info_index_capabilities },
		{ "PortState", port_info_index_state },
		{ "PortPhyState", port_info_index_physical_state },
		{ "LMC", port_info_index_lmc },
		{ "NMTU", port_info_index_neighbor_mtu },
		{ "MTUCap", port_info_index_mtu_cap },
		{ "VLCap", port_info_index_vl_cap },
		{ "OpVLs", port_info_index_operational_vls },
	};
	struct fabric *fabric = load_of(database)->fabric;
	uint8_t info[SMP_DATA_SIZE] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct field *field = &port_info_layout.fields[fields[i].field];
		uint64_t value;

		if (!db_lookup(database, fields[i].column, UINT64_MAX >> (64 - field->width),
			       &value))
			return 0;
		bits_set(info, field->offset, field->width, value);
	}
	fabric->have |= PART_PORT_INFO;
	return fabric_set_port_info(fabric, port, info) ? error_no_memory(load_of(database)->error)
							: 0;
}

static void read_rates(struct database *database, struct fabric_port *port)
{
	enum link_width width =
		width_widest((uint8_t)db_optional(database, "LinkWidthActv", UINT8_MAX));
	uint64_t speed = db_optional(database, "LinkSpeedActv", UINT32_MAX);

	port->rate = (struct link_rate){ 0 };
	if (width && speed && port->state != PORT_DOWN)
		port->rate = (struct link_rate){ width, speed_fastest(speeds_of(speed)) };
	port->widths = (uint8_t)db_optional(database, "LinkWidthSup", UINT8_MAX);
	port->speeds = speeds_of(db_optional(database, "LinkSpeedSup", UINT32_MAX));
	port->have &= (uint16_t)~PART_SUPPORTED;
	if (port->widths) {
		port->have |= PART_SUPPORTED;
		load_of(database)->fabric->have |= PART_SUPPORTED;
	}
}

static int read_port(struct database *database)
{
	struct fabric *fabric = load_of(database)->fabric;
	struct fabric_port *port;
	int err = find_port(database, "NodeGuid", PORT_COLUMN, &port);

	if (!err)
		err = read_port_info(database, port);
	if (err)
		return err;
	port->state = (uint8_t)db_optional(database, "PortState", PORT_ACTIVE);
	port->physical_state = (uint8_t)db_optional(database, "PortPhyState", 0xf);
	read_rates(database, port);
	if (port == fabric_end_port(fabric, port)) {
		listing_address(fabric_node_of(fabric, port), port->number,
				db_number(database, "PortGuid", UINT64_MAX),
				db_optional(database, "LID", UINT16_MAX));
		port->lmc = (uint8_t)db_optional(database, "LMC", 7);
	}
	return 0;
}

static int read_link(struct database *database)
{
	struct fabric_port *a, *b;
	int err = find_port(database, "NodeGuid1", "PortNum1", &a);

	if (!err)
		err = find_port(database, "NodeGuid2", "PortNum2", &b);
	return err ? err : listing_link(&database->listing, a, b, (struct link_rate){ 0 });
}

/* The columns have perfquery's names. A 64-bit one has a suffix, and replaces the narrow one. */
static void read_counter(struct database *database, size_t column, bool wide, struct counts *counts)
{
	const char *heading = database->headings->fields[column];
	const char *suffix = strstr(heading, WIDE_SUFFIX);
	enum counter counter;
	char name[64];
	uint64_t value;

	if (!suffix == wide)
		return;
	snprintf(name, sizeof(name), "%.*s",
		 (int)(suffix ? (size_t)(suffix - heading) : sizeof(name) - 1), heading);
	if (!counter_find(name, &counter) && counter < MAIN_COUNTERS &&
	    db_value(database, column, UINT64_MAX, &value))
		counts_set(counts, counter, value,
			   wide || counter >= NARROW_COUNTERS ? UINT64_MAX
							      : counter_ceiling(counter));
}

static int read_counters(struct database *database)
{
	struct counts counts = { 0 };
	struct fabric_port *port;
	int err = find_port(database, "NodeGUID", PORT_COLUMN, &port);

	if (err)
		return err;
	for (int wide = 0; wide <= 1; wide++)
		for (size_t column = 0; column < database->headings->count; column++)
			read_counter(database, column, wide, &counts);
	load_of(database)->fabric->have |= PART_COUNTERS;
	return fabric_set_counters(port, &counts) ? error_no_memory(load_of(database)->error) : 0;
}

static int read_firmware(struct database *database)
{
	uint64_t major, minor, sub_minor;
	struct fabric_node *node;
	int err = find_node(database, "NodeGUID", &node);

	if (err || !db_lookup(database, "FWInfo_Extended_Major", UINT32_MAX, &major) ||
	    !db_lookup(database, "FWInfo_Extended_Minor", UINT32_MAX, &minor) ||
	    !db_lookup(database, "FWInfo_Extended_SubMinor", UINT32_MAX, &sub_minor) || !major)
		return err;
	node->firmware =
		(struct firmware_version){ (uint32_t)major, (uint32_t)minor, (uint32_t)sub_minor };
	node->have |= PART_FIRMWARE;
	load_of(database)->fabric->have |= PART_FIRMWARE;
	return 0;
}

static int read_manager(struct database *database)
{
	struct fabric *fabric = load_of(database)->fabric;
	struct fabric_manager manager;
	struct fabric_port *port;
	uint64_t state;
	int err;

	if (!db_lookup(database, "SmState", 0xf, &state))
		return 0;
	err = find_port(database, "NodeGUID", PORT_COLUMN, &port);
	if (err)
		return err;
	manager = (struct fabric_manager){
		.node = port->node,
		.port = fabric_end_port(fabric, port)->number,
		.state = (uint8_t)state,
		.priority = (uint8_t)db_optional(database, "Priority", 0xf),
		.activity = (uint32_t)db_optional(database, "ActCount", UINT32_MAX),
	};
	return fabric_add_manager(fabric, manager) ? error_no_memory(load_of(database)->error) : 0;
}

static int read_adaptive(struct database *database)
{
	struct fabric_node *node;
	uint64_t enabled;
	int err;

	if (!db_lookup(database, "e", true, &enabled))
		return 0;
	err = find_node(database, "NodeGUID", &node);
	if (err)
		return err;
	node->adaptive = enabled;
	node->have |= PART_ADAPTIVE;
	return 0;
}

const struct db_section db_sections[] = {
	{ "NODES", true, read_node },		{ "PORTS", true, read_port },
	{ "LINKS", true, read_link },		{ "PM_INFO", false, read_counters },
	{ "NODES_INFO", false, read_firmware }, { "SM_INFO", false, read_manager },
	{ "AR_INFO", false, read_adaptive },
};

const size_t db_section_count = ARRAY_SIZE(db_sections);
