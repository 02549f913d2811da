#include "gsad/watch/history.h"

#include <inttypes.h>
#include <stdlib.h>

#include "changes.h"
#include "gsad/fabric/label.h"
#include "gsad/io/log.h"
#include "gsad/util/random.h"
#include "gsad/watch/damper.h"
#include "reboots.h"

/* How long a bounce waits for the others that would make it a switch's reboot. */
#define GATHER_TIME SECOND

struct history {
	const struct watch *watch;
	struct timers *timers;
	uint64_t (*clock)(void);
	struct watch_listener listener;
	struct changes changes;
	struct reboots reboots;
	struct damper damper;
	struct event_file file;

	json_t *bounces;
	struct timer gathering;
	struct fabric last_seen; /* while our own link is down */

	/* Of the change that is being told. */
	const struct fabric *before, *after;
	bool away;
};

static void write_event(struct damper *damper, const json_t *event)
{
	struct error error;

	if (event_file_append(&container_of(damper, struct history, damper)->file, event, &error))
		log_warning("%s", error.text);
	event_log(event);
}

static uint64_t hash_text(const char *text)
{
	uint64_t hash = 0;

	while (*text)
		hash = random_mix(hash + (uint8_t)*text++);
	return hash;
}

/* The same for all events of one finding, node or manager, or of one link from either end. */
static uint64_t subject_of(const json_t *event)
{
	uint64_t key = hash_text(json_string_at(event, "key"));
	const json_t *place;
	size_t index;

	if (key)
		return key;
	json_array_foreach(json_object_get(event, "places"), index, place)
		key += random_mix(hash_text(json_string_at(place, "guid")) +
				  json_integer_at(place, "port"));
	return key + !strncmp(json_string_at(event, "event"), "manager", strlen("manager"));
}

static void tell_flapping(struct history *history, json_t *event)
{
	const json_t *places = json_object_get(event, "places");
	const json_t *near = json_array_get(places, 0), *far = json_array_get(places, 1);
	json_t *flapping = json_copy(event);
	struct label subject = label_of("%s", json_string_at(near, "description"));

	if (far)
		subject =
			label_of("%s:%lld - %s:%lld", subject.text, json_integer_at(near, "port"),
				 json_string_at(far, "description"), json_integer_at(far, "port"));
	json_object_set_new(flapping, "event", json_string(event_name(EVENT_FLAPPING)));
	json_object_set_new(flapping, "text",
			    json_text(label_of("%s keeps changing", subject.text).text, SIZE_MAX));
	json_object_del(flapping, "since");
	write_event(&history->damper, flapping);
	json_decref(flapping);
}

/* Takes @event. */
static void record(struct history *history, json_t *event)
{
	if (event && damper_offer(&history->damper, subject_of(event), event) &&
	    !json_object_get(event, "key"))
		tell_flapping(history, event);
	json_decref(event);
}

static void record_bounces(struct timer *gathering)
{
	struct history *history = container_of(gathering, struct history, gathering);
	json_t *event;
	size_t index;

	timer_stop(history->timers, gathering);
	json_array_foreach(history->bounces, index, event)
		record(history, json_incref(event));
	json_array_clear(history->bounces);
}

static void gather_bounce(struct history *history, json_t *event)
{
	json_array_append_new(history->bounces, event);
	if (!timer_running(&history->gathering))
		timer_start(history->timers, &history->gathering, GATHER_TIME, record_bounces);
}

static void drop_bounces(struct history *history, uint64_t guid)
{
	json_t *identifier = json_identifier(guid);

	for (size_t i = json_array_size(history->bounces); identifier && i--;)
		if (event_is_at(json_array_get(history->bounces, i), json_string_value(identifier)))
			json_array_remove(history->bounces, i);
	json_decref(identifier);
}

static void record_reboot(struct history *history, const struct finding *about, uint64_t age)
{
	uint64_t now = history->clock();

	drop_bounces(history, about->subjects.items[0].guid);
	record(history, json_merge(event_json(EVENT_SWITCH_REBOOT, now, about),
				   json_of({ "since", json_time(now - MIN(age, now)) })));
}

static const struct fabric_node *switch_at(const struct fabric *fabric,
					   const struct finding_subject *subject)
{
	const struct fabric_node *node = fabric_node_by_guid(fabric, subject->guid);

	return node && fabric_is_switch(node) ? node : NULL;
}

static void note_cut(struct history *history, const struct finding_subject ends[static 2])
{
	const struct fabric_node *near = switch_at(history->before, &ends[0]),
				 *far = switch_at(history->before, &ends[1]);

	if (near && far) {
		reboots_note_cut(&history->reboots, near, (uint8_t)ends[0].port);
		reboots_note_cut(&history->reboots, far, (uint8_t)ends[1].port);
	}
}

/*
 * A switch whose links stay up has not rebooted, and one that went unseen did so nobody knows when.
 */
static void note_gone(struct history *history, const struct finding *about)
{
	const struct fabric_node *node = switch_at(history->before, &about->subjects.items[0]);

	if (node && about->kind != changes_silent && !history->away)
		reboots_note_gone(&history->reboots, history->before, node);
}

static bool completes_reboot(struct history *history, const struct finding *about)
{
	bool completes = false;

	for (size_t i = 0; i < about->subjects.count; i++)
		completes |= reboots_note_up(&history->reboots, about->subjects.items[i].guid,
					     (uint8_t)about->subjects.items[i].port);
	return completes;
}

static bool tell_return(struct history *history, struct finding *about)
{
	const struct fabric_node *node = switch_at(history->after, &about->subjects.items[0]);
	uint64_t age;

	if (!node || !reboots_note_back(&history->reboots, node, &age))
		return false;
	finding_append(about, ", was away for %" PRIu64 " s", MAX(age / SECOND, 1));
	record_reboot(history, about, age);
	return true;
}

static void tell(struct changes *changes, enum event_kind kind, struct finding *about)
{
	struct history *history = container_of(changes, struct history, changes);
	json_t *event;

	if (about->incomplete || (kind == EVENT_LINK_CAME_UP && completes_reboot(history, about)) ||
	    (kind == EVENT_NODE_BACK && tell_return(history, about)))
		return;
	if (kind == EVENT_LINK_WENT_DOWN)
		note_cut(history, about->subjects.items);
	if (kind == EVENT_NODE_GONE)
		note_gone(history, about);
	event = event_json(kind, history->clock(), about);
	if (history->away)
		json_object_set_new(event, "away", json_true());
	if (kind == EVENT_LINK_BOUNCED) {
		gather_bounce(history, event);
		return;
	}
	record_bounces(&history->gathering);
	record(history, event);
}

/* The local port, if it has a link. */
static const struct fabric_port *own_link(const struct fabric *fabric)
{
	return fabric->node_count && fabric_origin(fabric)->peer_port ? fabric_origin(fabric)
								      : NULL;
}

/* Without its own link gsad sees nothing, which is not to say that all else has gone. */
static int compare(struct history *history, const struct fabric *before, const struct fabric *after)
{
	int err;

	if (own_link(before) && after->node_count == 1) {
		changes_tell_link(&history->changes, EVENT_LINK_WENT_DOWN, before, own_link(before),
				  ": this is gsad's own link, so it sees nothing more");
		fabric_free(&history->last_seen);
		return fabric_copy(&history->last_seen, before);
	}
	if (before->node_count != 1 || !own_link(after))
		return changes_find(&history->changes, before, after);
	changes_tell_link(&history->changes, EVENT_LINK_CAME_UP, after, own_link(after),
			  ": this is gsad's own link");
	history->before = &history->last_seen;
	history->away = true;
	err = history->last_seen.node_count
		      ? changes_find(&history->changes, history->before, after)
		      : 0;
	fabric_free(&history->last_seen);
	return err;
}

static struct history *history_of(struct watch_listener *listener)
{
	return container_of(listener, struct history, listener);
}

static void hear_change(struct watch_listener *listener, const struct fabric *before,
			const struct fabric *after, bool away)
{
	struct history *history = history_of(listener);

	history->before = before;
	history->after = after;
	history->away = away;
	if (compare(history, before, after))
		log_warning("out of memory: the fabric's history misses a change");
	history->away = false;
}

/* Returns true if that made a reboot of the switch that has @port. */
static bool note_bounce(struct history *history, const struct fabric_port *port)
{
	const struct fabric *fabric = &history->watch->fabric;
	const struct fabric_node *node = fabric_node_of(fabric, port);
	struct findings one = { 0 };
	struct finding *about;
	uint64_t age;

	if (!fabric_is_switch(node) || !reboots_note_bounce(&history->reboots, fabric, port, &age))
		return false;
	about = findings_add(&one, &(struct finding){ 0 }, "switch %s lost its links for a moment",
			     node_label(node).text);
	finding_add_subject(about, node->guid, WHOLE_NODE, fabric_node_name(node));
	fabric_for_each_port(each, node) {
		const struct fabric_node *far = &fabric->nodes[each->peer];

		if (each->peer_port && !fabric_is_switch(far))
			finding_add_affected(about, far->guid, WHOLE_NODE, fabric_node_name(far));
	}
	if (findings_complete(&one))
		record_reboot(history, about, age);
	findings_free(&one);
	return true;
}

static bool was_awaited(struct history *history, const struct fabric_port *port)
{
	return reboots_note_up(&history->reboots, history->watch->fabric.nodes[port->node].guid,
			       port->number);
}

static void hear_bounce(struct watch_listener *listener, const struct fabric_port *port,
			uint64_t times)
{
	struct history *history = history_of(listener);
	const struct fabric *fabric = &history->watch->fabric;
	const struct fabric_port *peer = fabric_peer(fabric, port);
	struct label often = label_of(", %" PRIu64 " times", times);

	if (!peer || was_awaited(history, port) || was_awaited(history, peer) ||
	    note_bounce(history, port) || note_bounce(history, peer))
		return;
	changes_tell_link(&history->changes, EVENT_LINK_BOUNCED, fabric, port,
			  label_of(" went down and came back%s", times > 1 ? often.text : "").text);
}

static void hear_finding(struct watch_listener *listener, const json_t *finding, bool opened)
{
	static const char *const members[] = { "text",	   "nodes", "places", "check",
					       "severity", "key",   "since" };
	struct history *history = history_of(listener);
	enum event_kind kind = opened ? EVENT_FINDING_OPENED : EVENT_FINDING_CLOSED;
	json_t *event = json_of({ "time", json_time(history->clock()) },
				{ "event", json_string(event_name(kind)) });

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		json_object_set(event, members[i], json_object_get(finding, members[i]));
	record(history, event);
}

static void hear_acceptance(struct watch_listener *listener)
{
	struct history *history = history_of(listener);
	char text[] = "the present state is taken as right";
	json_t *event =
		event_json(EVENT_ACCEPTED, history->clock(), &(struct finding){ .text = text });

	write_event(&history->damper, event);
	json_decref(event);
}

static void recall(struct history *history)
{
	struct event_reader reader;
	json_t *event;

	if (!event_reader_open(&reader, &history->file)) {
		for (; (event = event_reader_next(&reader)); json_decref(event))
			changes_recall(&history->changes, event);
	}
	if (reader.damaged)
		log_warning("skipping %zu damaged line%s of " EVENT_FILE_NAME, reader.damaged,
			    reader.damaged == 1 ? "" : "s");
	event_reader_close(&reader);
}

struct history *history_start(struct watch *watch, struct timers *timers, uint64_t (*clock)(void))
{
	struct history *history = malloc(sizeof(*history));
	struct error error;

	if (!history)
		return NULL;
	*history = (struct history){
		.watch = watch,
		.timers = timers,
		.clock = clock,
		.listener = { .changed = hear_change,
			      .bounced = hear_bounce,
			      .finding = hear_finding,
			      .accepted = hear_acceptance },
		.changes = { .tell = tell, .baseline = watch->baseline },
		.bounces = json_array(),
	};
	if (event_file_open(&history->file, watch->directory, &error))
		log_warning("%s; the fabric's events will not outlast this gsad", error.text);
	recall(history);
	reboots_start(&history->reboots, timers, watch->config);
	damper_start(&history->damper, timers, write_event);
	list_append(&watch->listeners, &history->listener.link);
	return history;
}

void history_stop(struct history *history)
{
	if (!history)
		return;
	list_remove(&history->listener.link);
	record_bounces(&history->gathering);
	json_decref(history->bounces);
	damper_stop(&history->damper);
	reboots_stop(&history->reboots);
	changes_free(&history->changes);
	event_file_close(&history->file);
	fabric_free(&history->last_seen);
	free(history);
}

const struct event_file *history_file(const struct history *history)
{
	return &history->file;
}

json_t *history_unwritten(const struct history *history)
{
	return damper_held(&history->damper);
}
