// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The sending half of RC and UC. It asks gsad about all that is posted at once, and hands each
 * message that may go to its responder. Lost ones cost a timeout and a try, as on a wire. The time
 * that gsad takes to answer does not count, up to PATIENCE, so a busy machine breaks no connection.
 */
#include "ib_gsad.h"

#define BATCH_BYTES SZ_4M
#define TIMEOUT_UNIT_NS 4096ULL
#define MAX_TIMEOUT 31
#define RETRY_FOR_EVER 7 /* of rnr_retry */

static struct requester *requester_of(const struct rvt_qp *qp)
{
	return &((struct queue_pair *)qp->priv)->requester;
}

static bool is_reliable(const struct rvt_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_RC;
}

static bool is_local(const struct rvt_swqe *wqe)
{
	return wqe->wr.opcode == IB_WR_REG_MR || wqe->wr.opcode == IB_WR_LOCAL_INV;
}

/* rdmavt has done most of these when they were posted. */
static enum ib_wc_status run_locally(struct rvt_qp *qp, const struct rvt_swqe *wqe)
{
	int err;

	if (wqe->wr.send_flags & RVT_SEND_COMPLETION_ONLY)
		return IB_WC_SUCCESS;
	err = rvt_invalidate_rkey(qp, wqe->wr.ex.invalidate_rkey);
	atomic_dec(&qp->local_ops_pending);
	return err ? IB_WC_LOC_PROT_ERR : IB_WC_SUCCESS;
}

static struct ib_gsad_route route_of(struct rvt_qp *qp)
{
	struct ib_gsad_route route =
		queue_pair_route(qp, &qp->remote_ah_attr, qp->s_pkey_index, qp->remote_qpn);

	route.flags |= is_reliable(qp) ? IB_GSAD_RELIABLE : 0;
	return route;
}

/* rdmavt's own figure is rounded up to a jiffy before it is multiplied, and so is too long. */
static u64 timeout_ns(const struct rvt_qp *qp)
{
	return TIMEOUT_UNIT_NS << min_t(u8, qp->timeout, MAX_TIMEOUT);
}

static unsigned long timeout_jiffies(const struct rvt_qp *qp)
{
	return nsecs_to_jiffies(timeout_ns(qp)) + 1;
}

static void wait_for(struct rvt_qp *qp, enum requester_phase phase, unsigned long delay)
{
	requester_of(qp)->phase = phase;
	requester_of(qp)->due = jiffies + delay;
}

/* UC has no timeout, and RC's may be endless; that one asks again, but spends no try. */
static void wait_for_timeout(struct rvt_qp *qp)
{
	unsigned long timeout = qp->timeout ? timeout_jiffies(qp) : PATIENCE;

	wait_for(qp, REQUESTER_ASKING, is_reliable(qp) ? timeout : 0);
}

static void add_load(struct ib_gsad_transfer *transfer, const struct rvt_swqe *wqe)
{
	bool reads = wqe->wr.opcode == IB_WR_RDMA_READ;
	struct ib_gsad_load *data = reads ? &transfer->back : &transfer->out;

	data->packets += wqe->lpsn - wqe->psn + 1;
	data->bytes += wqe->length;
	if (transfer->route.flags & IB_GSAD_RELIABLE)
		(reads ? &transfer->out : &transfer->back)->packets++;
}

/* A question that is asked again stays the same, so that a late verdict on it is good. */
static void draw_up_question(struct rvt_qp *qp, struct ib_gsad_transfer *transfer)
{
	struct requester *requester = requester_of(qp);
	u32 most = requester->batch ?: is_reliable(qp) ? U32_MAX : 1;
	u32 head = smp_load_acquire(&qp->s_head); /* as in send_next() */

	if (!requester->batch)
		requester->serial = atomic_inc_return(&adapter_of(qp->ibqp.device)->last_serial);
	transfer->serial = requester->serial;
	transfer->route = route_of(qp);
	if (is_reliable(qp) && qp->timeout)
		transfer->patience_ms =
			DIV_ROUND_UP(timeout_ns(qp) * (qp->s_retry_cnt + 1), NSEC_PER_MSEC);

	requester->batch = 0;
	for (u32 i = qp->s_last; i != head && requester->batch < most;
	     i = rvt_qp_swqe_incr(qp, i)) {
		const struct rvt_swqe *wqe = rvt_get_swqe_ptr(qp, i);

		if (is_local(wqe) || transfer->out.bytes + transfer->back.bytes >= BATCH_BYTES)
			break;
		add_load(transfer, wqe);
		requester->batch++;
	}
}

static void ask(struct rvt_qp *qp)
{
	struct ib_gsad_transfer *transfer =
		channel_draft(IB_GSAD_TRANSFER, qp->port_num, sizeof(*transfer));

	if (transfer) {
		spin_lock_irq(&qp->s_lock);
		draw_up_question(qp, transfer);
		wait_for(qp, REQUESTER_ASKING, PATIENCE + timeout_jiffies(qp));
		spin_unlock_irq(&qp->s_lock);
		if (channel_send(adapter_of(qp->ibqp.device), transfer))
			return;
	}
	spin_lock_irq(&qp->s_lock);
	wait_for_timeout(qp);
	spin_unlock_irq(&qp->s_lock);
}

void requester_hear(struct adapter *adapter, const struct ib_gsad_verdict *verdict)
{
	struct requester *requester;
	struct rvt_qp *qp;

	rcu_read_lock();
	qp = queue_pair_find(adapter, verdict->header.port, verdict->qp);
	if (!qp)
		goto out;
	requester = requester_of(qp);

	spin_lock_irq(&qp->s_lock);
	if (requester->phase == REQUESTER_ASKING && requester->batch &&
	    requester->serial == verdict->serial) {
		requester->peer = verdict->peer;
		requester->peer_port = verdict->peer_port;
		if (verdict->peer_port)
			requester->phase = REQUESTER_CLEARED;
		else
			wait_for_timeout(qp);
		queue_pair_kick(qp, 0);
	}
	spin_unlock_irq(&qp->s_lock);
out:
	rcu_read_unlock();
}

/* Returns whether @status ends the message, which is otherwise tried again. */
static bool note_outcome(struct rvt_qp *qp, const struct delivery *delivery,
			 enum ib_wc_status status)
{
	struct requester *requester = requester_of(qp);

	if (status == IB_WC_RETRY_EXC_ERR) {
		requester->batch = 0;
		wait_for_timeout(qp);
		return false;
	}
	qp->s_retry = qp->s_retry_cnt;
	if (status == IB_WC_RNR_RETRY_EXC_ERR && qp->s_rnr_retry) {
		qp->s_rnr_retry -= qp->s_rnr_retry_cnt != RETRY_FOR_EVER;
		requester->batch = 0;
		wait_for(qp, REQUESTER_RESTING,
			 usecs_to_jiffies(rvt_rnr_tbl_to_usec(delivery->rnr_timer)) + 1);
		return false;
	}
	qp->s_rnr_retry = qp->s_rnr_retry_cnt;
	if (requester->batch && !--requester->batch)
		requester->phase = REQUESTER_READY;
	return true;
}

static void deliver(struct rvt_qp *qp, struct delivery *delivery)
{
	enum ib_wc_status status = responder_serve(delivery);
	bool ended;

	/* A UC sender never hears what became of a message. */
	if (!is_reliable(qp))
		status = IB_WC_SUCCESS;
	spin_lock_irq(&qp->s_lock);
	ended = note_outcome(qp, delivery, status);
	spin_unlock_irq(&qp->s_lock);
	if (ended)
		queue_pair_complete(qp, delivery->wqe, status);
}

/* After a timeout. Returns false if the message has had its last try. */
static bool spend_try(struct rvt_qp *qp)
{
	if (!is_reliable(qp) || (qp->timeout && !qp->s_retry)) {
		*requester_of(qp) = (struct requester){ 0 };
		return false;
	}
	qp->s_retry -= !!qp->timeout;
	requester_of(qp)->phase = REQUESTER_READY;
	return true;
}

bool requester_step(struct rvt_qp *qp, struct rvt_swqe *wqe)
{
	const struct requester *requester = requester_of(qp);
	struct delivery delivery = { .sender = qp, .wqe = wqe };
	enum requester_phase phase;
	bool spent = false;
	long wait = 0;

	if (is_local(wqe)) {
		queue_pair_complete(qp, wqe, run_locally(qp, wqe));
		return true;
	}

	spin_lock_irq(&qp->s_lock);
	phase = requester->phase;
	if (phase == REQUESTER_ASKING || phase == REQUESTER_RESTING)
		wait = requester->due - jiffies;
	if (phase == REQUESTER_ASKING && wait <= 0)
		spent = !spend_try(qp);
	delivery.route = route_of(qp);
	delivery.peer = requester->peer;
	delivery.peer_port = requester->peer_port;
	spin_unlock_irq(&qp->s_lock);

	if (wait > 0)
		queue_pair_kick(qp, wait);
	else if (spent)
		queue_pair_complete(qp, wqe, is_reliable(qp) ? IB_WC_RETRY_EXC_ERR : IB_WC_SUCCESS);
	else if (phase == REQUESTER_CLEARED)
		deliver(qp, &delivery);
	else
		ask(qp);
	return wait <= 0;
}
