#include "gsad/check/link.h"

#include "gsad/check/verdict.h"

const char link_inactive[] = "not active";

bool link_joins_switches(const struct fabric *fabric, const struct fabric_port *port)
{
	return fabric_is_switch(&fabric->nodes[port->node]) &&
	       fabric_is_switch(&fabric->nodes[port->peer]);
}

bool link_runs_slow(const struct fabric *fabric, const struct fabric_port *port)
{
	return rate_is_below(fabric_link_rate(fabric, port), fabric_link_best_rate(fabric, port));
}

static const char *port_fault(const struct fabric_port *port)
{
	const struct counts *counts = port->counters;

	if (port->silent)
		return "loses requests";
	for (enum counter counter = 0; counts && counter < MAIN_COUNTERS; counter++)
		if (judge_total(counter, counts->values[counter],
				counts->saturated & BIT(counter)) == SEVERITY_ERROR)
			return counter_table[counter].name;
	return port->state && port->state != PORT_ACTIVE ? link_inactive : NULL;
}

const char *link_fault(const struct fabric *fabric, const struct fabric_port *port)
{
	const char *fault = port_fault(port);

	return fault ? fault : port_fault(fabric_peer(fabric, port));
}
