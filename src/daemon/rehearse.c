/*
 * For `gsactl play`: checks the requests in "steps", and runs none. Each may have a delay, "after".
 * The result is empty, or has the first "mistake" and the index of its "step".
 */
#include "gsad/subnet/rehearsal.h"

#include <stdlib.h>
#include <string.h>

#include "faults.h"
#include "gsad/util/saturate.h"
#include "parts.h"

/* Each step looks at the names of all nodes. */
#define TURN_NODES 50000

struct checker {
	struct daemon *daemon;
	struct call *call;
	const json_t *steps;
	size_t next;
	struct rehearsal rehearsal;
	struct timer timer;
};

static int check_other(struct daemon *daemon, const char *name, struct call *call)
{
	for (size_t i = 0; i < daemon->part_count; i++) {
		const struct daemon_part *part = daemon->parts[i].part;
		const struct command *check = command_find(part->checks, name);

		if (command_find(part->commands, name))
			return check ? check->run(daemon->parts[i].state, call) : 0;
	}
	return error_set(&call->error, EINVAL, "this gsad has no command \"%s\"", name);
}

static int check_step(struct checker *checker, struct call *step)
{
	const char *name = json_string_at(step->request, "command");
	struct rehearsal *rehearsal = &checker->rehearsal;
	struct fault fault;

	rehearsal->clock =
		saturating_add(rehearsal->clock, (uint64_t)json_integer_at(step->request, "after"));
	/* A wait may take any time. */
	if (rehearsal_catch_up(rehearsal, strncmp(name, "wait", strlen("wait")) ? rehearsal->clock
										: TIME_NEVER))
		return error_no_memory(&step->error);
	if (!is_fault_command(name))
		return *name ? check_other(checker->daemon, name, step) : 0;
	return call_parse_fault(step, checker->daemon, &fault)
		       ?: rehearse(rehearsal, &fault, &step->error);
}

static void take_turn(struct timer *timer)
{
	struct checker *checker = container_of(timer, struct checker, timer);
	size_t end = checker->next + 1 + TURN_NODES / checker->daemon->subnet->nodes.count;
	struct call step = { .context = &checker->rehearsal };
	int err = 0;

	rehearsal_enter(&checker->rehearsal);
	while (!err && checker->next < MIN(end, json_array_size(checker->steps))) {
		step.request = json_array_get(checker->steps, checker->next++);
		err = check_step(checker, &step);
	}
	rehearsal_leave(&checker->rehearsal);

	if (!err && checker->next < json_array_size(checker->steps)) {
		timer_start(&checker->daemon->loop.timers, timer, 0, take_turn);
		return;
	}
	if (err)
		checker->call->result =
			json_of({ "step", json_count(checker->next - 1) },
				{ "mistake", json_text(step.error.text, sizeof(step.error.text)) });
	call_finish(checker->call,
		    err && !checker->call->result ? error_no_memory(&checker->call->error) : 0);
}

static void stop_checking(struct call *call)
{
	struct checker *checker = call->context;

	timer_stop(&checker->daemon->loop.timers, &checker->timer);
	rehearsal_free(&checker->rehearsal);
	free(checker);
}

static int run_rehearse(void *state, struct call *call)
{
	struct checker *checker = malloc(sizeof(*checker));

	if (!checker)
		return error_no_memory(&call->error);
	*checker = (struct checker){ .daemon = state,
				     .call = call,
				     .steps = json_object_get(call->request, "steps") };
	call->context = checker;
	call->closed = stop_checking;
	timer_start(&checker->daemon->loop.timers, &checker->timer, 0, take_turn);
	return CALL_OPEN;
}

static const struct command commands[] = {
	{ "rehearse", run_rehearse },
	{ 0 },
};

const struct daemon_part rehearse_part = {
	.name = "rehearsals",
	.modes = MODE_SOFT,
	.commands = commands,
};
