/* A subnet has one master, that all its ports know, and keeps the standbys that it had. */
#include "checker.h"

static const struct fabric_port *port_of(const struct fabric *fabric,
					 const struct fabric_manager *manager)
{
	return fabric_port_at(fabric, manager->node, manager->port);
}

static size_t count_in_state(const struct fabric *fabric, enum sm_state state)
{
	size_t count = 0;

	for (uint32_t i = 0; i < fabric->manager_count; i++)
		count += fabric->managers[i].state == state;
	return count;
}

static void report_none(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	struct finding *finding =
		checker_add(checker, SEVERITY_ERROR, "none", "no subnet manager is master");

	for (uint32_t i = 0; i < fabric->manager_count; i++)
		checker_name_port(checker, finding, port_of(fabric, &fabric->managers[i]));
	for (const struct fabric_gap *gap = fabric->gaps;
	     gap && gap < fabric->gaps + fabric->gap_count; gap++)
		if (gap->part == PART_MANAGERS)
			checker_name_port(checker, finding,
					  fabric_port_at(fabric, gap->node, gap->port));
	if (finding && finding->subjects.count) {
		finding_append(finding, ", though there is one at ");
		checker_list_subjects(checker, finding, 0);
		finding_advise(finding, "read its log, and restart it if it hangs");
	} else {
		finding_advise(finding,
			       "start opensm, or a switch's manager: until then no link comes up");
	}
	checker->unmanaged = finding;
}

static void report_rivals(struct checker *checker, size_t masters)
{
	const struct fabric *fabric = checker->fabric;
	struct finding *finding = checker_add(checker, SEVERITY_ERROR, "masters",
					      "%zu subnet managers are master: ", masters);

	for (uint32_t i = 0; i < fabric->manager_count; i++)
		if (fabric->managers[i].state == SM_MASTER)
			checker_name_port(checker, finding, port_of(fabric, &fabric->managers[i]));
	checker_list_subjects(checker, finding, 0);
	finding_advise(finding, "stop all but one, and give them the same SM_Key and M_Key");
}

/* A port that is not Active has not been told yet, which is the state check's finding. */
static bool is_managed(const struct checker *checker, const struct fabric_port *port)
{
	return port->info && !checker_node_cause(checker, fabric_node_of(checker->fabric, port)) &&
	       (port->number ? port->state == PORT_ACTIVE : port->lid != 0);
}

static void judge_followers(struct checker *checker, const struct fabric_port *master)
{
	struct finding *astray = NULL;
	uint16_t sm_lid = 0;

	fabric_for_each_node(node, checker->fabric) {
		fabric_for_each_end_port(port, node) {
			if (!is_managed(checker, port) ||
			    port_info_sm_lid(port->info) == master->lid)
				continue;
			if (!astray)
				sm_lid = port_info_sm_lid(port->info);
			checker_gather(checker, &astray, SEVERITY_ERROR, "sm-lid", port);
		}
	}
	checker_conclude(checker, astray, "SM LID is %u, but the master is %s at LID %u", sm_lid,
			 port_label(checker->fabric, master).text, master->lid);
	finding_advise(astray,
		       "make the master sweep (SIGHUP to opensm), and look for a second one");
}

static bool manages_now(const struct fabric *fabric, const struct fabric_port *port)
{
	for (uint32_t i = 0; i < fabric->manager_count; i++)
		if (port_of(fabric, &fabric->managers[i]) == port)
			return fabric->managers[i].state >= SM_STANDBY;
	return false;
}

/* A standby that has taken over leaves the subnet without one as well. */
static void judge_standbys(struct checker *checker, const struct fabric *baseline)
{
	if (count_in_state(checker->fabric, SM_STANDBY) >= count_in_state(baseline, SM_STANDBY))
		return;
	for (uint32_t i = 0; i < baseline->manager_count; i++) {
		const struct fabric_manager *manager = &baseline->managers[i];
		const struct fabric_port *old = port_of(baseline, manager);
		struct finding *finding;

		if (manager->state < SM_STANDBY ||
		    manages_now(checker->fabric, match_port_after(&checker->baseline, old)))
			continue;
		finding = checker_add(
			checker, SEVERITY_WARNING, "standby",
			manager->state == SM_STANDBY
				? "the standby subnet manager at %s is gone"
				: "the master at %s is gone, and a standby has taken over",
			port_label(baseline, old).text);
		checker_name_node(finding, fabric_node_of(baseline, old));
		finding_advise(finding, "start it again, so that the master's failure is survived");
	}
}

static void judge_managers(struct checker *checker)
{
	const struct fabric *fabric = checker->fabric;
	size_t masters = count_in_state(fabric, SM_MASTER);

	if (!masters) {
		report_none(checker);
		return;
	}
	if (masters > 1)
		report_rivals(checker, masters);
	for (uint32_t i = 0; masters == 1 && i < fabric->manager_count; i++)
		if (fabric->managers[i].state == SM_MASTER)
			judge_followers(checker, port_of(fabric, &fabric->managers[i]));
	if (checker->input->baseline)
		judge_standbys(checker, checker->input->baseline);
}

const struct check check_manager = {
	.name = "manager",
	.needs = PART_MANAGERS,
	.whole_fabric = true,
	.run = judge_managers,
};
