/* The SMA on a port's mirror, for drivers that pass SMPs up instead of answering them. */
#include <stdlib.h>

#include "gsad/daemon/hardware.h"
#include "gsad/io/log.h"
#include "gsad/sma/sma.h"

struct port_sma {
	struct sma sma;
	int refusal;
};

struct hardware_sma {
	struct daemon *daemon;
	struct map ports; /* those on which it is wanted */
};

static const char *refusal_text(int err)
{
	if (err == -EADDRINUSE)
		return "a subnet manager on this port has the SMP methods; the two cannot share it";
	return claim_refusal(err);
}

static void claim(struct port_sma *agent, struct port *port)
{
	int err = sma_start(&agent->sma, port);

	if (!err)
		log_notice("%s: answering SMPs, so no subnet manager can start on this port",
			   port->name);
	else if (err != agent->refusal)
		log_warning("%s: not answering SMPs: %s", port->name, refusal_text(err));
	agent->refusal = err;
}

static void port_added(void *state, struct port *port)
{
	struct hardware_sma *part = state;
	struct config_port config;
	struct port_sma *agent;

	port_config(part->daemon, port, &config);
	if (!config.sma.hardware)
		return;
	agent = calloc(1, sizeof(*agent));
	if (!agent || map_put(&part->ports, (uintptr_t)port, agent)) {
		log_error("%s: not answering SMPs: out of memory", port->name);
		free(agent);
		return;
	}
	claim(agent, port);
}

static void port_removed(void *state, struct port *port)
{
	struct hardware_sma *part = state;
	struct port_sma *agent = map_get(&part->ports, (uintptr_t)port);

	if (!agent)
		return;
	if (!agent->refusal)
		sma_stop(&agent->sma);
	map_remove(&part->ports, (uintptr_t)port);
	free(agent);
}

static void port_status(void *state, const struct port *port, json_t *status)
{
	struct hardware_sma *part = state;
	const struct port_sma *agent = map_get(&part->ports, (uintptr_t)port);

	if (agent)
		status_add_class(status, "sma", !agent->refusal,
				 agent->refusal ? refusal_text(agent->refusal) : "");
	else if (hw_port_link(port)->id.link_layer == LINK_ROCE)
		status_add_class(status, "sma", false, "RoCE has no subnet management");
	else
		status_add_class(status, "sma", false,
				 "the adapter answers; if its driver passes SMPs up, "
				 "set Hardware = yes in [sma]");
	status_add_class(status, "pma", false, "only the adapter can answer it");
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct hardware_sma *part = state;

	part->daemon = daemon;
	return 0;
}

static void stop(void *state)
{
	struct hardware_sma *part = state;

	map_clear(&part->ports);
}

static void reload(void *state)
{
	struct hardware_sma *part = state;
	struct port *port;

	list_for_each(port, &part->daemon->ports, link) {
		struct port_sma *agent = map_get(&part->ports, (uintptr_t)port);

		if (agent && agent->refusal)
			claim(agent, port);
	}
}

const struct daemon_part hardware_sma_part = {
	.name = "hardware SMA",
	.modes = MODE_HARDWARE,
	.state_size = sizeof(struct hardware_sma),
	.start = start,
	.stop = stop,
	.reload = reload,
	.port_added = port_added,
	.port_removed = port_removed,
	.port_status = port_status,
};
