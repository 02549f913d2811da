/* `gsactl link ...`. Each checks all its arguments before it changes anything. */
#include "gsad/node/link.h"
#include "gsad/subnet/fault.h"
#include "gsad/util/parse.h"
#include "parts.h"
#include "reroute.h"

#define MIN_FLAP_PERIOD (10 * MILLISECOND)

enum cabling {
	CABLED,
	FREE,
};

static int find_port(const struct daemon *daemon, struct call *call, size_t index,
		     enum cabling wanted, struct node_port **port)
{
	const char *name = call_argument(call, index);
	int err = node_set_find_port(&daemon->subnet->nodes, name, port, &call->error);

	if (err)
		return err;
	if (!(*port)->number)
		return error_set(&call->error, EINVAL,
				 "%s is the switch itself, and takes no cable", name);
	if (wanted == CABLED && !(*port)->peer)
		return error_set(&call->error, ENOLINK, "%s has no cable", name);
	if (wanted == FREE && (*port)->peer)
		return error_set(&call->error, EBUSY,
				 "%s is cabled to %s:%u; remove that link first", name,
				 (*port)->peer->node->description, (*port)->peer->number);
	return 0;
}

static int refuse_value(struct call *call, size_t index, const char *wanted)
{
	return error_set(&call->error, EINVAL, "\"%s\" is not %s", call_argument(call, index),
			 wanted);
}

static int parse_rate(struct call *call, size_t index, struct link_rate *rate)
{
	if (link_rate_parse(call_argument(call, index), rate))
		return refuse_value(call, index,
				    "a rate: 1x, 2x, 4x, 8x or 12x, then SDR to XDR, as in 4xEDR");
	return 0;
}

static int run_down(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	int err = find_port(daemon, call, 0, CABLED, &port);

	return err
		       ?: finish_when_rerouted(daemon, call,
					       fault_set_down(daemon->subnet, port, true));
}

static int run_up(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (err)
		return err;
	err = fault_set_down(daemon->subnet, port, false);
	if (!err && !link_is_up(port))
		return error_set(
			&call->error, ENOLINK,
			"%s stays down: its ends have no enabled width or speed in common; set one with `gsactl link rate`",
			call_argument(call, 0));
	return finish_when_rerouted(daemon, call, err);
}

static int run_flap(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	uint64_t period;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (err)
		return err;
	if (parse_duration(call_argument(call, 1), &period) || period < MIN_FLAP_PERIOD)
		return refuse_value(call, 1, "a period of 10ms or more, such as 2s");
	return finish_when_rerouted(daemon, call, fault_set_flap(daemon->subnet, port, period));
}

static int run_rate(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	struct link_rate rate;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (!err)
		err = parse_rate(call, 1, &rate);
	return err
		       ?: finish_when_rerouted(daemon, call,
					       fault_set_rate(daemon->subnet, port, rate));
}

static int run_loss(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	double fraction;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (err)
		return err;
	if (parse_percentage(call_argument(call, 1), &fraction))
		return refuse_value(call, 1, "a share from 0% to 100%");
	return finish_when_rerouted(daemon, call, fault_set_loss(daemon->subnet, port, fraction));
}

static int run_delay(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port;
	uint64_t delay;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (err)
		return err;
	if (parse_duration(call_argument(call, 1), &delay))
		return refuse_value(call, 1, "a time with its unit, such as 50ms");
	return finish_when_rerouted(daemon, call, fault_set_delay(daemon->subnet, port, delay));
}

static int run_add(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *a, *b;
	struct link_rate rate;
	int err = find_port(daemon, call, 0, FREE, &a);

	if (!err)
		err = find_port(daemon, call, 1, FREE, &b);
	if (err)
		return err;
	if (a == b)
		return error_set(&call->error, EINVAL, "a cable needs two different ports");
	rate = link_common_rate(a, b);
	if (*call_argument(call, 2) && parse_rate(call, 2, &rate))
		return -EINVAL;
	link_connect(a, b, rate);
	return finish_when_rerouted(daemon, call, 0);
}

static int run_remove(void *state, struct call *call)
{
	struct daemon *daemon = state;
	struct node_port *port, *other;
	int err = find_port(daemon, call, 0, CABLED, &port);

	if (!err && *call_argument(call, 1)) {
		err = find_port(daemon, call, 1, CABLED, &other);
		if (!err && other != port->peer)
			err = refuse_value(call, 1, "the other end of that cable");
	}
	if (err)
		return err;
	fault_remove_link(port);
	return finish_when_rerouted(daemon, call, 0);
}

static const struct command commands[] = {
	{ "link down", run_down }, { "link up", run_up },	  { "link flap", run_flap },
	{ "link rate", run_rate }, { "link loss", run_loss },	  { "link delay", run_delay },
	{ "link add", run_add },   { "link remove", run_remove }, { 0 },
};

const struct daemon_part links_part = {
	.name = "links",
	.modes = MODE_SOFT,
	.commands = commands,
};
