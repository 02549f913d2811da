#include "link_tracker.h"

#include <stdlib.h>

#include "gsad/node/tables.h"
#include "sa_ask.h"
#include "smp.h"
#include "source.h"

#define NODE_RECORD_INFO_OFFSET 4

static bool is_possible(const uint8_t *info)
{
	uint8_t type = node_info_node_type(info), count = node_info_port_count(info);

	return type >= NODE_ADAPTER && type <= NODE_ROUTER && count && count <= NODE_MAX_PORTS &&
	       node_info_local_port(info) <= count;
}

/* The node with this NodeInfo, which is added if it is new. Its ports never move. */
static int take_node(struct link_tracker *tracker, const uint8_t *info, const uint8_t *description,
		     struct fabric_port **ports)
{
	struct fabric *fabric = &tracker->fabric;
	uint64_t guid = node_info_node_guid(info);
	struct fabric_node *node;

	*ports = map_get(&tracker->ports_by_guid, guid);
	if (!is_possible(info) || fabric->node_count == FABRIC_MAX_NODES ||
	    (*ports && fabric_node_of(fabric, *ports)->port_count != node_info_port_count(info)))
		return query_fail(tracker->query, EPROTO, "a node's NodeInfo is impossible");
	node = *ports ? fabric_node_of(fabric, *ports)
		      : fabric_add_node(fabric, node_info_node_type(info),
					node_info_port_count(info));
	if (!node || map_put(&tracker->ports_by_guid, guid, node->ports))
		return error_no_memory(&tracker->query->error);

	node->guid = guid;
	memcpy(node->description, description, NODE_DESCRIPTION_SIZE);
	*ports = node->ports;
	fabric_end_port(fabric, &node->ports[node_info_local_port(info)])->guid =
		node_info_port_guid(info);
	return name_map_rename(&tracker->query->names, guid, &node->name)
		       ? error_no_memory(&tracker->query->error)
		       : 0;
}

static int ask_for_all(struct query *query, uint16_t attribute, struct records *records)
{
	struct sa_query question;

	sa_query_all(&question, sa_record_type_of(attribute));
	return sa_ask(query, &question, records);
}

static int read_nodes(struct link_tracker *tracker, struct map *ports_by_lid)
{
	struct records records;
	int err = ask_for_all(tracker->query, UMAD_SA_ATTR_NODE_REC, &records);

	for (size_t i = 0; !err && i < records.count; i++) {
		const uint8_t *record = record_at(&records, i);
		struct fabric_port *ports;

		err = take_node(tracker, record + NODE_RECORD_INFO_OFFSET,
				node_record_description(record), &ports);
		if (!err && map_put(ports_by_lid, node_record_lid(record), ports))
			err = error_no_memory(&tracker->query->error);
	}
	free(records.data);
	return err;
}

static struct fabric_port *port_at(const struct fabric *fabric, struct fabric_port *ports,
				   uint8_t number)
{
	return ports && number && number <= fabric_node_of(fabric, ports)->port_count
		       ? &ports[number]
		       : NULL;
}

static int read_links(struct link_tracker *tracker, const struct map *ports_by_lid)
{
	const struct fabric *fabric = &tracker->fabric;
	struct records records;
	int err = ask_for_all(tracker->query, UMAD_SA_ATTR_LINK_REC, &records);

	for (size_t i = 0; i < records.count; i++) {
		const uint8_t *record = record_at(&records, i);
		struct fabric_port *from =
			port_at(fabric, map_get(ports_by_lid, link_record_from_lid(record)),
				link_record_from_port(record));
		struct fabric_port *to =
			port_at(fabric, map_get(ports_by_lid, link_record_to_lid(record)),
				link_record_to_port(record));

		if (from && to) {
			fabric_connect(from, to, (struct link_rate){ 0 });
			from->state = to->state = PORT_ACTIVE;
		}
	}
	free(records.data);
	return err;
}

static int walk(struct link_tracker *tracker)
{
	int err = query_fabric(tracker->query, NULL, 0, &tracker->fabric);

	fabric_for_each_node(node, &tracker->fabric)
		if (!err && map_put(&tracker->ports_by_guid, node->guid, node->ports))
			err = error_no_memory(&tracker->query->error);
	return err;
}

/* The SA hides limited members of a partition from one another. */
static bool sees_all_records(const struct node_port *local)
{
	int index = port_find_partition(local, PKEY_DEFAULT);

	return index >= 0 && port_pkey(local, (uint16_t)index) & PKEY_FULL_MEMBER;
}

/* Two tables of the SA cost the fabric far less than a walk, but an SA may withhold them. */
int link_tracker_start(struct link_tracker *tracker)
{
	struct map ports_by_lid = { 0 };
	int err;

	if (!sees_all_records(tracker->query->local))
		return walk(tracker);
	err = read_nodes(tracker, &ports_by_lid) ?: read_links(tracker, &ports_by_lid);
	map_clear(&ports_by_lid);
	if (err != -EREMOTEIO && err != -ETIMEDOUT)
		return err;
	link_tracker_free(tracker);
	return walk(tracker);
}

void link_tracker_free(struct link_tracker *tracker)
{
	fabric_free(&tracker->fabric);
	map_clear(&tracker->ports_by_guid);
}

/* Gives the port by which the request entered the node. */
static int read_node(struct link_tracker *tracker, const struct destination *to,
		     struct fabric_port **port)
{
	uint8_t info[SMP_DATA_SIZE], description[SMP_DATA_SIZE];
	int err = smp_try(tracker->query, to, UMAD_SM_ATTR_NODE_INFO, 0, info);

	if (!err)
		err = smp_try(tracker->query, to, UMAD_SM_ATTR_NODE_DESC, 0, description);
	if (!err)
		err = take_node(tracker, info, description, port);
	if (!err)
		*port += node_info_local_port(info);
	return err;
}

/* The node behind a new link may have no LID yet, so the request takes its last hop by port. */
static void find_peer(struct link_tracker *tracker, uint16_t lid, struct fabric_port *port)
{
	const struct destination behind = { .lid = lid, .exit_port = port->number };
	struct fabric_port *peer;
	bool found = !read_node(tracker, &behind, &peer);

	port->peer = found ? peer->node : 0;
	port->peer_port = found ? peer->number : 0;
}

static int update_port(struct link_tracker *tracker, uint16_t lid, struct fabric_port *port)
{
	bool was_up = port->state > PORT_DOWN, up;
	uint8_t info[SMP_DATA_SIZE];
	int err = smp_try(tracker->query, &(struct destination){ .lid = lid },
			  UMAD_SM_ATTR_PORT_INFO, port->number, info);

	if (err)
		return err;
	port->state = port_info_state(info);
	up = port->state > PORT_DOWN;
	if (up && !was_up)
		find_peer(tracker, lid, port);
	if (up != was_up)
		tracker->changed(tracker, port, up);
	return 0;
}

/* By its GUID, since a new manager may have given the LID to another. */
int link_tracker_update(struct link_tracker *tracker, uint16_t lid)
{
	struct fabric_port *entry;
	int err = read_node(tracker, &(struct destination){ .lid = lid }, &entry);

	for (unsigned int number = 1;
	     !err && number <= fabric_node_of(&tracker->fabric, entry)->port_count; number++)
		err = update_port(tracker, lid,
				  fabric_port_at(&tracker->fabric, entry->node, number));
	return err;
}

const struct fabric_node *link_tracker_node(const struct link_tracker *tracker, uint64_t port_guid)
{
	fabric_for_each_node(node, &tracker->fabric)
		fabric_for_each_end_port(port, node)
			if (port->guid == port_guid)
				return node;
	return NULL;
}
