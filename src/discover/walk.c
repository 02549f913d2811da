/* Follows the links, and tells a node that it has seen before from a twin with the same GUID. */
#include <stdlib.h>

#include "gsad/util/array.h"
#include "steps.h"

/* Only a device that invents its answers makes more. */
#define MAX_TWINS 256

static const struct step identify, probe, compare;

static struct visit *add_visit(struct discovery *discovery, uint64_t guid)
{
	struct visit *visit = calloc(1, sizeof(*visit)), *last = map_get(&discovery->by_guid, guid);
	struct visit **place =
		visit ? array_append(discovery->visits, discovery->visit_count) : NULL;

	if (!place) {
		free(visit);
		return NULL;
	}
	*place = visit;
	visit->node = discovery->visit_count - 1;
	list_init(&visit->link);
	if (!last)
		return !guid || !map_put(&discovery->by_guid, guid, visit) ? visit : NULL;
	while (last->twin)
		last = last->twin;
	discovery->twins++;
	return last->twin = visit;
}

/* Returns the port by which @info was read. */
static struct fabric_port *add_node(struct fabric *fabric, const uint8_t *info)
{
	struct fabric_node *node =
		fabric_add_node(fabric, node_info_node_type(info), node_info_port_count(info));
	struct fabric_port *port = node ? &node->ports[node_info_local_port(info)] : NULL;

	if (!node)
		return NULL;
	node->have = PART_NODE_INFO;
	node->guid = node_info_node_guid(info);
	node->system_guid = node_info_system_guid(info);
	node->vendor_id = node_info_vendor_id(info);
	node->device_id = node_info_device_id(info);
	node->revision = node_info_revision(info);
	node->partition_cap = node_info_partition_cap(info);
	fabric_end_port(fabric, port)->guid = node_info_port_guid(info);
	return port;
}

static bool makes_sense(const uint8_t *info, bool over_a_link)
{
	uint8_t type = node_info_node_type(info), port = node_info_local_port(info);

	return type >= NODE_ADAPTER && type <= NODE_ROUTER && node_info_node_guid(info) &&
	       node_info_port_count(info) && node_info_port_count(info) <= NODE_MAX_PORTS &&
	       port <= node_info_port_count(info) &&
	       (port || (type == NODE_SWITCH && !over_a_link));
}

static void join(struct fabric *fabric, struct fabric_port *a, struct fabric_port *b)
{
	fabric_disconnect(fabric, a);
	fabric_disconnect(fabric, b);
	fabric_connect(a, b, (struct link_rate){ 0 });
}

static int reach_new_node(struct discovery *discovery, struct job job, const uint8_t *info)
{
	struct fabric *fabric = discovery->fabric;
	struct fabric_port *port;
	struct visit *visit;

	if (fabric->node_count == FABRIC_MAX_NODES ||
	    (discovery->twins >= MAX_TWINS &&
	     map_get(&discovery->by_guid, node_info_node_guid(info))))
		return job_fail(discovery, job_for(&probe, job_port(discovery, job)), GAP_TOO_MANY,
				0);
	port = add_node(fabric, info);
	visit = port ? add_visit(discovery, node_info_node_guid(info)) : NULL;
	if (!visit)
		return -ENOMEM;
	visit->path = discovery->visits[job.node]->path;
	dr_path_extend(&visit->path, job.port);
	fabric_node_of(fabric, port)->entry_port = port->number;
	join(fabric, job_port(discovery, job), port);
	return plan_node(discovery, port);
}

/* Whether @info, read over a new link, may come from a further port of this adapter. */
static bool fits_adapter(const struct discovery *discovery, const struct fabric_node *node,
			 const uint8_t *info)
{
	const struct fabric_port *port = &node->ports[node_info_local_port(info)];

	fabric_for_each_port(other, node)
		if (other != port && other->guid == node_info_port_guid(info))
			return false;
	/* In an older record, the cable may have been moved since. */
	return !port->peer_port ||
	       (discovery->rereading && !discovery->visits[node->index]->wanted);
}

static int reach_adapter(struct discovery *discovery, struct job job, struct fabric_node *node,
			 const uint8_t *info)
{
	struct fabric_port *port = &node->ports[node_info_local_port(info)];

	join(discovery->fabric, job_port(discovery, job), port);
	port->guid = node_info_port_guid(info);
	return plan_port(discovery, port);
}

/* A job that compares holds the switch in question, and the port by which the link enters. */
static struct fabric_port *suspect_of(const struct discovery *discovery, struct job job)
{
	return fabric_port_at(discovery->fabric, job.index >> 8, job.index & UINT8_MAX);
}

/* Links the job's port to the first node from @visit on that @info can have come from. */
static int reach(struct discovery *discovery, struct job job, const struct visit *visit,
		 const uint8_t *info)
{
	for (; visit; visit = visit->twin) {
		struct fabric_node *node = &discovery->fabric->nodes[visit->node];

		if (node->type != node_info_node_type(info) ||
		    node->port_count != node_info_port_count(info) ||
		    &node->ports[node_info_local_port(info)] == job_port(discovery, job))
			continue;
		if (fabric_is_switch(node))
			return window_add(discovery,
					  run_for(&compare, job_port(discovery, job),
						  node->index << 8 | node_info_local_port(info),
						  1));
		if (fits_adapter(discovery, node, info))
			return reach_adapter(discovery, job, node, info);
	}
	return reach_new_node(discovery, job, info);
}

static bool is_end_of(const struct fabric *fabric, const struct fabric_port *port,
		      const uint8_t *info)
{
	return port && fabric_node_of(fabric, port)->guid == node_info_node_guid(info) &&
	       port->number == node_info_local_port(info);
}

/* Index 0 asks about a new link. Index N goes on with the Nth node of those that share a GUID. */
static bool prepare_probe(struct discovery *discovery, struct job job,
			  struct transaction *request UNUSED)
{
	return !job_port(discovery, job)->peer_port || discovery->rereading;
}

static int take_probe(struct discovery *discovery, struct job job, const uint8_t *info)
{
	const struct visit *visit = map_get(&discovery->by_guid, node_info_node_guid(info));
	struct fabric *fabric = discovery->fabric;

	if (!makes_sense(info, true))
		return job_fail(discovery, job, GAP_IMPOSSIBLE, 0);
	if (is_end_of(fabric, fabric_peer(fabric, job_port(discovery, job)), info))
		return plan_far_port(discovery, job_port(discovery, job)); /* known by now */
	for (uint32_t skipped = 0; visit && skipped < job.index; skipped++)
		visit = visit->twin;
	return reach(discovery, job, visit, info);
}

/* The port by which the walk first entered a switch, or else any that has a link; or NULL. */
static const struct fabric_port *landmark_of(const struct fabric *fabric,
					     const struct fabric_port *suspect)
{
	const struct fabric_node *node = fabric_node_of(fabric, suspect);

	if (node->ports[node->entry_port].peer_port)
		return &node->ports[node->entry_port];
	fabric_for_each_port(port, node)
		if (port->peer_port)
			return port;
	return NULL;
}

static int settle_suspect(struct discovery *discovery, struct job job, bool same)
{
	struct fabric_port *from = job_port(discovery, job), *suspect = suspect_of(discovery, job);
	uint64_t guid = fabric_node_of(discovery->fabric, suspect)->guid;
	uint32_t place = 1;

	if (same) {
		join(discovery->fabric, from, suspect);
		return plan_far_port(discovery, from);
	}
	for (const struct visit *visit = map_get(&discovery->by_guid, guid);
	     visit->node != suspect->node; visit = visit->twin)
		place++;
	return window_add(discovery, run_for(&probe, from, place, 1));
}

/* Without an answer, only a port that is taken or down shows that this is another switch. */
static int fail_comparison(struct discovery *discovery, struct job job,
			   struct fabric_gap gap UNUSED)
{
	const struct fabric_port *suspect = suspect_of(discovery, job);

	if (fabric_peer(discovery->fabric, suspect) == job_port(discovery, job))
		return 0;
	return settle_suspect(discovery, job,
			      !suspect->peer_port &&
				      (suspect->state != PORT_DOWN || discovery->rereading));
}

/* Goes one hop further: the same switch has the same neighbour behind its landmark. */
static bool prepare_comparison(struct discovery *discovery, struct job job,
			       struct transaction *request)
{
	const struct fabric_port *suspect = suspect_of(discovery, job);
	const struct fabric_port *landmark = landmark_of(discovery->fabric, suspect);
	struct umad_smp *smp = &request->smp;

	if (fabric_peer(discovery->fabric, suspect) == job_port(discovery, job))
		return false;
	if (!landmark || smp->hop_cnt == DR_PATH_MAX_HOPS) {
		discovery->error = fail_comparison(discovery, job, (struct fabric_gap){ 0 });
		return false;
	}
	smp->initial_path[++smp->hop_cnt] = landmark->number;
	return true;
}

static int take_comparison(struct discovery *discovery, struct job job, const uint8_t *info)
{
	const struct fabric *fabric = discovery->fabric;
	const struct fabric_port *landmark = landmark_of(fabric, suspect_of(discovery, job));

	return settle_suspect(discovery, job,
			      landmark && is_end_of(fabric, fabric_peer(fabric, landmark), info));
}

int plan_far_port(struct discovery *discovery, const struct fabric_port *port)
{
	if (!port->peer_port || discovery->visits[port->peer]->wanted)
		return 0;
	return plan_port(discovery, fabric_peer(discovery->fabric, port));
}

int plan_probe(struct discovery *discovery, const struct fabric_port *port)
{
	if (discovery->visits[port->node]->path.hops < DR_PATH_MAX_HOPS)
		return window_add(discovery, job_for(&probe, port));
	return port->peer_port ? 0 : job_fail(discovery, job_for(&probe, port), GAP_TOO_FAR, 0);
}

/* Until the local node has answered, a blank one stands in the record for it. */
static int take_origin(struct discovery *discovery, struct job job UNUSED, const uint8_t *info)
{
	struct fabric *fabric = discovery->fabric;
	const struct fabric_port *port;

	if (!makes_sense(info, false))
		return -EPROTO;
	fabric_free(fabric);
	port = add_node(fabric, info);
	if (!port || map_put(&discovery->by_guid, node_info_node_guid(info), discovery->visits[0]))
		return -ENOMEM;
	fabric->origin_port = fabric_end_port(fabric, port)->number;
	return plan_node(discovery, port);
}

static int fail_origin(struct discovery *discovery UNUSED, struct job job UNUSED,
		       struct fabric_gap gap)
{
	return gap.reason == GAP_NO_ANSWER ? -ETIMEDOUT : -EPROTO;
}

static const struct step identify = {
	.part = PART_NODE_INFO,
	.attribute = UMAD_SM_ATTR_NODE_INFO,
	.take = take_origin,
	.fail = fail_origin,
};

static const struct step probe = {
	.part = PART_NODE_INFO,
	.attribute = UMAD_SM_ATTR_NODE_INFO,
	.flags = STEP_BEYOND | STEP_FIRST,
	.prepare = prepare_probe,
	.take = take_probe,
};

static const struct step compare = {
	.part = PART_NODE_INFO,
	.attribute = UMAD_SM_ATTR_NODE_INFO,
	.flags = STEP_BEYOND | STEP_FIRST,
	.prepare = prepare_comparison,
	.take = take_comparison,
	.fail = fail_comparison,
};

int walk_from_origin(struct discovery *discovery)
{
	const struct fabric_node *blank = fabric_add_node(discovery->fabric, NODE_SWITCH, 0);

	if (!blank || !add_visit(discovery, 0))
		return -ENOMEM;
	return window_add(discovery, job_for(&identify, blank->ports));
}

static void forget_gaps(struct fabric *fabric, const struct fabric_node *node)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < fabric->gap_count; i++)
		if (fabric->gaps[i].node != node->index)
			fabric->gaps[kept++] = fabric->gaps[i];
	fabric->gap_count = kept;
	fabric_for_each_port(port, node)
		port->silent = false;
}

int walk_recall(struct discovery *discovery)
{
	const struct fabric *fabric = discovery->fabric;

	fabric_for_each_node(each, fabric) {
		struct visit *visit = add_visit(discovery, each->guid);

		if (!visit)
			return -ENOMEM;
		if (fabric_is_switch(each))
			fabric_path_to(fabric, each->ports, &visit->path);
	}
	return 0;
}

int walk_from_node(struct discovery *discovery, uint32_t index)
{
	struct fabric *fabric = discovery->fabric;
	const struct fabric_node *node = &fabric->nodes[index];
	bool planned = false;
	struct dr_path path;
	int err = 0;

	fabric_for_each_end_port(port, node) {
		if (err || !fabric_path_to(fabric, port, &path))
			continue;
		if (!planned)
			forget_gaps(fabric, node);
		err = planned ? plan_port(discovery, port) : plan_node(discovery, port);
		planned = true;
	}
	return err;
}
