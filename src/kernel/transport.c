#include "transport.h"

#include <stdlib.h>

#include "device.h"
#include "gsad/node/tables.h"
#include "gsad/subnet/data.h"
#include "gsad/wire/packet.h"

#define MAX_DELAYED 1024

/* A datagram or a verdict, and the packets that it stands for. */
struct parcel {
	struct data_packets packets;
	uint32_t qkey; /* a datagram's */
	void *message;
	size_t size;
};

struct delayed {
	struct list link;
	struct timer timer;
	struct kernel_device *device;
	struct parcel parcel;
	alignas(8) uint8_t message[];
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

static void count_loss(const struct kernel_device *device, enum drop_reason reason)
{
	subnet_of(device->adapter)->port.stats.drops[reason]++;
}

static struct node_port *port_of(const struct kernel_device *device, const struct parcel *parcel)
{
	const struct ib_gsad_header *header = parcel->message;

	return &device->adapter->node->ports[header->port];
}

static void write_now(const struct kernel_device *device, const struct parcel *parcel)
{
	struct subnet *subnet = subnet_of(device->adapter);
	int err = device_write(device, parcel->message, parcel->size);

	/* A member's port gets all of a group's packets, whether or not anybody listens. */
	if (!err || (is_multicast(parcel->packets.dlid) && err != -ENOBUFS))
		return;
	if (err == -EACCES)
		data_refuse_pkey(subnet, &parcel->packets, port_of(device, parcel));
	else if (err == -EKEYREJECTED)
		data_refuse_qkey(subnet, &parcel->packets, port_of(device, parcel), parcel->qkey);
	else
		count_loss(device, device_drop_reason(err));
}

static void forget(struct delayed *delayed)
{
	timer_stop(timers_of(delayed->device->adapter), &delayed->timer);
	list_remove(&delayed->link);
	delayed->device->delayed_count--;
	free(delayed);
}

static void write_delayed(struct timer *timer)
{
	struct delayed *delayed = container_of(timer, struct delayed, timer);

	if (port_state(port_of(delayed->device, &delayed->parcel)) < PORT_ARMED)
		count_loss(delayed->device, DROP_LINK_DOWN);
	else
		write_now(delayed->device, &delayed->parcel);
	forget(delayed);
}

static void write_after(struct kernel_device *device, uint64_t delay, const struct parcel *parcel)
{
	struct delayed *delayed = NULL;

	if (!delay) {
		write_now(device, parcel);
		return;
	}
	if (device->delayed_count < MAX_DELAYED)
		delayed = malloc(sizeof(*delayed) + parcel->size);
	if (!delayed) {
		count_loss(device, DROP_RECV_QUEUE_FULL);
		return;
	}
	*delayed = (struct delayed){ .device = device, .parcel = *parcel };
	delayed->parcel.message = memcpy(delayed->message, parcel->message, parcel->size);
	list_append(&device->delayed, &delayed->link);
	device->delayed_count++;
	timer_start(timers_of(device->adapter), &delayed->timer, delay, write_delayed);
}

void transport_forget_delayed(struct kernel_device *device)
{
	struct delayed *delayed;

	list_for_each_safe(delayed, &device->delayed, link)
		forget(delayed);
}

static void hand_over(void *context, const struct data_arrival *arrival)
{
	const struct parcel *datagram = context;
	struct kernel_adapter *adapter = adapter_of(arrival->port->node);
	struct ib_gsad_packet *packet = datagram->message;

	if (!adapter)
		return;
	packet->header.port = arrival->port->number;
	packet->route.pkey_index = arrival->pkey_index;
	write_after(adapter->devices, arrival->delay, datagram);
}

void transport_send(struct kernel_adapter *adapter, struct node_port *port,
		    struct ib_gsad_packet *packet, size_t payload)
{
	const struct ib_gsad_route *route = &packet->route;
	const struct ib_gsad_load load = { 1, (uint32_t)payload };
	struct subnet *subnet = subnet_of(adapter);
	struct parcel datagram = {
		.packets = packets_of(port, route, traffic_of(route, load, TRANSPORT_SIZE)),
		.qkey = packet->qkey,
		.message = packet,
		.size = IB_GSAD_PACKET_SIZE(payload),
	};
	struct data_arrival arrival;

	/* Any user may have a datagram queue pair, but only root may send SMPs. */
	if (route->source_qp == QP_SMI || route->destination_qp == QP_SMI)
		count_loss(adapter->devices, DROP_WRONG_QP);
	else if (is_multicast(route->dlid))
		data_multicast(subnet, &datagram.packets, hand_over, &datagram);
	else if (data_send(subnet, &datagram.packets, &arrival))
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

	/* Until its first status, a device's number is not known. */
	if (peer && peer->devices->status.phase != IB_GSAD_ARRIVING &&
	    (!out.reliable || comes_back(subnet, &out, transfer, &there))) {
		verdict.peer = peer->devices->status.number;
		verdict.peer_port = there.port->number;
	}
	write_after(
		device, verdict.peer_port ? there.delay : 0,
		&(struct parcel){ .packets = out, .message = &verdict, .size = sizeof(verdict) });
}
