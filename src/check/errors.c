/* Error counters: those that blame a cable, and those that show a fault somewhere else. */
#include "gsad/check/verdict.h"
#include "reading.h"

static void advise(struct finding *finding, const struct reading *worst)
{
	if (worst->basis == READING_STEADY || (worst->saturated && !worst->count))
		finding_advise(finding, "reset the counters with perfquery -R, and check again");
	else
		finding_advise(finding, "%s", cause_advice(counter_table[worst->counter].cause));
}

/* The far end of @port may be silent. */
static bool judge_cable(struct checker *checker, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(checker->fabric, port);
	struct reading near = reading_of_cable(checker, port);
	struct reading far = peer ? reading_of_cable(checker, peer) : (struct reading){ 0 };
	const struct reading *worst = far.severity > near.severity ? &far : &near;
	struct finding *finding;

	if (!worst->severity)
		return false;
	finding = checker_add(checker, worst->severity, NULL,
			      "%s: ", link_label(checker->fabric, port).text);
	if (finding)
		finding->counter = counter_table[worst->counter].name;
	if (near.severity)
		reading_describe_cable(checker, finding, port);
	if (near.severity && far.severity)
		finding_append(finding, "; ");
	if (far.severity)
		reading_describe_cable(checker, finding, peer);
	if (port->silent)
		finding_append(finding, ", and loses requests");
	checker_blame_link(checker, finding, port);
	advise(finding, worst);
	return true;
}

/* One finding for all ports, since none of them is the place to go. */
static void judge_symptom(struct checker *checker, enum counter counter)
{
	struct reading worst = { 0 };
	struct finding *finding = NULL;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_port(port, node) {
			struct reading reading = reading_judge(checker, port, counter);

			if (!reading.severity || !port->peer_port ||
			    checker_link_cause(checker, port))
				continue;
			checker_gather(checker, &finding, SEVERITY_WARNING, NULL, port);
			if (reading.count > worst.count)
				worst = reading;
		}
	}
	if (!finding)
		return;
	finding->counter = counter_table[counter].name;
	checker_conclude(checker, finding, "%s", "");
	reading_describe(finding, &worst);
	finding_append(finding, "%s", finding->subjects.count > 1 ? " at the worst" : "");
	finding_advise(finding, "%s", cause_advice(counter_table[counter].cause));
}

static void judge_cables(struct checker *checker)
{
	bool bad_cable = false;

	fabric_for_each_node(node, checker->fabric)
		fabric_for_each_port(port, node)
			if (fabric_starts_link(port) ||
			    (!port->peer_port && port->state != PORT_DOWN))
				bad_cable |= judge_cable(checker, port);
	for (enum counter counter = 0; counter < MAIN_COUNTERS; counter++) {
		enum counter_cause cause = counter_table[counter].cause;

		if (cause == CAUSE_CONFIGURATION || (cause == CAUSE_UPSTREAM && !bad_cable))
			judge_symptom(checker, counter);
	}
}

const struct check check_errors = {
	.name = "errors",
	.needs = PART_COUNTERS,
	.run = judge_cables,
};
