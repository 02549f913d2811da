/* `gsactl traffic`. */
#include "gsad/subnet/traffic.h"

#include <stdlib.h>

#include "gsad/subnet/rehearsal.h"
#include "gsad/util/parse.h"
#include "parts.h"

struct waiter {
	struct traffic *traffic;
	struct call *call;
	struct timer timer;
	uint64_t changes;
};

static void check_shown(struct timer *timer)
{
	struct waiter *waiter = container_of(timer, struct waiter, timer);

	if (waiter->traffic->changes_shown >= waiter->changes)
		call_finish(waiter->call, 0);
	else
		timer_start(waiter->traffic->timers, timer, MILLISECOND, check_shown);
}

static void stop_waiting(struct call *call)
{
	struct waiter *waiter = call->context;

	timer_stop(waiter->traffic->timers, &waiter->timer);
	free(waiter);
}

/* The call ends once the counters rise at their new rates. */
static int finish_when_shown(struct traffic *traffic, struct call *call)
{
	struct waiter *waiter = malloc(sizeof(*waiter));

	if (!waiter)
		return 0; /* the change is made all the same */
	*waiter = (struct waiter){ traffic, call, .changes = traffic->changes };
	call->context = waiter;
	call->closed = stop_waiting;
	timer_start(traffic->timers, &waiter->timer, 0, check_shown);
	return CALL_OPEN;
}

static int parse_flow(const struct traffic *traffic, struct call *call, struct flow **flow)
{
	const char *arguments[FLOW_MAX_ARGUMENTS];

	for (size_t i = 0; i < FLOW_MAX_ARGUMENTS; i++)
		arguments[i] = call_argument(call, i);
	return flow_parse(flow, traffic->nodes, json_string_at(call->request, "command"), arguments,
			  &call->error);
}

static int run_add(void *state, struct call *call)
{
	uint64_t duration = (uint64_t)MAX(json_integer_at(call->request, "for"), 0);
	struct traffic *traffic = state;
	struct flow *flow;
	int err = parse_flow(traffic, call, &flow)
			  ?: traffic_add(traffic, flow, duration, &call->error);

	if (err)
		return err;
	call->result = json_of({ "id", json_count(traffic->last_id) });
	return finish_when_shown(traffic, call);
}

static int check_add(void *state, struct call *call)
{
	struct rehearsal *rehearsal = call->context;
	struct flow *flow;
	int err = parse_flow(state, call, &flow);

	if (err)
		return err;
	flow_free(flow);
	rehearsal->flows++;
	return 0;
}

static bool has_flow(const struct traffic *traffic, uint64_t id)
{
	const struct flow *flow;

	list_for_each(flow, &traffic->flows, link)
		if (flow->id == id)
			return true;
	return false;
}

/* 0 stands for all flows. Any other is a flow now, or one of the @coming next ones. */
static int parse_id(const struct traffic *traffic, struct call *call, uint64_t coming, uint64_t *id)
{
	const char *word = call_argument(call, 0);

	*id = 0;
	if (!*word)
		return 0;
	if (parse_number(word, UINT64_MAX, id) ||
	    !(*id > traffic->last_id ? *id - traffic->last_id <= coming : has_flow(traffic, *id)))
		return error_set(&call->error, ENOENT,
				 "there is no flow %s; `gsactl traffic list` has their numbers",
				 word);
	return 0;
}

static int check_stop(void *state, struct call *call)
{
	const struct rehearsal *rehearsal = call->context;
	uint64_t id;

	return parse_id(state, call, rehearsal->flows, &id);
}

static int run_stop(void *state, struct call *call)
{
	struct traffic *traffic = state;
	struct flow *flow;
	uint64_t id;
	int err = parse_id(traffic, call, 0, &id);

	if (err)
		return err;
	list_for_each_safe(flow, &traffic->flows, link)
		if (!id || flow->id == id)
			traffic_stop(flow);
	return finish_when_shown(traffic, call);
}

static json_t *side_json(const char *text)
{
	return *text ? json_text(text, SIZE_MAX) : json_null();
}

/* To a kb/s, which hides the rounding of the sums. */
static json_t *gbps_json(double gbps)
{
	return json_real((double)(uint64_t)(gbps * 1e6 + 0.5) / 1e6);
}

static json_t *flow_json(const struct flow *flow)
{
	const struct json_member members[] = {
		{ "id", json_count(flow->id) },
		{ "pattern", json_string(flow_pattern_name(flow->pattern)) },
		{ "from", side_json(flow->from) },
		{ "to", side_json(flow->to) },
		{ "senders", json_count(flow->senders) },
		{ "receivers", json_count(flow->receivers) },
		{ "gbps", json_real(flow->gbps) },
		{ "asked_gbps", gbps_json(flow->gbps * flow->senders) },
		{ "carried_gbps", gbps_json(flow->carried) },
	};

	return json_from(members);
}

static int more_flows(struct call *call, json_t *items)
{
	const struct traffic *traffic = call->context;
	const struct flow *flow;

	list_for_each(flow, &traffic->flows, link) {
		if (flow->id <= call->cursor)
			continue;
		call->cursor = flow->id;
		if (json_array_append_new(items, flow_json(flow)))
			return -ENOMEM;
		if (json_array_size(items) == CALL_SLICE)
			break;
	}
	return 0;
}

static int run_list(void *state, struct call *call)
{
	return call_list(call, more_flows, state);
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	traffic_init(state, daemon->subnet);
	return 0;
}

static void stop(void *state)
{
	traffic_destroy(state);
}

#define ADD_COMMAND(pattern, name, command, ...) { command, run_add },

static const struct command commands[] = {
	{ "traffic list", run_list },
	{ "traffic stop", run_stop },
	FLOW_PATTERNS(ADD_COMMAND){ 0 },
};

#define ADD_CHECK(pattern, name, command, ...) { command, check_add },

static const struct command checks[] = {
	{ "traffic stop", check_stop },
	FLOW_PATTERNS(ADD_CHECK){ 0 },
};

const struct daemon_part traffic_part = {
	.name = "traffic",
	.modes = MODE_SOFT,
	.state_size = sizeof(struct traffic),
	.start = start,
	.stop = stop,
	.commands = commands,
	.checks = checks,
};
