/*
 * The input plays the module ib_gsad, for the adapters of a small subnet. What gsad writes to it is
 * well-formed, a node is found by the description that it was given, and all comes back at the end.
 */
#include "gsad/kernel/kernel.h"

#include <sys/socket.h>
#include <unistd.h>

#include "../../kernel/abi.h"
#include "fuzz/classes.h"
#include "gsad/formats/load.h"
#include "gsad/io/log.h"
#include "gsad/node/host.h"
#include "gsad/sm/sm.h"
#include "gsad/subnet/fault.h"
#include "gsad/wire/sa.h"
#include "gsad/wire/segments.h"

#define DEVICES 8
#define MAX_STEPS 48

enum step {
	STEP_ADD,
	STEP_REMOVE,
	STEP_STATUS,
	STEP_MAD,
	STEP_SEGMENT,
	STEP_ACKNOWLEDGE, /* the packet that gsad wrote last */
	STEP_DATAGRAM,
	STEP_QUERY,
	STEP_TRANSFER,
	STEP_REFUSE, /* the next write */
	STEP_FAULT,
	STEP_WAIT,
	STEP_COUNT,
};

static struct rig {
	struct input input;
	uint64_t now;
	struct loop loop;
	struct core core;
	struct kernel kernel;
	struct node_port *ports[END_PORTS];
	struct {
		int gsad, module;
	} devices[DEVICES];
	size_t device_count;
	struct ib_gsad_packet written;
	int refusal;
} rig;

static uint64_t read_clock(const struct timers *timers UNUSED)
{
	return rig.now;
}

static int open_device(void)
{
	int ends[2];

	errno = ENOSPC;
	if (rig.device_count == DEVICES)
		return -1;
	require(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends));
	rig.devices[rig.device_count].module = ends[1];
	return rig.devices[rig.device_count++].gsad = ends[0];
}

static void require_well_formed(const struct ib_gsad_header *header, size_t size)
{
	require(header->type == IB_GSAD_ADAPTER ? !header->port : header->port == 1);
	if (header->type == IB_GSAD_PACKET) {
		require(size >= IB_GSAD_PACKET_SIZE(0) && size <= sizeof(rig.written));
		memcpy(&rig.written, header, size);
		return;
	}
	require((header->type == IB_GSAD_ADAPTER && size == sizeof(struct ib_gsad_adapter)) ||
		(header->type == IB_GSAD_QUERY && size == sizeof(struct ib_gsad_query)) ||
		(header->type == IB_GSAD_VERDICT && size == sizeof(struct ib_gsad_verdict)));
}

ssize_t __real_write(int fd, const void *data, size_t size);
ssize_t __wrap_write(int fd, const void *data, size_t size);

/* A socket cannot refuse a message as the module does. */
ssize_t __wrap_write(int fd, const void *data, size_t size)
{
	for (size_t i = 0; i < rig.device_count; i++) {
		if (fd != rig.devices[i].gsad)
			continue;
		require_well_formed(data, size);
		errno = rig.refusal;
		rig.refusal = 0;
		return errno ? -1 : (ssize_t)size;
	}
	return __real_write(fd, data, size);
}

static void settled(struct kernel *kernel UNUSED, struct node *node UNUSED, int err UNUSED)
{
}

static uint8_t take(void)
{
	return take_byte(&rig.input);
}

static struct node_port *take_port(void)
{
	return rig.ports[take() % END_PORTS];
}

static void pass(uint64_t duration)
{
	uint64_t end = rig.now + duration;

	while (timers_next(&rig.loop.timers) <= end) {
		rig.now = MAX(rig.now, timers_next(&rig.loop.timers));
		timers_run(&rig.loop.timers);
	}
	rig.now = end;
}

/* The upper bits of the byte that picks the device may spoil the message. */
static void say(union ib_gsad_message *message, enum ib_gsad_type type, size_t size)
{
	uint8_t choice = take();

	message->header = (struct ib_gsad_header){ (uint16_t)type, type != IB_GSAD_STATUS };
	if (choice & 0x40)
		take_patches(&rig.input, (uint8_t *)message);
	if (choice & 0x80)
		size = 1 + take_word(&rig.input) % sizeof(*message);
	if (rig.device_count)
		send(rig.devices[choice % 0x40 % rig.device_count].module, message, size,
		     MSG_NOSIGNAL);
	event_base_loop(rig.loop.base, EVLOOP_NONBLOCK);
}

static struct ib_gsad_route take_route(uint32_t qp)
{
	uint16_t slid = port_lid(take_port()), dlid = port_lid(take_port());
	uint8_t flags = take();

	return (struct ib_gsad_route){ .source_qp = qp,
				       .destination_qp = qp,
				       .slid = slid,
				       .dlid = flags & 0x80 ? LID_MULTICAST_BASE : dlid,
				       .pkey = flags & 0x40 ? 1 : UINT16_MAX,
				       .flags = flags % 16 };
}

static void take_mad(uint8_t mad[static MAD_SIZE])
{
	static const struct fuzzed_class *const classes[] = { &fuzzed_sa, &fuzzed_directed,
							      &fuzzed_lid_routed, &fuzzed_pma };
	const struct fuzzed_class *chosen = classes[take() % ARRAY_SIZE(classes)];
	struct umad_smp *smp = (struct umad_smp *)mad;
	uint8_t how = take();

	header_init((struct umad_hdr *)mad, chosen->id, chosen->version,
		    how & 1 ? UMAD_METHOD_SET : UMAD_METHOD_GET, chosen->attribute(take()), 0);
	smp->tid = htobe64(BIT(32) | how >> 4);
	if (chosen == &fuzzed_directed) {
		smp->dr_slid = smp->dr_dlid = htobe16(LID_PERMISSIVE);
		smp->initial_path[1] = 1;
		smp->hop_cnt = how >> 1 & 1;
		smp->hop_ptr = 1; /* the kernel has taken the first hop */
	}
	chosen->take_data(chosen, &rig.input, rig.ports, mad);
}

static void take_segment(uint8_t mad[static MAD_SIZE], uint8_t type)
{
	struct umad_rmpp_hdr *header = &((struct umad_rmpp_packet *)mad)->rmpp_hdr;
	uint8_t flags = take();

	header->rmpp_version = UMAD_RMPP_VERSION;
	header->rmpp_type = flags & 0x80 ? flags % 8 : type;
	header->rmpp_rtime_flags = flags % 8 | UMAD_RMPP_FLAG_ACTIVE;
	header->seg_num = htobe32(take());
	header->paylen_newwin = htobe32(take());
}

static void say_mad(union ib_gsad_message *message, enum step step)
{
	struct ib_gsad_packet *packet = &message->packet;
	struct umad_hdr *header = (struct umad_hdr *)packet->payload;

	if (step == STEP_ACKNOWLEDGE) {
		memcpy(header, rig.written.payload, MAD_HEADER_SIZE);
		header->method ^= UMAD_METHOD_RESP_MASK;
	} else {
		take_mad(packet->payload);
	}
	if (step != STEP_MAD)
		take_segment(packet->payload,
			     step == STEP_SEGMENT ? RMPP_TYPE_DATA : RMPP_TYPE_ACK);
	packet->route = take_route(class_queue_pair(header->mgmt_class));
	if (header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		packet->route.dlid = LID_PERMISSIVE;
	packet->qkey = UMAD_QKEY;
	say(message, IB_GSAD_PACKET, IB_GSAD_PACKET_SIZE(MAD_SIZE));
}

static void say_status(union ib_gsad_message *message)
{
	const struct node_set *nodes = &rig.kernel.subnet->nodes;
	uint8_t how = take();
	struct error error;
	struct host host;

	message->status.phase = how % 4;
	message->status.capabilities[0] = take();
	snprintf(message->status.description, IB_GSAD_DESCRIPTION_SIZE, "renamed%u", how / 4);
	say(message, IB_GSAD_STATUS, sizeof(message->status));
	node_set_for_each(node, nodes)
		if (!strcmp(node->description, "renamed0"))
			require(host_find(nodes, "renamed0", &host, &error) != -ENOENT);
}

static void make_fault(void)
{
	static const enum fault_kind kinds[] = { FAULT_DELAY, FAULT_DOWN, FAULT_UP, FAULT_REBOOT };
	struct node_port *port = take_port();
	struct fault fault = { .kind = kinds[take() % ARRAY_SIZE(kinds)], .node = port->node };
	struct error error;

	fault.port = fault.kind == FAULT_REBOOT ? NULL : port;
	fault.time = fault.kind == FAULT_DELAY ? 10 * MILLISECOND : 0;
	fault_apply(rig.kernel.subnet, &fault, &error);
}

static void run_step(enum step step)
{
	static const int refusals[] = { ENXIO, EACCES, EKEYREJECTED, ENOBUFS };
	union ib_gsad_message message;
	struct error error;
	struct node *node;

	memset(&message, 0, sizeof(message));
	switch (step) {
	case STEP_ADD:
		node = take_port()->node;
		kernel_add(&rig.kernel, node, take() % BIT(QUIRK_COUNT), &error);
		break;
	case STEP_REMOVE:
		kernel_remove(&rig.kernel, take_port()->node, &error);
		break;
	case STEP_STATUS:
		say_status(&message);
		break;
	case STEP_DATAGRAM:
		message.packet.route = take_route(take());
		say(&message, IB_GSAD_PACKET, IB_GSAD_PACKET_SIZE(take()));
		break;
	case STEP_QUERY:
		take_mad(message.query.mad);
		say(&message, IB_GSAD_QUERY, sizeof(message.query));
		break;
	case STEP_TRANSFER:
		message.transfer.route = take_route(2);
		message.transfer.out = message.transfer.back = (struct ib_gsad_load){ 1, 1 };
		message.transfer.patience_ms = take();
		say(&message, IB_GSAD_TRANSFER, sizeof(message.transfer));
		break;
	case STEP_REFUSE:
		rig.refusal = refusals[take() % ARRAY_SIZE(refusals)];
		break;
	case STEP_FAULT:
		make_fault();
		break;
	case STEP_WAIT:
		pass(take_duration(&rig.input));
		break;
	default:
		say_mad(&message, step);
	}
}

static void run(struct subnet *subnet)
{
	rig.kernel = (struct kernel){
		.loop = &rig.loop, .subnet = subnet, .open_device = open_device, .settled = settled
	};
	for (size_t i = 0; i < END_PORTS; i++)
		rig.ports[i] = &subnet->nodes.all[i]->ports[1];
	kernel_start(&rig.kernel);
	for (int i = 0; i < MAX_STEPS && rig.input.left; i++)
		run_step(take() % STEP_COUNT);
	pass(SECOND);
	kernel_stop(&rig.kernel);
	while (rig.device_count)
		close(rig.devices[--rig.device_count].module);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct fabric fabric;
	const struct subnet_options options = { .settings = &scant_settings, .seed = 1 };
	struct subnet *subnet;
	struct error error;
	struct sm *sm;

	log_set_priority(LOG_EMERG);
	if (!fabric.nodes)
		require(!fabric_load(&fabric, "fat-tree:2,4", NULL, &error));
	rig = (struct rig){ .input = { data, size }, .now = SECOND };
	require(!loop_init(&rig.loop, &error));
	rig.loop.timers.clock = read_clock;
	core_init(&rig.core, &rig.loop.timers, &scant_settings);
	require(!subnet_create(&subnet, &rig.core, &fabric, &options, &error));
	sm = sm_create(subnet, 1);
	require(sm);
	run(subnet);
	sm_destroy(sm);
	subnet_destroy(subnet);
	require(!rig.core.pool.in_use && timers_next(&rig.loop.timers) == TIME_NEVER);
	pool_destroy(&rig.core.pool);
	loop_destroy(&rig.loop);
	return 0;
}
