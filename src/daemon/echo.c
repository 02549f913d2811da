/* The CM class and the echo service, on a soft subnet or on each hardware port. */
#include <stdlib.h>

#include "gsad/daemon/hardware.h"
#include "gsad/hw/echo.h"
#include "gsad/io/log.h"
#include "gsad/subnet/subnet.h"

#define SERVES_RAW "gsad holds the class, which locks the kernel's ib_cm out of the device"
#define LEFT_TO_KERNEL "left to the kernel's ib_cm"

struct echo_link {
	struct list node;
	struct hw_link *link;
	struct config_cm config;
	struct raw_echo raw;
	struct rdmacm_offer offer;
	const char *unclaimed;	/* why gsad does not hold the class, or NULL */
	struct error unoffered; /* why there is no service */
};

struct echo_state {
	struct daemon *daemon;

	struct cm soft_cm;
	struct echo soft_echo;

	struct link_follower follower;
	struct list links;
	struct rdmacm_echo rdmacm;
	bool started;
};

static void claim_class(struct echo_link *served)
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

static bool is_offered(const struct echo_link *served)
{
	return served->raw.echo.listener.cm || served->offer.echo;
}

static void offer_service(struct echo_state *echo, struct echo_link *served)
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

/* On a reload too: a module may have been loaded since, or the port freed. */
static void offer_services(void *state)
{
	struct echo_state *echo = state;
	struct echo_link *served;

	list_for_each(served, &echo->links, node)
		if (!is_offered(served))
			offer_service(echo, served);
}

static void link_added(struct link_follower *follower, struct hw_link *link)
{
	struct echo_state *echo = container_of(follower, struct echo_state, follower);
	struct echo_link *served = calloc(1, sizeof(*served));
	struct config_port config;

	if (!served) {
		log_error("%s: no echo service: out of memory", link->name);
		return;
	}
	config_for_port(&echo->daemon->config, link->id.device, link->id.number, &config);
	served->link = link;
	served->config = config.cm;
	list_append(&echo->links, &served->node);
	claim_class(served);
	if (echo->started)
		offer_service(echo, served);
}

static struct echo_link *find_link(struct echo_state *echo, const struct hw_link *link)
{
	struct echo_link *served;

	list_for_each(served, &echo->links, node)
		if (served->link == link)
			return served;
	return NULL;
}

static void link_removed(struct link_follower *follower, struct hw_link *link)
{
	struct echo_link *served =
		find_link(container_of(follower, struct echo_state, follower), link);

	if (!served)
		return;
	raw_echo_stop(&served->raw);
	rdmacm_withdraw(&served->offer);
	list_remove(&served->node);
	free(served);
}

static void scanned(struct link_follower *follower)
{
	rdmacm_echo_check(&container_of(follower, struct echo_state, follower)->rdmacm);
}

static const char *describe_service(const struct echo_link *served)
{
	if (!is_offered(served))
		return served->unoffered.text;
	if (served->offer.echo)
		return "through librdmacm";
	return served->link->verbs
		       ? "on gsad's own CM"
		       : "on gsad's own CM; private data only, for want of a verbs device";
}

static void link_status(struct link_follower *follower, const struct hw_link *link, json_t *status)
{
	const struct echo_link *served =
		find_link(container_of(follower, struct echo_state, follower), link);

	if (!served)
		return;
	status_add_class(status, "cm", !served->unclaimed,
			 served->unclaimed ? served->unclaimed : SERVES_RAW);
	status_add_class(status, "echo", is_offered(served), describe_service(served));
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	const struct config_cm *config = &daemon->config.cm;
	struct echo_state *echo = state;

	echo->daemon = daemon;
	list_init(&echo->links);
	rdmacm_echo_init(&echo->rdmacm, &daemon->loop, (uint16_t)config->echo_port,
			 config->max_connections);
	if (!daemon->subnet) {
		echo->follower.added = link_added;
		echo->follower.removed = link_removed;
		echo->follower.scanned = scanned;
		echo->follower.status = link_status;
		hardware_follow(daemon, &echo->follower);
		/* After all claims, since librdmacm loads ib_cm, which takes whatever is free. */
		offer_services(echo);
		echo->started = true;
		return 0;
	}
	if (cm_start(&echo->soft_cm, &daemon->subnet->port, config->max_connections) ||
	    echo_start(&echo->soft_echo, &echo->soft_cm, IP_CM_SERVICE(config->echo_port), NULL))
		return error_set(error, EADDRINUSE, "cannot start the echo service");
	return 0;
}

static void stop(void *state)
{
	struct echo_state *echo = state;

	hardware_unfollow(echo->daemon, &echo->follower);
	rdmacm_echo_destroy(&echo->rdmacm);
	echo_stop(&echo->soft_echo);
	cm_stop(&echo->soft_cm);
}

static void port_status(void *state, const struct port *port, json_t *status)
{
	struct echo_state *echo = state;

	if (!echo->daemon->subnet) {
		link_status(&echo->follower, hw_port_link(port), status);
		return;
	}
	status_add_class(status, "cm", true, "");
	status_add_class(status, "echo", true, "private data only");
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

static void status(void *state, json_t *status)
{
	struct echo_state *echo = state;
	json_t *services = json_array();
	const struct echo_link *served;

	if (echo->daemon->subnet)
		json_array_append_new(services, own_service_json(echo->daemon->subnet->port.name,
								 &echo->soft_echo));
	list_for_each(served, &echo->links, node) {
		const struct rdmacm_offer *offer = &served->offer;
		const char *name = served->link->name;

		if (offer->echo)
			json_array_append_new(services,
					      service_json(name, "librdmacm", offer->session_count,
							   offer->accepted));
		else if (is_offered(served))
			json_array_append_new(services, own_service_json(name, &served->raw.echo));
	}
	json_object_set_new(status, "echo", services);
}

const struct daemon_part echo_part = {
	.name = "echo",
	.modes = MODE_ANY,
	.state_size = sizeof(struct echo_state),
	.start = start,
	.stop = stop,
	.reload = offer_services,
	.status = status,
	.port_status = port_status,
};
