#include "source.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "gsad/fabric/gap.h"
#include "gsad/formats/load.h"
#include "gsad/hw/port.h"
#include "gsad/io/log.h"
#include "silence.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)
#define CLEAR_LINE "\r\033[K"
#define GMP_WINDOW 8
#define SOFT_WINDOW 32

struct walk {
	struct query *query;
	const struct fabric *fabric;
	struct discovery *discovery;
	struct timer progress;
	bool progress_shown;
	bool done;
	int error;
};

static void show_progress(struct timer *timer)
{
	struct walk *walk = container_of(timer, struct walk, progress);
	struct discovery_progress progress = discovery_progress(walk->discovery);

	fprintf(stderr,
		CLEAR_LINE "%u nodes, %u links, %" PRIu64 " requests, %u overdue; reading %s",
		walk->fabric->node_count, fabric_link_count(walk->fabric), progress.requests,
		progress.overdue, progress.phase);
	walk->progress_shown = true;
	timer_start(&walk->query->loop.timers, timer, PROGRESS_INTERVAL, show_progress);
}

static void finish(void *context, int error)
{
	struct walk *walk = context;

	walk->error = error;
	walk->done = true;
	loop_stop(&walk->query->loop);
}

/* A soft subnet has no firmware to spare. */
static uint32_t window_size(const struct query *query, uint32_t on_hardware)
{
	if (cli_given(query->line, &option_window))
		return (uint32_t)cli_number(query->line, &option_window);
	return hw_is_attached() ? SOFT_WINDOW : on_hardware;
}

static struct discovery_request request_of(struct walk *walk, uint16_t parts)
{
	struct query *query = walk->query;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (struct discovery_request){
		.port = query->port,
		.local = query->local,
		.sa = &query->sa,
		.policy = query_policy(query),
		.m_key = cli_number(query->line, &option_m_key),
		.pkey_index = cli_given(query->line, &option_pkey_index)
				      ? (int)cli_number(query->line, &option_pkey_index)
				      : -1,
		.parts = parts,
		.smp_window = window_size(query, GENTLE_SMP_WINDOW),
		.gmp_window = window_size(query, GMP_WINDOW),
		.wall_time = (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec,
		.done = finish,
		.context = walk,
	};
}

static int explain(struct query *query, int error)
{
	if (error == -ETIMEDOUT) {
		error_format(&query->error, "no answer from route 0 to Get(NodeInfo)");
		diagnose_silence(query, &(struct destination){ 0 }, NULL);
		return error;
	}
	if (error == -EPROTO)
		return query_fail(query, EPROTO, "the local node's NodeInfo is impossible");
	if (error == -ENOMEM)
		return error_no_memory(&query->error);
	hw_port_explain_refusal(query->link, UMAD_CLASS_SUBN_DIRECTED_ROUTE, error, &query->error);
	return -EIO;
}

/* All of the fabric, or @only that node again. */
static int discover(struct query *query, uint16_t parts, struct fabric *fabric,
		    const struct fabric_node *only)
{
	struct walk walk = { .query = query, .fabric = fabric };
	const struct discovery_request request = request_of(&walk, parts);
	int err;

	walk.discovery = only ? discovery_reread(fabric, &only->index, 1, &request)
			      : discovery_start(fabric, &request);
	if (!walk.discovery)
		return error_no_memory(&query->error);
	if (isatty(STDERR_FILENO))
		timer_start(&query->loop.timers, &walk.progress, PROGRESS_INTERVAL, show_progress);
	query->port->transactions.window = UINT32_MAX;
	query->port->transactions.linger = true;
	err = query_wait(query, &walk.done);
	query->port->transactions.linger = false;
	timer_stop(&query->loop.timers, &walk.progress);
	if (walk.progress_shown)
		fputs(CLEAR_LINE, stderr);
	discovery_stop(walk.discovery);
	return err || !walk.error ? err : explain(query, walk.error);
}

int query_fabric(struct query *query, const char *from, uint16_t parts, struct fabric *fabric)
{
	int err;

	*fabric = (struct fabric){ 0 };
	/* The loader's errno would be taken for the fabric's answer. */
	if (from)
		err = fabric_load(fabric, from, &log_warner, &query->error) ? -EIO : 0;
	else
		err = query_open(query) ?: discover(query, parts, fabric, NULL);
	if (!err && name_map_name_fabric(&query->names, fabric))
		return error_no_memory(&query->error);
	return err;
}

int query_reread(struct query *query, struct fabric *fabric, const struct fabric_node *node,
		 uint16_t parts)
{
	return discover(query, parts, fabric, node);
}

int query_require_routes(struct query *query, const struct fabric *fabric)
{
	if (fabric->have & PART_LFT)
		return 0;
	return query_fail(
		query, ENODATA,
		"%s has no forwarding tables: give a snapshot, or put an lfts or fdbs file beside it",
		cli_text(query->line, &option_from));
}

void query_warn_of_gaps(const struct query *query, const struct fabric *fabric)
{
	char text[GAP_TEXT_SIZE];

	for (uint32_t i = 0; i < fabric->gap_count; i++)
		log_warning("%s", gap_text(fabric, &fabric->gaps[i], text));
	if (query->link && fabric->origin_port && fabric_origin(fabric)->state == PORT_DOWN)
		log_warning("%s is Down, so this is the local node alone", query->link->name);
}
