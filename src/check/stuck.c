/* Links that have trained, but that no manager has made Active. */
#include "checker.h"

static bool waits(const struct fabric_port *port)
{
	return port->state == PORT_INIT || port->state == PORT_ARMED;
}

/* The end that is further from Active, or NULL if the link needs no finding. */
static const struct fabric_port *stuck_end(const struct checker *checker,
					   const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(checker->fabric, port);
	const struct finding *cause = checker_link_cause(checker, port);

	if ((!waits(port) && !waits(peer)) || (cause && !strcmp(cause->check, "duplicate")))
		return NULL;
	return waits(port) && (!waits(peer) || port->state <= peer->state) ? port : peer;
}

static void find_stuck_links(struct checker *checker)
{
	const char *advice =
		checker->unmanaged
			? "it takes a subnet manager to bring that up"
			: "make the subnet manager sweep, and read its log for the reason";
	struct finding *all = NULL;
	size_t count = 0, known = 0, active = 0;

	fabric_for_each_link(port, checker->fabric) {
		count += stuck_end(checker, port) != NULL;
		known += port->state != 0;
		active += port->state == PORT_ACTIVE;
	}
	if (!known && checker->fabric->node_count > 1)
		checker_omit(checker, "links that are not Active", "no PortInfo was read");
	/* Where a dead manager has left the rest running, it matters which links are not. */
	if (!count || (checker->unmanaged && !active))
		return;
	fabric_for_each_link(port, checker->fabric) {
		const struct fabric_port *end = stuck_end(checker, port);

		if (end && count > FEW_FINDINGS)
			checker_gather_link(checker, &all, SEVERITY_ERROR, "stuck", port);
		else if (end)
			finding_advise(checker_report_link(checker, port, SEVERITY_ERROR, "stuck",
							   "is stuck in %s",
							   port_state_name(end->state)),
				       "%s", advice);
	}
	checker_conclude(checker, all, "stuck in Init or Armed");
	finding_advise(all, "%s", advice);
}

const struct check check_stuck = {
	.name = "state",
	.run = find_stuck_links,
};
