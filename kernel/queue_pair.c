// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * What all kinds of queue pair share. Sends are posted under spinlocks, so a work item runs each
 * send queue. rdmavt stops that item before it takes a work request away.
 */
#include "ib_gsad.h"

struct workqueue_struct *send_queues;

struct rvt_qp *queue_pair_find(struct adapter *adapter, u32 port, u32 number)
{
	struct port *found = port_at(adapter, port);

	/*
	 * QP0 and QP1 are the first to come and the last to go, so they vouch for rdmavt's table.
	 */
	if (!found || (!rcu_dereference(found->rvt.qp[0]) && !rcu_dereference(found->rvt.qp[1])))
		return NULL;
	return rvt_lookup_qpn(&adapter->rvt, &found->rvt, number);
}

void queue_pair_kick(struct rvt_qp *qp, unsigned long delay)
{
	struct queue_pair *own = qp->priv;

	/* A delay must not put off a run that a new work request or a verdict has asked for. */
	if (delay)
		queue_delayed_work(send_queues, &own->work, delay);
	else
		mod_delayed_work(send_queues, &own->work, 0);
}

/* A full completion queue puts the queue pair in error, which takes both of its locks. */
void queue_pair_complete(struct rvt_qp *qp, struct rvt_swqe *wqe, enum ib_wc_status status)
{
	spin_lock_irq(&qp->r_lock);
	spin_lock(&qp->s_lock);
	rvt_send_complete(qp, wqe, status);
	spin_unlock(&qp->s_lock);
	if (status != IB_WC_SUCCESS && status != IB_WC_WR_FLUSH_ERR)
		rvt_rc_error(qp, IB_WC_WR_FLUSH_ERR);
	spin_unlock_irq(&qp->r_lock);
}

void queue_pair_complete_receive(struct rvt_qp *qp, struct ib_wc *wc, bool solicited)
{
	clear_bit(RVT_R_WRID_VALID, &qp->r_aflags);
	wc->wr_id = qp->r_wr_id;
	wc->qp = &qp->ibqp;
	wc->port_num = qp->port_num;
	spin_lock(&qp->s_lock);
	rvt_recv_cq(qp, wc, solicited);
	spin_unlock(&qp->s_lock);
}

struct ib_gsad_route queue_pair_route(struct rvt_qp *qp, const struct rdma_ah_attr *address,
				      u16 pkey_index, u32 destination)
{
	struct adapter *adapter = adapter_of(qp->ibqp.device);
	const struct ib_gsad_port *port = &port_at(adapter, qp->port_num)->state;
	u16 path_bits = rdma_ah_get_path_bits(address) & (BIT(READ_ONCE(port->lmc)) - 1);

	return (struct ib_gsad_route){
		.source_qp = qp->ibqp.qp_num,
		.destination_qp = destination,
		.slid = READ_ONCE(port->lid) | path_bits,
		.dlid = rdma_ah_get_dlid(address),
		.pkey = rvt_get_pkey(&adapter->rvt, qp->port_num - 1, pkey_index),
		.pkey_index = pkey_index,
		.sl = rdma_ah_get_sl(address),
		.flags = rdma_ah_get_ah_flags(address) & IB_AH_GRH ? IB_GSAD_GLOBAL : 0,
	};
}

struct rvt_sge_state wqe_buffers(struct rvt_swqe *wqe)
{
	if (!wqe->wr.num_sge)
		return (struct rvt_sge_state){ 0 };
	return (struct rvt_sge_state){
		.sge = wqe->sg_list[0],
		.sg_list = wqe->sg_list + 1,
		.num_sge = wqe->wr.num_sge,
	};
}

/* Returns false if there is nothing to do for now. */
static bool send_next(struct rvt_qp *qp)
{
	struct rvt_swqe *wqe = NULL;
	int allowed;

	spin_lock_irq(&qp->s_lock);
	allowed = ib_rvt_state_ops[qp->state];
	/* Pairs with the barrier before rdmavt moves the head. */
	if (allowed & (RVT_PROCESS_NEXT_SEND_OK | RVT_FLUSH_SEND) &&
	    qp->s_last != smp_load_acquire(&qp->s_head))
		wqe = rvt_get_swqe_ptr(qp, qp->s_last);
	spin_unlock_irq(&qp->s_lock);
	if (!wqe)
		return false;

	if (allowed & RVT_FLUSH_SEND)
		queue_pair_complete(qp, wqe, IB_WC_WR_FLUSH_ERR);
	else if (qp->allowed_ops == IB_OPCODE_UD)
		datagram_send(qp, wqe);
	else
		return requester_step(qp, wqe);
	return true;
}

static void run_send_queue(struct work_struct *work)
{
	struct queue_pair *own = container_of(work, struct queue_pair, work.work);

	while (send_next(own->qp))
		cond_resched();
}

static void *create(struct rvt_dev_info *rvt, struct rvt_qp *qp)
{
	struct queue_pair *own = kzalloc(sizeof(*own), GFP_KERNEL);

	if (!own)
		return ERR_PTR(-ENOMEM);
	own->qp = qp;
	INIT_DELAYED_WORK(&own->work, run_send_queue);
	return own;
}

static void stop(struct rvt_qp *qp)
{
	struct queue_pair *own = qp->priv;

	cancel_delayed_work_sync(&own->work);
}

static void destroy(struct rvt_dev_info *rvt, struct rvt_qp *qp)
{
	stop(qp);
	kfree(qp->priv);
}

static void forget_messages(struct rvt_qp *qp)
{
	struct queue_pair *own = qp->priv;

	own->requester = (struct requester){ 0 };
	own->serving = NULL;
}

static void start(struct rvt_qp *qp)
{
	queue_pair_kick(qp, 0);
}

static bool schedule_send(struct rvt_qp *qp)
{
	start(qp);
	return true;
}

/* rdmavt would believe a program, which could then send from a queue pair that has no port. */
static int check_change(struct rvt_qp *qp, struct ib_qp_attr *attr, int mask,
			struct ib_udata *udata)
{
	return mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state ? -EINVAL : 0;
}

/* What was posted while the queue was drained goes when it is ready again. */
static void note_change(struct rvt_qp *qp, struct ib_qp_attr *attr, int mask,
			struct ib_udata *udata)
{
	if (qp->state == IB_QPS_RTS)
		start(qp);
}

static int check_send(struct rvt_qp *qp, struct rvt_swqe *wqe, bool *call_send)
{
	const struct port *port = port_at(adapter_of(qp->ibqp.device), qp->port_num);
	u32 limit = qp->allowed_ops == IB_OPCODE_UD ? ib_mtu_enum_to_int(port->state.mtu)
						    : MAX_MESSAGE_SIZE;

	return wqe->length > limit ? -EINVAL : 0;
}

static int check_mtu(struct rvt_dev_info *rvt, struct rvt_qp *qp, struct ib_qp_attr *attr)
{
	return ib_mtu_enum_to_int(attr->path_mtu);
}

static u32 keep_mtu(struct rvt_dev_info *rvt, struct rvt_qp *qp, u32 bytes)
{
	return bytes;
}

static int encode_mtu(u32 bytes)
{
	return ib_mtu_int_to_enum(bytes);
}

/* rdmavt insists on these three, which are for hardware. */
static void do_nothing(struct rvt_qp *qp)
{
}

static void restart_nothing(struct rvt_qp *qp, u32 psn, int wait)
{
}

static unsigned int free_nothing(struct rvt_dev_info *rvt)
{
	return 0;
}

const struct rvt_driver_provided queue_pair_hooks = {
	.qp_priv_alloc = create,
	.qp_priv_free = destroy,
	.stop_send_queue = stop,
	.notify_qp_reset = forget_messages,
	.notify_error_qp = forget_messages,
	.check_modify_qp = check_change,
	.modify_qp = note_change,
	.setup_wqe = check_send,
	.do_send = start,
	.schedule_send = schedule_send,
	.schedule_send_no_lock = schedule_send,
	.get_pmtu_from_attr = check_mtu,
	.mtu_from_qp = keep_mtu,
	.mtu_to_path_mtu = encode_mtu,
	.flush_qp_waiters = do_nothing,
	.quiesce_qp = do_nothing,
	.notify_restart_rc = restart_nothing,
	.free_all_qps = free_nothing,
};
