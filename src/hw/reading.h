/* What the kernel says of a port at one moment, and the mirror that is made from it. */
#pragma once

#include "gsad/hw/scan.h"
#include "gsad/node/tables.h"

struct ibv_context;

struct hw_reading {
	enum port_state state;
	enum physical_state physical_state;
	struct link_rate rate;
	uint16_t lid, sm_lid;
	uint8_t lmc, sm_sl;
	uint32_t capabilities;
	char description[NODE_DESCRIPTION_SIZE + 1]; /* no event tells of a new one */

	/* Only libibverbs tells these. */
	uint8_t width_code, speed_code;
	uint8_t mtu_cap, mtu, vl_cap, subnet_timeout;
	uint16_t capabilities2;
	bool requires_grh;

	/* The rest changes seldom, and takes a hundred files or more to read. */
	enum node_type node_type;
	uint8_t port_count;
	uint64_t node_guid, system_guid;
	uint32_t vendor_id, revision;
	uint16_t device_id;
	uint64_t gid_prefix;
	uint64_t guids[MAX_GUIDS];
	uint16_t pkey_count;
	uint16_t pkeys[MAX_PKEYS];
};

enum reading_extent {
	READ_LINK, /* the first two groups of members; the rest may be left as they are */
	READ_ALL,
};

/*
 * Updates @reading, which is zeroed or this port's last. What is unreadable reads as zero, and
 * @verbs may be NULL. Returns 0, or -ENODEV if the port's state cannot be read.
 */
int hw_read(const struct hw_id *id, struct ibv_context *verbs, enum reading_extent extent,
	    struct hw_reading *reading);

/* The state alone, or 0 if it cannot be read. */
enum port_state hw_read_state(const struct hw_id *id);

/* A mirror for the port, or NULL. */
struct node_port *mirror_create(const struct hw_id *id, const struct hw_reading *reading);
void mirror_update(struct node_port *port, const struct hw_reading *reading);

/* BIT(event) for each port event that would have led from one reading to the other. */
uint64_t reading_events(const struct hw_reading *before, const struct hw_reading *after);
