/* Routes that do not arrive. */
#include <inttypes.h>
#include <stdlib.h>

#include "checker.h"

/* More faults of one kind than this have a common cause, most likely. */
#define MAX_SEPARATE 4
#define HOPS_SHOWN 6

/* Faults of one kind that make one finding. */
struct group {
	struct route_fault *const *faults;
	size_t count;

	uint64_t routes;
	uint64_t lids[DIV_ROUND_UP(LID_UNICAST_MAX + 1, 64)]; /* a bit for each */
	const struct fabric_port *target;		      /* one that is not reached */
	uint32_t target_count;
};

static const struct route_graph *graph_of(const struct checker *checker)
{
	return &checker->judged->graph;
}

static const struct fabric_port *port_of(const struct checker *checker,
					 const struct route_fault *fault)
{
	return graph_of(checker)->channels[fault->channel].port;
}

/* The group's next destination above *@lid. Switches count only where no host suffers. */
static const struct fabric_port *next_target(const struct checker *checker,
					     const struct group *group, uint16_t *lid)
{
	const struct route_graph *graph = graph_of(checker);
	const struct fabric_port *last = route_destination(graph, *lid);

	while (++*lid < graph->lid_end) {
		const struct fabric_port *port = group->lids[*lid / 64] & BIT(*lid % 64)
							 ? route_destination(graph, *lid)
							 : last;

		if (port != last && (!group->routes || route_is_host_port(graph, port)))
			return port;
	}
	return NULL;
}

static void add_up(const struct checker *checker, struct group *group)
{
	const struct fabric_port *target;

	for (size_t i = 0; i < group->count; i++) {
		const struct route_fault *fault = group->faults[i];

		group->routes += fault->routes;
		for (uint32_t j = 0; j < fault->lid_count; j++)
			group->lids[fault->lids[j] / 64] |= BIT(fault->lids[j] % 64);
	}
	for (uint16_t lid = 0; (target = next_target(checker, group, &lid)); group->target_count++)
		group->target = target;
}

static void append_targets(const struct checker *checker, struct finding *finding,
			   const struct group *group)
{
	if (group->target_count == 1)
		finding_append(finding, "%s",
			       node_label(fabric_node_of(checker->fabric, group->target)).text);
	else
		finding_append(finding, "%u %s", group->target_count,
			       group->routes ? "hosts" : "switches");
}

static void add_affected(const struct checker *checker, struct finding *finding,
			 const struct group *group)
{
	const struct fabric_port *target;

	for (uint16_t lid = 0; group->routes && (target = next_target(checker, group, &lid));) {
		const struct fabric_node *node = fabric_node_of(checker->fabric, target);

		finding_add_affected(finding, node->guid, WHOLE_NODE, fabric_node_name(node));
	}
}

static void name_places(const struct checker *checker, struct finding *finding,
			const struct group *group)
{
	for (size_t i = 0; i < group->count; i++)
		checker_name_port(checker, finding, port_of(checker, group->faults[i]));
	checker_list_subjects(checker, finding, 0);
}

static void tell_missing(const struct checker *checker, struct finding *finding,
			 const struct group *group)
{
	finding_append(finding, " at ");
	name_places(checker, finding, group);
	finding_advise(finding, SWEEP_ADVICE);
}

static void tell_dead(const struct checker *checker, struct finding *finding,
		      const struct group *group)
{
	finding_append(finding, " lead into %s: ",
		       group->count == 1 ? "a link that is not Active"
					 : "links that are not Active");
	name_places(checker, finding, group);
	finding_advise(finding,
		       "the subnet manager has not routed around this: see that one is running");
}

static void tell_strays(const struct checker *checker, struct finding *finding,
			const struct group *group)
{
	finding_append(finding, " end at the wrong host, through ");
	name_places(checker, finding, group);
	finding_advise(finding, "a cable or a LID has changed since the last sweep: " SWEEP_ADVICE);
}

static void tell_loop(const struct checker *checker, struct finding *finding,
		      const struct group *group)
{
	const struct route_graph *graph = graph_of(checker);
	const struct route_fault *first = group->faults[0];
	uint32_t exit = first->channel, hops = 0;

	finding_append(finding, " run in a forwarding loop: ");
	do {
		const struct fabric_port *port = graph->channels[exit].port;

		checker_name_port(checker, finding, port);
		if (++hops <= HOPS_SHOWN)
			finding_append(finding, "%s > ", port_label(checker->fabric, port).text);
		exit = route_exit(graph, port->peer, first->lids[0]);
	} while (exit != first->channel);
	finding_append(finding, "%s%s", hops > HOPS_SHOWN ? "... > " : "",
		       node_label(fabric_node_of(checker->fabric, port_of(checker, first))).text);
	if (group->count > 1)
		finding_append(finding, ", and in %zu more", group->count - 1);
	for (size_t i = 1; i < group->count; i++)
		checker_name_port(checker, finding, port_of(checker, group->faults[i]));
	finding_advise(finding, SWEEP_ADVICE);
}

static const struct {
	const char *name;
	const char *opening;
	void (*tell)(const struct checker *checker, struct finding *finding,
		     const struct group *group);
} kinds[] = {
	[ROUTE_NO_ENTRY] = { "unreachable", "there is no route to ", tell_missing },
	[ROUTE_DEAD_PORT] = { "stale", "routes to ", tell_dead },
	[ROUTE_STRAYS] = { "astray", "routes to ", tell_strays },
	[ROUTE_LOOPS] = { "loop", "routes to ", tell_loop },
};

static void report(struct checker *checker, struct route_fault *const *faults, size_t count)
{
	struct group group = { .faults = faults, .count = count };
	enum route_end end = faults[0]->end;
	struct finding *finding;

	add_up(checker, &group);
	finding = checker_add(checker, group.routes ? SEVERITY_ERROR : SEVERITY_WARNING,
			      kinds[end].name, "%s", kinds[end].opening);
	append_targets(checker, finding, &group);
	kinds[end].tell(checker, finding, &group);
	if (group.routes)
		finding_append(finding, " (%" PRIu64 " of %" PRIu64 " routes fail)", group.routes,
			       checker->judged->routes);
	if (group.target_count == 1)
		checker_name_node(finding, fabric_node_of(checker->fabric, group.target));
	else
		add_affected(checker, finding, &group);
}

/* Dead ports have one cause wherever they lead, and other faults if they cost the same LIDs. */
static int compare_causes(const struct route_fault *a, const struct route_fault *b)
{
	if (a->end != b->end || a->end == ROUTE_DEAD_PORT)
		return (int)a->end - (int)b->end;
	if (a->lid_count != b->lid_count)
		return a->lid_count > b->lid_count ? -1 : 1;
	return memcmp(a->lids, b->lids, a->lid_count * sizeof(*a->lids));
}

static int compare_faults(const void *first, const void *second)
{
	const struct route_fault *a = *(struct route_fault *const *)first;
	const struct route_fault *b = *(struct route_fault *const *)second;

	return compare_causes(a, b) ?: (a->channel > b->channel) - (a->channel < b->channel);
}

static size_t same_cause_run(struct route_fault *const *faults, size_t count)
{
	size_t length = 1;

	while (length < count && !compare_causes(faults[0], faults[length]))
		length++;
	return length;
}

/* Reports those of the first one's kind, and returns how many they are. */
static size_t report_kind(struct checker *checker, struct route_fault *const *faults, size_t count)
{
	size_t end = 0, causes = 0;

	for (; end < count && faults[end]->end == faults[0]->end; causes++)
		end += same_cause_run(faults + end, count - end);
	for (size_t first = 0, length; first < end; first += length) {
		length = causes > MAX_SEPARATE ? end : same_cause_run(faults + first, end - first);
		report(checker, faults + first, length);
	}
	return end;
}

/* An error about the link or the switch says where to go already. */
static bool is_explained(const struct checker *checker, const struct route_fault *fault)
{
	static const char effect[] = "; routes fail there";
	const struct fabric_port *port = port_of(checker, fault);
	struct finding *cause =
		fault->end == ROUTE_DEAD_PORT
			? checker_link_cause(checker, port)
			: checker_node_cause(checker, fabric_node_of(checker->fabric, port));

	if (!cause || cause->severity != SEVERITY_ERROR)
		return false;
	if (fault->routes && cause->text && !strstr(cause->text, effect))
		finding_append(cause, effect);
	return true;
}

static void judge_routes(struct checker *checker)
{
	const struct route_survey *survey = checker->judged;
	struct route_fault **faults = checker_alloc(checker, survey->fault_count, sizeof(*faults));
	size_t count = 0;

	if (!faults)
		return;
	for (uint32_t i = 0; i < survey->fault_count; i++)
		if (!is_explained(checker, survey->faults[i]))
			faults[count++] = survey->faults[i];
	qsort(faults, count, sizeof(*faults), compare_faults);
	for (size_t done = 0; done < count;)
		done += report_kind(checker, faults + done, count - done);
	free(faults);

	if (!survey->graph.lid_end)
		checker_omit(checker, NULL, "no port has a LID");
	if (survey->ends[ROUTE_UNKNOWN])
		checker_omit(checker, "some routes",
			     "they cross a switch whose table was not read");
	if (adaptive_switch_count(checker->fabric))
		checker_omit(checker, "adaptive routes",
			     "adaptive routing is on, and the tables show only one of the ways");
}

/* The survey has only the routes that are in scope. */
const struct check check_route = {
	.name = "route",
	.needs = PART_LFT,
	.whole_fabric = true,
	.run = judge_routes,
};
