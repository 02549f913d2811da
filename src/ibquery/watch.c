#include <event2/buffer.h>
#include <signal.h>
#include <stdlib.h>

#include "commands.h"
#include "gsad/fabric/label.h"
#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "link_tracker.h"
#include "sa_ask.h"

#define MAX_WAITING (65536 * sizeof(struct report))

static const struct cli_option option_count = {
	"count",
	.letter = 'c',
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.min = 1,
	.max = UINT32_MAX,
	.help = "stop after so many Reports",
};

struct report {
	uint64_t time;
	uint8_t notice[NOTICE_SIZE];
};

struct watch {
	struct query *query;
	struct sa_registration subscription;
	struct sa_answer first_answer;
	bool answered;

	/* Reports wait here, since naming a link takes requests of our own. */
	struct evbuffer *waiting;
	bool arrived;
	struct report report; /* the one that is being printed */

	struct link_tracker links;
	bool tracking;
	bool link_named;
};

static const struct layout *notice_details_layout(const uint8_t *notice)
{
	switch (notice_is_generic(notice) ? notice_trap_number(notice) : 0) {
	case UMAD_SM_GID_IN_SERVICE_TRAP ... UMAD_SM_MGID_DESTROYED_TRAP:
		return &notice_gid_layout;
	case UMAD_SM_LINK_STATE_CHANGED_TRAP:
		return &notice_link_layout;
	case UMAD_SM_LOCAL_CHANGES_TRAP:
		return &notice_change_layout;
	case UMAD_SM_BAD_MKEY_TRAP:
		return &notice_mkey_layout;
	case UMAD_SM_BAD_PKEY_TRAP:
	case UMAD_SM_BAD_QKEY_TRAP:
		return &notice_key_layout;
	case UMAD_SM_BAD_SWITCH_PKEY_TRAP:
		return &notice_switch_key_layout;
	default:
		return NULL;
	}
}

/* Takes @subject, the members that name what the Report is about, if there are any. */
static json_t *report_json(const struct query *query, const struct report *report, json_t *subject)
{
	static const char *const shown[] = { "type", "producer", "issuer_lid", "issuer_gid" };
	const uint8_t *notice = report->notice;
	const struct layout *details = notice_details_layout(notice);
	json_t *fields = query_fields(query, &notice_layout, notice);
	uint16_t trap = notice_trap_number(notice);
	json_t *event = json_of({ "time", json_time(report->time) }, { "trap", json_count(trap) },
				{ "event", json_string(trap_text(trap)) });

	json_merge(event, subject);
	if (details)
		json_merge(event, query_fields(query, details, notice));
	else
		json_object_set_new(event, "details",
				    json_incref(json_object_get(fields, "details")));
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		json_object_set_new(event, shown[i],
				    json_incref(json_object_get(fields, shown[i])));
	json_decref(fields);
	return event;
}

static void print_report(struct watch *watch, json_t *subject)
{
	output_event(query_format(watch->query),
		     report_json(watch->query, &watch->report, subject));
}

static json_t *label_json(struct label label)
{
	return json_text(label.text, sizeof(label.text));
}

static void print_link(struct link_tracker *links, const struct fabric_port *port, bool up)
{
	struct watch *watch = container_of(links, struct watch, links);
	const struct json_member members[] = {
		{ "link", label_json(link_label(&links->fabric, port)) },
		{ "state", json_string(up ? "up" : "down") },
		{ "switch_guid", json_identifier(fabric_node_of(&links->fabric, port)->guid) },
		{ "port", json_count(port->number) },
	};

	print_report(watch, json_from(members));
	watch->link_named = true;
}

/* A line for each link that it stands for, or else one for itself. */
static void explain_report(struct watch *watch)
{
	const uint8_t *notice = watch->report.notice;
	const struct layout *details = notice_details_layout(notice);
	const struct fabric_node *node = NULL;

	watch->link_named = false;
	if (details == &notice_link_layout && watch->tracking && !watch->query->interrupted &&
	    link_tracker_update(&watch->links, notice_link_switch_lid(notice)))
		log_warning("cannot tell which link has changed: %s", watch->query->error.text);
	if (details == &notice_gid_layout && !gid_is_multicast(notice_gid_gid(notice)))
		node = link_tracker_node(&watch->links, gid_guid(notice_gid_gid(notice)));
	if (!watch->link_named)
		print_report(watch,
			     node ? json_of({ "node", label_json(node_label(node)) }) : NULL);
}

static void take_report(struct sa_registration *subscription, const uint8_t *notice)
{
	struct watch *watch = container_of(subscription, struct watch, subscription);
	struct report report = { .time = wall_clock() };

	memcpy(report.notice, notice, sizeof(report.notice));
	if (evbuffer_get_length(watch->waiting) >= MAX_WAITING ||
	    evbuffer_add(watch->waiting, &report, sizeof(report))) {
		log_warning("a Report is lost: they come faster than they can be printed");
		return;
	}
	watch->arrived = true;
	loop_stop(&watch->query->loop);
}

static void log_subscribed(const struct query *query)
{
	log_info("subscribed at the SA at LID %u", port_info_sm_lid(query->local->info));
}

static void answered(struct sa_registration *subscription, const struct sa_answer *answer)
{
	struct watch *watch = container_of(subscription, struct watch, subscription);

	if (watch->answered) {
		if (answer->error)
			log_warning("cannot subscribe again: %s", sa_answer_text(answer));
		else
			log_subscribed(watch->query);
		return;
	}
	watch->first_answer = *answer;
	watch->answered = true;
	loop_stop(&watch->query->loop);
}

/* A subscription that is left behind has the SA repeat its Reports to nobody. */
static void unsubscribe(struct query *query, struct sa_query *question)
{
	const struct error first = query->error;
	struct records records;

	sa_query_undo(question);
	if (sa_ask(query, question, &records) && !query->link->gone)
		log_warning("cannot unsubscribe: %s", query->error.text);
	free(records.data);
	query->error = first;
}

static int subscribe(struct watch *watch, const struct sa_query *question)
{
	struct query *query = watch->query;
	int err;

	if (!sa_is_known(query))
		return sa_explain(query, question, &(struct sa_answer){ .error = -ENETUNREACH });
	err = sa_register(&query->sa, &watch->subscription, question);
	if (err == -EADDRINUSE)
		return query_fail(query, EADDRINUSE,
				  "another program takes the SA's Reports on %s, such as gsad or "
				  "another ibquery watch; choose another port",
				  query->link->name);
	if (err)
		return query_fail(query, EIO, "cannot take Reports on %s: %s", query->link->name,
				  strerror(-err));
	err = query_wait(query, &watch->answered);
	if (err || !watch->first_answer.error)
		return err;
	sa_forget(&watch->subscription);
	return sa_explain(query, question, &watch->first_answer);
}

/* The links are read after subscribing, so that no change falls between the two. */
static int follow(struct watch *watch)
{
	struct query *query = watch->query;
	uint64_t count = cli_number(query->line, &option_count);
	int err = 0;

	watch->tracking = !link_tracker_start(&watch->links);
	if (!watch->tracking)
		log_warning("links will have no names: %s", query->error.text);
	log_subscribed(query);

	for (uint64_t printed = 0; (!count || printed < count) && !output_flush(); printed++) {
		err = query_wait_interruptibly(query, &watch->arrived);
		if (err || !watch->arrived)
			break;
		evbuffer_remove(watch->waiting, &watch->report, sizeof(watch->report));
		watch->arrived = evbuffer_get_length(watch->waiting);
		explain_report(watch);
	}
	return err;
}

static int run(struct query *query)
{
	struct watch watch = {
		.query = query,
		.subscription = { .answered = answered, .report = take_report },
		.links = { .query = query, .changed = print_link },
	};
	struct sa_query question;
	bool subscribed;
	int err = query_open(query);

	if (!err)
		err = query_catch_signals(query);
	if (err)
		return err;
	/* A reader that goes away must not keep us from unsubscribing. */
	signal(SIGPIPE, SIG_IGN);

	watch.waiting = evbuffer_new();
	if (!watch.waiting)
		return error_no_memory(&query->error);
	sa_query_subscribe(&question, INFORM_ANY);
	err = subscribe(&watch, &question);
	subscribed = !err;
	if (subscribed)
		err = follow(&watch);
	sa_forget(&watch.subscription);
	if (subscribed)
		unsubscribe(query, &question);
	evbuffer_free(watch.waiting);
	link_tracker_free(&watch.links);
	return err;
}

const struct query_command ibquery_watch = {
	.cli = {
		.name = "watch",
		.summary = "follow changes in the fabric",
		.details = "Subscribes to all traps at the SA, and prints a line for each Report "
			   "until it is stopped. When a link changes, the line names both its ends "
			   "and says whether it went up or down.",
		.example = "ibquery watch\n"
			"ibquery --json watch --count 1",
		.options = CLI_OPTIONS(&option_count),
	},
	.run = run,
};
