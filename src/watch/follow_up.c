/* Where a survey looks next. Each rule holds once or twice for a node, so that it ends. */
#include "watcher.h"

static void ask_again(struct survey *survey, const struct fabric_node *node)
{
	if (!set_has(&survey->read_twice, node->guid))
		set_add(&survey->due, node->guid);
}

/* Either the way to @node is broken, or it is dead, which all its neighbours will have to show. */
static void blame(struct survey *survey, const struct fabric_node *node)
{
	const struct fabric *draft = &survey->draft;

	if (set_has(&survey->blamed, node->guid))
		return;
	set_add(&survey->blamed, node->guid);
	fabric_for_each_port(port, node)
		if (port->peer_port && fabric_is_switch(&draft->nodes[port->peer]))
			set_add(&survey->due, draft->nodes[port->peer].guid);
	while (node->entry_port) {
		node = &draft->nodes[node->ports[node->entry_port].peer];
		set_add(&survey->due, node->guid);
	}
}

static bool is_own_silence(const struct fabric_gap *gap)
{
	return gap->reason == GAP_NO_ANSWER &&
	       gap->part & (PART_DESCRIPTION | PART_SWITCH_INFO | PART_PORT_INFO);
}

/* Old troubles are left to the recheck. */
static void follow_gaps(struct survey *survey, const struct fabric *record)
{
	const struct fabric *draft = &survey->draft;
	struct map troubled = { 0 };

	for (uint32_t i = 0; i < record->gap_count; i++)
		if (is_own_silence(&record->gaps[i]))
			set_add(&troubled, record->nodes[record->gaps[i].node].guid);
	for (uint32_t i = 0; i < draft->gap_count; i++) {
		const struct fabric_node *node = &draft->nodes[draft->gaps[i].node];

		if (!is_own_silence(&draft->gaps[i]) ||
		    (set_has(&troubled, node->guid) && !set_has(&survey->read, node->guid)))
			continue;
		blame(survey, node);
		ask_again(survey, node);
	}
	map_clear(&troubled);
}

static bool was_silent(const struct fabric *record, const struct fabric_node *node, uint8_t number)
{
	const struct fabric_node *old = fabric_node_by_guid(record, node->guid);

	return old && number <= old->port_count && old->ports[number].silent;
}

void survey_follow_up(struct survey *survey, const struct fabric *record)
{
	const struct fabric *draft = &survey->draft;

	follow_gaps(survey, record);
	fabric_for_each_node(node, draft) {
		fabric_for_each_port(port, node) {
			/* A new silence is confirmed; a link without a far end is stale. */
			if (port->silent ? was_silent(record, node, port->number)
					 : port->peer_port || port->state <= PORT_DOWN)
				continue;
			ask_again(survey, node);
			if (port->peer_port)
				blame(survey, &draft->nodes[port->peer]);
		}
	}
}
