#include "port_keeper.h"

#include <stdlib.h>

#include "gsad/io/log.h"

void *port_keeper_state(const struct port_keeper *keeper, const struct port *port)
{
	return map_get(&keeper->states, (uintptr_t)port);
}

static void configure(struct port_keeper *keeper, struct port *port)
{
	void *state = port_keeper_state(keeper, port);
	struct config_port config;

	if (!state)
		return;
	port_config(keeper->daemon, port, &config);
	keeper->ops->configure(keeper, port, state, &config);
}

void port_keeper_reload(void *part_state)
{
	struct port_keeper *keeper = part_state;
	struct port *port;

	list_for_each(port, &keeper->daemon->ports, link)
		configure(keeper, port);
}

void port_keeper_add(void *part_state, struct port *port)
{
	struct port_keeper *keeper = part_state;
	void *state = calloc(1, keeper->ops->state_size);

	if (!state || map_put(&keeper->states, (uintptr_t)port, state)) {
		log_error("%s: out of memory, so some classes are not served", port->name);
		free(state);
		return;
	}
	configure(keeper, port);
}

void port_keeper_remove(void *part_state, struct port *port)
{
	struct port_keeper *keeper = part_state;
	void *state = port_keeper_state(keeper, port);

	if (!state)
		return;
	keeper->ops->close(state);
	free(state);
	map_remove(&keeper->states, (uintptr_t)port);
	if (!keeper->states.count)
		map_clear(&keeper->states);
}

void port_keeper_status(void *part_state, const struct port *port, json_t *status)
{
	const struct port_keeper *keeper = part_state;
	const void *state = port_keeper_state(keeper, port);

	if (state)
		keeper->ops->status(port, state, status);
}
