// SPDX-License-Identifier: GPL-2.0 OR MIT
/* As much of a subnet management agent as OpenSM needs to bring a port up. */
#include <linux/bitfield.h>
#include <rdma/ib_smi.h>

#include "vib.h"

/* The fields of PortInfo that share a byte. */
#define HIGH_NIBBLE 0xf0
#define LOW_NIBBLE 0x0f
#define LMC 0x07
#define CLIENT_REREGISTER 0x80
#define SUBNET_TIMEOUT 0x1f

#define WIDTHS (IB_WIDTH_1X | IB_WIDTH_4X)
#define SPEEDS (IB_SPEED_SDR | IB_SPEED_DDR | IB_SPEED_QDR)
#define ONE_DATA_VL 1
#define LINK_DOWN_TO_POLLING 2
#define RESPONSE_TIME 16 /* 4.096 us << 16 */

static u8 nibbles(u8 high, u8 low)
{
	return FIELD_PREP(HIGH_NIBBLE, high) | FIELD_PREP(LOW_NIBBLE, low);
}

static void get_node_info(const struct vib_adapter *adapter, struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = cpu_to_be64(adapter->guid),
		.node_guid = cpu_to_be64(adapter->guid),
		.port_guid = vib_port_guid(adapter),
		.partition_cap = cpu_to_be16(VIB_PKEYS),
		.local_port_num = VIB_PORT,
	};
}

static void get_port_info(const struct vib_adapter *adapter, struct ib_port_info *info)
{
	const struct vib_port *port = &adapter->port;
	u8 physical = port->state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING
						  : IB_PORT_PHYS_STATE_LINK_UP;

	*info = (struct ib_port_info){
		.gid_prefix = port->gid_prefix,
		.lid = cpu_to_be16(port->lid),
		.sm_lid = cpu_to_be16(port->sm_lid),
		.cap_mask = cpu_to_be32(port->capabilities | IB_PORT_CLIENT_REG_SUP),
		.local_port_num = VIB_PORT,
		.link_width_enabled = WIDTHS,
		.link_width_supported = WIDTHS,
		.link_width_active = adapter->width,
		.linkspeed_portstate = nibbles(SPEEDS, port->state),
		.portphysstate_linkdown = nibbles(physical, LINK_DOWN_TO_POLLING),
		.mkeyprot_resv_lmc = port->lmc,
		.linkspeedactive_enabled = nibbles(adapter->speed, SPEEDS),
		.neighbormtu_mastersmsl = nibbles(VIB_MTU, port->sm_sl),
		.vlcap_inittype = nibbles(ONE_DATA_VL, 0),
		.inittypereply_mtucap = nibbles(0, VIB_MTU),
		.operationalvl_pei_peo_fpi_fpo = nibbles(ONE_DATA_VL, 0),
		.guid_cap = 1,
		.clientrereg_resv_subnetto = port->subnet_timeout,
		.resv_resptimevalue = RESPONSE_TIME,
	};
}

static bool may_enter(enum ib_port_state from, enum ib_port_state to)
{
	return to == IB_PORT_NOP || to == IB_PORT_DOWN ||
	       (to == IB_PORT_ARMED && from == IB_PORT_INIT) ||
	       (to == IB_PORT_ACTIVE && from == IB_PORT_ARMED);
}

static u16 set_port_info(struct vib_adapter *adapter, const struct ib_port_info *info)
{
	enum ib_port_state state = FIELD_GET(LOW_NIBBLE, info->linkspeed_portstate);
	struct vib_port *port = &adapter->port;
	const struct vib_port old = *port;

	if (!may_enter(port->state, state))
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	port->gid_prefix = info->gid_prefix;
	port->lid = be16_to_cpu(info->lid);
	port->lmc = FIELD_GET(LMC, info->mkeyprot_resv_lmc);
	port->sm_lid = be16_to_cpu(info->sm_lid);
	port->sm_sl = FIELD_GET(LOW_NIBBLE, info->neighbormtu_mastersmsl);
	port->subnet_timeout = FIELD_GET(SUBNET_TIMEOUT, info->clientrereg_resv_subnetto);

	if (port->gid_prefix != old.gid_prefix)
		vib_announce(adapter, IB_EVENT_GID_CHANGE);
	if (port->lid != old.lid || port->lmc != old.lmc)
		vib_announce(adapter, IB_EVENT_LID_CHANGE);
	if (port->sm_lid != old.sm_lid || port->sm_sl != old.sm_sl)
		vib_announce(adapter, IB_EVENT_SM_CHANGE);
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		vib_announce(adapter, IB_EVENT_CLIENT_REREGISTER);
	if (state == IB_PORT_DOWN)
		vib_retrain(adapter);
	else if (state != IB_PORT_NOP)
		vib_set_state(adapter, state);
	return 0;
}

static void set_pkeys(struct vib_adapter *adapter, const void *block)
{
	if (!memcmp(adapter->port.pkeys, block, sizeof(adapter->port.pkeys)))
		return;
	memcpy(adapter->port.pkeys, block, sizeof(adapter->port.pkeys));
	vib_announce(adapter, IB_EVENT_PKEY_CHANGE);
}

u16 vib_sma_answer(struct ib_device *device, const struct ib_mad *request, struct ib_mad *reply)
{
	struct vib_adapter *adapter = vib_adapter_of(device);
	bool set = request->mad_hdr.method == IB_MGMT_METHOD_SET;
	const void *in = ((const struct ib_smp *)request)->data;
	void *out = ((struct ib_smp *)reply)->data;
	u32 modifier = be32_to_cpu(request->mad_hdr.attr_mod);
	u16 status = 0;

	memset(out, 0, IB_SMP_DATA_SIZE);
	switch (request->mad_hdr.attr_id) {
	case IB_SMP_ATTR_NODE_DESC:
		memcpy(out, device->node_desc, IB_DEVICE_NODE_DESC_MAX);
		return set ? IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB : 0;
	case IB_SMP_ATTR_NODE_INFO:
		get_node_info(adapter, out);
		return set ? IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB : 0;
	case IB_SMP_ATTR_GUID_INFO:
		*(__be64 *)out = vib_port_guid(adapter);
		return modifier ? IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE : 0;
	case IB_SMP_ATTR_PORT_INFO:
		if (set)
			status = set_port_info(adapter, in);
		get_port_info(adapter, out);
		return status;
	case IB_SMP_ATTR_PKEY_TABLE:
		/* The high half is a port number, which only switches read. */
		if (lower_16_bits(modifier))
			return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
		if (set)
			set_pkeys(adapter, in);
		memcpy(out, adapter->port.pkeys, sizeof(adapter->port.pkeys));
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}
