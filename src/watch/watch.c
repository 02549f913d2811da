/* The watcher's life, what points it at a node, and how a new record takes over. */
#include <infiniband/umad_sm.h>
#include <stdlib.h>

#include "gsad/io/log.h"
#include "gsad/wire/notice.h"
#include "gsad/wire/sa.h"
#include "watcher.h"

/* A link that has just come up is given this long to become Active, before it is judged. */
#define SETTLING_TIME SECOND

void watcher_schedule(struct watcher *watcher, struct timer *timer, uint64_t delay,
		      void (*fire)(struct timer *timer))
{
	if (!timer_running(timer) || timer->due > watcher_now(watcher) + delay)
		timer_start(watcher->options.timers, timer, delay, fire);
}

struct discovery_request watcher_request(struct watcher *watcher, struct pace *pace,
					 void (*done)(void *context, int error))
{
	return (struct discovery_request){
		.port = watcher->port,
		.local = watcher->local,
		.policy = WATCH_POLICY,
		.m_key = watcher->watch.config->m_key,
		.pkey_index = -1,
		.parts = PART_MANAGERS,
		.smp_window = 2 * GENTLE_SMP_WINDOW,
		.gmp_window = GENTLE_SMP_WINDOW,
		.pace = pace,
		.done = done,
		.context = watcher,
	};
}

/* A link goes down to change its rate or its far end. */
static bool link_has_lasted(const struct fabric *before, const struct fabric_port *old,
			    const struct fabric *after)
{
	const struct fabric_node *node = fabric_node_by_guid(after, before->nodes[old->node].guid);
	const struct fabric_port *port =
		node && old->number <= node->port_count ? &node->ports[old->number] : NULL;

	return port && port->peer_port == old->peer_port &&
	       after->nodes[port->peer].guid == before->nodes[old->peer].guid &&
	       port->rate.width == old->rate.width && port->rate.speed == old->rate.speed;
}

/* A loss that was seen must not be told again when it shows in a counter. */
static void note_lost_links(struct watcher *watcher, const struct fabric *before)
{
	fabric_for_each_node(old, before) {
		fabric_for_each_port(port, old) {
			struct watch_port *counted;

			if (!port->peer_port ||
			    link_has_lasted(before, port, &watcher->watch.fabric))
				continue;
			counted = ledger_port(&watcher->ledger, before, port);
			if (counted)
				counted->seen_down = true;
		}
	}
}

static bool is_unsettled(const struct fabric *fabric)
{
	fabric_for_each_node(node, fabric)
		fabric_for_all_ports(port, node)
			if (port_is_unsettled(fabric, port))
				return true;
	return false;
}

static void take_over(struct watcher *watcher, struct fabric *fabric, bool differs)
{
	struct watch *watch = &watcher->watch;
	bool first = !watch->fabric.node_count;
	struct fabric before = first ? watcher->last : watch->fabric;
	int err;

	watch->fabric = *fabric;
	watcher->last = *fabric = (struct fabric){ 0 };
	watch->generation++;
	watcher->changes += differs;
	err = name_map_name_fabric(watcher->options.names, &watch->fabric)
		      ?: ledger_enter(&watcher->ledger, &watch->fabric);
	note_lost_links(watcher, &before);
	watcher->sweep.rerouted |= !first && records_rerouted(&before, &watch->fabric);
	if (before.node_count && differs)
		watcher_tell(watcher, changed, &before, &watch->fabric, first);
	fabric_free(&before);
	err = baseline_extend(&watcher->baseline, &watch->fabric) ?: err;
	if (err)
		log_error("cannot watch all of the fabric: %s", strerror(-err));
	review_within(watcher, !first && is_unsettled(&watch->fabric) ? SETTLING_TIME : 0);
}

void watcher_adopt(struct watcher *watcher, struct fabric *fabric)
{
	bool differs = !records_equal(&watcher->watch.fabric, fabric);

	if (differs || fabric->have & PARTS_OF_DETAIL)
		take_over(watcher, fabric, differs);
	else
		fabric_free(fabric);
	poller_start(watcher);
}

const struct watch_port *watch_port(const struct watch *watch, const struct fabric_port *port)
{
	const struct watch_port *counted =
		ledger_port(&watcher_of(watch, watch)->ledger, &watch->fabric, port);

	return counted && counted->read_at ? counted : NULL;
}

void watch_suspect(struct watch *watch, uint64_t guid)
{
	struct watcher *watcher = watcher_of(watch, watch);

	survey_suspect(watcher, &watcher->survey.suspects, guid);
}

void watch_hear(struct watch *watch, const uint8_t *notice)
{
	struct watcher *watcher = watcher_of(watch, watch);
	struct map *lids = &watcher->survey.suspect_lids;

	pace_charge(&watch->budget, watcher_now(watcher)); /* for the answer */
	if (!notice_is_generic(notice))
		return;
	switch (notice_trap_number(notice)) {
	case UMAD_SM_GID_IN_SERVICE_TRAP:
	case UMAD_SM_GID_OUT_OF_SERVICE_TRAP:
		/* A manager that starts tells of every port. */
		survey_doubt(watcher, gid_guid(notice_gid_gid(notice)));
		break;
	case UMAD_SM_LINK_STATE_CHANGED_TRAP:
		survey_suspect(watcher, lids, notice_link_switch_lid(notice));
		break;
	case UMAD_SM_LOCAL_CHANGES_TRAP:
	case UMAD_SM_SYS_IMG_GUID_CHANGED_TRAP:
		survey_suspect(watcher, lids, notice_issuer_lid(notice));
		break;
	default:
		break;
	}
}

/* A link that was lost shows in a counter, but one that has returned may carry nothing yet. */
void watch_catch_up(struct watch *watch)
{
	struct watcher *watcher = watcher_of(watch, watch);
	const struct fabric *record = watch->fabric.node_count ? &watch->fabric : &watcher->last;

	fabric_for_each_node(expected, &watcher->baseline) {
		const struct fabric_node *node = fabric_node_by_guid(record, expected->guid);

		fabric_for_each_port(port, expected)
			if (port->peer_port && node && port->number <= node->port_count &&
			    !node->ports[port->number].peer_port)
				survey_doubt(watcher, node->guid);
	}
}

static void follow_port(struct port_listener *listener, struct node_port *local,
			enum port_event event UNUSED)
{
	struct watcher *watcher = watcher_of(listener, listener);

	if (local == watcher->local)
		watch_suspect(&watcher->watch, local->guid);
}

/* No kind of work can take all of the budget from the others. */
void watch_configure(struct watch *watch)
{
	struct watcher *watcher = watcher_of(watch, watch);
	uint32_t budget = watch->config->budget;

	pace_set(&watch->budget, budget);
	pace_set(&watcher->poller.pace, budget / 4 * 3);
	pace_set(&watcher->survey.pace, budget / 4 * 3);
	sweep_set_pace(watcher);
	if (!watcher->port || !watch->fabric.node_count)
		return;
	poller_start(watcher);
	sweep_within(watcher, TIME_NEVER);
}

void watch_attach(struct watch *watch, struct port *port, struct node_port *local)
{
	struct watcher *watcher = watcher_of(watch, watch);

	watcher->port = port;
	watcher->local = local;
	list_append(&port->listeners, &watcher->listener.link);
	sweep_quickly(watcher);
}

void watch_detach(struct watch *watch)
{
	struct watcher *watcher = watcher_of(watch, watch);

	if (!watcher->port)
		return;
	poller_stop(watcher);
	survey_stop(watcher);
	sweep_stop(watcher);
	list_remove(&watcher->listener.link);
	watcher->port = NULL;
}

int watch_create(struct watch **created, const struct watch_options *options, struct error *error)
{
	struct watcher *watcher = calloc(1, sizeof(*watcher));
	char totals_path[PATH_MAX], errors_path[PATH_MAX];
	int err;

	if (!watcher)
		return error_no_memory(error);
	watcher->options = *options;
	watcher->watch.config = options->config;
	watcher->watch.baseline = &watcher->baseline;
	watcher->watch.directory = options->directory;
	watcher->listener.event = follow_port;
	watcher->poller.pace.whole = &watcher->watch.budget;
	watcher->survey.pace.whole = &watcher->watch.budget;
	watcher->sweep.pace.whole = &watcher->watch.budget;
	list_init(&watcher->watch.listeners);
	list_init(&watcher->poller.ready);
	list_init(&watcher->poller.busy);
	list_init(&watcher->poller.idle);
	review_init(watcher);
	watch_configure(&watcher->watch);

	err = ledger_open(&watcher->ledger, store_path(watcher, "counters", totals_path),
			  store_path(watcher, "recent-errors", errors_path), watcher_date(watcher),
			  error);
	if (err) {
		watch_destroy(&watcher->watch);
		return err;
	}
	store_load(watcher);
	tracker_load(watcher);
	*created = &watcher->watch;
	return 0;
}

void watch_destroy(struct watch *watch)
{
	struct watcher *watcher;

	if (!watch)
		return;
	watcher = watcher_of(watch, watch);
	watch_detach(watch);
	review_stop(watcher);
	tracker_free(&watcher->tracker);
	ledger_close(&watcher->ledger);
	fabric_free(&watcher->last);
	fabric_free(&watcher->baseline);
	fabric_free(&watch->fabric);
	json_decref(watch->report);
	free(watcher);
}
