// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The cable: the state of its ends, and which packets cross it. */
#include <rdma/ib_sa.h>

#include "vib.h"

#define PKEY_FULL_MEMBER 0x8000
#define PKEY_PARTITION 0x7fff
#define PERMISSIVE_LID be16_to_cpu(IB_LID_PERMISSIVE)
#define SA_PATH_RECORD 0x35

void vib_announce(struct vib_adapter *adapter, enum ib_event_type type)
{
	struct ib_event event = {
		.device = adapter->device,
		.element.port_num = VIB_PORT,
		.event = type,
	};

	if (adapter->device)
		ib_dispatch_event(&event);
}

/* Verbs announce only the way into Active and out of it. */
void vib_set_state(struct vib_adapter *adapter, enum ib_port_state state)
{
	bool was_active = adapter->port.state == IB_PORT_ACTIVE;

	adapter->port.state = state;
	if (was_active != (state == IB_PORT_ACTIVE))
		vib_announce(adapter, was_active ? IB_EVENT_PORT_ERR : IB_EVENT_PORT_ACTIVE);
}

static void retrain_end(struct vib_adapter *adapter)
{
	bool connected = adapter->cabled && adapter->device && adapter->peer->device;

	if (adapter->port.state != IB_PORT_DOWN)
		adapter->counters[VIB_LINK_DOWNED]++;
	vib_set_state(adapter, connected ? IB_PORT_INIT : IB_PORT_DOWN);
}

void vib_retrain(struct vib_adapter *adapter)
{
	retrain_end(adapter);
	retrain_end(adapter->peer);
}

static bool owns_lid(const struct vib_port *port, u16 lid)
{
	return port->lid && lid >> port->lmc == port->lid >> port->lmc;
}

/* Returns the index of the receiver's P_Key that lets this one in, or -1. */
static int match_pkey(const struct vib_port *receiver, u16 pkey)
{
	int i;

	for (i = 0; i < VIB_PKEYS && (pkey & PKEY_PARTITION); i++) {
		u16 own = be16_to_cpu(receiver->pkeys[i]);

		if (!((own ^ pkey) & PKEY_PARTITION) && ((own | pkey) & PKEY_FULL_MEMBER))
			return i;
	}
	return -1;
}

/* The acknowledgements of a table look like the request but for their RMPP type. */
static bool is_path_query(const struct ib_mad *mad)
{
	const struct ib_mad_hdr *header = &mad->mad_hdr;

	return header->mgmt_class == IB_MGMT_CLASS_SUBN_ADM &&
	       ((const struct ib_rmpp_mad *)mad)->rmpp_hdr.rmpp_type != IB_MGMT_RMPP_TYPE_ACK &&
	       header->attr_id == cpu_to_be16(SA_PATH_RECORD) &&
	       (header->method == IB_MGMT_METHOD_GET || header->method == IB_SA_METHOD_GET_TABLE);
}

static struct vib_adapter *find_receiver(struct vib_adapter *sender, u16 dlid, bool smp)
{
	enum ib_port_state needed = smp ? IB_PORT_INIT : IB_PORT_ACTIVE;
	struct vib_adapter *peer = sender->peer;

	if (owns_lid(&sender->port, dlid))
		return sender;
	if (sender->port.state < needed) {
		sender->counters[VIB_XMIT_DISCARDS]++;
		return NULL;
	}
	sender->counters[VIB_XMIT_PACKETS]++;
	peer->counters[VIB_RCV_PACKETS]++;
	if (!smp && peer->port.state < IB_PORT_ARMED)
		return NULL;
	return owns_lid(&peer->port, dlid) || (smp && dlid == PERMISSIVE_LID) ? peer : NULL;
}

static bool accepts_grh(const struct vib_adapter *receiver, const struct rdma_ah_attr *address)
{
	__be64 guid = rdma_ah_read_grh(address)->dgid.global.interface_id;

	return !(rdma_ah_get_ah_flags(address) & IB_AH_GRH) || guid == vib_port_guid(receiver) ||
	       guid == cpu_to_be64(IB_SA_WELL_KNOWN_GUID);
}

struct vib_adapter *vib_route(const struct vib_packet *packet, struct ib_wc *wc)
{
	struct vib_adapter *sender = vib_adapter_of(packet->source->device);
	u16 dlid = rdma_ah_get_dlid(packet->address);
	bool smp = packet->source->qp_type == IB_QPT_SMI;
	struct vib_adapter *receiver;
	int index = 0;

	if (is_path_query(&packet->mad))
		sender->counters[VIB_PATH_QUERIES]++;
	if (!smp)
		sender->last_sl = rdma_ah_get_sl(packet->address);
	if (packet->remote_qpn != packet->source->qp_num || packet->pkey_index >= VIB_PKEYS)
		return NULL;
	receiver = find_receiver(sender, dlid, smp);
	if (!receiver || receiver->muted || !accepts_grh(receiver, packet->address))
		return NULL;
	if (!smp)
		index = match_pkey(&receiver->port,
				   be16_to_cpu(sender->port.pkeys[packet->pkey_index]));
	if (index < 0)
		return NULL;

	wc->pkey_index = index;
	wc->src_qp = packet->source->qp_num;
	wc->sl = rdma_ah_get_sl(packet->address);
	wc->dlid_path_bits = dlid & (BIT(receiver->port.lmc) - 1);
	wc->slid = sender->port.lid |
		   (rdma_ah_get_path_bits(packet->address) & (BIT(sender->port.lmc) - 1));
	if (dlid == PERMISSIVE_LID)
		wc->slid = PERMISSIVE_LID;
	return receiver;
}
