/* The CM class and the echo service, on a soft subnet or on each hardware port. */
#include "gsad/hw/echo.h"
#include "gsad/daemon/hardware.h"
#include "gsad/subnet/subnet.h"
#include "parts.h"

struct echo_state {
	struct daemon *daemon;

	struct cm soft_cm;
	struct echo soft_echo;

	struct rdmacm_echo rdmacm;
};

static void configure_port(void *state UNUSED, const struct daemon_port *port, void *own)
{
	struct echo_port *served = own;

	if (!port->hw)
		return;
	if (!served->link)
		echo_port_start(served, port->hw, &port->config.cm);
	/* On a reload too: a module may have been loaded since, or the TCP port freed. */
	served->offer_due = !echo_port_is_offered(served);
}

static void close_port(void *state UNUSED, void *own)
{
	echo_port_stop(own);
}

static void offer_services(void *state)
{
	struct echo_state *echo = state;
	const struct daemon_port *port;

	list_for_each(port, &echo->daemon->ports, link) {
		struct echo_port *served = daemon_port_state(port, &echo_part);

		if (!served || !served->offer_due)
			continue;
		served->offer_due = false;
		echo_port_offer(served, &echo->rdmacm);
	}
	rdmacm_echo_check(&echo->rdmacm);
}

static void add_port_status(const struct daemon_port *port, const void *own, json_t *status)
{
	const struct echo_port *served = own;

	if (!port->hw) {
		status_add_class(status, "cm", true, "");
		status_add_class(status, "echo", true, "private data only");
		return;
	}
	status_add_class(status, "cm", !served->unclaimed, echo_port_describe_class(served));
	status_add_class(status, "echo", echo_port_is_offered(served),
			 echo_port_describe_service(served));
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	const struct config_cm *config = &daemon->config.cm;
	struct echo_state *echo = state;

	echo->daemon = daemon;
	rdmacm_echo_init(&echo->rdmacm, &daemon->loop, (uint16_t)config->echo_port,
			 config->max_connections);
	if (!daemon->subnet)
		return 0;
	if (cm_start(&echo->soft_cm, &daemon->subnet->port, config->max_connections) ||
	    echo_start(&echo->soft_echo, &echo->soft_cm, IP_CM_SERVICE(config->echo_port), NULL))
		return error_set(error, EADDRINUSE, "cannot start the echo service");
	return 0;
}

static void stop(void *state)
{
	struct echo_state *echo = state;

	rdmacm_echo_destroy(&echo->rdmacm);
	echo_stop(&echo->soft_echo);
	cm_stop(&echo->soft_cm);
}

static json_t *service_json(const char *port, const char *via, uint64_t open, uint64_t accepted)
{
	return json_pack("{s:o, s:s, s:o, s:o}", "port", json_text(port, PORT_NAME_SIZE), "via",
			 via, "connections", json_count(open), "accepted", json_count(accepted));
}

static json_t *own_service_json(const char *port, const struct echo *echo)
{
	return service_json(port, "cm", echo->session_count, echo->accepted);
}

/* NULL if the port has no service. */
static json_t *port_service_json(const struct echo_state *echo, const struct daemon_port *port)
{
	const struct echo_port *served = daemon_port_state(port, &echo_part);

	if (!port->hw)
		return own_service_json(port->name, &echo->soft_echo);
	if (!served || !echo_port_is_offered(served))
		return NULL;
	if (!served->offer.echo)
		return own_service_json(port->name, &served->raw.echo);
	return service_json(port->name, "librdmacm", served->offer.sessions_by_peer.total,
			    served->offer.accepted);
}

static void add_status(void *state, json_t *status)
{
	const struct echo_state *echo = state;
	json_t *services = json_array();
	const struct daemon_port *port;

	list_for_each(port, &echo->daemon->ports, link)
		json_array_append_new(services, port_service_json(echo, port));
	json_object_set_new(status, "echo", services);
}

const struct daemon_part echo_part = {
	.name = "echo service",
	.modes = MODE_ANY,
	.state_size = sizeof(struct echo_state),
	.start = start,
	.stop = stop,
	.port = {
		.state_size = sizeof(struct echo_port),
		.without_mads = true,
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
	.ports_scanned = offer_services,
	.status = add_status,
};
