/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * vib: virtual InfiniBand adapters, for tests only.
 *
 * Each adapter has one port, cabled to its neighbour's: vib0 to vib1, vib2 to vib3, and so on.
 * They carry QP0 and QP1 and nothing else, which is enough for the kernel's own MAD layer, SA
 * client and CM to run over them. They check P_Keys, but neither M_Keys nor Q_Keys, and send no
 * traps. controls.c lists what a test can do to them.
 */
#ifndef VIB_H
#define VIB_H

#include <linux/spinlock.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#define VIB_PORT 1
#define VIB_PKEYS 32 /* one block of the table */
#define VIB_QUEUE_DEPTH 1024
#define VIB_MTU IB_MTU_2048

enum vib_counter {
	VIB_SYMBOL_ERROR,
	VIB_LINK_ERROR_RECOVERY,
	VIB_LINK_DOWNED,
	VIB_RCV_ERRORS,
	VIB_XMIT_DISCARDS,
	VIB_XMIT_PACKETS,
	VIB_RCV_PACKETS,
	VIB_PATH_QUERIES, /* PathRecord requests sent; not a counter that real ports have */
	VIB_PORT_QUERIES, /* of the driver, each of which costs a real one firmware commands */
	VIB_COUNTERS
};

/* What a subnet manager sets, and an adapter forgets when it is removed. */
struct vib_port {
	enum ib_port_state state;
	__be64 gid_prefix;
	u16 lid;
	u16 sm_lid;
	u8 lmc;
	u8 sm_sl;
	u8 subnet_timeout;
	u32 capabilities;
	__be16 pkeys[VIB_PKEYS];
};

/* Outlives the ib_device, so that an adapter can leave and return. */
struct vib_adapter {
	char name[IB_DEVICE_NAME_MAX];
	struct vib_adapter *peer;
	struct ib_device *device; /* NULL while removed */
	struct ib_device *plane;  /* its SMI device, if it has one */
	struct device *function;  /* its parent in sysfs, if it has one */
	struct ib_qp *qps[2];

	/* Read when the adapter is inserted. */
	u64 guid;
	bool has_verbs;
	bool has_qp0;
	bool has_plane;
	bool is_virtual;
	bool is_management;

	bool has_sma;
	bool muted;
	bool cabled;
	u8 width;   /* enum ib_port_width */
	u8 speed;   /* enum ib_port_speed, up to QDR */
	u8 pma_sl;  /* if not 0, the PMA redirects what comes on another SL */
	u8 last_sl; /* of what QP1 sent */

	struct vib_port port;
	u64 counters[VIB_COUNTERS];
};

struct vib_device {
	struct ib_device ib;
	struct vib_adapter *adapter;
	bool is_plane;
};

/* Guards all adapters and their queues. Nothing here needs to be fast. */
extern spinlock_t vib_lock;

static inline struct vib_adapter *vib_adapter_of(struct ib_device *device)
{
	return container_of(device, struct vib_device, ib)->adapter;
}

static inline bool vib_is_plane(struct ib_device *device)
{
	return container_of(device, struct vib_device, ib)->is_plane;
}

static inline __be64 vib_port_guid(const struct vib_adapter *adapter)
{
	return cpu_to_be64(adapter->guid ? adapter->guid + VIB_PORT : 0);
}

/* adapter.c. Both sleep, and do nothing if it is so already. */
int vib_insert(struct vib_adapter *adapter);
void vib_remove(struct vib_adapter *adapter);

/* controls.c */
void vib_add_controls(struct vib_adapter *adapter, struct dentry *parent);

/* function.c */
int vib_add_function(struct vib_adapter *adapter);
void vib_remove_function(struct vib_adapter *adapter);

/* queues.c */
extern const struct ib_device_ops vib_queue_ops;

/* The rest is called with vib_lock held. */

/* link.c */
struct vib_packet {
	struct ib_qp *source;
	const struct rdma_ah_attr *address;
	u32 remote_qpn;
	u16 pkey_index;
	struct ib_mad mad;
};

void vib_announce(struct vib_adapter *adapter, enum ib_event_type type);
void vib_set_state(struct vib_adapter *adapter, enum ib_port_state state);
/* Takes both ends down, and then to Init if they can reach each other. */
void vib_retrain(struct vib_adapter *adapter);
/*
 * Returns the adapter that receives the packet, or NULL if it is lost. Fills in the addresses of
 * the receiver's completion.
 */
struct vib_adapter *vib_route(const struct vib_packet *packet, struct ib_wc *wc);

/* sma.c, pma.c. They fill in the reply's attribute and return its MAD status. */
u16 vib_sma_answer(struct ib_device *device, const struct ib_mad *request, struct ib_mad *reply);
u16 vib_pma_answer(struct ib_device *device, u8 sl, const struct ib_mad *request,
		   struct ib_mad *reply);

#endif
