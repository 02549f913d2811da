// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The receiving half of RC and UC, which runs in the sender's work item. A long message is copied
 * in pieces. Nothing of the responder is held between them: it may fail or go, and so may its
 * adapter, and each piece looks for it anew.
 */
#include "ib_gsad.h"

#define PIECE_SIZE SZ_64K

#define SILENCE IB_WC_RETRY_EXC_ERR
#define NOT_READY IB_WC_RNR_RETRY_EXC_ERR

struct progress {
	struct rvt_sge_state buffers; /* the sender's */
	u32 left;
	bool begun;
};

static const struct rvt_qp **serving(const struct rvt_qp *qp)
{
	return &((struct queue_pair *)qp->priv)->serving;
}

static bool expects(const struct rvt_qp *qp, const struct delivery *delivery)
{
	const struct ib_gsad_route *route = &delivery->route;
	u16 pkey =
		rvt_get_pkey(ib_to_rvt(qp->ibqp.device), delivery->peer_port - 1, qp->s_pkey_index);

	if (!(ib_rvt_state_ops[qp->state] & RVT_PROCESS_RECV_OK) || *serving(qp) ||
	    qp->ibqp.qp_type != delivery->sender->ibqp.qp_type ||
	    qp->port_num != delivery->peer_port || !pkeys_match(pkey, route->pkey) ||
	    rdma_ah_get_dlid(&qp->remote_ah_attr) != route->slid)
		return false;
	/* Otherwise the acknowledgements would not find the sender, or mean nothing to it. */
	return qp->ibqp.qp_type != IB_QPT_RC || (qp->remote_qpn == route->source_qp &&
						 !((qp->r_psn ^ delivery->wqe->psn) & PSN_MASK));
}

/* UC drops a request that it will not serve, where RC gives up the connection. */
static enum ib_wc_status refuse(struct rvt_qp *qp, enum ib_wc_status status)
{
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
		.event = status == IB_WC_REM_ACCESS_ERR ? IB_EVENT_QP_ACCESS_ERR
							: IB_EVENT_QP_REQ_ERR,
	};

	if (qp->ibqp.qp_type != IB_QPT_RC)
		return status;
	rvt_rc_error(qp, IB_WC_WR_FLUSH_ERR);
	if (qp->ibqp.event_handler)
		qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	return status;
}

/* Points r_sge at the memory that a request names. */
static enum ib_wc_status open_region(struct rvt_qp *qp, u64 address, u32 length, u32 rkey,
				     int access)
{
	if (!(qp->qp_access_flags & access))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	if (!length)
		return IB_WC_SUCCESS;
	/* To rdmavt, key 0 opens all kernel memory, and a range that wraps is in bounds. */
	if ((!rkey && !(qp->ibqp.pd->flags & IB_PD_UNSAFE_GLOBAL_RKEY)) ||
	    address > U64_MAX - length ||
	    !rvt_rkey_ok(qp, &qp->r_sge.sge, length, address, rkey, access))
		return refuse(qp, IB_WC_REM_ACCESS_ERR);
	qp->r_sge.num_sge = 1;
	return IB_WC_SUCCESS;
}

/* Points r_sge at the next receive's buffers, if @length bytes are to go there. */
static enum ib_wc_status take_receive(struct rvt_qp *qp, bool for_data, u32 length)
{
	int found = rvt_get_rwqe(qp, !for_data);

	if (!found)
		return NOT_READY;
	if (found < 0) {
		rvt_rc_error(qp, IB_WC_LOC_QP_OP_ERR);
		return IB_WC_REM_OP_ERR;
	}
	if (for_data && length > qp->r_len) {
		rvt_rc_error(qp, IB_WC_LOC_LEN_ERR);
		return IB_WC_REM_INV_REQ_ERR;
	}
	return IB_WC_SUCCESS;
}

static enum ib_wc_status run_atomic(struct rvt_qp *qp, const struct ib_atomic_wr *request,
				    struct progress *progress)
{
	enum ib_wc_status status = open_region(qp, request->remote_addr, sizeof(u64), request->rkey,
					       IB_ACCESS_REMOTE_ATOMIC);
	atomic64_t *word = qp->r_sge.sge.vaddr;
	s64 before;

	if (status != IB_WC_SUCCESS)
		return status;
	if (!IS_ALIGNED((uintptr_t)word, sizeof(u64)) || qp->r_sge.sge.length < sizeof(u64))
		return refuse(qp, IB_WC_REM_INV_REQ_ERR);
	if (request->wr.opcode == IB_WR_ATOMIC_FETCH_AND_ADD)
		before = atomic64_fetch_add(request->compare_add, word);
	else
		before = atomic64_cmpxchg(word, request->compare_add, request->swap);
	rvt_copy_sge(qp, &progress->buffers, &before, sizeof(before), false, false);
	progress->left = 0;
	return IB_WC_SUCCESS;
}

static enum ib_wc_status begin(struct rvt_qp *qp, const struct rvt_swqe *wqe,
			       struct progress *progress)
{
	const struct ib_rdma_wr *rdma = &wqe->rdma_wr;

	switch (wqe->wr.opcode) {
	case IB_WR_RDMA_READ:
		return open_region(qp, rdma->remote_addr, wqe->length, rdma->rkey,
				   IB_ACCESS_REMOTE_READ);
	case IB_WR_RDMA_WRITE:
		return open_region(qp, rdma->remote_addr, wqe->length, rdma->rkey,
				   IB_ACCESS_REMOTE_WRITE);
	case IB_WR_RDMA_WRITE_WITH_IMM:
		return open_region(qp, rdma->remote_addr, wqe->length, rdma->rkey,
				   IB_ACCESS_REMOTE_WRITE)
			       ?: take_receive(qp, false, 0);
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		return run_atomic(qp, &wqe->atomic_wr, progress);
	default:
		return take_receive(qp, true, wqe->length);
	}
}

/* Only the responder's side gives its regions back as it goes; the sender's go with its request. */
static void copy_piece(struct rvt_qp *qp, const struct rvt_swqe *wqe, struct progress *progress)
{
	bool reads = wqe->wr.opcode == IB_WR_RDMA_READ;
	struct rvt_sge_state *from = reads ? &qp->r_sge : &progress->buffers;
	struct rvt_sge_state *to = reads ? &progress->buffers : &qp->r_sge;

	for (u32 piece = min_t(u32, progress->left, PIECE_SIZE), size; piece; piece -= size) {
		size = rvt_get_sge_length(&from->sge, piece);
		progress->left -= size;
		/* Programs watch the last byte of a message to see that all of it is there. */
		rvt_copy_sge(qp, to, from->sge.vaddr, size, !reads, !progress->left);
		rvt_update_sge(from, size, reads);
	}
}

static void finish(struct rvt_qp *qp, const struct delivery *delivery)
{
	const struct ib_send_wr *request = &delivery->wqe->wr;
	struct ib_wc wc = {
		.opcode = request->opcode == IB_WR_RDMA_WRITE_WITH_IMM ? IB_WC_RECV_RDMA_WITH_IMM
								       : IB_WC_RECV,
		.byte_len = delivery->wqe->length,
		.src_qp = delivery->route.source_qp,
		.slid = delivery->route.slid,
		.sl = delivery->route.sl,
	};

	qp->r_psn = delivery->wqe->lpsn + 1;
	if (!test_bit(RVT_R_WRID_VALID, &qp->r_aflags))
		return;
	if (request->opcode == IB_WR_SEND_WITH_IMM ||
	    request->opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = request->ex.imm_data;
	} else if (request->opcode == IB_WR_SEND_WITH_INV &&
		   !rvt_invalidate_rkey(qp, request->ex.invalidate_rkey)) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = request->ex.invalidate_rkey;
	}
	queue_pair_complete_receive(qp, &wc, request->send_flags & IB_SEND_SOLICITED);
}

static enum ib_wc_status serve_piece(struct rvt_qp *qp, struct delivery *delivery,
				     struct progress *progress)
{
	enum ib_wc_status status = IB_WC_SUCCESS;

	if (progress->begun ? *serving(qp) != delivery->sender : !expects(qp, delivery))
		return SILENCE;
	if (!progress->begun) {
		if (qp->state == IB_QPS_RTR && !(qp->r_flags & RVT_R_COMM_EST))
			rvt_comm_est(qp);
		progress->begun = true;
		delivery->rnr_timer = qp->r_min_rnr_timer;
		status = begin(qp, delivery->wqe, progress);
	}
	if (status == IB_WC_SUCCESS)
		copy_piece(qp, delivery->wqe, progress);
	*serving(qp) = status == IB_WC_SUCCESS && progress->left ? delivery->sender : NULL;
	if (*serving(qp))
		return status;

	rvt_put_ss(&qp->r_sge);
	if (status == IB_WC_SUCCESS)
		finish(qp, delivery);
	return status;
}

static enum ib_wc_status find_and_serve_piece(struct delivery *delivery, struct progress *progress)
{
	struct adapter *peer = adapter_find(delivery->peer);
	enum ib_wc_status status;
	struct rvt_qp *qp;

	qp = peer ? queue_pair_find(peer, delivery->peer_port, delivery->route.destination_qp)
		  : NULL;
	if (!qp)
		return SILENCE;
	spin_lock_irq(&qp->r_lock);
	status = serve_piece(qp, delivery, progress);
	spin_unlock_irq(&qp->r_lock);
	return status;
}

enum ib_wc_status responder_serve(struct delivery *delivery)
{
	struct progress progress = { wqe_buffers(delivery->wqe), delivery->wqe->length };
	enum ib_wc_status status;

	do {
		cond_resched();
		rcu_read_lock();
		status = find_and_serve_piece(delivery, &progress);
		rcu_read_unlock();
	} while (status == IB_WC_SUCCESS && progress.left);
	return status;
}
