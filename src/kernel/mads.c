#include "mads.h"

#include "device.h"
#include "gsad/core/dispatch.h"
#include "gsad/node/tables.h"
#include "gsad/wire/packet.h"
#include "gsad/wire/segments.h"
#include "rmpp.h"

bool packet_is_mad(const struct ib_gsad_packet *packet, size_t payload)
{
	return packet->route.source_qp <= QP_GSI &&
	       packet->route.destination_qp == packet->route.source_qp && payload == MAD_SIZE;
}

static struct mad_address address_of(const struct node_port *port,
				     const struct ib_gsad_packet *packet)
{
	const uint8_t *grh = (const uint8_t *)&packet->grh;
	struct mad_address address = {
		.lid = packet->route.dlid,
		.pkey_index = packet->route.pkey_index,
		.qp = packet->route.destination_qp,
		.qkey = packet->qkey,
		.sl = packet->route.sl,
		.path_bits = (uint8_t)(packet->route.slid & (port_lid_count(port) - 1)),
		.global = packet->route.flags & IB_GSAD_GLOBAL,
		.hop_limit = grh_hop_limit(grh),
		.traffic_class = grh_traffic_class(grh),
		.flow_label = grh_flow_label(grh),
	};

	memcpy(address.gid, packet->grh.dgid, GID_SIZE);
	return address;
}

void mads_send(struct kernel_adapter *adapter, struct node_port *port,
	       const struct ib_gsad_packet *packet)
{
	struct subnet *subnet = subnet_of(adapter);
	struct mad *mad = port_receive_buffer(&subnet->port, port, packet->route.source_qp);

	if (!mad)
		return;
	memcpy(mad->data, packet->payload, MAD_SIZE);
	mad->peer = address_of(port, packet);
	subnet_take_back_hop(mad->smp);
	if (segments_active(mad->data))
		mad = rmpp_hear(adapter, mad);
	if (mad)
		subnet_inject(subnet, mad);
}

void mads_answer(struct kernel_adapter *adapter, struct node_port *port,
		 struct ib_gsad_query *query)
{
	struct subnet *subnet = subnet_of(adapter);
	uint8_t mgmt_class = query->mad[offsetof(struct umad_hdr, mgmt_class)];
	struct mad *mad = NULL;

	query->outcome = IB_GSAD_FAILED;
	if (mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE || mgmt_class == UMAD_CLASS_PERF_MGMT)
		mad = port_receive_buffer(&subnet->port, port, class_queue_pair(mgmt_class));
	if (!mad)
		return;
	memcpy(mad->data, query->mad, MAD_SIZE);

	/* Counters can be read from a port that has no LID. */
	if (mgmt_class == UMAD_CLASS_PERF_MGMT) {
		dispatch_in_place(&subnet->port, mad);
		memcpy(query->mad, mad->data, MAD_SIZE);
		query->outcome = IB_GSAD_ANSWERED;
		mad_free(mad);
		return;
	}
	mad->peer = (struct mad_address){ .lid = LID_PERMISSIVE, .qp = QP_SMI };
	subnet_take_back_hop(mad->smp);
	adapter->query = query;
	subnet_inject(subnet, mad);
	adapter->query = NULL;
}

/* The SMP comes back as its reply, or as it was if it is for a program, as SMInfo is. */
static bool ends_query(struct ib_gsad_query *query, const struct mad *mad)
{
	struct umad_hdr asked;

	memcpy(&asked, query->mad, sizeof(asked));
	if (query->outcome != IB_GSAD_FAILED || mad->header->tid != asked.tid ||
	    mad->header->mgmt_class != asked.mgmt_class)
		return false;
	query->outcome =
		mad->header->method == asked.method ? IB_GSAD_FOR_AGENTS : IB_GSAD_ANSWERED;
	memcpy(query->mad, mad->data, MAD_SIZE);
	return true;
}

static void write_grh(struct ib_gsad_packet *packet, const struct mad *mad)
{
	struct packet_route route = {
		.hop_limit = mad->peer.hop_limit,
		.traffic_class = mad->peer.traffic_class,
		.flow_label = mad->peer.flow_label,
	};

	memcpy(route.sgid, mad->peer.gid, GID_SIZE);
	port_gid(mad->local, route.dgid);
	packet_build_grh((uint8_t *)&packet->grh, &route);
	packet->route.flags |= IB_GSAD_GLOBAL;
}

int mads_write(struct kernel_adapter *adapter, const struct mad *mad,
	       const uint8_t data[static MAD_SIZE])
{
	struct ib_gsad_packet packet;

	memset(&packet, 0, IB_GSAD_PACKET_SIZE(0));
	packet.header = (struct ib_gsad_header){ IB_GSAD_PACKET, mad->local->number };
	packet.route = (struct ib_gsad_route){
		.source_qp = mad->peer.qp,
		.destination_qp = mad->peer.qp,
		.slid = mad->peer.lid,
		.dlid = port_lid(mad->local) | mad->peer.path_bits,
		.pkey = port_pkey(mad->local, mad->peer.pkey_index),
		.pkey_index = mad->peer.pkey_index,
		.sl = mad->peer.sl,
	};
	packet.qkey = UMAD_QKEY;
	if (mad->peer.global)
		write_grh(&packet, mad);
	memcpy(packet.payload, data, MAD_SIZE);
	return device_write(device_with(adapter, mad->peer.qp), &packet,
			    IB_GSAD_PACKET_SIZE(MAD_SIZE));
}

void mads_receive(struct node_driver *driver, const struct mad *mad)
{
	struct kernel_adapter *adapter = container_of(driver, struct kernel_adapter, driver);
	int err;

	if (adapter->query && ends_query(adapter->query, mad))
		return;
	err = segments_are_whole(mad->data, mad->length) ? rmpp_write(adapter, mad)
							 : mads_write(adapter, mad, mad->data);
	if (err)
		port_count_drop(&subnet_of(adapter)->port, mad, device_drop_reason(err));
}
