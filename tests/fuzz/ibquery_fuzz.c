/*
 * One command of ibquery asks a small soft subnet, whose answers the input drops, delays, repeats
 * and falsifies. The command ends, says why if it fails, and prints only escaped text or JSON.
 */
#include "../../src/ibquery/commands.h"
#include "fuzz/input.h"
#include "fuzz/printed.h"
#include "gsad/formats/load.h"
#include "gsad/sm/sm.h"
#include "gsad/vendor/vendor.h"
#include "gsad/wire/health.h"
#include "gsad/wire/notice.h"
#include "support/scratch.h"

#define MAX_WORDS 8
#define PROGRAM_TID BIT(32)
#define LATE (600 * MILLISECOND) /* after the first retry */

/* Every kind of node, parallel links, mixed rates and a port without a cable. */
static const char net[] = "Ca 1 \"h0\"\n[1] \"s0\"[1] # lid 1 4xHDR\n"
			  "Switch 5 \"s0\" # \"s0\" enhanced port 0 lid 2\n"
			  "[3] \"s1\"[3] # 4xFDR10\n[4] \"s1\"[4] # 1xSDR\n"
			  "Switch 4 \"s1\" # \"s1\" base port 0 lid 3\n"
			  "Ca 2 \"h1\" # \"h1 mlx5_0\"\n[1] \"s0\"[2] # lid 4 lmc 1 2xXDR\n"
			  "[2] \"s1\"[1] # lid 6\n"
			  "Rt 2 \"r0\"\n[1] \"s1\"[2] # lid 7 12xQDR\n";

/* The corpus refers to these by their place, so new ones go last. */
static const char *const lines[] = {
	"discover",
	"discover --counters",
	"discover --counters --dot",
	"discover --dot --window=1",
	"nodeinfo 0,1,3,1",
	"nodedesc h1",
	"portinfo s1 3",
	"portinfo 7",
	"switchinfo 3",
	"guids h1 2",
	"pkeys 2 1",
	"sl2vl 0,1 2",
	"vlarb 6",
	"counters s0",
	"counters 0,1,2",
	"path --adapter=tavor r0",
	"path 6",
	"sa node",
	"sa portinfo end_port_lid=1",
	"sa path slid=1",
	"sa lft",
	"sa sminfo",
	"sa classportinfo",
	"mcast join ff12::9",
	"ping --count=2 4",
	"watch",
	"health --all",
	"health h1",
	"check",
	"trace h0 h1:2",
	"routes --without=s1",
	"routes",
	"routes --without=s0:3",
	"check --hosts=h[0-1] --wait=1s",
	"snapshot -",
	"diff fat-tree:2,2",
};

/* What befalls an answer. Past the input's end, nothing does. */
enum fate {
	FATE_TRUE,
	FATE_LOST,
	FATE_LATE,
	FATE_PATCHED,
	FATE_RESIZED,  /* and patched */
	FATE_REPEATED, /* and patched the first time */
	FATE_MUTE,     /* nothing more comes from this LID or route */
	FATE_SKIP,     /* this one is true, and so are the next few */
	FATE_COUNT,
};

/* Since a send must not call back, MADs wait in here in both directions. */
struct queue {
	struct list mads;
	struct timer timer;
};

struct rig {
	struct input input;
	uint64_t now;
	char text[96], *words[MAX_WORDS + 1];
	struct cli_line line;
	struct query query;
	struct hw_link link;
	struct port port;
	struct subnet *subnet;
	struct subnet_programs programs;
	struct vendor_service ping;
	struct health_service health;
	struct queue requests, answers, late;
	uint8_t skipped;
	uint64_t muted;
};

static struct rig *rig_of(const struct timers *timers)
{
	return container_of(timers, struct rig, query.loop.timers);
}

static uint64_t read_clock(const struct timers *timers)
{
	return rig_of(timers)->now;
}

static struct mad *copy_for(struct port *port, const struct mad *mad)
{
	struct mad *copy =
		port_receive_buffer(port, mad->local, class_queue_pair(mad->header->mgmt_class));

	if (copy && mad_resize(copy, mad->length)) {
		mad_free(copy);
		return NULL;
	}
	if (copy) {
		memcpy(copy->data, mad->data, mad->length);
		copy->peer = mad->peer;
	}
	return copy;
}

static struct mad *queue_take(struct queue *queue)
{
	struct mad *mad =
		list_empty(&queue->mads) ? NULL : list_first(&queue->mads, struct mad, link);

	if (mad)
		list_remove(&mad->link);
	return mad;
}

static void queue_add(struct rig *rig, struct queue *queue, struct mad *mad, uint64_t delay,
		      void (*fire)(struct timer *timer))
{
	if (!mad)
		return;
	list_append(&queue->mads, &mad->link);
	timer_start(&rig->query.loop.timers, &queue->timer, delay, fire);
}

static void queue_clear(struct rig *rig, struct queue *queue)
{
	for (struct mad *mad; (mad = queue_take(queue));)
		mad_free(mad);
	timer_stop(&rig->query.loop.timers, &queue->timer);
}

static void carry_requests(struct timer *timer)
{
	struct rig *rig = container_of(timer, struct rig, requests.timer);

	for (struct mad *mad; (mad = queue_take(&rig->requests));) {
		if (mad->header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE &&
		    !subnet_can_send(mad->local, mad->smp))
			mad_free(mad);
		else
			subnet_inject(rig->subnet, mad);
	}
}

static void send_request(struct port *port, struct mad *mad)
{
	struct rig *rig = container_of(port, struct rig, port);

	mad->header->tid |= htobe64(PROGRAM_TID);
	queue_add(rig, &rig->requests, copy_for(&rig->subnet->port, mad), 0, carry_requests);
	mad_free(mad);
}

static void carry_late(struct timer *timer)
{
	struct rig *rig = container_of(timer, struct rig, late.timer);

	for (struct mad *mad; (mad = queue_take(&rig->late));)
		dispatch(&rig->port, mad);
}

static uint64_t sender_of(const struct mad *mad)
{
	uint64_t sender = mad->peer.lid;

	if (mad->header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		for (uint8_t hop = 1; hop <= mad->smp->hop_cnt; hop++)
			sender = random_mix(sender + mad->smp->initial_path[hop]);
	return sender;
}

static enum fate take_fate(struct rig *rig, const struct mad *mad)
{
	uint8_t code;

	if (rig->muted && rig->muted == sender_of(mad))
		return FATE_LOST;
	if (rig->skipped) {
		rig->skipped--;
		return FATE_TRUE;
	}
	code = take_byte(&rig->input);
	if (code % FATE_COUNT == FATE_SKIP)
		rig->skipped = code / FATE_COUNT;
	else if (code % FATE_COUNT == FATE_MUTE)
		rig->muted = sender_of(mad);
	return code % FATE_COUNT;
}

static void patch(struct rig *rig, struct mad *mad)
{
	uint8_t first[MAD_SIZE] = { 0 };

	memcpy(first, mad->data, MIN(mad->length, MAD_SIZE));
	take_patches(&rig->input, first);
	memcpy(mad->data, first, MIN(mad->length, MAD_SIZE));
}

static void carry_answer(struct rig *rig, struct mad *mad)
{
	enum fate fate = take_fate(rig, mad);

	if (fate == FATE_LATE) {
		queue_add(rig, &rig->late, mad, LATE, carry_late);
		return;
	}
	if (fate == FATE_REPEATED)
		queue_add(rig, &rig->late, copy_for(&rig->port, mad), 0, carry_late);
	if (fate == FATE_PATCHED || fate == FATE_RESIZED || fate == FATE_REPEATED)
		patch(rig, mad);
	if (fate == FATE_LOST || fate == FATE_MUTE ||
	    (fate == FATE_RESIZED && mad_resize(mad, 1 + take_word(&rig->input) % 2048)))
		mad_free(mad);
	else
		dispatch(&rig->port, mad);
}

static void carry_answers(struct timer *timer)
{
	struct rig *rig = container_of(timer, struct rig, answers.timer);

	for (struct mad *mad; (mad = queue_take(&rig->answers));)
		carry_answer(rig, mad);
}

static bool offer(struct subnet_programs *programs, const struct mad *mad)
{
	struct rig *rig = container_of(programs, struct rig, programs);

	if (!method_is_response(mad->header->method) || !(be64toh(mad->header->tid) & PROGRAM_TID))
		return false;
	queue_add(rig, &rig->answers, copy_for(&rig->port, mad), 0, carry_answers);
	return true;
}

/* While `watch` waits, the rest of the input is Reports, and its end is Ctrl-C. */
static void report_or_interrupt(struct rig *rig)
{
	struct mad *mad = port_receive_buffer(&rig->port, rig->query.local, QP_GSI);

	if (mad) {
		mad->peer = (struct mad_address){ .lid = port_info_sm_lid(rig->query.local->info),
						  .qp = QP_GSI };
		header_init(mad->header, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
			    UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE, 0);
		notice_set_is_generic(mad->data + SA_HEADER_SIZE, true);
		patch(rig, mad);
		dispatch(&rig->port, mad);
	}
	if (!rig->input.left) {
		require(!rig->query.interrupted); /* or it waits for nothing, and for ever */
		rig->query.interrupted = true;
		loop_stop(&rig->query.loop);
	}
}

int __wrap_loop_run(struct loop *loop);

/* On simulated time, so that timeouts cost none. */
int __wrap_loop_run(struct loop *loop)
{
	struct rig *rig = rig_of(&loop->timers);

	while (!loop->stopped) {
		if (timers_next(&loop->timers) == TIME_NEVER) {
			require(!list_empty(&rig->query.sa.registrations));
			report_or_interrupt(rig);
			continue;
		}
		rig->now = MAX(rig->now, timers_next(&loop->timers));
		timers_run(&loop->timers);
	}
	loop->stopped = false;
	return 0;
}

static int parse_line(struct rig *rig)
{
	const char *line = lines[take_byte(&rig->input) % ARRAY_SIZE(lines)];
	uint8_t style = take_byte(&rig->input);
	bool has_json = !strstr(line, "--dot") && !strstr(line, "snapshot");
	char *rest = rig->text;

	snprintf(rig->text, sizeof(rig->text), "ibquery %s%s%s%s", line,
		 style & 1 && has_json ? " --json" : "", style & 2 ? " -n" : "",
		 style & 4 ? " -K" : "");
	for (size_t i = 0; rest; i++)
		rig->words[i] = strsep(&rest, " ");
	return cli_parse(&rig->line, &ibquery_program, rig->words, &rig->query.error);
}

static void run_line(struct query *query)
{
	int err;

	query->sa.policy = query_policy(query);
	printed_begin();
	err = query_command_of(query->line)->run(query);
	printed_end(query_format(query) == OUTPUT_JSON ? PRINTED_JSON : PRINTED_TEXT);
	require(err >= 0 || query->error.text[0]);
}

static enum mad_status describe(struct health_service *health UNUSED, struct node_port *local,
				uint8_t index, uint8_t *answer)
{
	health_answer_set_host(answer, local->node->guid);
	health_answer_set_count(answer, 2);
	health_answer_set_severity(answer, index + 1);
	return MAD_OK;
}

static void run(struct rig *rig)
{
	struct query *query = &rig->query;

	list_init(&rig->requests.mads);
	list_init(&rig->answers.mads);
	list_init(&rig->late.mads);
	rig->programs.offer = offer;
	rig->subnet->programs = &rig->programs;
	rig->subnet->origin->attached = (struct attach_point *)rig;
	vendor_start(&rig->ping, &rig->subnet->port, &ping_class, NULL);
	rig->health.describe = describe;
	service_start(&rig->health.service, &rig->subnet->port, &health_class, NULL);
	rig->link = (struct hw_link){ .name = "fuzz", .rate = { WIDTH_4X, SPEED_HDR } };
	query->link = &rig->link;
	query->port = &rig->port;
	query->local = rig->subnet->origin;
	sa_client_init(&query->sa, query->port, query->local);

	run_line(query);

	sa_client_close(&query->sa);
	query->link = NULL;
	queue_clear(rig, &rig->requests);
	queue_clear(rig, &rig->answers);
	queue_clear(rig, &rig->late);
	service_stop(&rig->ping.service);
	service_stop(&rig->health.service);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct gsa_settings settings = {
		.send_depth = 256,
		.recv_depth = 256,
		.buffers_per_port = 16,
		.reserve_per_port = 4,
		.max_buffers = 8192,
	};
	static const struct port_ops ops = { .send = send_request };
	static struct fabric fabric;
	const struct subnet_options options = { .settings = &settings, .seed = 1 };
	struct rig rig = { .input = { data, size }, .now = SECOND };
	struct core *core = &rig.query.core;
	struct error error;

	if (!fabric.nodes)
		require(!fabric_load(&fabric, scratch_text(net), NULL, &error));
	if (parse_line(&rig)) {
		require(fuzz_starved);
		cli_free(&rig.line);
		return 0;
	}
	require(!query_init(&rig.query, &rig.line));
	rig.query.loop.timers.clock = read_clock;
	core->random.state = 0;
	if (!subnet_create(&rig.subnet, core, &fabric, &options, &error)) {
		struct sm *sm = sm_create(rig.subnet, 1);

		if (sm && !port_init(&rig.port, &ops, core, "fuzz", &settings, &error)) {
			run(&rig);
			port_destroy(&rig.port);
		}
		sm_destroy(sm);
		subnet_destroy(rig.subnet);
	}
	require(!core->pool.in_use && timers_next(core->timers) == TIME_NEVER);
	query_destroy(&rig.query);
	cli_free(&rig.line);
	return 0;
}
