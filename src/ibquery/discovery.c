#include "discovery.h"

#include <stdlib.h>
#include <unistd.h>

#include "diagnose.h"
#include "window.h"

/*
 * For how long a first request to a node keeps its place in the window. Later ones keep it for a
 * whole timeout: a node that has answered once is more likely busy than dead.
 */
#define FIRST_CONTACT_PATIENCE (20 * MILLISECOND)
#define PROGRESS_INTERVAL (100 * MILLISECOND)
#define CLEAR_LINE "\r\033[K"
/* Far more than 49,151 LIDs can serve; only a device that invents GUIDs gets here. */
#define MAX_NODES (1 << 18)

struct walk {
	struct window window;
	struct discovery *found;
	struct map by_guid;
	struct timer progress;
	bool progress_shown;
};

/* A kind of request, about one port. take() returns 0 or -ENOMEM. */
struct step {
	const char *request;
	uint16_t attribute;
	bool counters; /* for the performance agent; the others are SMPs */
	int (*take)(struct walk *walk, struct found_port *port, const uint8_t *data);
};

static const struct step probe, describe, read_switch, read_port, read_mellanox;
static const struct step read_abilities, read_counters, read_extended;

static int queue(struct walk *walk, const struct step *step, struct found_port *port)
{
	return window_add(&walk->window, (struct job){ port, step });
}

/* Makes room for one more. The capacity is the next power of two. */
static void *grow(void *items, size_t count, size_t size)
{
	return count & (count - 1) ? items : reallocarray(items, MAX(2 * count, 1), size);
}

static int note_problem(struct walk *walk, const struct step *step, const struct found_port *port,
			const char *reason)
{
	struct discovery *found = walk->found;
	struct problem *problem = grow(found->problems, found->problem_count, sizeof(*problem));

	if (!problem)
		return -ENOMEM;
	found->problems = problem;
	problem += found->problem_count++;
	*problem =
		(struct problem){ port, port->node->route, step->request, reason, step == &probe };
	if (problem->beyond)
		dr_path_extend(&problem->route, port->number);
	return 0;
}

static struct found_node *node_from(const uint8_t *info, const struct dr_path *route)
{
	uint8_t port_count = node_info_port_count(info);
	struct found_node *node =
		calloc(1, sizeof(*node) + (port_count + 1) * sizeof(node->ports[0]));

	if (!node)
		return NULL;
	node->type = node_info_node_type(info);
	node->port_count = port_count;
	node->guid = node_info_node_guid(info);
	node->route = *route;
	memcpy(node->info, info, NODE_INFO_SIZE);
	for (unsigned int number = 0; number <= port_count; number++)
		node->ports[number] =
			(struct found_port){ .node = node, .number = (uint8_t)number };
	return node;
}

static struct found_node *add_node(struct walk *walk, const uint8_t *info,
				   const struct dr_path *route)
{
	struct discovery *found = walk->found;
	struct found_node **nodes = grow(found->nodes, found->node_count, sizeof(*nodes));
	struct found_node *node;

	if (!nodes)
		return NULL;
	found->nodes = nodes;
	node = node_from(info, route);
	if (!node)
		return NULL;
	nodes[found->node_count++] = node;
	if (map_put(&walk->by_guid, node->guid, node) || queue(walk, &describe, node->ports))
		return NULL;
	if (node->type != NODE_SWITCH)
		return node;
	node->ports[0].guid = node_info_port_guid(info);
	return queue(walk, &read_switch, node->ports) || queue(walk, &read_port, node->ports)
		       ? NULL
		       : node;
}

/* Of a switch, all ports are read anyway. */
static int reach_port(struct walk *walk, struct found_port *port, const uint8_t *info)
{
	if (port->node->type == NODE_SWITCH || port->guid)
		return 0;
	port->guid = node_info_port_guid(info);
	return queue(walk, &read_port, port);
}

static bool makes_sense(const uint8_t *info, bool over_a_link)
{
	uint8_t type = node_info_node_type(info), port = node_info_local_port(info);

	return type >= NODE_ADAPTER && type <= NODE_ROUTER && node_info_node_guid(info) &&
	       node_info_port_count(info) && node_info_port_count(info) <= NODE_MAX_PORTS &&
	       port <= node_info_port_count(info) &&
	       (port || (type == NODE_SWITCH && !over_a_link));
}

/* Whether @info, which came from behind @from, cannot be that of the @known node. */
static bool contradicts(const struct found_node *known, const uint8_t *info,
			const struct found_port *from)
{
	const struct found_port *port;

	if (known->type != node_info_node_type(info) ||
	    known->port_count != node_info_port_count(info))
		return true;
	port = &known->ports[node_info_local_port(info)];
	return port == from || (port->peer && port->peer != from);
}

static int take_node(struct walk *walk, struct found_port *from, const uint8_t *info)
{
	struct found_node *node = map_get(&walk->by_guid, node_info_node_guid(info));
	struct dr_path route = from->node->route;
	struct found_port *port;

	if (!makes_sense(info, true))
		return note_problem(walk, &probe, from, "an impossible answer");
	if (node && contradicts(node, info, from))
		return note_problem(walk, &probe, from, "a GUID that another node has too");
	if (from->peer)
		return 0; /* found from the other side meanwhile */
	if (!node && walk->found->node_count == MAX_NODES)
		return note_problem(walk, &probe, from, "too many nodes");

	dr_path_extend(&route, from->number);
	if (!node)
		node = add_node(walk, info, &route);
	if (!node)
		return -ENOMEM;
	port = &node->ports[node_info_local_port(info)];
	port->peer = from;
	from->peer = port;
	walk->found->link_count++;
	return reach_port(walk, port, info);
}

static int take_description(struct walk *walk UNUSED, struct found_port *port, const uint8_t *text)
{
	memcpy(port->node->description, text, NODE_DESCRIPTION_SIZE);
	return 0;
}

static int take_switch(struct walk *walk UNUSED, struct found_port *port, const uint8_t *info)
{
	port->node->enhanced_port0 = switch_info_enhanced_port0(info);
	return 0;
}

/* Port 0 comes first, because it says how to read the others' speeds. */
static int queue_switch_ports(struct walk *walk, struct found_node *node)
{
	int err = 0;

	for (unsigned int number = 1; !err && number <= node->port_count; number++)
		err = queue(walk, &read_port, &node->ports[number]);
	return err;
}

static void keep_port_info(struct found_port *port, const uint8_t *info,
			   const uint8_t *end_port_info)
{
	uint32_t capabilities = port_info_capabilities(end_port_info);

	port->state = port_info_state(info);
	port->physical_state = port_info_physical_state(info);
	port->lid = lid_is_unicast(port_info_lid(info)) ? port_info_lid(info) : 0;
	port->lmc = port_info_lmc(info);
	if (!end_port_of(port)->state || port->state <= PORT_DOWN)
		return;

	port->rate = port_info_rate(info, end_port_info, 0);
	port->widths = port_info_width_supported(info);
	port->speeds.base = port_info_speed_supported(info);
	if (capabilities & CAP_EXTENDED_SPEEDS)
		port->speeds.extended = port_info_speed_ext_supported(info);
	if (capabilities & CAP_CAPABILITIES2 &&
	    port_info_capabilities2(end_port_info) & CAP2_EXTENDED_SPEEDS2)
		port->speeds.extended2 = port_info_speed_ext2_supported(info);
}

static int take_port(struct walk *walk, struct found_port *port, const uint8_t *info)
{
	struct found_node *node = port->node;
	bool on_switch = node->type == NODE_SWITCH;

	keep_port_info(port, info, port->number && on_switch ? node->port0_info : info);
	if (!port->number) {
		memcpy(node->port0_info, info, SMP_DATA_SIZE);
		return queue_switch_ports(walk, node);
	}
	if (port->state <= PORT_DOWN)
		return 0;
	if (may_be_fdr10(node->info, port->rate) && queue(walk, &read_mellanox, port))
		return -ENOMEM;
	/* Only switches forward, and we can send from our own port alone. */
	if (port->peer || (!on_switch && port != walk->found->origin))
		return 0;
	if (node->route.hops == DR_PATH_MAX_HOPS)
		return note_problem(walk, &probe, port, "too far for a directed route");
	return queue(walk, &probe, port);
}

static int take_mellanox(struct walk *walk UNUSED, struct found_port *port, const uint8_t *info)
{
	port->speeds.mellanox = mellanox_port_info_speed_supported(info);
	if (speed_in((struct speed_bits){ .mellanox = mellanox_port_info_speed_active(info) },
		     SPEED_FDR10))
		port->rate.speed = SPEED_FDR10;
	return 0;
}

static int take_abilities(struct walk *walk, struct found_port *end_port, const uint8_t *response)
{
	struct found_node *node = end_port->node;
	int err = 0;

	node->abilities = pma_abilities_of(response);
	for (unsigned int number = 1; !err && number <= node->port_count; number++)
		if (end_port_of(&node->ports[number]) == end_port &&
		    node->ports[number].state > PORT_DOWN)
			err = queue(walk, &read_counters, &node->ports[number]);
	return err;
}

static int take_counters(struct walk *walk, struct found_port *port, const uint8_t *response)
{
	port->counts = calloc(1, sizeof(*port->counts));
	if (!port->counts)
		return -ENOMEM;
	counts_take(port->counts, port->node->abilities, response);
	return pma_has_extended(port->node->abilities) ? queue(walk, &read_extended, port) : 0;
}

static int take_extended(struct walk *walk UNUSED, struct found_port *port, const uint8_t *response)
{
	counts_take_extended(port->counts, port->node->abilities, response);
	return 0;
}

/* clang-format off */
static const struct step
	probe = { "NodeInfo", UMAD_SM_ATTR_NODE_INFO, false, take_node },
	describe = { "NodeDescription", UMAD_SM_ATTR_NODE_DESC, false, take_description },
	read_switch = { "SwitchInfo", UMAD_SM_ATTR_SWITCH_INFO, false, take_switch },
	read_port = { "PortInfo", UMAD_SM_ATTR_PORT_INFO, false, take_port },
	read_mellanox = { "MellanoxPortInfo", UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, false, take_mellanox },
	read_abilities = { "ClassPortInfo", UMAD_ATTR_CLASS_PORT_INFO, true, take_abilities },
	read_counters = { "PortCounters", PMA_PORT_COUNTERS, true, take_counters },
	read_extended = { "PortCountersExtended", PMA_PORT_COUNTERS_EXTENDED, true, take_extended };
/* clang-format on */

static bool prepare(struct window *window, struct job job, struct transaction *request,
		    uint64_t *patience)
{
	const struct found_port *port = job.port;
	struct destination to = { .route = port->node->route };
	bool first_contact = job.step == &probe || job.step == &read_abilities;

	if (job.step == &probe && (port->peer || !dr_path_extend(&to.route, port->number)))
		return false;
	if (job.step->counters)
		pma_prepare(window->query, request, end_port_of(port)->lid, job.step->attribute,
			    port->number);
	else
		smp_prepare(window->query, request, &to, job.step->attribute,
			    job.step == &probe ? 0 : port->number);
	*patience = first_contact ? FIRST_CONTACT_PATIENCE : request->policy.timeout;
	return true;
}

static int finish(struct window *window, struct job job, const struct mad *response)
{
	struct walk *walk = container_of(window, struct walk, window);
	uint16_t status = response ? header_status(response->header) : 0;

	if (response && !status)
		return job.step->take(walk, job.port,
				      job.step->counters ? response->data : response->smp->data);
	if (response && job.step == &read_mellanox)
		return 0; /* so it is plain QDR */
	if (!response && job.step == &probe)
		job.port->silent = true;
	if (job.step == &read_port && !job.port->number && queue_switch_ports(walk, job.port->node))
		return -ENOMEM;
	return note_problem(walk, job.step, job.port, response ? status_text(status) : "no answer");
}

static void show_progress(struct timer *timer)
{
	struct walk *walk = container_of(timer, struct walk, progress);

	fprintf(stderr, CLEAR_LINE "%zu nodes, %zu links, %zu requests, %u overdue",
		walk->found->node_count, walk->found->link_count, walk->window.next,
		walk->window.overdue);
	walk->progress_shown = true;
	timer_start(&walk->window.query->loop.timers, timer, PROGRESS_INTERVAL, show_progress);
}

static int walk_links(struct walk *walk, struct query *query)
{
	const struct destination self = { 0 };
	uint8_t info[SMP_DATA_SIZE];
	struct found_node *node;
	int err = smp_get(query, &self, UMAD_SM_ATTR_NODE_INFO, 0, info);

	if (err)
		return err;
	if (!makes_sense(info, false))
		return query_fail(query, EPROTO, "the local node's NodeInfo is impossible");
	node = add_node(walk, info, &self.route);
	if (!node)
		return error_no_memory(&query->error);
	walk->found->origin =
		&node->ports[node->type == NODE_SWITCH ? 0 : node_info_local_port(info)];
	if (reach_port(walk, walk->found->origin, info))
		return error_no_memory(&query->error);
	return window_run(&walk->window);
}

static int queue_agents(struct walk *walk, struct found_node *node)
{
	int err = 0;

	for (unsigned int number = 0; !err && number <= node->port_count; number++) {
		struct found_port *port = &node->ports[number];

		if (port->guid && port->lid)
			err = queue(walk, &read_abilities, port);
		else if (port->guid)
			err = note_problem(walk, &read_counters, port, "no LID");
	}
	return err;
}

static int walk_counters(struct walk *walk, struct query *query)
{
	const struct discovery *found = walk->found;
	bool active = port_state(query->local) == PORT_ACTIVE;
	int err = 0;

	if (!active)
		err = note_problem(walk, &read_counters, found->origin, "the port is not Active");
	for (size_t i = 0; active && !err && i < found->node_count; i++)
		err = queue_agents(walk, found->nodes[i]);
	return err ? error_no_memory(&query->error) : window_run(&walk->window);
}

int discovery_run(struct discovery *found, struct query *query, bool with_counters)
{
	struct walk walk = { .window = { .prepare = prepare, .finish = finish }, .found = found };
	int err;

	*found = (struct discovery){ 0 };
	window_init(&walk.window, query);
	if (isatty(STDERR_FILENO))
		timer_start(&query->loop.timers, &walk.progress, PROGRESS_INTERVAL, show_progress);

	err = walk_links(&walk, query);
	if (!err && with_counters)
		err = walk_counters(&walk, query);
	if (!err)
		discovery_sort(found);

	timer_stop(&query->loop.timers, &walk.progress);
	if (walk.progress_shown)
		fputs(CLEAR_LINE, stderr);
	window_destroy(&walk.window);
	map_clear(&walk.by_guid);
	return err;
}
