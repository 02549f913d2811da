// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The device as rdmavt and libibverbs see it: its limits, and the work requests that it takes. */
#include <linux/module.h>
#include <linux/pci.h>

#include "ib_gsad.h"

#define MAX_OBJECTS 65535
#define MAX_DEPTH 16383
#define MAX_SGES 32
#define MAX_READS 16

#define RC BIT(IB_QPT_RC)
#define CONNECTED (RC | BIT(IB_QPT_UC))
#define ANY (CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_SMI) | BIT(IB_QPT_GSI))
#define ATOMIC (RVT_OPERATION_ATOMIC | RVT_OPERATION_ATOMIC_SGE)
/* Their work requests hold kernel pointers, or may be used by the kernel alone. */
#define LOCAL (RVT_OPERATION_LOCAL | RVT_OPERATION_PRIV)

static const struct rvt_operation_params operations[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = { sizeof(struct ib_send_wr), ANY },
	[IB_WR_SEND_WITH_IMM] = { sizeof(struct ib_send_wr), ANY },
	[IB_WR_SEND_WITH_INV] = { sizeof(struct ib_send_wr), RC },
	[IB_WR_RDMA_WRITE] = { sizeof(struct ib_rdma_wr), CONNECTED },
	[IB_WR_RDMA_WRITE_WITH_IMM] = { sizeof(struct ib_rdma_wr), CONNECTED },
	[IB_WR_RDMA_READ] = { sizeof(struct ib_rdma_wr), RC, RVT_OPERATION_ATOMIC },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { sizeof(struct ib_atomic_wr), RC, ATOMIC },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { sizeof(struct ib_atomic_wr), RC, ATOMIC },
	[IB_WR_REG_MR] = { sizeof(struct ib_reg_wr), CONNECTED, LOCAL },
	[IB_WR_LOCAL_INV] = { sizeof(struct ib_send_wr), CONNECTED, LOCAL },
};

static const enum ib_wc_opcode completions[RVT_OPERATION_MAX] = {
	[IB_WR_SEND] = IB_WC_SEND,
	[IB_WR_SEND_WITH_IMM] = IB_WC_SEND,
	[IB_WR_SEND_WITH_INV] = IB_WC_SEND,
	[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
	[IB_WR_ATOMIC_CMP_AND_SWP] = IB_WC_COMP_SWAP,
	[IB_WR_ATOMIC_FETCH_AND_ADD] = IB_WC_FETCH_ADD,
	[IB_WR_REG_MR] = IB_WC_REG_MR,
	[IB_WR_LOCAL_INV] = IB_WC_LOCAL_INV,
};

/* There is no vendor or part, lest a program expect the features of the one that it names. */
static void set_limits(struct ib_device_attr *limits, const struct ib_gsad_identity *identity)
{
	*limits = (struct ib_device_attr){
		.fw_ver = limits->fw_ver,
		.sys_image_guid = identity->system_guid,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_MEM_MGT_EXTENSIONS,
		.atomic_cap = IB_ATOMIC_GLOB,
		.page_size_cap = PAGE_SIZE,
		.max_mr_size = U64_MAX,
		.max_fast_reg_page_list_len = MAX_DEPTH,
		.max_pkeys = identity->pkey_count,
		.max_pd = MAX_OBJECTS,
		.max_ah = MAX_OBJECTS,
		.max_cq = MAX_OBJECTS,
		.max_cqe = 16 * MAX_DEPTH,
		.max_qp = MAX_OBJECTS,
		.max_qp_wr = MAX_DEPTH,
		.max_send_sge = MAX_SGES,
		.max_recv_sge = MAX_SGES,
		.max_sge_rd = MAX_SGES,
		.max_qp_rd_atom = MAX_READS,
		.max_qp_init_rd_atom = MAX_READS,
		.max_res_rd_atom = MAX_READS * MAX_OBJECTS,
		.max_srq = MAX_OBJECTS,
		.max_srq_wr = MAX_DEPTH,
		.max_srq_sge = MAX_SGES,
		.max_mcast_grp = 4096,
		.max_mcast_qp_attach = 64,
		.max_total_mcast_qp_attach = 4096 * 64,
	};
}

static void set_parameters(struct rvt_driver_params *parameters,
			   const struct ib_gsad_identity *identity)
{
	set_limits(&parameters->props, identity);
	parameters->nports = identity->port_count;
	parameters->npkeys = identity->pkey_count;
	parameters->node = numa_node_id(); /* rdmavt cannot do with NUMA_NO_NODE */
	parameters->lkey_table_size = ilog2(MAX_OBJECTS + 1);
	parameters->qp_table_size = 256;
	parameters->qpn_start = 1;
	parameters->qpn_inc = 1;
	parameters->qpn_res_end = 1;
	parameters->psn_mask = PSN_MASK;
	parameters->psn_modify_mask = PSN_MASK;
	parameters->max_rdma_atomic = MAX_READS;
	parameters->max_mad_size = IB_MGMT_MAD_SIZE;

	parameters->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	if (identity->traits & IB_GSAD_NO_QP0)
		parameters->core_cap_flags &= ~RDMA_CORE_CAP_IB_SMI;
	if (identity->traits & IB_GSAD_NO_SA)
		parameters->core_cap_flags &= ~RDMA_CORE_CAP_IB_SA;
	if (identity->traits & IB_GSAD_GRH_REQUIRED)
		parameters->core_cap_flags |= RDMA_CORE_CAP_IB_GRH_REQUIRED;
}

/* rdmavt only takes the address of its `dev`, to print messages. */
static struct pci_dev *get_pci_dev(struct rvt_dev_info *rvt)
{
	return to_pci_dev(rvt->ibdev.dev.parent);
}

static void get_firmware(struct ib_device *device, char *text)
{
	u64 version = ib_to_rvt(device)->dparms.props.fw_ver;

	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%04u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
}

/* rdmavt does not export those that are wrapped here, so the first device tells them. */
static struct ib_device_ops rvt_ops;

/*
 * rdmavt's mappings point back at the context, which a removal frees while programs still have
 * them. The pages keep themselves alive, so that tie can be cut at once.
 */
static int map_queue(struct ib_ucontext *context, struct vm_area_struct *area)
{
	const struct vm_operations_struct *plain = area->vm_ops;
	int err = rvt_ops.mmap(context, area);

	if (err)
		return err;
	area->vm_ops->close(area);
	area->vm_ops = plain;
	area->vm_private_data = NULL;
	return 0;
}

/* That it exists has a removal cut programs off, as with mlx5, and not wait for them. */
static void disassociate_context(struct ib_ucontext *context)
{
}

/* rdmavt would swap the queue's lock while a receiver spins on it. */
static int modify_shared_queue(struct ib_srq *queue, struct ib_srq_attr *attr,
			       enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	return mask & IB_SRQ_MAX_WR ? -EINVAL : rvt_ops.modify_srq(queue, attr, mask, udata);
}

/*
 * Runs when rdmavt has filled in its operations and no client has seen them yet, and again when
 * the clients have left for a move to another network namespace.
 */
static int prepare_for_clients(struct ib_device *device)
{
	struct rvt_qpn_table *numbers = &ib_to_rvt(device)->qp_dev->qpn_table;

	/* rdmavt gives QP0 and QP1 out only once, and then frees their numbers for any other. */
	numbers->flags = 0;
	bitmap_set(numbers->map[0].page, 0, 2);

	if (!rvt_ops.mmap)
		rvt_ops = device->ops;
	device->ops.mmap = map_queue;
	device->ops.modify_srq = modify_shared_queue;
	if (adapter_of(device)->identity.traits & IB_GSAD_NO_VERBS)
		device->ops.alloc_ucontext = NULL;
	return 0;
}

/* They are for a driver's traps, and would outlive the MAD layer's ports in such a move. */
static void drop_trap_agents(struct adapter *adapter)
{
	for (u32 i = 0; i < adapter->identity.port_count; i++) {
		struct ib_mad_agent *agent = xchg(&adapter->ports[i].rvt.send_agent, NULL);

		if (agent)
			ib_unregister_mad_agent(agent);
	}
}

static const struct attribute_group *no_groups[] = { NULL };

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	/* rdma-core's provider for hfi1 speaks plain rdmavt, and is on every machine. */
	.driver_id = RDMA_DRIVER_HFI1,
	.enable_driver = prepare_for_clients,
	.disassociate_ucontext = disassociate_context,
	.get_dev_fw_str = get_firmware,
	.port_groups = no_groups,
};

int verbs_register(struct adapter *adapter)
{
	struct rvt_dev_info *rvt = &adapter->rvt;
	int err;

	set_parameters(&rvt->dparms, &adapter->identity);
	rvt->post_parms = operations;
	rvt->wc_opcode = completions;
	rvt->driver_f = queue_pair_hooks;
	rvt->driver_f.get_pci_dev = get_pci_dev;

	rvt->ibdev.node_guid = adapter->identity.guid;
	rvt->ibdev.phys_port_cnt = adapter->identity.port_count;
	ib_set_device_ops(&rvt->ibdev, &device_ops);
	ib_set_device_ops(&rvt->ibdev, &port_ops);
	rvt_set_ibdev_name(rvt, "%s%d", "gsad", adapter->number);
	err = rvt_register_device(rvt);
	if (!err)
		drop_trap_agents(adapter);
	return err;
}
