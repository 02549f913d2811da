// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The adapters as the kernel sees them: how they come and go, and what they say of themselves. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <rdma/ib_smi.h>

#include "vib.h"

#define FIRST_GUID 0x0200000000001000ull
#define GUID_STEP 0x10
#define LINK_LOCAL_PREFIX 0xfe80000000000000ull
#define RXE_ABI_VERSION 2

static unsigned int pairs = 1;
module_param(pairs, uint, 0444);
MODULE_PARM_DESC(pairs, "How many pairs of cabled adapters there are");

static bool present = true;
module_param(present, bool, 0444);
MODULE_PARM_DESC(present, "Whether they are inserted from the start");

DEFINE_SPINLOCK(vib_lock);
static DEFINE_MUTEX(hotplug_mutex);
static struct vib_adapter *adapters;
static struct dentry *controls;

static int query_device(struct ib_device *device, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = device->node_guid,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.max_qp = 2,
		.max_qp_wr = VIB_QUEUE_DEPTH,
		.max_send_sge = 2,
		.max_recv_sge = 1,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = 16,
		.max_cq = INT_MAX,
		.max_cqe = 4 * VIB_QUEUE_DEPTH,
		.max_pd = INT_MAX,
		.max_ah = INT_MAX,
		.max_pkeys = VIB_PKEYS,
	};
	return 0;
}

static int query_port(struct ib_device *device, u32 number, struct ib_port_attr *attr)
{
	struct vib_adapter *adapter = vib_adapter_of(device);
	const struct vib_port *port = &adapter->port;
	unsigned long flags;

	spin_lock_irqsave(&vib_lock, flags);
	adapter->counters[VIB_PORT_QUERIES]++;
	attr->state = port->state;
	attr->phys_state = port->state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING
						       : IB_PORT_PHYS_STATE_LINK_UP;
	attr->lid = port->lid;
	attr->lmc = port->lmc;
	attr->sm_lid = port->sm_lid;
	attr->sm_sl = port->sm_sl;
	attr->subnet_timeout = port->subnet_timeout;
	attr->port_cap_flags = port->capabilities;
	attr->active_width = adapter->width;
	attr->active_speed = adapter->speed;
	spin_unlock_irqrestore(&vib_lock, flags);

	if (adapter->has_plane && !vib_is_plane(device))
		attr->port_cap_flags |= IB_PORT_SM_DISABLED;
	attr->max_mtu = VIB_MTU;
	attr->active_mtu = VIB_MTU;
	attr->max_vl_num = 1;
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = VIB_PKEYS;
	return 0;
}

static int get_port_immutable(struct ib_device *device, u32 number,
			      struct ib_port_immutable *immutable)
{
	const struct vib_adapter *adapter = vib_adapter_of(device);

	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = VIB_PKEYS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	/* A real one has no QP1, but older kernels need that to open the port at all. */
	if (vib_is_plane(device))
		immutable->core_cap_flags &= ~RDMA_CORE_CAP_IB_SA;
	else if (!adapter->has_qp0 || adapter->has_plane)
		immutable->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
	return 0;
}

static int query_gid(struct ib_device *device, u32 number, int index, union ib_gid *gid)
{
	const struct vib_adapter *adapter = vib_adapter_of(device);

	gid->global.subnet_prefix = adapter->port.gid_prefix;
	gid->global.interface_id = vib_port_guid(adapter);
	return 0;
}

static int query_pkey(struct ib_device *device, u32 number, u16 index, u16 *pkey)
{
	if (index >= VIB_PKEYS)
		return -EINVAL;
	*pkey = be16_to_cpu(vib_adapter_of(device)->port.pkeys[index]);
	return 0;
}

static int modify_port(struct ib_device *device, u32 number, int mask,
		       struct ib_port_modify *change)
{
	struct vib_port *port = &vib_adapter_of(device)->port;
	unsigned long flags;

	spin_lock_irqsave(&vib_lock, flags);
	port->capabilities |= change->set_port_cap_mask;
	port->capabilities &= ~change->clr_port_cap_mask;
	spin_unlock_irqrestore(&vib_lock, flags);
	return 0;
}

static int modify_device(struct ib_device *device, int mask, struct ib_device_modify *change)
{
	if (mask & IB_DEVICE_MODIFY_NODE_DESC)
		memcpy(device->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
	return 0;
}

/* The part of the firmware: what it does not answer goes on to the agents. */
static int process_mad(struct ib_device *device, int mad_flags, u32 number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *reply_pkey_index)
{
	const struct ib_mad_hdr *header = &request->mad_hdr;
	bool directed = header->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	bool smp = directed || header->mgmt_class == IB_MGMT_CLASS_SUBN_LID_ROUTED;
	unsigned long flags;
	u16 status;

	if (header->method != IB_MGMT_METHOD_GET && header->method != IB_MGMT_METHOD_SET)
		return IB_MAD_RESULT_SUCCESS;
	if (smp && (!vib_adapter_of(device)->has_sma || header->attr_id == IB_SMP_ATTR_SM_INFO))
		return IB_MAD_RESULT_SUCCESS;
	if (!smp && header->mgmt_class != IB_MGMT_CLASS_PERF_MGMT)
		return IB_MAD_RESULT_SUCCESS;

	*reply = *request;
	spin_lock_irqsave(&vib_lock, flags);
	status = smp ? vib_sma_answer(device, request, reply)
		     : vib_pma_answer(device, wc ? wc->sl : vib_adapter_of(device)->pma_sl, request,
				      reply);
	spin_unlock_irqrestore(&vib_lock, flags);
	reply->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	reply->mad_hdr.status = cpu_to_be16(status) | (directed ? IB_SMP_DIRECTION : 0);
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/*
 * libibverbs opens only devices for which it has a provider. Soft-RoCE's provider asks nothing of
 * its driver to open a device, query it and read its events, so the adapters borrow that identity.
 */
static const struct ib_device_ops adapter_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,
	.query_device = query_device,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
	.modify_port = modify_port,
	.modify_device = modify_device,
	.process_mad = process_mad,
};

struct vib_context {
	struct ib_ucontext ib;
};

static int open_context(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

static void close_context(struct ib_ucontext *context)
{
}

/* As with mlx5, an open context is cut off at removal and does not hold it up. */
static const struct ib_device_ops context_ops = {
	.alloc_ucontext = open_context,
	.dealloc_ucontext = close_context,
	.disassociate_ucontext = close_context,
	INIT_RDMA_OBJ_SIZE(ib_ucontext, vib_context, ib),
};

static void attach_device(struct vib_adapter *adapter, struct ib_device *device)
{
	spin_lock_irq(&vib_lock);
	adapter->device = device;
	vib_retrain(adapter);
	spin_unlock_irq(&vib_lock);
}

static struct ib_device *register_device(struct vib_adapter *adapter, bool is_plane)
{
	struct vib_device *device = ib_alloc_device(vib_device, ib);
	char name[IB_DEVICE_NAME_MAX];

	if (!device)
		return NULL;
	device->adapter = adapter;
	device->is_plane = is_plane;
	device->ib.dev.parent = adapter->function;
	device->ib.node_type = RDMA_NODE_IB_CA;
	device->ib.node_guid = cpu_to_be64(adapter->guid);
	device->ib.phys_port_cnt = 1;
	device->ib.num_comp_vectors = 1;
	strscpy(device->ib.node_desc, adapter->name, sizeof(device->ib.node_desc));
	ib_set_device_ops(&device->ib, &adapter_ops);
	ib_set_device_ops(&device->ib, &vib_queue_ops);
	if (adapter->has_verbs && !is_plane)
		ib_set_device_ops(&device->ib, &context_ops);

	scnprintf(name, sizeof(name), "%s%s", adapter->name, is_plane ? "_smi" : "");
	if (!ib_register_device(&device->ib, name, NULL))
		return &device->ib;
	ib_dealloc_device(&device->ib);
	return NULL;
}

static void unregister_device(struct ib_device *device)
{
	if (!device)
		return;
	ib_unregister_device(device);
	ib_dealloc_device(device);
}

static void power_off(struct vib_adapter *adapter)
{
	struct ib_device *device = adapter->device;

	if (device)
		attach_device(adapter, NULL);
	unregister_device(adapter->plane);
	adapter->plane = NULL;
	unregister_device(device);
	vib_remove_function(adapter);
}

static bool power_on(struct vib_adapter *adapter)
{
	struct ib_device *device;

	adapter->port = (struct vib_port){
		.state = IB_PORT_DOWN,
		.gid_prefix = cpu_to_be64(LINK_LOCAL_PREFIX),
		.pkeys = { cpu_to_be16(IB_DEFAULT_PKEY_FULL) },
	};
	device = vib_add_function(adapter) ? NULL : register_device(adapter, false);
	if (!device)
		return false;
	if (adapter->has_plane)
		adapter->plane = register_device(adapter, true);
	attach_device(adapter, device);
	return adapter->plane || !adapter->has_plane;
}

int vib_insert(struct vib_adapter *adapter)
{
	bool inserted;

	mutex_lock(&hotplug_mutex);
	inserted = adapter->device || power_on(adapter);
	if (!inserted)
		power_off(adapter);
	mutex_unlock(&hotplug_mutex);
	return inserted ? 0 : -ENODEV;
}

void vib_remove(struct vib_adapter *adapter)
{
	mutex_lock(&hotplug_mutex);
	power_off(adapter);
	mutex_unlock(&hotplug_mutex);
}

static void vib_exit(void)
{
	unsigned int i;

	debugfs_remove_recursive(controls);
	for (i = 0; i < 2 * pairs; i++)
		vib_remove(&adapters[i]);
	kvfree(adapters);
}

static int __init vib_init(void)
{
	unsigned int i;
	int err = 0;

	adapters = kvcalloc(pairs, 2 * sizeof(*adapters), GFP_KERNEL);
	if (!adapters)
		return -ENOMEM;
	controls = debugfs_create_dir("vib", NULL);
	for (i = 0; i < 2 * pairs; i++) {
		adapters[i] = (struct vib_adapter){
			.peer = &adapters[i ^ 1],
			.guid = FIRST_GUID + i * GUID_STEP,
			.has_verbs = true,
			.has_qp0 = true,
			.has_sma = true,
			.cabled = true,
			.width = IB_WIDTH_4X,
			.speed = IB_SPEED_QDR,
			.port.state = IB_PORT_DOWN,
		};
		snprintf(adapters[i].name, sizeof(adapters[i].name), "vib%u", i);
		vib_add_controls(&adapters[i], controls);
	}
	for (i = 0; present && !err && i < 2 * pairs; i++)
		err = vib_insert(&adapters[i]);
	if (err)
		vib_exit();
	return err;
}

module_init(vib_init);
module_exit(vib_exit);
MODULE_DESCRIPTION("Cabled pairs of virtual InfiniBand adapters, for tests");
MODULE_LICENSE("Dual MIT/GPL");
