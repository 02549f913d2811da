#include "changes.h"

#include <stdlib.h>

#include "gsad/check/diff.h"
#include "gsad/fabric/label.h"
#include "gsad/fabric/match.h"
#include "gsad/fabric/tiers.h"
#include "gsad/util/parse.h"
#include "gsad/util/random.h"

#define ANYWHERE ((void *)1)

/* The nodes that one record has and the other lacks. As in a diff, arriving is going in reverse. */
struct absence {
	struct changes *changes;
	struct match match;
	bool arriving;
	bool *told;	 /* by node */
	uint32_t *queue; /* of switches */
};

const char changes_silent[] = "silent";

static void *place_at(uint64_t guid, unsigned int port)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is only compared */
	return (void *)(uintptr_t)(random_mix(guid) + port);
}

static void remember(struct changes *changes, uint64_t guid, void *place)
{
	if (changes->places.count >= FABRIC_MAX_NODES)
		map_clear(&changes->places);
	map_put(&changes->places, guid, place ?: ANYWHERE);
}

/* NULL for a new node. Events do not give the GUIDs of those that went with a switch. */
static const void *last_place(const struct changes *changes, uint64_t guid)
{
	const void *place = map_get(&changes->places, guid);

	return !place && fabric_node_by_guid(changes->baseline, guid) ? ANYWHERE : place;
}

void changes_recall(struct changes *changes, const json_t *event)
{
	const json_t *places = json_object_get(event, "places"), *far = json_array_get(places, 1);
	enum event_kind kind = event_kind_of(event);
	uint64_t guid, peer;

	if ((kind != EVENT_LINK_WENT_DOWN && kind != EVENT_NODE_GONE) ||
	    parse_guid(json_string_at(json_array_get(places, 0), "guid"), &guid))
		return;
	remember(changes, guid,
		 parse_guid(json_string_at(far, "guid"), &peer)
			 ? ANYWHERE
			 : place_at(peer, (uint8_t)json_integer_at(far, "port")));
}

void changes_free(struct changes *changes)
{
	map_clear(&changes->places);
}

static void add_port(struct finding *about, const struct fabric *fabric,
		     const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);

	finding_add_subject(about, node->guid, port->number, fabric_node_name(node));
}

static void tell_and_free(struct changes *changes, enum event_kind kind, struct findings *one)
{
	if (one->count)
		changes->tell(changes, kind, one->items[0]);
	findings_free(one);
}

void changes_tell_link(struct changes *changes, enum event_kind kind, const struct fabric *fabric,
		       const struct fabric_port *port, const char *remark)
{
	struct findings one = { 0 };
	struct finding *about = findings_add(&one, &(struct finding){ 0 }, "%s%s",
					     link_label(fabric, port).text, remark);

	add_port(about, fabric, port);
	add_port(about, fabric, fabric_peer(fabric, port));
	tell_and_free(changes, kind, &one);
}

static bool is_untold(const struct absence *absence, uint32_t node)
{
	return !absence->match.became[node] && !absence->told[node];
}

/* The port at the far end of @port in the other record, if that node is there. */
static const struct fabric_port *stump_of(const struct absence *absence,
					  const struct fabric_port *port)
{
	return match_port_after(&absence->match, fabric_peer(absence->match.before, port));
}

static const struct fabric_port *first_with_stump(const struct absence *absence,
						  const struct fabric_node *node)
{
	fabric_for_each_port(port, node)
		if (stump_of(absence, port))
			return port;
	return NULL;
}

static void note_told(const struct absence *absence, const struct fabric_node *node, void *place)
{
	absence->told[node->index] = true;
	if (absence->arriving)
		map_remove(&absence->changes->places, node->guid);
	else
		remember(absence->changes, node->guid, place);
}

/* Adds all that came or went with @root. */
static void add_company(const struct absence *absence, const struct fabric_node *root,
			struct finding *about)
{
	uint32_t switches = 1, hosts = 0;

	absence->queue[0] = root->index;
	note_told(absence, root, ANYWHERE);
	for (uint32_t i = 0; i < switches; i++) {
		fabric_for_each_port(port, &absence->match.before->nodes[absence->queue[i]]) {
			const struct fabric_node *far = &absence->match.before->nodes[port->peer];

			if (!port->peer_port || !is_untold(absence, far->index))
				continue;
			note_told(absence, far, ANYWHERE);
			finding_add_affected(about, far->guid, WHOLE_NODE, fabric_node_name(far));
			hosts += fabric_is_host(far);
			if (fabric_is_switch(far))
				absence->queue[switches++] = far->index;
		}
	}
	if (switches > 1)
		finding_append(about, ", with %u more %s", switches - 1,
			       switches == 2 ? "switch" : "switches");
	if (hosts)
		finding_append(about, "%s %u %s", switches > 1 ? " and" : ", with", hosts,
			       hosts == 1 ? "host" : "hosts");
}

static void tell_group(const struct absence *absence, const struct fabric_node *node)
{
	const struct fabric_port *port = first_with_stump(absence, node);
	enum event_kind kind = !absence->arriving			  ? EVENT_NODE_GONE
			       : last_place(absence->changes, node->guid) ? EVENT_NODE_BACK
									  : EVENT_NODE_NEW;
	struct findings one = { 0 };
	struct finding *about = findings_add(&one, &(struct finding){ 0 }, "%s %s",
					     node_type_name(node->type), node_label(node).text);

	finding_add_subject(about, node->guid, WHOLE_NODE, fabric_node_name(node));
	add_company(absence, node, about);
	if (about && !absence->arriving && port && stump_of(absence, port)->silent) {
		about->kind = changes_silent;
		finding_append(about, ", does not answer");
	}
	tell_and_free(absence->changes, kind, &one);
}

static void tell_host_link(const struct absence *absence, const struct fabric_port *port,
			   const void *was_at, const void *is_at)
{
	const struct fabric *fabric = absence->match.before;
	struct changes *changes = absence->changes;
	bool silent = stump_of(absence, port)->silent;
	struct label rate = label_of(", at %s", link_rate_name(fabric_link_rate(fabric, port),
							       (char[LINK_RATE_NAME_SIZE]){ 0 }));

	if (!absence->arriving && silent)
		changes_tell_link(changes, EVENT_NODE_GONE, fabric, port,
				  ": the link is up, but the node does not answer");
	else if (!absence->arriving)
		changes_tell_link(changes, EVENT_LINK_WENT_DOWN, fabric, port,
				  ": the node is gone");
	else if (!was_at)
		changes_tell_link(changes, EVENT_NODE_NEW, fabric, port, rate.text);
	else if (was_at != ANYWHERE && was_at != is_at)
		changes_tell_link(changes, EVENT_NODE_MOVED, fabric, port,
				  ": the node is back in another place");
	else
		changes_tell_link(changes, silent ? EVENT_NODE_BACK : EVENT_LINK_CAME_UP, fabric,
				  port, rate.text);
}

/* A host goes with its link, and that is how people think of it. */
static void tell_host(const struct absence *absence, const struct fabric_node *node)
{
	const void *was_at = last_place(absence->changes, node->guid);
	void *is_at = NULL;

	fabric_for_each_port(port, node) {
		if (!stump_of(absence, port))
			continue;
		/* Of two cables either may be back first. */
		is_at = is_at ? ANYWHERE
			      : place_at(absence->match.before->nodes[port->peer].guid,
					 port->peer_port);
		tell_host_link(absence, port, was_at, is_at);
		was_at = ANYWHERE;
	}
	note_told(absence, node, is_at);
}

static void tell_absent(const struct absence *absence)
{
	const struct fabric *fabric = absence->match.before;

	fabric_for_each_node(node, fabric)
		if (is_untold(absence, node->index) && fabric_is_switch(node) &&
		    first_with_stump(absence, node))
			tell_group(absence, node);
	fabric_for_each_node(node, fabric)
		if (is_untold(absence, node->index) && first_with_stump(absence, node))
			tell_host(absence, node);
	/* What is left touches nothing that stayed, as in another fabric altogether. */
	fabric_for_each_node(node, fabric)
		if (is_untold(absence, node->index))
			tell_group(absence, node);
}

static int find_absent(struct changes *changes, struct match match, bool arriving)
{
	size_t count = match.before->node_count + 1;
	const struct absence absence = { changes, match, arriving, calloc(count, sizeof(bool)),
					 calloc(count, sizeof(uint32_t)) };
	int err = absence.told && absence.queue ? 0 : -ENOMEM;

	if (!err)
		tell_absent(&absence);
	free(absence.told);
	free(absence.queue);
	return err;
}

/* Not a link's way from Init to Active, which the checks report if it stalls. */
static enum event_kind kind_for(const struct finding *change)
{
	static const struct {
		const char *what, *how;
		enum event_kind kind;
	} rows[] = {
		{ "cable", "removed", EVENT_LINK_WENT_DOWN },
		{ "cable", "added", EVENT_LINK_CAME_UP },
		{ "cable", "rate", EVENT_LINK_RATE },
		{ "cable", "moved", EVENT_LINK_MOVED },
		{ "node", "replaced", EVENT_NODE_REPLACED },
		{ "node", "renamed", EVENT_NODE_RENAMED },
		{ "node", "firmware", EVENT_NODE_FIRMWARE },
		{ "manager", "removed", EVENT_MANAGER_GONE },
		{ "manager", "added", EVENT_MANAGER_NEW },
		{ "manager", "state", EVENT_MANAGER_STATE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (!strcmp(change->check, rows[i].what) && !strcmp(change->kind, rows[i].how))
			return rows[i].kind;
	return EVENT_UNKNOWN;
}

static void tell_change(struct changes *changes, const struct match *match, struct finding *change)
{
	const struct fabric_node *node =
		fabric_node_by_guid(match->after, change->subjects.items[0].guid);
	const struct fabric_node *old = node ? match->was[node->index] : NULL;
	enum event_kind kind = kind_for(change);

	if (kind == EVENT_LINK_MOVED && node && !fabric_is_switch(node))
		kind = EVENT_NODE_MOVED;
	/* A host has its factory's description for a while in each boot. */
	if (kind == EVENT_NODE_RENAMED && old && (node_is_nameless(old) || node_is_nameless(node)))
		return;
	if (kind != EVENT_UNKNOWN)
		changes->tell(changes, kind, change);
}

int changes_find(struct changes *changes, const struct fabric *before, const struct fabric *after)
{
	struct findings found = { 0 };
	struct match match;
	int err = match_fabrics(&match, before, after) ?: diff_fabrics(before, after, &found);

	err = err ?: find_absent(changes, match, false);
	err = err
		      ?: find_absent(changes,
				     (struct match){ after, before, match.became, match.was, 0 },
				     true);
	for (size_t i = 0; !err && i < found.count; i++)
		tell_change(changes, &match, found.items[i]);
	findings_free(&found);
	match_free(&match);
	return err;
}
