/* P_Key tables that cut a host off from the SA, from all other hosts, or at its own switch port. */
#include <stdlib.h>

#include "checker.h"

/* Its hosts. The manager is left out, being a full member where nobody else is. */
struct partition {
	uint32_t members, full_members;
};

struct survey {
	const struct fabric_port *manager; /* NULL if it is not known */
	struct partition *partitions;
	size_t hosts, lonely;
	struct finding *no_manager, *no_peers;
};

static bool is_judged(const struct checker *checker, const struct survey *survey,
		      const struct fabric_port *port)
{
	return port != survey->manager && port->have & PART_PKEYS && port->peer_port &&
	       port->state == PORT_ACTIVE && fabric_is_host(fabric_node_of(checker->fabric, port));
}

static bool accepts(const struct fabric_port *port, uint16_t pkey)
{
	for (uint16_t i = 0; i < port->pkey_count; i++)
		if (pkey_matches(port->pkeys[i], pkey))
			return true;
	return false;
}

static bool can_talk(const struct fabric_port *a, const struct fabric_port *b)
{
	for (uint16_t i = 0; i < a->pkey_count; i++)
		if (accepts(b, a->pkeys[i]))
			return true;
	return false;
}

static bool is_lonely(const struct survey *survey, const struct fabric_port *port)
{
	for (uint16_t i = 0; i < port->pkey_count; i++) {
		const struct partition *partition =
			&survey->partitions[port->pkeys[i] & PKEY_BASE_MASK];

		if (port->pkeys[i] & PKEY_FULL_MEMBER ? partition->members > 1
						      : partition->full_members > 0)
			return false;
	}
	return true;
}

static void enrol(UNUSED struct checker *checker, struct survey *survey,
		  const struct fabric_port *port)
{
	survey->hosts++;
	for (uint16_t i = 0; i < port->pkey_count; i++) {
		struct partition *partition = &survey->partitions[port->pkeys[i] & PKEY_BASE_MASK];

		if (partition == survey->partitions)
			continue;
		partition->members++;
		partition->full_members += (port->pkeys[i] & PKEY_FULL_MEMBER) != 0;
	}
}

static void count_lonely(UNUSED struct checker *checker, struct survey *survey,
			 const struct fabric_port *port)
{
	survey->lonely += is_lonely(survey, port);
}

/* The first of the host's keys that its switch port would drop, or 0. */
static uint16_t barred_key(const struct fabric_port *port, const struct fabric_port *gate)
{
	if (!(gate->have & PART_PKEYS) || !gate->info ||
	    !(port_info_enforce_inbound(gate->info) || port_info_enforce_outbound(gate->info)))
		return 0;
	for (uint16_t i = 0; i < port->pkey_count; i++)
		if (port->pkeys[i] & PKEY_BASE_MASK &&
		    !accepts(gate, port->pkeys[i] | PKEY_FULL_MEMBER))
			return port->pkeys[i];
	return 0;
}

static void judge_host(struct checker *checker, struct survey *survey,
		       const struct fabric_port *port)
{
	uint16_t barred = barred_key(port, fabric_peer(checker->fabric, port));

	if (survey->manager && !can_talk(port, survey->manager))
		checker_gather(checker, &survey->no_manager, SEVERITY_ERROR, "manager", port);
	/* Where most hosts are limited members, that is the site's policy. */
	else if (is_lonely(survey, port) && 2 * survey->lonely < survey->hosts)
		checker_gather(checker, &survey->no_peers, SEVERITY_ERROR, "alone", port);
	else if (barred)
		finding_advise(
			checker_report_link(
				checker, port, SEVERITY_ERROR, "enforced",
				"the host has P_Key 0x%04x, which the switch port drops", barred),
			"make the subnet manager sweep, and check that the switch has room for all keys");
}

static const struct fabric_port *master_of(const struct fabric *fabric)
{
	for (uint32_t i = 0; i < fabric->manager_count; i++) {
		const struct fabric_manager *manager = &fabric->managers[i];
		const struct fabric_port *port =
			fabric_port_at(fabric, manager->node, manager->port);

		if (manager->state == SM_MASTER && port->have & PART_PKEYS)
			return port;
	}
	return NULL;
}

static void each_host(struct checker *checker, struct survey *survey,
		      void (*visit)(struct checker *, struct survey *, const struct fabric_port *))
{
	fabric_for_each_node(node, checker->fabric)
		fabric_for_each_port(port, node)
			if (is_judged(checker, survey, port))
				visit(checker, survey, port);
}

static void judge_partitions(struct checker *checker)
{
	static const char advice[] =
		"add it to a partition in the subnet manager's partitions.conf";
	struct survey survey = {
		.manager = master_of(checker->fabric),
		.partitions = checker_alloc(checker, PKEY_BASE_MASK + 1, sizeof(struct partition)),
	};

	if (!survey.partitions)
		return;
	each_host(checker, &survey, enrol);
	each_host(checker, &survey, count_lonely);
	each_host(checker, &survey, judge_host);
	free(survey.partitions);

	checker_conclude(checker, survey.no_manager, "no P_Key in common with the subnet manager");
	finding_advise(survey.no_manager, advice);
	checker_conclude(checker, survey.no_peers, "no P_Key that reaches any other host");
	finding_advise(survey.no_peers, advice);
}

const struct check check_pkey = {
	.name = "pkey",
	.needs = PART_PKEYS,
	.run = judge_partitions,
};
