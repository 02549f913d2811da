/* The SMA on a port's mirror, for drivers that pass SMPs up instead of answering them. */
#include "gsad/io/log.h"
#include "gsad/sma/sma.h"
#include "port_keeper.h"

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

static void configure(struct port_keeper *keeper UNUSED, struct port *port, void *state,
		      const struct config_port *config)
{
	struct port_sma *agent = state;
	int err;

	if (!config->sma.hardware || agent->running)
		return;
	err = sma_start(&agent->sma, port);
	if (!err)
		log_notice("%s: answering SMPs, so no subnet manager can start on this port",
			   port->name);
	else if (err != agent->refusal)
		log_warning("%s: not answering SMPs: %s", port->name, refusal_text(err));
	agent->running = !err;
	agent->refusal = err;
}

static void close_port(void *state)
{
	struct port_sma *agent = state;

	if (agent->running)
		sma_stop(&agent->sma);
}

static void add_status(const struct port *port, const void *state, json_t *status)
{
	const struct port_sma *agent = state;

	if (agent->running)
		status_add_class(status, "sma", true, "");
	else if (agent->refusal)
		status_add_class(status, "sma", false, refusal_text(agent->refusal));
	else if (hw_port_link(port)->id.link_layer == LINK_ROCE)
		status_add_class(status, "sma", false, "RoCE has no subnet management");
	else
		status_add_class(status, "sma", false,
				 "the adapter answers; if its driver passes SMPs up, "
				 "set Hardware = yes in [sma]");
	status_add_class(status, "pma", false, "only the adapter can answer it");
}

static const struct port_keeper_ops ops = {
	.state_size = sizeof(struct port_sma),
	.configure = configure,
	.close = close_port,
	.status = add_status,
};

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct port_keeper *keeper = state;

	*keeper = (struct port_keeper){ .daemon = daemon, .ops = &ops };
	return 0;
}

const struct daemon_part hardware_sma_part = {
	.name = "hardware SMA",
	.modes = MODE_HARDWARE,
	.state_size = sizeof(struct port_keeper),
	.start = start,
	PORT_KEEPER_CALLS,
};
