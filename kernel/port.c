// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a port says of itself, and the events that follow when gsad changes that. */
#include "ib_gsad.h"

#define MAX_LMC 7
#define MAX_SL 15

bool port_state_is_valid(const struct ib_gsad_port *state)
{
	return state->state >= IB_PORT_DOWN && state->state <= IB_PORT_ACTIVE &&
	       state->mtu >= IB_MTU_256 && state->mtu <= IB_MTU_4096 &&
	       state->max_mtu >= IB_MTU_256 && state->max_mtu <= IB_MTU_4096 &&
	       state->lmc <= MAX_LMC && state->sm_sl <= MAX_SL;
}

static unsigned long events_between(const struct ib_gsad_port *old, const struct ib_gsad_port *new)
{
	unsigned long events = 0;

	if (old->state != new->state && old->state == IB_PORT_ACTIVE)
		events |= BIT(IB_EVENT_PORT_ERR);
	if (old->state != new->state &&new->state == IB_PORT_ACTIVE)
		events |= BIT(IB_EVENT_PORT_ACTIVE);
	if (old->lid != new->lid || old->lmc != new->lmc)
		events |= BIT(IB_EVENT_LID_CHANGE);
	if (old->sm_lid != new->sm_lid || old->sm_sl != new->sm_sl)
		events |= BIT(IB_EVENT_SM_CHANGE);
	if (old->gid_prefix != new->gid_prefix ||
	    memcmp(old->guids, new->guids, sizeof(old->guids)))
		events |= BIT(IB_EVENT_GID_CHANGE);
	if (memcmp(old->pkeys, new->pkeys, sizeof(old->pkeys)))
		events |= BIT(IB_EVENT_PKEY_CHANGE);
	if (old->reregistrations != new->reregistrations)
		events |= BIT(IB_EVENT_CLIENT_REREGISTER);
	return events;
}

static void raise_events(struct adapter *adapter, u32 number, struct port *port)
{
	/* Listeners of the later ones rely on the tables that the earlier ones refresh. */
	static const enum ib_event_type order[] = {
		IB_EVENT_PORT_ERR,	    IB_EVENT_GID_CHANGE, IB_EVENT_PKEY_CHANGE,
		IB_EVENT_LID_CHANGE,	    IB_EVENT_SM_CHANGE,	 IB_EVENT_PORT_ACTIVE,
		IB_EVENT_CLIENT_REREGISTER,
	};
	struct ib_event event = { .device = &adapter->rvt.ibdev, .element.port_num = number };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		event.event = order[i];
		if (__test_and_clear_bit(event.event, &port->events))
			ib_dispatch_event(&event);
	}
}

void port_update(struct adapter *adapter, u32 number, const struct ib_gsad_port *state)
{
	struct port *port = port_at(adapter, number);

	port->events |= events_between(&port->state, state);
	port->state = *state;
	if (adapter->phase == IB_GSAD_PRESENT)
		raise_events(adapter, number, port);
}

void port_go_down(struct adapter *adapter, u32 number)
{
	struct ib_gsad_port state = port_at(adapter, number)->state;

	state.state = IB_PORT_DOWN;
	state.physical_state = IB_PORT_PHYS_STATE_POLLING;
	port_update(adapter, number, &state);
}

static int query_port(struct ib_device *device, u32 number, struct ib_port_attr *attr)
{
	struct adapter *adapter = adapter_of(device);
	const struct port *port = port_at(adapter, number);
	const struct ib_gsad_port *state = &port->state;
	unsigned long flags;

	spin_lock_irqsave(&adapter->lock, flags);
	*attr = (struct ib_port_attr){
		.state = state->state,
		.phys_state = state->physical_state,
		.lid = state->lid,
		.lmc = state->lmc,
		.sm_lid = state->sm_lid,
		.sm_sl = state->sm_sl,
		.subnet_timeout = state->subnet_timeout,
		.port_cap_flags = state->capabilities | port->rvt.port_cap_flags,
		.port_cap_flags2 = state->capabilities2,
		.active_width = state->width,
		.active_speed = state->speed,
		.max_mtu = state->max_mtu,
		.active_mtu = state->mtu,
		.max_vl_num = state->vl_cap,
		.bad_pkey_cntr = state->pkey_violations,
		.qkey_viol_cntr = state->qkey_violations,
		.gid_tbl_len = adapter->identity.guid_count,
		.pkey_tbl_len = adapter->identity.pkey_count,
		.max_msg_sz = MAX_MESSAGE_SIZE,
	};
	spin_unlock_irqrestore(&adapter->lock, flags);
	return 0;
}

static int query_gid(struct ib_device *device, u32 number, int index, union ib_gid *gid)
{
	struct adapter *adapter = adapter_of(device);
	const struct ib_gsad_port *state = &port_at(adapter, number)->state;
	unsigned long flags;

	if (index < 0 || index >= adapter->identity.guid_count)
		return -EINVAL;
	spin_lock_irqsave(&adapter->lock, flags);
	gid->global.subnet_prefix = state->gid_prefix;
	gid->global.interface_id = state->guids[index];
	spin_unlock_irqrestore(&adapter->lock, flags);
	return 0;
}

static int modify_port(struct ib_device *device, u32 number, int mask,
		       struct ib_port_modify *change)
{
	struct adapter *adapter = adapter_of(device);
	u32 *capabilities = &port_at(adapter, number)->rvt.port_cap_flags;

	if (mask)
		return -EOPNOTSUPP;
	spin_lock_irq(&adapter->lock);
	*capabilities = (*capabilities | change->set_port_cap_mask) & ~change->clr_port_cap_mask;
	channel_send_status(adapter);
	spin_unlock_irq(&adapter->lock);
	return 0;
}

static int modify_device(struct ib_device *device, int mask, struct ib_device_modify *change)
{
	struct adapter *adapter = adapter_of(device);

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	spin_lock_irq(&adapter->lock);
	memcpy(device->node_desc, change->node_desc, IB_DEVICE_NODE_DESC_MAX);
	channel_send_status(adapter);
	spin_unlock_irq(&adapter->lock);
	return 0;
}

static int process_mad(struct ib_device *device, int flags, u32 number, const struct ib_wc *wc,
		       const struct ib_grh *grh, const struct ib_mad *request, struct ib_mad *reply,
		       size_t *reply_size, u16 *reply_pkey_index)
{
	static const int results[] = {
		[IB_GSAD_FAILED] = IB_MAD_RESULT_FAILURE,
		[IB_GSAD_ANSWERED] = IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY,
		[IB_GSAD_FOR_AGENTS] = IB_MAD_RESULT_SUCCESS,
	};

	/* Only what came off the wire has room for a GRH, and gsad has seen that already. */
	if (grh)
		return IB_MAD_RESULT_SUCCESS;
	return results[channel_ask(adapter_of(device), number, request, reply)];
}

const struct ib_device_ops port_ops = {
	.query_port = query_port,
	.query_gid = query_gid,
	.modify_port = modify_port,
	.modify_device = modify_device,
	.process_mad = process_mad,
};
