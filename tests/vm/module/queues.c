// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The verbs that the kernel's MAD layer needs. A send is delivered and completed before it
 * returns. The adapters have no DMA device, so the addresses in a request are the kernel's own.
 */
#include <linux/kfifo.h>

#include "vib.h"

#define GRH_VERSION (6 << 28)
#define GRH_NEXT_HEADER_IBA 0x1b

struct vib_pd {
	struct ib_pd ib;
};

struct vib_ah {
	struct ib_ah ib;
	struct rdma_ah_attr address;
};

struct vib_cq {
	struct ib_cq ib;
	DECLARE_KFIFO_PTR(completions, struct ib_wc);
};

/* What the MAD layer posts to receive into. */
struct vib_buffer {
	struct ib_grh grh;
	struct ib_mad mad;
};

struct vib_receive {
	struct ib_cqe *cqe;
	struct vib_buffer *buffer;
};

struct vib_qp {
	struct ib_qp ib;
	DECLARE_KFIFO(receives, struct vib_receive, VIB_QUEUE_DEPTH);
};

#define outer(type, object) container_of(object, struct type, ib)

static int keep_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int create_ah(struct ib_ah *ah, struct rdma_ah_init_attr *attr, struct ib_udata *udata)
{
	outer(vib_ah, ah)->address = *attr->ah_attr;
	/* The copy holds no reference to it. */
	outer(vib_ah, ah)->address.grh.sgid_attr = NULL;
	return 0;
}

static int query_ah(struct ib_ah *ah, struct rdma_ah_attr *address)
{
	*address = outer(vib_ah, ah)->address;
	return 0;
}

static int destroy_ah(struct ib_ah *ah, u32 flags)
{
	return 0;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr, struct ib_udata *udata)
{
	if (udata)
		return -EOPNOTSUPP;
	cq->cqe = attr->cqe;
	return kfifo_alloc(&outer(vib_cq, cq)->completions, attr->cqe, GFP_KERNEL);
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	kfifo_free(&outer(vib_cq, cq)->completions);
	return 0;
}

static int poll_cq(struct ib_cq *cq, int count, struct ib_wc *wc)
{
	return kfifo_out_spinlocked(&outer(vib_cq, cq)->completions, wc, count, &vib_lock);
}

/* Every completion notifies, so there is nothing to arm. */
static int arm_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	return 0;
}

static void complete_request(struct ib_cq *cq, const struct ib_wc *wc)
{
	WARN_ON_ONCE(!kfifo_in(&outer(vib_cq, cq)->completions, wc, 1));
	cq->comp_handler(cq, cq->cq_context);
}

static void set_qp(struct ib_qp *qp, struct ib_qp *value)
{
	/* A plane's QP1 gets nothing. */
	if (qp->qp_num && vib_is_plane(qp->device))
		return;
	spin_lock_irq(&vib_lock);
	vib_adapter_of(qp->device)->qps[qp->qp_num] = value;
	spin_unlock_irq(&vib_lock);
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	if (attr->qp_type != IB_QPT_SMI && attr->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	qp->qp_num = attr->qp_type == IB_QPT_GSI;
	INIT_KFIFO(outer(vib_qp, qp)->receives);
	set_qp(qp, qp);
	return 0;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	set_qp(qp, NULL);
	return 0;
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *request,
		     const struct ib_recv_wr **refused)
{
	for (; request; request = request->next) {
		struct vib_receive receive = {
			.cqe = request->wr_cqe,
			.buffer = (void *)request->sg_list[0].addr,
		};

		if (!kfifo_in_spinlocked(&outer(vib_qp, qp)->receives, &receive, 1, &vib_lock)) {
			*refused = request;
			return -ENOMEM;
		}
	}
	return 0;
}

static void write_grh(struct ib_grh *grh, const struct vib_packet *packet)
{
	const struct vib_adapter *sender = vib_adapter_of(packet->source->device);
	const struct ib_global_route *route = rdma_ah_read_grh(packet->address);

	*grh = (struct ib_grh){
		.version_tclass_flow = cpu_to_be32(GRH_VERSION),
		.next_hdr = GRH_NEXT_HEADER_IBA,
		.hop_limit = route->hop_limit,
		.sgid.global = { sender->port.gid_prefix, vib_port_guid(sender) },
		.dgid = route->dgid,
	};
}

static void deliver(const struct vib_packet *packet)
{
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct vib_buffer),
		.port_num = VIB_PORT,
	};
	struct vib_adapter *receiver = vib_route(packet, &wc);
	struct vib_receive receive;

	wc.qp = receiver ? receiver->qps[packet->remote_qpn] : NULL;
	if (!wc.qp || !kfifo_get(&outer(vib_qp, wc.qp)->receives, &receive))
		return;
	wc.wr_cqe = receive.cqe;
	receive.buffer->mad = packet->mad;
	if (rdma_ah_get_ah_flags(packet->address) & IB_AH_GRH) {
		wc.wc_flags = IB_WC_GRH;
		write_grh(&receive.buffer->grh, packet);
	}
	complete_request(wc.qp->recv_cq, &wc);
}

static void gather(struct ib_mad *mad, const struct ib_send_wr *request)
{
	size_t done = 0;
	int i;

	for (i = 0; i < request->num_sge; i++) {
		size_t size = min_t(size_t, request->sg_list[i].length, sizeof(*mad) - done);

		memcpy((u8 *)mad + done, (void *)request->sg_list[i].addr, size);
		done += size;
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *request,
		     const struct ib_send_wr **refused)
{
	unsigned long flags;

	spin_lock_irqsave(&vib_lock, flags);
	for (; request; request = request->next) {
		struct ib_wc wc = { .wr_cqe = request->wr_cqe, .opcode = IB_WC_SEND, .qp = qp };
		struct vib_packet packet = {
			.source = qp,
			.address = &outer(vib_ah, ud_wr(request)->ah)->address,
			.remote_qpn = ud_wr(request)->remote_qpn,
			.pkey_index = ud_wr(request)->pkey_index,
		};

		gather(&packet.mad, request);
		complete_request(qp->send_cq, &wc);
		deliver(&packet);
	}
	spin_unlock_irqrestore(&vib_lock, flags);
	return 0;
}

/* The kernel insists on these three, though the MAD layer never calls them. */
static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 address, int access,
				 struct ib_udata *udata)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static int dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	return -EOPNOTSUPP;
}

const struct ib_device_ops vib_queue_ops = {
	.alloc_pd = keep_pd,
	.dealloc_pd = keep_pd,
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	.create_cq = create_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = arm_cq,
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.destroy_qp = destroy_qp,
	.post_recv = post_recv,
	.post_send = post_send,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	INIT_RDMA_OBJ_SIZE(ib_pd, vib_pd, ib),
	INIT_RDMA_OBJ_SIZE(ib_ah, vib_ah, ib),
	INIT_RDMA_OBJ_SIZE(ib_cq, vib_cq, ib),
	INIT_RDMA_OBJ_SIZE(ib_qp, vib_qp, ib),
};
