#include "support/cm_rig.h"

#include <stdlib.h>

struct packet {
	struct timer timer;
	struct list link;
	struct rig_host *from;
	uint8_t data[MAD_SIZE];
};

static const struct gsa_settings settings = {
	.send_depth = 64,
	.recv_depth = 64,
	.buffers_per_port = 8,
	.reserve_per_port = 4,
	.max_buffers = 64,
};

static uint64_t simulated_now(const struct timers *timers)
{
	return container_of(timers, struct cm_rig, timers)->now;
}

static struct rig_host *other_host(struct rig_host *host)
{
	return host == &host->rig->client ? &host->rig->server : &host->rig->client;
}

void rig_deliver(struct rig_host *to, uint16_t from_lid, const uint8_t *data, size_t length)
{
	struct mad *mad = port_receive_buffer(&to->port, to->local, QP_GSI);

	if (!mad)
		return;
	memcpy(mad->data, data, length);
	mad->length = (uint32_t)length;
	mad->peer = (struct mad_address){ .lid = from_lid, .qp = QP_GSI };
	dispatch(&to->port, mad);
}

void rig_inject(struct rig_host *to, uint16_t from_lid, uint16_t attribute, const uint8_t *message)
{
	struct umad_packet packet = { 0 };

	header_init(&packet.mad_hdr, UMAD_CLASS_CM, CM_CLASS_VERSION, UMAD_METHOD_SEND, attribute,
		    0);
	memcpy(packet.data, message, CM_MESSAGE_SIZE);
	rig_deliver(to, from_lid, (const uint8_t *)&packet, MAD_SIZE);
}

static void arrive(struct timer *timer)
{
	struct packet *packet = container_of(timer, struct packet, timer);

	list_remove(&packet->link);
	rig_deliver(other_host(packet->from), port_lid(packet->from->local), packet->data,
		    MAD_SIZE);
	free(packet);
}

static bool happens(struct cm_rig *rig, unsigned int percent)
{
	return random_below(&rig->core.random, 100) < percent;
}

static void carry(struct rig_host *from, const struct mad *mad)
{
	struct cm_rig *rig = from->rig;
	struct packet *packet;

	if (happens(rig, rig->loss))
		return;
	packet = calloc(1, sizeof(*packet));
	if (!packet)
		return;
	packet->from = from;
	memcpy(packet->data, mad->data, MAD_SIZE);
	list_append(&rig->packets, &packet->link);
	timer_start(&rig->timers, &packet->timer,
		    MICROSECOND + random_below(&rig->core.random, rig->max_delay), arrive);
}

static void send_mad(struct port *port, struct mad *mad)
{
	struct rig_host *host = container_of(port, struct rig_host, port);
	uint16_t attribute = mad_attribute(mad) % RIG_ATTRIBUTES;

	host->sent[attribute]++;
	host->last_tid = be64toh(mad->header->tid);
	memcpy(host->last[attribute], mad->data + MAD_HEADER_SIZE, CM_MESSAGE_SIZE);
	if (mad->peer.lid == port_lid(other_host(host)->local) &&
	    !(host->rig->losing & BIT(attribute))) {
		carry(host, mad);
		if (happens(host->rig, host->rig->duplication))
			carry(host, mad);
	}
	mad_free(mad);
}

static bool host_start(struct cm_rig *rig, struct rig_host *host, uint16_t lid)
{
	static const struct port_ops ops = { .send = send_mad };
	struct node *node = node_create(NODE_ADAPTER, 1);
	struct error error;

	if (!node)
		return false;
	if (port_init(&host->port, &ops, &rig->core, "rig", &settings, &error)) {
		node_destroy(node);
		return false;
	}
	host->rig = rig;
	host->local = &node->ports[1];
	/* The GUIDs of the hosts in tests/data/cm/req_ib_af_ib.hex. */
	node->guid = UINT64_C(0x0200000000000ff0) + 0x10 * lid;
	host->local->guid = node->guid + 1;
	port_info_set_lid(host->local->info, lid);
	return !cm_start(&host->cm, &host->port, CM_MAX_CONNECTIONS);
}

static void host_stop(struct rig_host *host)
{
	if (!host->local)
		return;
	port_destroy(&host->port);
	node_destroy(host->local->node);
}

bool rig_start(struct cm_rig *rig, uint64_t seed)
{
	*rig = (struct cm_rig){
		.timers.clock = simulated_now,
		.core.random = { seed },
	};
	core_init(&rig->core, &rig->timers, &settings);
	list_init(&rig->packets);
	return host_start(rig, &rig->client, 1) && host_start(rig, &rig->server, 2);
}

void rig_stop(struct cm_rig *rig)
{
	struct packet *packet;

	cm_stop(&rig->client.cm);
	cm_stop(&rig->server.cm);
	list_for_each_safe(packet, &rig->packets, link)
		free(packet);
	host_stop(&rig->client);
	host_stop(&rig->server);
	pool_destroy(&rig->core.pool);
}

void rig_run(struct cm_rig *rig, uint64_t duration)
{
	uint64_t end = duration == TIME_NEVER ? TIME_NEVER - 1 : rig->now + duration;

	while (timers_next(&rig->timers) <= end) {
		rig->now = timers_next(&rig->timers);
		timers_run(&rig->timers);
	}
	if (duration != TIME_NEVER)
		rig->now = end;
}

struct cm_request rig_request(struct rig_host *from, uint32_t qpn)
{
	const struct node_port *to = other_host(from)->local;
	struct cm_request request = {
		.local = from->local,
		.path = {
			.local_lid = port_lid(from->local),
			.remote_lid = port_lid(to),
			.pkey = PKEY_DEFAULT,
			.mtu = MTU_2048,
			.packet_life = RIG_PACKET_LIFE,
		},
		.service_id = RIG_SERVICE,
		.endpoint = { qpn, ~qpn & PSN_MAX },
		.response_time = RIG_RESPONSE_TIME,
		.retries = RIG_RETRIES,
	};

	port_gid(from->local, request.path.local_gid);
	port_gid(to, request.path.remote_gid);
	if (cm_path_address(from->local, &request.path, &request.peer))
		abort();
	return request;
}
