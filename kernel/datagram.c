// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Unreliable datagrams, QP0's and QP1's too. Each goes through gsad, whole. */
#include <rdma/ib_hdrs.h>

#include "ib_gsad.h"

/* In a work request, it stands for the queue pair's own Q_Key. */
#define QKEY_CONTROLLED BIT(31)

static void write_grh(struct ib_gsad_packet *packet, const struct ib_global_route *route,
		      u32 length)
{
	u32 transport = IB_BTH_BYTES + IB_DETH_BYTES + IB_ICRC_BYTES +
			(packet->route.flags & IB_GSAD_IMMEDIATE ? sizeof(packet->immediate) : 0);

	packet->grh = (struct ib_gsad_grh){
		.version_class_flow = cpu_to_be32(IB_GRH_VERSION << IB_GRH_VERSION_SHIFT |
						  route->traffic_class << IB_GRH_TCLASS_SHIFT |
						  (route->flow_label & IB_GRH_FLOW_MASK)),
		.payload_length = cpu_to_be16(transport + ALIGN(length, 4)),
		.next_header = IB_GRH_NEXT_HDR,
		.hop_limit = route->hop_limit,
	};
	if (route->sgid_attr)
		memcpy(packet->grh.sgid, &route->sgid_attr->gid, sizeof(packet->grh.sgid));
	memcpy(packet->grh.dgid, &route->dgid, sizeof(packet->grh.dgid));
}

static void write_packet(struct ib_gsad_packet *packet, struct rvt_qp *qp, struct rvt_swqe *wqe)
{
	const struct rdma_ah_attr *address = rvt_get_swqe_ah_attr(wqe);
	u16 pkey_index =
		qp->ibqp.qp_type == IB_QPT_GSI ? rvt_get_swqe_pkey_index(wqe) : qp->s_pkey_index;
	struct rvt_sge_state buffers = wqe_buffers(wqe);
	u32 qkey = rvt_get_swqe_remote_qkey(wqe);

	packet->route = queue_pair_route(qp, address, pkey_index,
					 rvt_get_swqe_remote_qpn(wqe) & IB_QPN_MASK);
	packet->qkey = qkey & QKEY_CONTROLLED ? qp->qkey : qkey;
	if (wqe->wr.send_flags & IB_SEND_SOLICITED)
		packet->route.flags |= IB_GSAD_SOLICITED;
	if (wqe->wr.opcode == IB_WR_SEND_WITH_IMM) {
		packet->route.flags |= IB_GSAD_IMMEDIATE;
		packet->immediate = wqe->wr.ex.imm_data;
	}
	if (packet->route.flags & IB_GSAD_GLOBAL)
		write_grh(packet, rdma_ah_read_grh(address), wqe->length);

	for (u32 done = 0, size; done < wqe->length; done += size) {
		size = rvt_get_sge_length(&buffers.sge, wqe->length - done);
		memcpy(packet->payload + done, buffers.sge.vaddr, size);
		rvt_update_sge(&buffers, size, false);
	}
}

/* It completes whatever becomes of the packet, as on a real adapter. */
void datagram_send(struct rvt_qp *qp, struct rvt_swqe *wqe)
{
	struct ib_gsad_packet *packet =
		channel_draft(IB_GSAD_PACKET, qp->port_num, IB_GSAD_PACKET_SIZE(wqe->length));

	if (packet) {
		write_packet(packet, qp, wqe);
		channel_send(adapter_of(qp->ibqp.device), packet);
	}
	queue_pair_complete(qp, wqe, IB_WC_SUCCESS);
}

static int check_packet(struct rvt_qp *qp, const struct ib_gsad_packet *packet, u32 length)
{
	struct rvt_dev_info *rvt = ib_to_rvt(qp->ibqp.device);
	enum ib_qp_type type = qp->ibqp.qp_type;

	if (qp->allowed_ops != IB_OPCODE_UD || qp->port_num != packet->header.port ||
	    !(ib_rvt_state_ops[qp->state] & RVT_PROCESS_RECV_OK))
		return -ENXIO;
	/* The MAD layer never posts a buffer again that a packet has failed in. */
	if (type != IB_QPT_UD && length != IB_MGMT_MAD_SIZE)
		return -EINVAL;
	if (type == IB_QPT_UD &&
	    !pkeys_match(packet->route.pkey, rvt_get_pkey(rvt, qp->port_num - 1, qp->s_pkey_index)))
		return -EACCES;
	return type == IB_QPT_SMI || packet->qkey == qp->qkey ? 0 : -EKEYREJECTED;
}

static int fill_buffer(struct rvt_qp *qp, struct ib_gsad_packet *packet, u32 length)
{
	const struct port *port = port_at(adapter_of(qp->ibqp.device), qp->port_num);
	const struct ib_gsad_route *route = &packet->route;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(packet->grh) + length,
		.ex.imm_data = packet->immediate,
		.src_qp = route->source_qp,
		.slid = route->slid,
		.sl = route->sl,
		.pkey_index = route->pkey_index,
		.dlid_path_bits = route->dlid & (BIT(READ_ONCE(port->state.lmc)) - 1),
		.wc_flags = (route->flags & IB_GSAD_GLOBAL ? IB_WC_GRH : 0) |
			    (route->flags & IB_GSAD_IMMEDIATE ? IB_WC_WITH_IMM : 0),
	};
	int found = rvt_get_rwqe(qp, false);

	if (found < 0)
		rvt_rc_error(qp, IB_WC_LOC_QP_OP_ERR);
	if (found <= 0)
		return -ENOBUFS;

	if (wc.byte_len > qp->r_len) {
		wc.status = IB_WC_LOC_LEN_ERR;
	} else {
		rvt_copy_sge(qp, &qp->r_sge, &packet->grh, sizeof(packet->grh), true, false);
		rvt_copy_sge(qp, &qp->r_sge, packet->payload, length, true, false);
	}
	rvt_put_ss(&qp->r_sge);
	queue_pair_complete_receive(qp, &wc, route->flags & IB_GSAD_SOLICITED);
	return 0;
}

static int offer(struct rvt_qp *qp, struct ib_gsad_packet *packet, u32 length)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&qp->r_lock, flags);
	err = check_packet(qp, packet, length) ?: fill_buffer(qp, packet, length);
	spin_unlock_irqrestore(&qp->r_lock, flags);
	return err;
}

static int compare_group(const void *mgid, const struct rb_node *node)
{
	return memcmp(mgid, &rb_entry(node, struct rvt_mcast, rb_node)->mcast_addr.mgid,
		      sizeof(union ib_gid));
}

/* Not by rvt_mcast_find(), whose reference cannot be dropped without racing a detach. */
static int offer_to_group(struct port *port, struct ib_gsad_packet *packet, u32 length)
{
	const struct rvt_mcast_qp *member;
	const struct rvt_mcast *group;
	int err = -ENXIO;

	spin_lock_irq(&port->rvt.lock);
	group = rb_entry_safe(rb_find(packet->grh.dgid, &port->rvt.mcast_tree, compare_group),
			      struct rvt_mcast, rb_node);
	if (group && group->mcast_addr.lid == packet->route.dlid)
		list_for_each_entry(member, &group->qp_list, list) {
			int result = offer(member->qp, packet, length);

			err = err ? result : 0;
		}
	spin_unlock_irq(&port->rvt.lock);
	return err;
}

int datagram_receive(struct adapter *adapter, struct ib_gsad_packet *packet, u32 length)
{
	struct rvt_qp *qp;
	int err;

	if (packet->route.pkey_index >= adapter->identity.pkey_count)
		return -EINVAL;
	if (packet->route.destination_qp == IB_MULTICAST_QPN)
		return offer_to_group(port_at(adapter, packet->header.port), packet, length);

	rcu_read_lock();
	qp = queue_pair_find(adapter, packet->header.port, packet->route.destination_qp);
	err = qp ? offer(qp, packet, length) : -ENXIO;
	rcu_read_unlock();
	return err;
}
