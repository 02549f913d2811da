/* The CM class and the echo service, on a soft subnet or on each hardware port. */
#include "gsad/hw/echo.h"
#include "gsad/daemon/hardware.h"
#include "gsad/io/log.h"
#include "gsad/subnet/subnet.h"
#include "parts.h"

#define SERVES_RAW "gsad holds the class, which locks the kernel's ib_cm out of the device"
#define LEFT_TO_KERNEL "left to the kernel's ib_cm"

struct echo_port {
	struct hw_link *link; /* NULL on a soft subnet */
	struct config_cm config;
	struct raw_echo raw;
	struct rdmacm_offer offer;
	bool offer_due;
	const char *unclaimed;	/* why gsad does not hold the class, or NULL */
	struct error unoffered; /* why there is no service */
};

struct echo_state {
	struct daemon *daemon;

	struct cm soft_cm;
	struct echo soft_echo;

	struct rdmacm_echo rdmacm;
};

static void claim_class(struct echo_port *served)
{
	struct hw_link *link = served->link;
	int err;

	served->unclaimed = link->port ? LEFT_TO_KERNEL : "the port has no MADs";
	if (!served->config.take_class || !link->port)
		return;
	err = raw_echo_claim(&served->raw, link, served->config.max_connections);
	if (!err) {
		served->unclaimed = NULL;
		log_notice("%s: CM: %s", link->name, SERVES_RAW);
		return;
	}
	served->unclaimed = err == -EADDRINUSE
				    ? "the kernel's ib_cm or another program owns the class"
				    : claim_refusal(err);
	log_warning("%s: not taking CM: %s%s", link->name, served->unclaimed,
		    served->config.echo ? "; the echo service listens through librdmacm" : "");
}

static bool is_offered(const struct echo_port *served)
{
	return served->raw.echo.listener.cm || served->offer.echo;
}

static void offer_service(struct echo_state *echo, struct echo_port *served)
{
	if (!served->config.echo)
		error_format(&served->unoffered, "off; set Echo = yes in [cm]");
	else if (!served->unclaimed)
		raw_echo_listen(&served->raw, echo->rdmacm.tcp_port);
	else if (hw_is_attached())
		error_format(&served->unoffered,
			     "a soft subnet has no librdmacm; set TakeClass = yes in [cm]");
	else
		rdmacm_offer(&echo->rdmacm, &served->offer, served->link, &served->unoffered);

	if (served->config.echo && !is_offered(served))
		log_warning("%s: no echo service: %s", served->link->name, served->unoffered.text);
}

static void configure_port(void *state UNUSED, const struct daemon_port *port, void *own)
{
	struct echo_port *served = own;

	if (!port->hw)
		return;
	if (!served->link) {
		served->link = port->hw;
		served->config = port->config.cm;
		claim_class(served);
	}
	/* On a reload too: a module may have been loaded since, or the TCP port freed. */
	served->offer_due = !is_offered(served);
}

static void close_port(void *state UNUSED, void *own)
{
	struct echo_port *served = own;

	raw_echo_stop(&served->raw);
	rdmacm_withdraw(&served->offer);
}

/* After all claims, since librdmacm loads ib_cm, which takes whatever is free. */
static void offer_services(void *state)
{
	struct echo_state *echo = state;
	const struct daemon_port *port;

	list_for_each(port, &echo->daemon->ports, link) {
		struct echo_port *served = daemon_port_state(port, &echo_part);

		if (!served || !served->offer_due)
			continue;
		served->offer_due = false;
		offer_service(echo, served);
	}
	rdmacm_echo_check(&echo->rdmacm);
}

static const char *describe_service(const struct echo_port *served)
{
	if (!is_offered(served))
		return served->unoffered.text;
	if (served->offer.echo)
		return "through librdmacm";
	return served->link->verbs
		       ? "on gsad's own CM"
		       : "on gsad's own CM; private data only, for want of a verbs device";
}

static void add_port_status(const struct daemon_port *port, const void *own, json_t *status)
{
	const struct echo_port *served = own;

	if (!port->hw) {
		status_add_class(status, "cm", true, "");
		status_add_class(status, "echo", true, "private data only");
		return;
	}
	status_add_class(status, "cm", !served->unclaimed,
			 served->unclaimed ? served->unclaimed : SERVES_RAW);
	status_add_class(status, "echo", is_offered(served), describe_service(served));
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
	if (!served || !is_offered(served))
		return NULL;
	if (!served->offer.echo)
		return own_service_json(port->name, &served->raw.echo);
	return service_json(port->name, "librdmacm", served->offer.session_count,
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
