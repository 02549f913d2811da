// SPDX-License-Identifier: GPL-2.0 OR MIT
/* PortCounters, from which the kernel also fills sysfs's counters/. Any Set clears them all. */
#include <rdma/ib_pma.h>

#include "vib.h"

/* From the local route header to the invariant CRC, in the 4-byte words that data counters use. */
#define REDIRECT_SL_SHIFT 20
#define WORDS_PER_MAD 72

static u8 saturate8(u64 count)
{
	return min_t(u64, count, U8_MAX);
}

static __be16 saturate16(u64 count)
{
	return cpu_to_be16(min_t(u64, count, U16_MAX));
}

static __be32 saturate32(u64 count)
{
	return cpu_to_be32(min_t(u64, count, U32_MAX));
}

static void get_port_counters(const u64 *counts, struct ib_pma_portcounters *out)
{
	*out = (struct ib_pma_portcounters){
		.port_select = VIB_PORT,
		.symbol_error_counter = saturate16(counts[VIB_SYMBOL_ERROR]),
		.link_error_recovery_counter = saturate8(counts[VIB_LINK_ERROR_RECOVERY]),
		.link_downed_counter = saturate8(counts[VIB_LINK_DOWNED]),
		.port_rcv_errors = saturate16(counts[VIB_RCV_ERRORS]),
		.port_xmit_discards = saturate16(counts[VIB_XMIT_DISCARDS]),
		.port_xmit_data = saturate32(counts[VIB_XMIT_PACKETS] * WORDS_PER_MAD),
		.port_rcv_data = saturate32(counts[VIB_RCV_PACKETS] * WORDS_PER_MAD),
		.port_xmit_packets = saturate32(counts[VIB_XMIT_PACKETS]),
		.port_rcv_packets = saturate32(counts[VIB_RCV_PACKETS]),
	};
}

static u16 redirect(const struct vib_adapter *adapter, struct ib_class_port_info *info)
{
	*info = (struct ib_class_port_info){
		.redirect_tcslfl = cpu_to_be32(adapter->pma_sl << REDIRECT_SL_SHIFT),
		.redirect_lid = cpu_to_be16(adapter->port.lid),
		.redirect_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.redirect_qp = IB_QP1,
		.redirect_qkey = cpu_to_be32(IB_QP1_QKEY),
	};
	return IB_MGMT_MAD_STATUS_REDIRECT_REQD;
}

u16 vib_pma_answer(struct ib_device *device, u8 sl, const struct ib_mad *request,
		   struct ib_mad *reply)
{
	struct vib_adapter *adapter = vib_adapter_of(device);
	void *out = ((struct ib_pma_mad *)reply)->data;

	memset(out, 0, sizeof_field(struct ib_pma_mad, data));
	if (adapter->pma_sl && sl != adapter->pma_sl)
		return redirect(adapter, out);
	switch (request->mad_hdr.attr_id) {
	case IB_PMA_CLASS_PORT_INFO:
		*(struct ib_class_port_info *)out = (struct ib_class_port_info){
			.base_version = IB_MGMT_BASE_VERSION,
			.class_version = 1,
		};
		return 0;
	case IB_PMA_PORT_COUNTERS:
		if (request->mad_hdr.method == IB_MGMT_METHOD_SET)
			memset(adapter->counters, 0, sizeof(adapter->counters));
		get_port_counters(adapter->counters, out);
		return 0;
	default:
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
}
