/*
 * Finds this machine's RDMA ports. They come from sysfs, because libibumad leaves out iWARP ports
 * and gives up on a whole adapter when one file is unreadable. A process that is attached to a soft
 * subnet sees that subnet's adapters instead, and no others.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gsad/util/error.h"

#define HW_SYSFS_CLASS "/sys/class/infiniband"
#define HW_DEVICE_NAME_SIZE 64
#define HW_DIRECTORY_SIZE 256
#define HW_ANY_PORT 0

enum link_layer {
	LINK_INFINIBAND,
	LINK_ROCE,
	LINK_IWARP,
	LINK_OMNI_PATH, /* listed, so that people learn why it is left alone */
};

/* Only a port of the first kind has a cable of its own to the fabric. */
enum hw_role {
	HW_ROLE_FABRIC,
	HW_ROLE_VIRTUAL,    /* of an SR-IOV virtual function, seen from its host */
	HW_ROLE_PLANE,	    /* of a multi-plane adapter's SMI device */
	HW_ROLE_MANAGEMENT, /* for NVLink; known only once udev has marked it */
};

struct hw_port_name {
	char device[HW_DEVICE_NAME_SIZE]; /* "" for none */
	uint8_t number;
};

struct hw_id {
	char device[HW_DEVICE_NAME_SIZE];
	uint8_t number;
	enum link_layer link_layer;
	enum hw_role role;
	uint64_t guid;		 /* on InfiniBand hardware */
	struct hw_port_name smi; /* the plane that carries its SMPs, if it has no QP0 itself */
	char directory[HW_DIRECTORY_SIZE]; /* the port's, in sysfs; "" on a soft subnet */
	uint64_t instance;		   /* differs once the device has gone and come back */
};

/* Ordered by device, with mlx5_2 before mlx5_10, and then by number. */
struct hw_ids {
	struct hw_id *items; /* the caller frees it */
	size_t count;
};

/* "InfiniBand", "RoCE", "iWARP" or "Omni-Path". */
const char *link_layer_name(enum link_layer link_layer);

/* "fabric", "virtual", "plane" or "management". */
const char *hw_role_name(enum hw_role role);

/* Whether libgsad-umad.so stands in for libibumad in this process. */
bool hw_is_attached(void);

/* Leaves out what cannot be read. Returns 0, also if there is no port, or a negative errno. */
int hw_scan(struct hw_ids *ids);
int hw_scan_sysfs(struct hw_ids *ids, const char *class_directory);

/*
 * The port that a person asked for; @device may be NULL, and @number HW_ANY_PORT. Of several, it
 * takes an InfiniBand one if it can, and of those the first that is furthest up. A plane
 * stands for its adapter's main port, with SMPs leaving by that plane.
 */
int hw_find(struct hw_id *id, const char *device, unsigned int number, struct error *error);
int hw_choose(struct hw_id *id, const struct hw_ids *ids, const char *device, unsigned int number,
	      struct error *error);
