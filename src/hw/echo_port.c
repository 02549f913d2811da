/* Decides how a port serves the echo, and says why if it does not. */
#include "gsad/hw/claim.h"
#include "gsad/hw/echo.h"
#include "gsad/io/log.h"

#define SERVES_RAW "gsad holds the class, which locks the kernel's ib_cm out of the device"
#define LEFT_TO_KERNEL "left to the kernel's ib_cm"

void echo_port_start(struct echo_port *served, struct hw_link *link, const struct config_cm *config)
{
	int err;

	served->link = link;
	served->config = *config;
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

bool echo_port_is_offered(const struct echo_port *served)
{
	return served->raw.echo.listener.cm || served->offer.echo;
}

void echo_port_offer(struct echo_port *served, struct rdmacm_echo *rdmacm)
{
	if (!served->config.echo)
		error_format(&served->unoffered, "off; set Echo = yes in [cm]");
	else if (!served->unclaimed)
		raw_echo_listen(&served->raw, rdmacm->tcp_port);
	else if (hw_is_attached())
		error_format(&served->unoffered,
			     "a soft subnet has no librdmacm; set TakeClass = yes in [cm]");
	else
		rdmacm_offer(rdmacm, &served->offer, served->link, &served->unoffered);

	if (served->config.echo && !echo_port_is_offered(served))
		log_warning("%s: no echo service: %s", served->link->name, served->unoffered.text);
}

void echo_port_stop(struct echo_port *served)
{
	raw_echo_stop(&served->raw);
	rdmacm_withdraw(&served->offer);
}

const char *echo_port_describe_class(const struct echo_port *served)
{
	return served->unclaimed ?: SERVES_RAW;
}

const char *echo_port_describe_service(const struct echo_port *served)
{
	if (!echo_port_is_offered(served))
		return served->unoffered.text;
	if (served->offer.echo)
		return "through librdmacm";
	return served->link->verbs
		       ? "on gsad's own CM"
		       : "on gsad's own CM; private data only, for want of a verbs device";
}
