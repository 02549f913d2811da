#include "transport.h"

#include "describe.h"
#include "device.h"
#include "gsad/node/tables.h"
#include "gsad/subnet/data.h"
#include "gsad/wire/packet.h"

struct datagram {
	struct subnet *subnet;
	struct data_packets packets;
	struct ib_gsad_packet *packet;
	size_t size;
};

static bool is_multicast(uint16_t lid)
{
	return lid >= LID_MULTICAST_BASE && lid != LID_PERMISSIVE;
}

static struct port_traffic traffic_of(const struct ib_gsad_route *route, struct ib_gsad_load load,
				      uint32_t transport_size)
{
	uint64_t overhead = LRH_SIZE + (route->flags & IB_GSAD_GLOBAL ? GRH_SIZE : 0) +
			    transport_size + ICRC_SIZE;

	return (struct port_traffic){
		.packets = load.packets,
		.words = DIV_ROUND_UP(load.packets * overhead + load.bytes, PACKET_WORD_SIZE),
	};
}

static struct data_packets packets_of(struct node_port *port, const struct ib_gsad_route *route,
				      struct port_traffic traffic)
{
	return (struct data_packets){
		.source = port,
		.slid = route->slid,
		.dlid = route->dlid,
		.pkey = route->pkey,
		.sl = route->sl,
		.source_qp = route->source_qp,
		.destination_qp = route->destination_qp,
		.traffic = traffic,
		.reliable = route->flags & IB_GSAD_RELIABLE,
	};
}

static void hand_over(void *context, const struct data_arrival *arrival)
{
	const struct datagram *datagram = context;
	struct kernel_adapter *adapter = adapter_of(arrival->port->node);
	struct ib_gsad_packet *packet = datagram->packet;
	int err;

	if (!adapter)
		return;
	packet->header.port = arrival->port->number;
	packet->route.pkey_index = arrival->pkey_index;
	err = device_write_after(adapter->devices, arrival->delay, packet, datagram->size);
	/* A member's port gets all of a group's packets, whether or not anybody listens. */
	if (!err || (is_multicast(packet->route.dlid) && err != -ENOBUFS))
		return;

	if (err == -EACCES)
		data_refuse_pkey(datagram->subnet, &datagram->packets, arrival->port);
	else if (err == -EKEYREJECTED)
		data_refuse_qkey(datagram->subnet, &datagram->packets, arrival->port, packet->qkey);
	else
		datagram->subnet->port.stats.drops[device_drop_reason(err)]++;
	describe_changes(adapter);
}

void transport_send(struct kernel_adapter *adapter, struct node_port *port,
		    struct ib_gsad_packet *packet, size_t payload)
{
	const struct ib_gsad_route *route = &packet->route;
	const struct ib_gsad_load load = { 1, (uint32_t)payload };
	struct datagram datagram = {
		.subnet = subnet_of(adapter),
		.packets = packets_of(port, route, traffic_of(route, load, TRANSPORT_SIZE)),
		.packet = packet,
		.size = IB_GSAD_PACKET_SIZE(payload),
	};
	struct data_arrival arrival;

	/* Any user may have a datagram queue pair, but only root may send SMPs. */
	if (route->source_qp == QP_SMI || route->destination_qp == QP_SMI)
		datagram.subnet->port.stats.drops[DROP_WRONG_QP]++;
	else if (is_multicast(route->dlid))
		data_multicast(datagram.subnet, &datagram.packets, hand_over, &datagram);
	else if (data_send(datagram.subnet, &datagram.packets, &arrival))
		hand_over(&datagram, &arrival);
}

/* The acknowledgements, and what is read. Adds their delay to that of the way there. */
static bool comes_back(struct subnet *subnet, const struct data_packets *out,
		       const struct ib_gsad_transfer *transfer, struct data_arrival *there)
{
	const struct data_packets back = {
		.source = there->port,
		.slid = out->dlid,
		.dlid = out->slid,
		.pkey = port_pkey(there->port, there->pkey_index),
		.sl = out->sl,
		.source_qp = out->destination_qp,
		.destination_qp = out->source_qp,
		.traffic = traffic_of(&transfer->route, transfer->back, BTH_SIZE + AETH_SIZE),
		.reliable = true,
	};
	struct data_arrival home;

	if (!data_send(subnet, &back, &home) || home.port != out->source)
		return false;
	there->delay += home.delay;
	return !transfer->patience_ms || there->delay <= transfer->patience_ms * MILLISECOND;
}

void transport_judge(struct kernel_device *device, struct node_port *port,
		     const struct ib_gsad_transfer *transfer)
{
	const struct ib_gsad_route *route = &transfer->route;
	const struct data_packets out =
		packets_of(port, route, traffic_of(route, transfer->out, BTH_SIZE));
	struct subnet *subnet = subnet_of(device->adapter);
	struct ib_gsad_verdict verdict = {
		.header = { IB_GSAD_VERDICT, port->number },
		.qp = route->source_qp,
		.serial = transfer->serial,
	};
	struct data_arrival there;
	const struct kernel_adapter *peer =
		data_send(subnet, &out, &there) ? adapter_of(there.port->node) : NULL;

	if (peer && (!out.reliable || comes_back(subnet, &out, transfer, &there))) {
		verdict.peer = peer->devices->status.number;
		verdict.peer_port = there.port->number;
	}
	device_write_after(device, verdict.peer_port ? there.delay : 0, &verdict, sizeof(verdict));
}
