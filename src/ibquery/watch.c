#include <signal.h>
#include <stdlib.h>

#include "admin.h"
#include "commands.h"
#include "gsad/io/log.h"

static const struct cli_option option_count = {
	"count",
	.letter = 'c',
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.min = 1,
	.max = UINT32_MAX,
	.help = "stop after so many Reports",
};

struct watch {
	struct query *query;
	struct sa_registration subscription;
	struct sa_answer first_answer;
	bool answered;
	bool finished;
	uint64_t reports;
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

static json_t *report_json(const struct query *query, const uint8_t *notice)
{
	static const char *const shown[] = { "type", "producer", "issuer_lid", "issuer_gid" };
	const struct layout *details = notice_details_layout(notice);
	json_t *fields = query_fields(query, &notice_layout, notice);
	uint16_t trap = notice_trap_number(notice);
	json_t *event = json_of({ "time", json_now() }, { "trap", json_count(trap) },
				{ "event", json_string(trap_text(trap)) });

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

static void report(struct sa_registration *subscription, const uint8_t *notice)
{
	struct watch *watch = container_of(subscription, struct watch, subscription);
	struct query *query = watch->query;

	if (watch->finished)
		return;
	watch->finished = output_event(query_format(query), report_json(query, notice)) ||
			  ++watch->reports == cli_number(query->line, &option_count);
	if (watch->finished)
		loop_stop(&query->loop);
}

static void answered(struct sa_registration *subscription, const struct sa_answer *answer)
{
	struct watch *watch = container_of(subscription, struct watch, subscription);

	if (!answer->error)
		log_info("subscribed at the SA at LID %u",
			 port_info_sm_lid(watch->query->local->info));
	else if (watch->answered)
		log_warning("cannot subscribe again: %s", sa_answer_text(answer));
	if (watch->answered)
		return;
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
	if (admin_ask(query, question, &records) && !query->link->gone)
		log_warning("cannot unsubscribe: %s", query->error.text);
	free(records.data);
	query->error = first;
}

static int subscribe(struct watch *watch, const struct sa_query *question)
{
	struct query *query = watch->query;
	int err;

	if (!admin_is_known(query))
		return admin_explain(query, question, &(struct sa_answer){ .error = -ENETUNREACH });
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
	return admin_explain(query, question, &watch->first_answer);
}

static int run(struct query *query)
{
	struct watch watch = {
		.query = query,
		.subscription = { .answered = answered, .report = report },
	};
	struct sa_query question;
	int err = query_open(query);

	if (!err)
		err = query_catch_signals(query);
	if (err)
		return err;
	/* A reader that goes away must not keep us from unsubscribing. */
	signal(SIGPIPE, SIG_IGN);

	sa_query_subscribe(&question, INFORM_ANY);
	err = subscribe(&watch, &question);
	if (err) {
		sa_forget(&watch.subscription);
		return err;
	}
	err = query_wait_interruptibly(query, &watch.finished);
	sa_forget(&watch.subscription);
	unsubscribe(query, &question);
	return err;
}

const struct query_command ibquery_watch = {
	.cli = {
		.name = "watch",
		.summary = "follow changes in the fabric",
		.details = "Subscribes to all traps at the SA, and prints a line for each Report "
			"until it is stopped.",
		.example = "ibquery watch\n"
			"ibquery --json watch --count 1",
		.options = CLI_OPTIONS(&option_count),
	},
	.run = run,
};
