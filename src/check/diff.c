#include "gsad/check/diff.h"

#include <inttypes.h>

#include "gsad/fabric/label.h"
#include "gsad/fabric/match.h"
#include "gsad/fabric/tiers.h"

/* What was added is what was removed, going backwards in time. */
struct diff {
	struct match match;
	const char *absence;
	struct findings *changes;
	struct map *told; /* the ports of cables that have moved */
};

#define add_change(diff, what, how, ...)                                                   \
	findings_add((diff)->changes, &(struct finding){ .check = (what), .kind = (how) }, \
		     __VA_ARGS__)

static void name_node(struct finding *change, const struct fabric_node *node)
{
	finding_add_subject(change, node->guid, WHOLE_NODE, fabric_node_name(node));
}

static void name_link(struct finding *change, const struct fabric *fabric,
		      const struct fabric_port *port)
{
	const struct fabric_node *near = &fabric->nodes[port->node],
				 *far = &fabric->nodes[port->peer];

	finding_add_subject(change, near->guid, port->number, fabric_node_name(near));
	finding_add_subject(change, far->guid, port->peer_port, fabric_node_name(far));
}

static bool is_absent(const struct diff *diff, uint32_t node)
{
	return !diff->match.became[node];
}

static bool goes_with_switch(const struct diff *diff, const struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		if (port->peer_port && is_absent(diff, port->peer) &&
		    fabric_is_switch(&diff->match.before->nodes[port->peer]))
			return !fabric_is_switch(node);
	return false;
}

static void tell_absent_node(const struct diff *diff, const struct fabric_node *node)
{
	const struct fabric *fabric = diff->match.before;
	struct finding *change = add_change(diff, "node", diff->absence, "%s %s",
					    node_type_name(node->type), node_label(node).text);
	size_t cables = 0;

	name_node(change, node);
	fabric_for_each_port(port, node) {
		const struct fabric_port *peer = fabric_peer(fabric, port);
		const struct fabric_port *stump = match_port_after(&diff->match, peer);
		const struct fabric_node *far = &fabric->nodes[port->peer];

		if (stump && !cables++)
			finding_append(change, ", %sat %s", stump->silent ? "silent " : "",
				       port_label(fabric, peer).text);
		if (peer && is_absent(diff, port->peer) && fabric_is_host(far))
			finding_add_affected(change, far->guid, WHOLE_NODE, fabric_node_name(far));
	}
	if (cables > 1)
		finding_append(change, " and %zu more", cables - 1);
}

static void tell_absent_nodes(const struct diff *diff)
{
	fabric_for_each_node(node, diff->match.before)
		if (is_absent(diff, node->index) && !goes_with_switch(diff, node))
			tell_absent_node(diff, node);
}

static void compare_node(const struct diff *diff, const struct fabric_node *old,
			 const struct fabric_node *node)
{
	const struct firmware_version *was = &old->firmware, *is = &node->firmware;

	if (old->guid != node->guid) {
		name_node(add_change(diff, "node", "replaced",
				     "%s: GUID 0x%016" PRIx64 " is now 0x%016" PRIx64,
				     node_label(old).text, old->guid, node->guid),
			  node);
		return;
	}
	if (old->have & node->have & PART_DESCRIPTION &&
	    strcmp(old->description, node->description) != 0)
		name_node(add_change(diff, "node", "renamed", "\"%s\" is now \"%s\"",
				     old->description, node->description),
			  node);
	if (old->have & node->have & PART_FIRMWARE && memcmp(was, is, sizeof(*is)) != 0)
		name_node(add_change(diff, "node", "firmware",
				     "%s: firmware %u.%u.%u is now %u.%u.%u", node_label(node).text,
				     was->major, was->minor, was->sub_minor, is->major, is->minor,
				     is->sub_minor),
			  node);
}

/* The same cable in the later record, or NULL. */
static const struct fabric_port *link_after(const struct diff *diff, const struct fabric_port *old)
{
	const struct fabric_port *near = match_port_after(&diff->match, old);
	const struct fabric_port *far =
		match_port_after(&diff->match, fabric_peer(diff->match.before, old));

	return near && far && fabric_peer(diff->match.after, near) == far ? near : NULL;
}

static void compare_link(const struct diff *diff, const struct fabric_port *old,
			 const struct fabric_port *port)
{
	const struct fabric *after = diff->match.after;
	struct link_rate was = fabric_link_rate(diff->match.before, old),
			 is = fabric_link_rate(after, port);
	char old_name[LINK_RATE_NAME_SIZE], name[LINK_RATE_NAME_SIZE];

	if (was.width && is.width && (was.width != is.width || was.speed != is.speed))
		name_link(add_change(diff, "cable", "rate", "%s: %s is now %s",
				     link_label(after, port).text, link_rate_name(was, old_name),
				     link_rate_name(is, name)),
			  after, port);
	if (old->state && port->state && old->state != port->state)
		name_link(add_change(diff, "cable", "state", "%s: %s is now %s",
				     link_label(after, port).text, port_state_name(old->state),
				     port_state_name(port->state)),
			  after, port);
}

static bool is_told(const struct diff *diff, const struct fabric_port *port)
{
	return map_get(diff->told, (uintptr_t)port);
}

/* Whether the cable is still in @kept, and its other end is now somewhere else. */
static bool tell_move(const struct diff *diff, const struct fabric_port *kept)
{
	const struct fabric *before = diff->match.before, *after = diff->match.after;
	const struct fabric_port *port = match_port_after(&diff->match, kept);
	const struct fabric_port *to = port ? fabric_peer(after, port) : NULL;

	if (!to || !diff->match.was[to->node] || is_told(diff, port))
		return false;
	name_link(add_change(diff, "cable", "moved", "%s: from %s to %s",
			     port_label(after, port).text,
			     port_label(before, fabric_peer(before, kept)).text,
			     port_label(after, to).text),
		  after, port);
	if (map_put(diff->told, (uintptr_t)port, diff->told) ||
	    map_put(diff->told, (uintptr_t)to, diff->told))
		diff->changes->incomplete = true;
	return true;
}

static bool is_absent_link(const struct diff *diff, const struct fabric_port *old)
{
	return !is_absent(diff, old->node) && !is_absent(diff, old->peer) && !link_after(diff, old);
}

static void tell_absent_link(const struct diff *diff, const struct fabric_port *old)
{
	name_link(add_change(diff, "cable", diff->absence, "%s",
			     link_label(diff->match.before, old).text),
		  diff->match.before, old);
}

static void follow_link(const struct diff *diff, const struct fabric_port *old)
{
	const struct fabric *before = diff->match.before;
	const struct fabric_port *port = link_after(diff, old);

	if (port) {
		compare_link(diff, old, port);
		return;
	}
	/* People think of a host as having moved, and not of its switch's port. */
	if (!fabric_is_switch(&before->nodes[old->peer]))
		old = fabric_peer(before, old);
	if (is_absent_link(diff, old) && !tell_move(diff, old) &&
	    !tell_move(diff, fabric_peer(before, old)))
		tell_absent_link(diff, old);
}

static const struct fabric_manager *manager_after(const struct diff *diff,
						  const struct fabric_manager *old)
{
	const struct fabric *after = diff->match.after;

	for (uint32_t i = 0; i < after->manager_count; i++)
		if (&after->nodes[after->managers[i].node] == diff->match.became[old->node] &&
		    after->managers[i].port == old->port)
			return &after->managers[i];
	return NULL;
}

static const char *role_of(const struct fabric_manager *manager)
{
	return manager->state == SM_MASTER    ? "master"
	       : manager->state == SM_STANDBY ? "standby"
					      : "inactive";
}

static void compare_managers(const struct diff *diff, bool with_states)
{
	const struct fabric *before = diff->match.before;

	for (uint32_t i = 0; diff->match.after->have & PART_MANAGERS && i < before->manager_count;
	     i++) {
		const struct fabric_manager *old = &before->managers[i],
					    *now = manager_after(diff, old);
		const struct fabric_node *node = &before->nodes[old->node];

		if (!now)
			name_node(add_change(diff, "manager", diff->absence, "%s at %s",
					     role_of(old), node_label(node).text),
				  node);
		else if (with_states && now->state != old->state)
			name_node(add_change(diff, "manager", "state", "%s: %s is now %s",
					     node_label(node).text, role_of(old), role_of(now)),
				  node);
	}
}

static void compare(const struct diff *forwards, const struct diff *backwards)
{
	const struct match *match = &forwards->match;

	tell_absent_nodes(forwards);
	tell_absent_nodes(backwards);
	fabric_for_each_node(node, match->after)
		if (match->was[node->index])
			compare_node(forwards, match->was[node->index], node);
	fabric_for_each_link(port, match->before)
		follow_link(forwards, port);
	fabric_for_each_link(port, match->after)
		if (is_absent_link(backwards, port) && !is_told(backwards, port))
			tell_absent_link(backwards, port);
	compare_managers(forwards, true);
	compare_managers(backwards, false);
}

int diff_fabrics(const struct fabric *before, const struct fabric *after, struct findings *changes)
{
	struct map told = { 0 };
	struct diff forwards = { .absence = "removed", .changes = changes, .told = &told };
	struct diff backwards = { .absence = "added", .changes = changes, .told = &told };
	int err = match_fabrics(&forwards.match, before, after);

	backwards.match = (struct match){ .before = after,
					  .after = before,
					  .was = forwards.match.became,
					  .became = forwards.match.was };
	if (!err)
		compare(&forwards, &backwards);
	match_free(&forwards.match);
	map_clear(&told);
	return !err && findings_complete(changes) ? 0 : -ENOMEM;
}
