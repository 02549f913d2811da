#include "reading.h"

#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#include "gsad/hw/sysfs.h"
#include "gsad/util/attached.h"

#define LINE_SIZE 64
#define MBPS_PER_GBPS 1000

/* "100 Gb/sec (4X EDR)"; old kernels leave SDR unnamed. With no cable it may be unreadable. */
static struct link_rate read_rate(const char *directory)
{
	char text[LINE_SIZE], lanes[sizeof("12")], speed[sizeof("FDR10")] = "SDR";
	struct link_rate rate;

	sysfs_read(directory, "rate", text, sizeof(text));
	if (sscanf(text, "%*[^(](%2[0-9]X %5[A-Z0-9]", lanes, speed) < 1)
		return (struct link_rate){ 0 };
	snprintf(text, sizeof(text), "%sx%s", lanes, speed);
	return link_rate_parse(text, &rate) ? (struct link_rate){ 0 } : rate;
}

/* The kernel has a fifth state, ActiveDefer, which an SMA shows as Active. */
static enum port_state state_of(uint32_t kernel_state)
{
	return MIN(kernel_state, PORT_ACTIVE);
}

/* One query of the driver, where each file in sysfs is one. On mlx5 it takes five commands. */
static int query_link(const struct hw_id *id, struct ibv_context *verbs, struct hw_reading *reading)
{
	struct ibv_port_attr port = { 0 };

	if (ibv_query_port(verbs, id->number, &port))
		return -ENODEV;
	/* The speed's code stops at NDR, so it only says when to look at the file again. */
	if (reading->state != state_of(port.state) || reading->width_code != port.active_width ||
	    reading->speed_code != port.active_speed)
		reading->rate = read_rate(id->directory);
	reading->state = state_of(port.state);
	reading->physical_state = port.phys_state;
	reading->lid = port.lid;
	reading->lmc = port.lmc;
	reading->sm_lid = port.sm_lid;
	reading->sm_sl = port.sm_sl;
	reading->capabilities = port.port_cap_flags;
	reading->width_code = port.active_width;
	reading->speed_code = port.active_speed;
	reading->mtu_cap = port.max_mtu;
	reading->mtu = port.active_mtu;
	reading->vl_cap = port.max_vl_num;
	reading->subnet_timeout = port.subnet_timeout;
	reading->capabilities2 = port.port_cap_flags2;
	reading->requires_grh = port.flags & IBV_QPF_GRH_REQUIRED;
	return 0;
}

static void query_node(struct ibv_context *verbs, struct hw_reading *reading)
{
	struct ibv_device_attr device;

	if (ibv_query_device(verbs, &device))
		return;
	reading->vendor_id = device.vendor_id;
	reading->device_id = (uint16_t)device.vendor_part_id;
	reading->revision = device.hw_ver;
}

static int read_sysfs_link(const char *directory, struct hw_reading *reading)
{
	reading->state = state_of(sysfs_number(directory, "state"));
	if (!reading->state)
		return -ENODEV;
	reading->physical_state = sysfs_number(directory, "phys_state");
	reading->rate = read_rate(directory);
	reading->lid = (uint16_t)sysfs_number(directory, "lid");
	reading->lmc = (uint8_t)sysfs_number(directory, "lid_mask_count");
	reading->sm_lid = (uint16_t)sysfs_number(directory, "sm_lid");
	reading->sm_sl = (uint8_t)sysfs_number(directory, "sm_sl");
	reading->capabilities = sysfs_number(directory, "cap_mask");
	return 0;
}

static void read_sysfs_node(const struct hw_id *id, struct hw_reading *reading)
{
	const char *directory = id->directory;
	char name[LINE_SIZE];

	reading->node_type = sysfs_number(directory, SYSFS_DEVICE "node_type");
	reading->node_guid = sysfs_guid(directory, SYSFS_DEVICE "node_guid");
	reading->system_guid = sysfs_guid(directory, SYSFS_DEVICE "sys_image_guid");
	reading->device_id = (uint16_t)sysfs_number(directory, SYSFS_DEVICE "device/device");
	reading->revision = sysfs_number(directory, SYSFS_DEVICE "hw_rev");
	/* The OUI of the GUID; libibverbs knows better, if it is there. */
	reading->vendor_id = (uint32_t)(reading->node_guid >> 40);

	for (reading->port_count = id->number; reading->port_count < NODE_MAX_PORTS;
	     reading->port_count++) {
		snprintf(name, sizeof(name), "../%u/state", reading->port_count + 1);
		if (!sysfs_exists(directory, name))
			break;
	}
}

static void read_sysfs_tables(const char *directory, struct hw_reading *reading)
{
	char name[LINE_SIZE], text[LINE_SIZE];
	uint8_t gid[GID_SIZE];

	for (unsigned int i = 0; i < MAX_GUIDS; i++) {
		sysfs_gid(directory, i, gid);
		if (!i)
			reading->gid_prefix = bits_get(gid, 0, 64);
		reading->guids[i] = bits_get(gid, 64, 64);
	}

	memset(reading->pkeys, 0, sizeof(reading->pkeys));
	for (reading->pkey_count = 0; reading->pkey_count < MAX_PKEYS; reading->pkey_count++) {
		snprintf(name, sizeof(name), "pkeys/%u", reading->pkey_count);
		if (!sysfs_read(directory, name, text, sizeof(text)))
			break;
		reading->pkeys[reading->pkey_count] = (uint16_t)strtoul(text, NULL, 0);
	}
}

/* libibumad gives whole Gb/s only, so this takes the likeliest width that has such a rate. */
static struct link_rate guess_rate(unsigned int gbps)
{
	static const enum link_width widths[] = { WIDTH_4X, WIDTH_1X, WIDTH_2X, WIDTH_12X,
						  WIDTH_8X };

	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		struct link_rate rate = { .width = widths[i] };

		for (rate.speed = SPEED_SDR; rate.speed < SPEED_COUNT; rate.speed++)
			if (link_rate_mbps(rate) / MBPS_PER_GBPS == gbps)
				return rate;
	}
	return (struct link_rate){ 0 };
}

static void copy_soft(const umad_ca_t *adapter, const umad_port_t *port, struct hw_reading *reading)
{
	*reading = (struct hw_reading){
		.state = port->state,
		.physical_state = port->phys_state,
		.rate = guess_rate(port->rate),
		.lid = (uint16_t)port->base_lid,
		.lmc = (uint8_t)port->lmc,
		.sm_lid = (uint16_t)port->sm_lid,
		.sm_sl = (uint8_t)port->sm_sl,
		.capabilities = be32toh(port->capmask),
		.requires_grh = attached_requires_grh(),
		.node_type = adapter->node_type,
		.port_count = (uint8_t)adapter->numports,
		.node_guid = be64toh(adapter->node_guid),
		.system_guid = be64toh(adapter->system_guid),
		.gid_prefix = be64toh(port->gid_prefix),
		.guids = { be64toh(port->port_guid) },
		.pkey_count = (uint16_t)MIN(port->pkeys_size, MAX_PKEYS),
	};
	for (uint16_t i = 0; i < reading->pkey_count; i++)
		reading->pkeys[i] = port->pkeys[i];
}

static int read_soft(const struct hw_id *id, struct hw_reading *reading)
{
	umad_ca_t adapter;
	bool found;

	if (umad_get_ca(id->device, &adapter) < 0)
		return -ENODEV;
	found = id->number < UMAD_CA_MAX_PORTS && adapter.ports[id->number];
	if (found)
		copy_soft(&adapter, adapter.ports[id->number], reading);
	umad_release_ca(&adapter);
	return found ? 0 : -ENODEV;
}

int hw_read(const struct hw_id *id, struct ibv_context *verbs, enum reading_extent extent,
	    struct hw_reading *reading)
{
	if (!id->directory[0])
		return read_soft(id, reading);
	if (verbs ? query_link(id, verbs, reading) : read_sysfs_link(id->directory, reading))
		return -ENODEV;
	memset(reading->description, 0, sizeof(reading->description));
	sysfs_read(id->directory, SYSFS_DEVICE "node_desc", reading->description,
		   sizeof(reading->description));
	if (extent == READ_LINK)
		return 0;
	read_sysfs_node(id, reading);
	read_sysfs_tables(id->directory, reading);
	if (verbs) {
		reading->rate = read_rate(id->directory);
		query_node(verbs, reading);
	}
	return 0;
}

enum port_state hw_read_state(const struct hw_id *id)
{
	struct hw_reading reading = { 0 };

	if (id->directory[0])
		return state_of(sysfs_number(id->directory, "state"));
	read_soft(id, &reading);
	return reading.state;
}

uint64_t reading_events(const struct hw_reading *before, const struct hw_reading *after)
{
	bool was_active = before->state == PORT_ACTIVE, active = after->state == PORT_ACTIVE;
	/* A port gets from Active to Init only by way of Down. */
	bool fell = after->state < before->state;
	uint64_t events = 0;

	if (fell)
		events |= BIT(EVENT_LINK_DOWN);
	if ((fell || before->state == PORT_DOWN) && after->state != PORT_DOWN && !active)
		events |= BIT(EVENT_LINK_UP);
	if (active && !was_active)
		events |= BIT(EVENT_ACTIVE);
	if (before->lid != after->lid || before->lmc != after->lmc)
		events |= BIT(EVENT_LID_CHANGE);
	if (before->gid_prefix != after->gid_prefix ||
	    memcmp(before->guids, after->guids, sizeof(after->guids)) != 0)
		events |= BIT(EVENT_GID_CHANGE);
	if (memcmp(before->pkeys, after->pkeys, sizeof(after->pkeys)) != 0)
		events |= BIT(EVENT_PKEY_CHANGE);
	if (before->sm_lid != after->sm_lid || before->sm_sl != after->sm_sl)
		events |= BIT(EVENT_SM_CHANGE);
	return events;
}
