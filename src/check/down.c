/* Ports that are down, and show by themselves that they should not be. */
#include "gsad/check/verdict.h"
#include "reading.h"

static void judge_origin(struct checker *checker)
{
	const struct fabric_port *port;

	if (!checker->fabric->node_count)
		return;
	port = fabric_origin(checker->fabric);
	if (!port->number || port->state != PORT_DOWN || checker->fabric->node_count > 1)
		return;
	finding_advise(
		checker_report_link(checker, port, SEVERITY_ERROR, "down",
				    "the local port is Down (%s), so nothing else can be seen",
				    physical_state_name(port->physical_state)),
		"check its cable and its switch, or choose another port with -C and -P");
	checker->blind = true;
}

const struct check check_origin = {
	.name = "state",
	.run = judge_origin,
};

static bool is_down(const struct fabric_port *port)
{
	return port->state == PORT_DOWN && !port->peer_port;
}

static bool was_unused(const struct checker *checker, const struct fabric_port *port)
{
	const struct fabric_port *old = match_port_before(&checker->baseline, port);

	return old && !old->peer_port;
}

/* The finding that explains @port, ready to be continued; or else a new one. */
static struct finding *finding_on(struct checker *checker, const struct fabric_port *port,
				  enum severity severity, const char *kind)
{
	struct finding *finding = checker_port_cause(checker, port);

	if (finding) {
		finding_append(finding, "; ");
		finding->severity = MAX(finding->severity, severity);
		return finding;
	}
	finding = checker_add(checker, severity, kind, "%s", "");
	checker_blame_link(checker, finding, port);
	return finding;
}

static void judge_errors(struct checker *checker, const struct fabric_port *port)
{
	struct reading worst = reading_of_cable(checker, port);
	struct finding *finding;

	/* With the link down, a counter at its ceiling hides nothing. */
	if (!worst.severity || !worst.count)
		return;
	finding = finding_on(checker, port, worst.severity, "down");
	reading_describe_cable(checker, finding, port);
	if (finding)
		finding->counter = counter_table[worst.counter].name;
	if (finding && !finding->advice) {
		finding_append(finding, ", and is down");
		finding_advise(finding,
			       "replace the cable; if the port is unused, reset its counters");
	}
}

static void judge_disabled(struct checker *checker, const struct fabric_port *port,
			   struct finding **unused)
{
	struct finding *finding;

	if (port->physical_state != PHYSICAL_DISABLED || was_unused(checker, port))
		return;
	if (!fabric_port_went_down(port) && !checker_port_cause(checker, port)) {
		checker_gather(checker, unused, SEVERITY_WARNING, "disabled", port);
		return;
	}
	finding = finding_on(checker, port, SEVERITY_ERROR, "disabled");
	finding_append(finding, "%s has been disabled", port_label(checker->fabric, port).text);
	finding_advise(finding, "%sfind out why, and then enable it with ibportstate",
		       finding && finding->advice ? "; for the disabled port, " : "");
}

static void judge_down_ports(struct checker *checker)
{
	struct finding *unused = NULL;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_port(port, node) {
			if (!is_down(port))
				continue;
			judge_errors(checker, port);
			judge_disabled(checker, port, &unused);
		}
	}
	checker_conclude(checker, unused, "disabled");
	finding_advise(unused, "enable with ibportstate what should be in use");
}

const struct check check_down = {
	.name = "state",
	.part = "ports that are down",
	.needs = PART_PORT_INFO,
	.run = judge_down_ports,
};

/* Where there are no tiers to go by, the only two ends that there are belong together. */
static bool join_other_end(struct checker *checker, const struct fabric_port *port)
{
	struct finding *cause = NULL;
	size_t others = 0;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_port(other, node) {
			if (other != port && fabric_port_went_down(other) &&
			    tiers_faces_switch(&checker->tiers, other) && !others++)
				cause = checker_port_cause(checker, other);
		}
	}
	if (others != 1 || !cause)
		return false;
	finding_append(cause, "; %s went down too", port_label(checker->fabric, port).text);
	checker_blame_link(checker, cause, port);
	return true;
}

/* Nothing says what these led to, so they are gathered: most often they have one cause. */
static void judge_dropped_ports(struct checker *checker)
{
	struct finding *to_switches = NULL, *to_hosts = NULL;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_port(port, node) {
			if (!fabric_port_went_down(port) || checker_port_cause(checker, port) ||
			    was_unused(checker, port) || !checker_judges(checker, port))
				continue;
			if (!tiers_faces_switch(&checker->tiers, port))
				checker_gather_link(checker, &to_hosts, SEVERITY_WARNING, "down",
						    port);
			else if (to_switches || !join_other_end(checker, port))
				checker_gather_link(checker, &to_switches, SEVERITY_ERROR, "down",
						    port);
		}
	}
	checker_conclude(checker, to_switches, "went down, where a switch should be");
	finding_advise(to_switches,
		       "look for a dead switch or cable there; --baseline would name it");
	checker_conclude(checker, to_hosts, "went down, where a host should be");
	finding_advise(to_hosts, "unless the host is off, check its cable");
}

const struct check check_dropped = {
	.name = "state",
	.part = "ports that went down",
	.needs = PART_COUNTERS,
	.run = judge_dropped_ports,
};
