// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What a test can read and write in /sys/kernel/debug/vib/ADAPTER. A write has taken effect when
 * it returns.
 *
 *   present   0 removes the adapter, 1 inserts it as after power-on
 *   link      0 pulls the cable, 1 plugs it in; the ports then wait in Init for a manager
 *   width     of both ends, as in PortInfo: 1 is 1x, 2 is 4x; 0 makes sysfs's rate unreadable
 *   speed     likewise: 1 is SDR, 2 DDR, 4 QDR
 *   sma       0 passes SMPs up to the agents, as mlx4 and mlx5 do not
 *   mute      1 loses everything sent to the adapter, with the link up
 *   grh       1 makes the port require a GRH, after which it answers no manager either
 *   pma_sl    makes the PMA redirect its requests to this SL
 *   last_sl   of the last packet that QP1 sent
 *
 * These count from the next insertion:
 *
 *   guid      the node's; the port's is one more, or also 0
 *   verbs     0 leaves it without a verbs device, and so without events
 *   qp0       0 leaves it QP1 only, like the GSI half of a split device
 *   plane     1 moves QP0 to a second device, ADAPTER_smi, as on a multi-plane adapter
 *   virtual   1 makes it look like an SR-IOV virtual function
 *   management   1 gives it the vital product data of an NVLink management function
 *
 * There is also a file for each of counter_names.
 */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "vib.h"

static const char *const counter_names[VIB_COUNTERS] = {
	[VIB_SYMBOL_ERROR] = "symbol_error",
	[VIB_LINK_ERROR_RECOVERY] = "link_error_recovery",
	[VIB_LINK_DOWNED] = "link_downed",
	[VIB_RCV_ERRORS] = "port_rcv_errors",
	[VIB_XMIT_DISCARDS] = "port_xmit_discards",
	[VIB_XMIT_PACKETS] = "port_xmit_packets",
	[VIB_RCV_PACKETS] = "port_rcv_packets",
	[VIB_PATH_QUERIES] = "path_queries",
	[VIB_PORT_QUERIES] = "port_queries",
};

static int get_present(void *data, u64 *value)
{
	const struct vib_adapter *adapter = data;

	*value = !!adapter->device;
	return 0;
}

static int set_present(void *adapter, u64 value)
{
	if (value)
		return vib_insert(adapter);
	vib_remove(adapter);
	return 0;
}

static int get_link(void *data, u64 *value)
{
	const struct vib_adapter *adapter = data;

	*value = adapter->cabled;
	return 0;
}

static int set_link(void *data, u64 value)
{
	struct vib_adapter *adapter = data;

	spin_lock_irq(&vib_lock);
	if (adapter->cabled != !!value) {
		adapter->cabled = adapter->peer->cabled = value;
		vib_retrain(adapter);
	}
	spin_unlock_irq(&vib_lock);
	return 0;
}

static int set_width(void *data, u64 value)
{
	struct vib_adapter *adapter = data;

	adapter->width = adapter->peer->width = value;
	return 0;
}

static int set_speed(void *data, u64 value)
{
	struct vib_adapter *adapter = data;

	adapter->speed = adapter->peer->speed = value;
	return 0;
}

static int set_grh(void *data, u64 value)
{
	struct vib_adapter *adapter = data;

	if (!adapter->device || !value)
		return -EINVAL;
	adapter->device->port_data[VIB_PORT].immutable.core_cap_flags |=
		RDMA_CORE_CAP_IB_GRH_REQUIRED;
	return 0;
}

DEFINE_SIMPLE_ATTRIBUTE(grh_file, NULL, set_grh, "%llu\n");
DEFINE_SIMPLE_ATTRIBUTE(present_file, get_present, set_present, "%llu\n");
DEFINE_SIMPLE_ATTRIBUTE(link_file, get_link, set_link, "%llu\n");
DEFINE_SIMPLE_ATTRIBUTE(width_file, NULL, set_width, "%llu\n");
DEFINE_SIMPLE_ATTRIBUTE(speed_file, NULL, set_speed, "%llu\n");

void vib_add_controls(struct vib_adapter *adapter, struct dentry *parent)
{
	struct dentry *directory = debugfs_create_dir(adapter->name, parent);
	int i;

	debugfs_create_file("present", 0600, directory, adapter, &present_file);
	debugfs_create_file("link", 0600, directory, adapter, &link_file);
	debugfs_create_file("width", 0200, directory, adapter, &width_file);
	debugfs_create_file("speed", 0200, directory, adapter, &speed_file);
	debugfs_create_bool("sma", 0600, directory, &adapter->has_sma);
	debugfs_create_bool("mute", 0600, directory, &adapter->muted);
	debugfs_create_x64("guid", 0600, directory, &adapter->guid);
	debugfs_create_bool("verbs", 0600, directory, &adapter->has_verbs);
	debugfs_create_bool("qp0", 0600, directory, &adapter->has_qp0);
	debugfs_create_bool("plane", 0600, directory, &adapter->has_plane);
	debugfs_create_file("grh", 0200, directory, adapter, &grh_file);
	debugfs_create_bool("virtual", 0600, directory, &adapter->is_virtual);
	debugfs_create_bool("management", 0600, directory, &adapter->is_management);
	debugfs_create_u8("pma_sl", 0600, directory, &adapter->pma_sl);
	debugfs_create_u8("last_sl", 0400, directory, &adapter->last_sl);
	for (i = 0; i < VIB_COUNTERS; i++)
		debugfs_create_u64(counter_names[i], 0600, directory, &adapter->counters[i]);
}
