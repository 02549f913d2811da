/*
 * The watcher, on a small subnet. The input's first line is its findings.json. The rest is a
 * script of faults, Reports, false answers, and restarts with a damaged file of counters.
 */
#include <fcntl.h>
#include <unistd.h>

#include "../../src/watch/watcher.h"
#include "fuzz/directory.h"
#include "fuzz/input.h"
#include "fuzz/printed.h"
#include "fuzz/text.h"
#include "gsad/formats/findings.h"
#include "gsad/watch/exporter.h"
#include "gsad/watch/history.h"
#include "gsad/watch/top.h"
#include "gsad/wire/notice.h"
#include "support/sim.h"

#define EPOCH (1900000000 * SECOND)
#define MAX_STEPS 12

enum step {
	STEP_WAIT,
	STEP_FAULT,
	STEP_REPORT,
	STEP_FALSIFY, /* one of the next answers */
	STEP_ACCEPT,
	STEP_RESTART,
	STEP_COUNT,
};

static const char *const faults[] = {
	"link down h1:1",
	"link down leaf1:2",
	"link flap leaf1:1 --every 500ms",
	"link rate leaf1:2 1xSDR",
	"node reboot leaf1",
	"node down spine0",
	"node mute leaf1",
	"node replace h1",
	"node reboot h0",
	"counter add leaf0:2 SymbolErrorCounter 60000",
	"counter set leaf0:2 SymbolErrorCounter 0",
	"counter add leaf1:2 LinkDownedCounter 2",
	"counter ramp leaf0:2 PortXmitWait 100000000",
	"counter ramp leaf0:2 PortXmitData 100000000",
	"faults clear",
};

static const struct config_fabric config = {
	.interval = 4 * SECOND,
	.sweep_interval = 60 * SECOND,
	.budget = 10000,
	.series = SERIES_ALL,
};

static struct sim sim;
static struct input input;
static struct watch *watch;
static struct history *history;
static struct watch_waiter waiter;
static unsigned int until_false;

static struct {
	struct timer timer;
	struct worker *worker;
	json_t *result;
} child;

int __wrap_worker_start(struct worker *worker, struct loop *loop);
void __wrap_worker_cancel(struct worker *worker);

void __wrap_worker_cancel(struct worker *worker)
{
	timer_stop(&sim.timers, &child.timer);
	json_decref(child.result);
	child.result = NULL;
	worker->child = 0;
}

static void end_work(struct timer *timer UNUSED)
{
	json_t *result = json_incref(child.result);

	__wrap_worker_cancel(child.worker);
	child.worker->done(child.worker, result);
}

/* The work is done on copies, since what a child covers or finds is lost to the fuzzer. */
int __wrap_worker_start(struct worker *worker, struct loop *loop UNUSED)
{
	const struct watcher *watcher = watcher_of(worker, review.worker);
	bool accepting = watcher->review.accepted.node_count;
	struct watcher copy = *watcher;
	struct fabric *next = accepting ? &copy.review.accepted : &copy.baseline;

	copy.watch.fabric = *next = (struct fabric){ 0 };
	require(!fabric_copy(&copy.watch.fabric, &watcher->watch.fabric));
	require(!fabric_copy(next, accepting ? &watcher->review.accepted : &watcher->baseline));
	child.result = worker->work(&copy.review.worker);
	require(json_object_get(child.result, "findings"));
	fabric_free(&copy.watch.fabric);
	fabric_free(&copy.baseline);

	child.worker = worker;
	worker->child = 1;
	timer_start(&sim.timers, &child.timer, MILLISECOND, end_work);
	return 0;
}

static uint64_t now(void)
{
	return EPOCH + sim.now;
}

static uint64_t date(const struct timers *timers UNUSED)
{
	return now();
}

static void falsify(struct port_tap *tap UNUSED, const struct port *port UNUSED,
		    const struct mad *mad, enum tap_point point, const char *why UNUSED)
{
	size_t size =
		class_is_smp(mad->header->mgmt_class) ? SMP_DATA_SIZE : MAD_SIZE - PMA_DATA_OFFSET;

	if (point != TAP_SENT || !method_is_response(mad->header->method) || !until_false ||
	    --until_false)
		return;
	/* The subnet trusts the headers and routes of its own nodes. */
	/* Only the data, which starts alike in both: a subnet trusts its own headers. */
	for (unsigned int changes = 1 + take_byte(&input) % 8; changes; changes--) {
		size_t offset = take_byte(&input) % size;

		mad->data[PMA_DATA_OFFSET + offset] = take_byte(&input);
	}
}

static void start(void)
{
	static const struct name_map no_names;
	static char directory[PATH_MAX];
	const struct watch_options options = { .config = &config,
					       .directory = directory_path("", directory),
					       .names = &no_names,
					       .timers = &sim.timers,
					       .wall_clock = date };
	struct error error;

	require(!watch_create(&watch, &options, &error));
	history = history_start(watch, &sim.timers, now);
	require(history);
	watch_attach(watch, &sim.subnet->port, sim.subnet->origin);
}

static void show(void)
{
	struct scraped_nodes *latest = NULL;
	struct metrics_source *source = exporter_open(watch, &latest, now());
	struct metrics_page page = { .out = stdout };

	while (source->write(source, &page))
		;
	source->close(source);
	findings_print(stdout, watch->report, true);
	json_decref(watch_top(watch, 2, now()));
}

static void stop(void)
{
	show();
	if (waiter.done)
		list_remove(&waiter.link);
	waiter.done = NULL;
	history_stop(history);
	watch_destroy(watch);
}

static void damage_counters(void)
{
	char path[PATH_MAX];
	int fd = open(directory_path("counters", path), O_WRONLY | O_CLOEXEC);
	uint8_t how = take_byte(&input);

	for (unsigned int changes = how % 8; changes; changes--) {
		off_t place = take_byte(&input) % 8 * (off_t)sizeof(struct watch_port);
		uint8_t bytes[8];

		place += take_word(&input) % sizeof(struct watch_port);
		memset(bytes, take_byte(&input), sizeof(bytes));
		require(pwrite(fd, bytes, 1 << how / 8 % 4, place) > 0);
	}
	require(how < 0xe0 || !ftruncate(fd, take_word(&input)));
	require(!close(fd));
}

static void report(void)
{
	uint8_t notice[MAD_SIZE] = { 0 };

	notice_set_is_generic(notice, true);
	notice_set_trap_number(notice, take_byte(&input));
	notice_set_issuer_lid(notice, take_byte(&input));
	take_patches(&input, notice);
	watch_hear(watch, notice);
	watch_catch_up(watch);
}

static void end_wait(struct watch_waiter *ended, const struct error *error UNUSED)
{
	ended->done = NULL;
}

static void run_step(void)
{
	switch (take_byte(&input) % STEP_COUNT) {
	case STEP_WAIT:
		sim_advance(&sim, take_duration(&input) / 4);
		break;
	case STEP_FAULT:
		sim_fault(&sim, "%s", faults[take_byte(&input) % ARRAY_SIZE(faults)]);
		break;
	case STEP_REPORT:
		report();
		break;
	case STEP_FALSIFY:
		until_false = 1 + take_byte(&input);
		break;
	case STEP_ACCEPT:
		if (waiter.done)
			break;
		waiter = (struct watch_waiter){ .accepts = true, .done = end_wait };
		watch_wait(watch, &waiter);
		break;
	default:
		stop();
		damage_counters();
		start();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct port_tap tap = { .see = falsify };
	char *findings = take_line(&data, &size);

	directory_empty();
	directory_save("findings.json", findings, strlen(findings));
	free(findings);
	input = (struct input){ data, size };
	until_false = 0;

	printed_begin();
	sim_start(&sim, "fat-tree:2,2", false);
	list_append(&sim.core.taps, &tap.link);
	start();
	for (int step = 0; step < MAX_STEPS && input.left; step++)
		run_step();
	sim_advance(&sim, SECOND);
	stop();
	list_remove(&tap.link);
	sim_stop(&sim);
	printed_end(PRINTED_TEXT);
	return 0;
}
