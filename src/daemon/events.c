/* `gsactl events`: links going down and up, and traps as they are sent. */
#include <stdlib.h>

#include "gsad/subnet/json.h"
#include "gsad/wire/notice.h"
#include "parts.h"

struct follower {
	struct call *call;
	struct port_listener listener;
	struct port_tap tap;
	uint64_t missed;
};

/* Takes @details. */
static void send_event(struct follower *follower, const char *name, json_t *details)
{
	const struct json_member members[] = {
		{ "time", json_now() },
		{ "event", json_string(name) },
		{ "missed", follower->missed ? json_count(follower->missed) : NULL },
	};
	json_t *event = json_from(members);

	json_object_update_new(event, details);
	follower->missed = call_send(follower->call, event) ? follower->missed + 1 : 0;
}

static void hear_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event)
{
	json_t *details;

	if ((event != EVENT_LINK_DOWN && event != EVENT_LINK_UP) || !port->peer)
		return;
	details = port_reference(port);
	json_object_set_new(details, "peer", port_reference(port->peer));
	if (event == EVENT_LINK_UP)
		json_object_set_new(details, "rate", json_link_rate(port_rate(port)));
	send_event(container_of(listener, struct follower, listener),
		   event == EVENT_LINK_UP ? "link-up" : "link-down", details);
}

static void see_mad(struct port_tap *tap, const struct port *port UNUSED, const struct mad *mad,
		    enum tap_point point, const char *why UNUSED)
{
	uint16_t number;
	json_t *details;

	if (point != TAP_SENT || mad->header->method != UMAD_METHOD_TRAP ||
	    !class_is_smp(mad->header->mgmt_class))
		return;
	number = notice_trap_number(mad->smp->data);
	details = port_reference(mad->local);
	json_object_set_new(details, "trap", json_count(number));
	json_object_set_new(details, "meaning", json_string(trap_text(number)));
	send_event(container_of(tap, struct follower, tap), "trap", details);
}

static void stop_following(struct call *call)
{
	struct follower *follower = call->context;

	list_remove(&follower->listener.link);
	list_remove(&follower->tap.link);
	free(follower);
}

static int run_events(void *state, struct call *call)
{
	struct port *port = &((struct daemon *)state)->subnet->port;
	struct follower *follower = malloc(sizeof(*follower));

	if (!follower)
		return error_no_memory(&call->error);
	*follower =
		(struct follower){ .call = call, .listener.event = hear_event, .tap.see = see_mad };
	list_append(&port->listeners, &follower->listener.link);
	list_append(&port->core->taps, &follower->tap.link);
	call->context = follower;
	call->closed = stop_following;
	send_event(follower, "following", json_object());
	return CALL_OPEN;
}

static const struct command commands[] = {
	{ "events", run_events },
	{ 0 },
};

const struct daemon_part events_part = {
	.name = "events",
	.modes = MODE_SOFT,
	.commands = commands,
};
