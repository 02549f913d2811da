/* `gsactl node ...`, `gsactl counter ...` and `gsactl faults`. */
#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/subnet/fault.h"
#include "gsad/util/parse.h"
#include "nodes.h"
#include "parts.h"
#include "reroute.h"

static int find_node(const struct daemon *daemon, struct call *call, struct node **node)
{
	return node_set_find_node(&daemon->subnet->nodes, call_argument(call, 0), node,
				  &call->error);
}

static int set_muted(const struct daemon *daemon, struct call *call, bool muted)
{
	struct node *node;
	int err = find_node(daemon, call, &node);

	if (!err)
		node->muted = muted;
	return err;
}

static int run_mute(void *daemon, struct call *call)
{
	return set_muted(daemon, call, true);
}

static int run_unmute(void *daemon, struct call *call)
{
	return set_muted(daemon, call, false);
}

static int run_reboot(void *daemon, struct call *call)
{
	struct node *node;
	int err = find_node(daemon, call, &node);

	if (err)
		return err;
	node->muted = false;
	node_reboot(node);
	return finish_when_rerouted(daemon, call, 0);
}

struct counter_change {
	struct node_port *port;
	enum counter counter;
	uint64_t value;
	uint64_t now;
};

static int parse_change(const struct daemon *daemon, struct call *call,
			struct counter_change *change)
{
	const char *name = call_argument(call, 1), *value = call_argument(call, 2);
	int err = node_set_find_port(&daemon->subnet->nodes, call_argument(call, 0), &change->port,
				     &call->error);

	if (err)
		return err;
	if (counter_find(name, &change->counter))
		return error_set(&call->error, ENOENT,
				 "no counter is called \"%s\"; use perfquery's names, such as %s",
				 name, counter_name(COUNTER_SYMBOL_ERRORS));
	if (parse_number(value, UINT64_MAX, &change->value))
		return error_set(&call->error, EINVAL, "\"%s\" is not a whole number below 2^64",
				 value);
	change->now = port_now(&daemon->subnet->port);
	return port_prepare_counters(change->port) ? error_no_memory(&call->error) : 0;
}

static int run_set(void *daemon, struct call *call)
{
	struct counter_change change;
	int err = parse_change(daemon, call, &change);

	if (err)
		return err;
	counter_write(change.port, change.counter, VIEW_WIDE, change.value, change.now);
	if (change.counter < NARROW_COUNTERS)
		counter_write(change.port, change.counter, VIEW_NARROW, change.value, change.now);
	return 0;
}

static int run_add(void *daemon, struct call *call)
{
	struct counter_change change;
	int err = parse_change(daemon, call, &change);

	if (!err)
		counter_add(change.port, change.counter, change.value);
	return err;
}

static int run_ramp(void *daemon, struct call *call)
{
	struct counter_change change;
	int err = parse_change(daemon, call, &change);

	if (!err && counter_ramp(change.port, change.counter, change.value, change.now))
		return error_no_memory(&call->error);
	return err;
}

/* Takes @where and @value, and returns the new entry. */
static json_t *list_fault(json_t *faults, json_t *where, const char *kind, const char *key,
			  json_t *value)
{
	json_object_set_new(where, "fault", json_string(kind));
	if (key)
		json_object_set_new(where, key, value);
	return json_array_append_new(faults, where) ? NULL : where;
}

static json_t *seconds_json(uint64_t duration)
{
	return json_real((double)duration / SECOND);
}

static void list_link_faults(json_t *faults, const struct link_fault *fault)
{
	const struct node_port *port = fault->port;

	if (fault->flap_period)
		list_fault(faults, port_reference(port), "flap", "seconds",
			   seconds_json(fault->flap_period));
	else if (port->cut)
		list_fault(faults, port_reference(port), "down", NULL, NULL);
	if (!fault_has_sound_rate(fault))
		list_fault(faults, port_reference(port), "rate", "rate",
			   json_link_rate(port->cable));
	if (fault->loss > 0)
		list_fault(faults, port_reference(port), "loss", "percent",
			   json_real(100 * fault->loss));
	if (fault->delay)
		list_fault(faults, port_reference(port), "delay", "seconds",
			   seconds_json(fault->delay));
}

static void list_ramps(json_t *faults, const struct node_port *port)
{
	for (enum counter counter = 0; port->counters && counter < COUNTER_COUNT; counter++) {
		uint64_t rate = counter_ramp_rate(port, counter);
		json_t *entry;

		if (!rate)
			continue;
		entry = list_fault(faults, port_reference(port), "ramp", "counter",
				   json_string(counter_name(counter)));
		json_object_set_new(entry, "per_second", json_count(rate));
	}
}

static int run_faults(void *state, struct call *call)
{
	const struct subnet *subnet = ((struct daemon *)state)->subnet;
	const struct link_fault *fault;

	call->result = json_array();
	list_for_each(fault, &subnet->faults, link)
		list_link_faults(call->result, fault);
	node_set_for_each(node, &subnet->nodes) {
		if (node->muted)
			list_fault(call->result, node_reference(node), "mute", NULL, NULL);
		node_for_each_port(port, node)
			list_ramps(call->result, port);
	}
	return call->result ? 0 : error_no_memory(&call->error);
}

static int run_clear(void *state, struct call *call)
{
	struct daemon *daemon = state;

	faults_clear(daemon->subnet);
	return finish_when_rerouted(daemon, call, 0);
}

static const struct command commands[] = {
	{ "node mute", run_mute },  { "node unmute", run_unmute }, { "node reboot", run_reboot },
	{ "counter set", run_set }, { "counter add", run_add },	   { "counter ramp", run_ramp },
	{ "faults", run_faults },   { "faults clear", run_clear }, { 0 },
};

const struct daemon_part faults_part = {
	.name = "faults",
	.modes = MODE_SOFT,
	.commands = commands,
};
