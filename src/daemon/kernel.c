/* `gsactl kernel`. */
#include "gsad/kernel/kernel.h"

#include <stdlib.h>

#include "gsad/node/host.h"
#include "gsad/util/array.h"
#include "gsad/util/hostlist.h"
#include "parts.h"

/* More than a kernel takes, and few enough to look each up by name. */
#define MAX_NODES 1024

struct kernel_state {
	struct kernel kernel;
	struct list changes;
};

/* A call that waits for the kernel. */
struct change {
	struct list link;
	struct kernel *kernel;
	struct call *call;
	struct node **nodes;
	size_t count;
	uint32_t quirks;
};

static bool names(const struct change *change, const struct node *node)
{
	for (size_t i = 0; i < change->count; i++)
		if (change->nodes[i] == node)
			return true;
	return false;
}

static int take_name(void *context, const char *name)
{
	struct change *change = context;
	struct error *error = &change->call->error;
	struct host host;
	int err = host_find(&change->kernel->subnet->nodes, name, &host, error);

	for (size_t i = 0; !err && i < host.count; i++) {
		struct node **place;

		if (names(change, host.adapters[i]))
			continue;
		if (change->count == MAX_NODES)
			return error_set(error, E2BIG, "that is more than %d adapters", MAX_NODES);
		place = array_append(change->nodes, change->count);
		if (!place)
			return error_no_memory(error);
		*place = host.adapters[i];
	}
	return err;
}

/* A description may have the blanks and commas that would divide a list. */
static int take_argument(struct change *change, const char *argument)
{
	int err = take_name(change, argument);

	if (err && strpbrk(argument, ",["))
		err = hostlist_expand(argument, take_name, change, &change->call->error);
	return err;
}

static int parse(struct change *change)
{
	struct call *call = change->call;
	const json_t *quirk;
	size_t index;
	int err = 0;

	json_array_foreach(json_object_get(call->request, "quirks"), index, quirk)
		err = err
			      ?: kernel_parse_quirk(json_string_value(quirk) ?: "", &change->quirks,
						    &call->error);
	for (index = 0; !err && (!index || *call_argument(call, index)); index++)
		err = take_argument(change, call_argument(call, index));
	return err;
}

static int check_change(void *state, struct call *call)
{
	struct change change = { .kernel = &((struct kernel_state *)state)->kernel, .call = call };
	int err = parse(&change);

	free(change.nodes);
	return err;
}

/* Returns CALL_OPEN until all its adapters have settled. The result lists those that are there. */
static int conclude(const struct change *change)
{
	struct call *call = change->call;

	for (size_t i = 0; i < change->count; i++)
		if (kernel_is_under_way(change->nodes[i]))
			return CALL_OPEN;
	call->result = json_array();
	for (size_t i = 0; i < change->count; i++)
		if (kernel_list_node(change->nodes[i], call->result))
			return error_no_memory(&call->error);
	return 0;
}

static void settled(struct kernel *kernel, struct node *node, int refusal)
{
	struct change *change;

	list_for_each_safe(change, &container_of(kernel, struct kernel_state, kernel)->changes,
			   link) {
		int result;

		if (!names(change, node))
			continue;
		result = refusal ? error_set(
					   &change->call->error, EIO,
					   "the kernel has refused an adapter: %s; dmesg says more",
					   strerror(-refusal))
				 : conclude(change);
		if (result != CALL_OPEN)
			call_finish(change->call, result);
	}
}

static void forget_change(struct call *call)
{
	struct change *change = call->context;

	list_remove(&change->link);
	free(change->nodes);
	free(change);
}

static int run_change(struct kernel_state *state, struct call *call,
		      int (*begin)(const struct change *change))
{
	struct change *change = malloc(sizeof(*change));
	int result;

	if (!change)
		return error_no_memory(&call->error);
	*change = (struct change){ .kernel = &state->kernel, .call = call };
	list_append(&state->changes, &change->link);
	call->context = change;

	result = parse(change) ?: begin(change) ?: conclude(change);
	if (result == CALL_OPEN)
		call->closed = forget_change;
	else
		forget_change(call);
	return result;
}

static int begin_adding(const struct change *change)
{
	struct error *error = &change->call->error;
	int err = 0;

	for (size_t i = 0; !err && i < change->count; i++)
		err = kernel_check(change->nodes[i], change->quirks, error);
	for (size_t i = 0; !err && i < change->count; i++)
		err = kernel_add(change->kernel, change->nodes[i], change->quirks, error);
	return err;
}

static int begin_removing(const struct change *change)
{
	int err = 0;

	for (size_t i = 0; !err && i < change->count; i++)
		err = kernel_remove(change->kernel, change->nodes[i], &change->call->error);
	return err;
}

static int run_add(void *state, struct call *call)
{
	return run_change(state, call, begin_adding);
}

static int run_remove(void *state, struct call *call)
{
	return run_change(state, call, begin_removing);
}

static int run_list(void *state, struct call *call)
{
	call->result = json_array();
	return kernel_list(&((struct kernel_state *)state)->kernel, call->result)
		       ? error_no_memory(&call->error)
		       : 0;
}

static int start(void *context, struct daemon *daemon, struct error *error UNUSED)
{
	struct kernel_state *state = context;

	state->kernel = (struct kernel){
		.loop = &daemon->loop,
		.subnet = daemon->subnet,
		.open_device = kernel_open_device,
		.settled = settled,
	};
	list_init(&state->changes);
	kernel_start(&state->kernel);
	return 0;
}

static void stop(void *state)
{
	kernel_stop(&((struct kernel_state *)state)->kernel);
}

static const struct command commands[] = {
	{ "kernel add", run_add },
	{ "kernel remove", run_remove },
	{ "kernel list", run_list },
	{ 0 },
};

static const struct command checks[] = {
	{ "kernel add", check_change },
	{ "kernel remove", check_change },
	{ 0 },
};

const struct daemon_part kernel_part = {
	.name = "kernel adapters",
	.modes = MODE_SOFT,
	.state_size = sizeof(struct kernel_state),
	.start = start,
	.stop = stop,
	.commands = commands,
	.checks = checks,
};
