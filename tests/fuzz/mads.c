#include "fuzz/mads.h"

#include <string.h>

#include "gsad/formats/load.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"
#include "gsad/subnet/fault.h"
#include "gsad/vendor/vendor.h"
#include "support/scratch.h"
#include "support/sim.h"

#define MAX_STEPS 64

/* Every kind of node, a loop of switches, mixed rates, an LMC and a port without a cable. */
static const char net[] = "Ca 1 \"h0\"\n[1] \"s0\"[1] # lid 1 4xHDR\n"
			  "Switch 5 \"s0\" # \"s0\" enhanced port 0 lid 2\n"
			  "[3] \"s1\"[3] # 4xFDR10\n[4] \"s1\"[17] # 1xSDR\n"
			  "Switch 17 \"s1\" # \"s1\" base port 0 lid 3\n"
			  "Ca 2 \"h1\"\n[1] \"s0\"[2] # lid 4 lmc 1 2xXDR\n[2] \"s1\"[1] # lid 6\n"
			  "Rt 2 \"r0\"\n[1] \"s1\"[2] # lid 7 12xQDR\n";

enum step {
	STEP_REQUEST,
	STEP_REPEAT, /* the last one sent, with another TID */
	STEP_RETURN, /* the last one received: what a Get gave is a valid Set */
	STEP_WAIT,
	STEP_MANAGER,
	STEP_FAULT,
	STEP_SOUND_REQUEST, /* one that gets as far as its handler */
	STEP_SOUND_CHANGE,  /* likewise, with what a Get of the same gives as its data */
	STEP_COUNT,
};

struct rig {
	const struct fuzzed_class *const *classes;
	size_t class_count;
	struct sim sim;
	struct subnet *subnet;
	struct subnet_programs programs;
	struct vendor_service ping, sysstat;
	struct health_service health;
	struct node_port *ports[END_PORTS];
	struct node_port *manager; /* whose issm is held */

	struct node_port *source;
	struct mad_address peer;
	uint8_t sent[MAD_SIZE];
	uint8_t received[MAD_SIZE];
	uint32_t sequence;
	unsigned int answers; /* to the one last sent */
	bool refused;
};

static uint64_t hash_bytes(uint64_t hash, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, bytes + i, sizeof(word));
		hash = random_mix(hash ^ word);
	}
	return hash;
}

static uint64_t hash_port(uint64_t hash, const struct node_port *port)
{
	uint8_t block[SMP_DATA_SIZE];

	/* Any SMP may find that a key's lease has run out. */
	memcpy(block, port->info, sizeof(block));
	port_info_set_m_key_protection(block, 0);
	hash = hash_bytes(hash + port->mellanox_speed.enabled, block, sizeof(block));
	port_read_pkeys(port, 0, block);
	hash = hash_bytes(hash, block, sizeof(block));
	port_read_guids(port, block);
	hash = hash_bytes(hash, block, sizeof(block));
	port_read_vlarb(port, VLARB_LOW, block);
	hash = hash_bytes(hash, block, sizeof(block));
	port_read_sl2vl(port, 0, block);
	return hash_bytes(hash, block, SL2VL_SIZE);
}

/* What a Set can change, or the first block of it. */
static uint64_t hash_state(const struct rig *rig)
{
	uint8_t block[SMP_DATA_SIZE];
	uint64_t hash = 0;

	node_set_for_each(node, &rig->subnet->nodes) {
		hash = hash_bytes(hash + node->led_lit, (const uint8_t *)node->description,
				  NODE_DESCRIPTION_SIZE);
		node_for_each_port(port, node)
			hash = hash_port(hash, port);
		if (!node->sw)
			continue;
		hash = hash_bytes(hash, node->sw->info, SMP_DATA_SIZE);
		switch_read_lft(node, 0, block);
		hash = hash_bytes(hash, block, sizeof(block));
		switch_read_mft(node, 0, 0, block);
		hash = hash_bytes(hash, block, sizeof(block));
	}
	return hash;
}

/* The script's program has registered for nothing, so it gets what gsad itself sends it. */
static bool offer(struct subnet_programs *programs, const struct mad *mad)
{
	struct rig *rig = container_of(programs, struct rig, programs);
	const struct umad_hdr *request = (const struct umad_hdr *)rig->sent;
	bool response = method_is_response(mad->header->method);

	if (mad->local != rig->source || !memcmp(mad->data, rig->sent, MAD_SIZE))
		return false;
	if (response && !(be64toh(mad->header->tid) >> 32))
		return false;
	require(mad->length >= MAD_HEADER_SIZE && mad->length <= MAD_MAX_LENGTH);
	memcpy(rig->received, mad->data, MAD_SIZE);
	if (response && mad->header->tid == request->tid && !method_is_response(request->method)) {
		rig->answers++;
		rig->refused = header_status(mad->header);
	}
	return response;
}

static void inject(struct rig *rig, uint16_t length)
{
	const struct umad_smp *smp = (const struct umad_smp *)rig->sent;
	enum management_qp qp = class_queue_pair(smp->mgmt_class);
	struct mad *mad;

	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE && !subnet_can_send(rig->source, smp))
		return;
	mad = port_receive_buffer(&rig->subnet->port, rig->source, qp);
	if (!mad)
		return;
	mad->peer = rig->peer;
	mad->peer.qp = qp;
	memcpy(mad->data, rig->sent, MAD_SIZE);
	if (mad_resize(mad, length))
		mad_free(mad);
	else
		subnet_inject(rig->subnet, mad);
}

static struct umad_hdr *renew_tid(struct rig *rig)
{
	struct umad_hdr *header = (struct umad_hdr *)rig->sent;

	if (!method_is_response(header->method))
		header->tid = htobe64(BIT(32) | ++rig->sequence);
	return header;
}

static void send_and_judge(struct rig *rig, uint16_t length)
{
	const struct umad_hdr *header = (const struct umad_hdr *)rig->sent;
	bool is_set = class_is_smp(header->mgmt_class) && header->method == UMAD_METHOD_SET;
	uint64_t before = is_set ? hash_state(rig) : 0;

	rig->answers = 0;
	inject(rig, length);
	require(rig->answers <= 1);
	require(!is_set || !rig->answers || !rig->refused || hash_state(rig) == before);
}

/* Only an SA's messages may be longer or shorter than a packet. */
static void send_patched(struct rig *rig, struct input *input)
{
	const struct umad_hdr *header = renew_tid(rig);
	uint16_t length = MAD_SIZE;

	take_patches(input, rig->sent);
	if (header->mgmt_class == UMAD_CLASS_SUBN_ADM)
		length = (uint16_t)((MAD_SIZE + 4 * take_byte(input)) % 1024);
	send_and_judge(rig, MAX(length, MAD_HEADER_SIZE));
}

/* Two bits for each hop, of which there are up to three. */
static void take_route(struct umad_smp *smp, uint8_t route)
{
	smp->dr_slid = smp->dr_dlid = htobe16(LID_PERMISSIVE);
	smp->hop_cnt = route & 3;
	for (int hop = 1; hop <= smp->hop_cnt; hop++)
		smp->initial_path[hop] = (uint8_t)((route >> 2 * hop & 3) + 1);
}

static void take_address(struct rig *rig, uint8_t destination, uint8_t variation)
{
	rig->peer = (struct mad_address){
		.lid = destination < 0xf0 ? destination % 16 : (uint16_t)(destination * 0x101),
		.pkey_index = variation & 3,
		.sl = variation >> 2 & 3,
		.path_bits = variation >> 4 & 1,
		.qkey = variation & 0x20 ? 1 : UMAD_QKEY,
		.global = variation & 0x40,
	};
	port_gid(rig->ports[destination % END_PORTS], rig->peer.gid);
}

static const struct fuzzed_class *take_class(const struct rig *rig, struct input *input)
{
	return rig->classes[take_byte(input) % rig->class_count];
}

static void start_request(struct rig *rig, const struct fuzzed_class *chosen, uint8_t route)
{
	struct umad_hdr *header = memset(rig->sent, 0, sizeof(rig->sent));

	header_init(header, chosen->id, chosen->version, UMAD_METHOD_GET, 0, 0);
	if (chosen->id == UMAD_CLASS_SUBN_DIRECTED_ROUTE) {
		rig->peer.lid = LID_PERMISSIVE;
		take_route((struct umad_smp *)header, route);
	}
	if (class_has_oui(chosen->id))
		bits_set(rig->sent, 8 * offsetof(struct umad_vendor_packet, oui), 24,
			 UMAD_OPENIB_OUI);
}

static void take_request(struct rig *rig, struct input *input)
{
	const struct fuzzed_class *chosen = take_class(rig, input);
	struct umad_hdr *header = (struct umad_hdr *)rig->sent;
	uint8_t destination;

	rig->source = rig->ports[take_byte(input) % END_PORTS];
	destination = take_byte(input);
	take_address(rig, destination, take_byte(input));
	start_request(rig, chosen, destination);
	header->method = take_byte(input);
	header->attr_id = htobe16(take_word(input));
	header->attr_mod = htobe32(take_byte(input));
}

/* Ports and blocks are small numbers in any of the modifier's bytes, and flags are its top bits. */
static uint32_t take_modifier(struct input *input)
{
	uint32_t modifier = 0;

	for (uint8_t bytes = take_byte(input) % 16, i = 0; bytes; bytes >>= 1, i++)
		modifier |= bytes & 1 ? (uint32_t)take_byte(input) << 8 * i : 0;
	return modifier;
}

static void send_sound(struct rig *rig, struct input *input, bool is_change)
{
	const struct fuzzed_class *chosen = take_class(rig, input);
	struct umad_hdr *header = (struct umad_hdr *)rig->sent;
	uint8_t destination = take_byte(input);
	const struct node_port *target =
		rig->ports[chosen->id == UMAD_CLASS_SUBN_ADM ? 0 : destination % END_PORTS];

	rig->source = rig->ports[take_byte(input) % END_PORTS];
	rig->peer = (struct mad_address){ .lid = port_lid(target), .qkey = UMAD_QKEY };
	start_request(rig, chosen, destination);
	header->attr_id = htobe16(chosen->attribute(take_byte(input)));
	header->attr_mod = htobe32(take_modifier(input));
	if (class_is_smp(chosen->id) && destination & 0x80)
		((struct umad_smp *)header)->mkey = htobe64(port_info_m_key(target->info));
	if (is_change) {
		renew_tid(rig);
		send_and_judge(rig, MAD_SIZE);
		memcpy(rig->sent + chosen->data_offset, rig->received + chosen->data_offset,
		       chosen->data_size);
		header->method = UMAD_METHOD_SET;
	}
	chosen->take_data(chosen, input, rig->ports, rig->sent);
	renew_tid(rig);
	send_and_judge(rig, MAD_SIZE);
}

static void take_return(struct rig *rig, struct input *input)
{
	struct umad_smp *smp = memcpy(rig->sent, rig->received, MAD_SIZE);

	smp->method = take_byte(input);
	smp->status = 0;
	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		smp->hop_ptr = 0;
}

static void change_manager(struct rig *rig, struct node_port *port)
{
	if (rig->manager)
		subnet_release_sm(rig->subnet, rig->manager);
	else
		subnet_hold_sm(rig->subnet, port);
	rig->manager = rig->manager ? NULL : port;
}

static void make_fault(struct rig *rig, struct input *input)
{
	static const enum fault_kind kinds[] = { FAULT_DELAY, FAULT_LOSS, FAULT_UP, FAULT_DOWN };
	struct node_port *port = rig->ports[take_byte(input) % END_PORTS];
	uint8_t kind = take_byte(input);
	struct fault fault = { .node = port->node };
	struct error error;

	if (!port->number)
		port = &port->node->ports[3 + kind / 0x80]; /* towards the other switch */
	fault.port = port;
	fault.kind = port->peer ? kinds[kind % ARRAY_SIZE(kinds)] : FAULT_CLEAR;
	if (fault.kind == FAULT_DELAY)
		fault.time = 10 * MILLISECOND;
	else if (fault.kind == FAULT_LOSS)
		fault.share = 0.5;
	fault_apply(rig->subnet, &fault, &error);
}

static void run_step(struct rig *rig, struct input *input)
{
	enum step step = take_byte(input) % STEP_COUNT;

	switch (step) {
	case STEP_REPEAT:
		break;
	case STEP_RETURN:
		take_return(rig, input);
		break;
	case STEP_WAIT:
		sim_advance(&rig->sim, take_duration(input));
		return;
	case STEP_MANAGER:
		change_manager(rig, rig->ports[take_byte(input) % END_PORTS]);
		return;
	case STEP_FAULT:
		make_fault(rig, input);
		return;
	case STEP_SOUND_REQUEST:
	case STEP_SOUND_CHANGE:
		send_sound(rig, input, step == STEP_SOUND_CHANGE);
		return;
	default:
		take_request(rig, input);
	}
	send_patched(rig, input);
}

static enum mad_status describe(struct health_service *health UNUSED,
				struct node_port *local UNUSED, uint8_t index UNUSED,
				uint8_t *answer UNUSED)
{
	return MAD_OK;
}

static void run(struct rig *rig, struct input *input)
{
	size_t count = 0;

	rig->programs.offer = offer;
	rig->subnet->programs = &rig->programs;
	node_set_for_each(node, &rig->subnet->nodes) {
		node_for_each_end_port(port, node) {
			port->attached = (struct attach_point *)rig;
			rig->ports[count++] = port;
		}
		if (node->type != NODE_ROUTER)
			node->firmware.major = 1; /* so it has Mellanox's class */
	}
	require(count == END_PORTS);
	rig->source = rig->ports[0];
	vendor_start(&rig->ping, &rig->subnet->port, &ping_class, NULL);
	vendor_start(&rig->sysstat, &rig->subnet->port, &sysstat_class, NULL);
	rig->health.describe = describe;
	service_start(&rig->health.service, &rig->subnet->port, &health_class, NULL);

	for (int step = 0; step < MAX_STEPS && input->left; step++)
		run_step(rig, input);
	sim_advance(&rig->sim, 2 * SECOND);

	service_stop(&rig->health.service);
	service_stop(&rig->sysstat.service);
	service_stop(&rig->ping.service);
}

int fuzz_mads(const struct fuzzed_class *const *classes, size_t count, const uint8_t *data,
	      size_t size)
{
	static struct fabric fabric;
	const struct subnet_options options = { .settings = &scant_settings, .seed = 1 };
	struct rig rig = { classes, count, .sim.settings = scant_settings };
	struct input input = { data, size };
	struct error error;

	if (!fabric.nodes)
		require(!fabric_load(&fabric, scratch_text(net), NULL, &error));
	sim_start_core(&rig.sim);
	if (!subnet_create(&rig.subnet, &rig.sim.core, &fabric, &options, &error)) {
		struct sm *sm = sm_create(rig.subnet, 1);

		if (sm)
			run(&rig, &input);
		sm_destroy(sm);
		subnet_destroy(rig.subnet);
	}
	sim_stop(&rig.sim);
	return 0;
}
