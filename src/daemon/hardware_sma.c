/* The SMA on a port's mirror, for drivers that pass SMPs up instead of answering them. */
#include "gsad/daemon/hardware.h"
#include "gsad/io/log.h"
#include "gsad/sma/sma.h"

struct port_sma {
	struct sma sma;
	bool running;
	int refusal;
};

static const char *refusal_text(int err)
{
	if (err == -EADDRINUSE)
		return "a subnet manager on this port has the SMP methods; the two cannot share it";
	return claim_refusal(err);
}

static void configure_port(void *state UNUSED, const struct daemon_port *port, void *own)
{
	struct port_sma *agent = own;
	int err;

	if (!port->config.sma.hardware || agent->running)
		return;
	err = sma_start(&agent->sma, port->mads);
	if (!err)
		log_notice("%s: answering SMPs, so no subnet manager can start on this port",
			   port->name);
	else if (err != agent->refusal)
		log_warning("%s: not answering SMPs: %s", port->name, refusal_text(err));
	agent->running = !err;
	agent->refusal = err;
}

static void close_port(void *state UNUSED, void *own)
{
	struct port_sma *agent = own;

	if (agent->running)
		sma_stop(&agent->sma);
}

static void add_port_status(const struct daemon_port *port, const void *own, json_t *status)
{
	const struct port_sma *agent = own;

	if (agent->running)
		status_add_class(status, "sma", true, "");
	else if (agent->refusal)
		status_add_class(status, "sma", false, refusal_text(agent->refusal));
	else if (port->hw->id.link_layer == LINK_ROCE)
		status_add_class(status, "sma", false, "RoCE has no subnet management");
	else
		status_add_class(status, "sma", false,
				 "the adapter answers; if its driver passes SMPs up, "
				 "set Hardware = yes in [sma]");
	status_add_class(status, "pma", false, "only the adapter can answer it");
}

const struct daemon_part hardware_sma_part = {
	.name = "hardware SMA",
	.modes = MODE_HARDWARE,
	.port = {
		.state_size = sizeof(struct port_sma),
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
};
