/* `gsactl link ...`, `node ...`, `counter ...`, `faults` and `sweep`. */
#include "faults.h"

#include "gsad/sm/sm.h"
#include "gsad/subnet/json.h"
#include "parts.h"
#include "reroute.h"

int call_parse_fault(struct call *call, const struct daemon *daemon, struct fault *fault)
{
	const char *command = json_string_at(call->request, "command");
	const char *arguments[FAULT_MAX_ARGUMENTS];
	int err;

	for (size_t i = 0; i < FAULT_MAX_ARGUMENTS; i++)
		arguments[i] = call_argument(call, i);
	err = fault_parse(fault, &daemon->subnet->nodes, command, arguments, &call->error);
	fault->duration = (uint64_t)MAX(json_integer_at(call->request, "for"), 0);
	return err;
}

static int run_fault(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct fault fault;

	return call_parse_fault(call, daemon, &fault)
	       ?: fault_apply(daemon->subnet, &fault, &call->error)
	       ?: finish_when_restarted(daemon, call, &fault);
}

static int more_faults(struct call *call, json_t *items)
{
	const struct subnet *subnet = call->context;
	const struct standing_fault *standing;

	list_for_each(standing, &subnet->faults.standing, link) {
		if (standing->serial <= call->cursor)
			continue;
		call->cursor = standing->serial;
		if (json_array_append_new(items, fault_json(subnet, standing)))
			return -ENOMEM;
		if (json_array_size(items) == CALL_SLICE)
			break;
	}
	return 0;
}

static int run_list(void *state, struct call *call)
{
	return call_list(call, more_faults, ((struct daemon *)state)->subnet);
}

static int run_sweep(void *state, struct call *call)
{
	struct daemon *daemon = state;

	if (!daemon->sm || !sm_sweep_all(daemon->sm))
		return error_set(&call->error, EBUSY, "the built-in SM is not running: %s",
				 daemon->sm ? "another SM is attached"
					    : "gsad was started with --cold");
	return finish_when_rerouted(daemon, call);
}

#define FAULT_COMMAND(kind, command, target, value) { command, run_fault },

static const struct command commands[] = {
	{ "faults", run_list },
	{ "sweep", run_sweep },
	FAULT_KINDS(FAULT_COMMAND){ 0 },
};

const struct daemon_part faults_part = {
	.name = "faults",
	.modes = MODE_SOFT,
	.commands = commands,
};
