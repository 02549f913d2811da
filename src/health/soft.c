#include "gsad/health/soft.h"

#include <stdio.h>

#include "gsad/node/counters.h"
#include "gsad/node/link.h"

#define MINUTE (60 * SECOND)

static void read_end(struct health *health, enum link_end end, const struct node_port *port,
		     uint64_t now)
{
	struct counts counts = { 0 };

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++)
		counts_set(&counts, counter, counter_read(port, counter, VIEW_NARROW, now),
			   counter_ceiling(counter));
	health_note_counts(health, end, &counts, now);
}

static bool has_lost_uplinks(struct node *node)
{
	bool had_some = false;

	node_for_each_physical_port(port, node) {
		if (!port->peer || !node_is_switch(port->peer->node))
			continue;
		if (link_is_up(port))
			return false;
		had_some = true;
	}
	return had_some && node_is_switch(node);
}

static void note_peer(struct health *health, const struct node_port *port)
{
	struct health_peer peer = { .guid = port->peer->node->guid, .port = port->peer->number };

	memcpy(peer.description, port->peer->node->description, sizeof(peer.description));
	health_note_peer(health, &peer,
			 rate_best(link_abilities(port), link_abilities(port->peer)));
	health->cut_off = has_lost_uplinks(port->peer->node);
}

void read_soft_link(struct health *health, const struct node_port *port, uint64_t now)
{
	read_end(health, END_OWN, port, now);
	if (!port->peer)
		return;
	note_peer(health, port);
	read_end(health, END_PEER, port->peer, now);
}

static void judge_port(struct health *health, const struct node_port *port, uint64_t now,
		       struct findings *findings)
{
	health->physical_state = port_info_physical_state(port->info);
	health->rate = port_rate(port);
	health_note_state(health, port_state(port), now);
	note_peer(health, port);
	for (struct health_end *end = health->ends; end < health->ends + LINK_ENDS; end++) {
		end->latest.present = BIT(ERROR_COUNTERS) - 1;
		end->read_at = now;
	}
	read_soft_link(health, port, now);
	health_judge(health, true, now, findings);
}

void judge_soft_node(struct node *node, const struct config *config, uint64_t age, uint64_t now,
		     struct findings *findings)
{
	const struct config_health *limits = &config->health;

	age = DIV_ROUND_UP(age, MINUTE) * MINUTE;
	node_for_each_end_port(port, node) {
		struct health health = { .limits = *limits };

		if (!port->peer)
			continue;
		snprintf(health.name, sizeof(health.name), "%s0/%u", config->subnet.adapter_prefix,
			 port->number);
		health.limits.error_window = MAX(limits->error_window, age);
		health.limits.flap_window = MAX(limits->flap_window, age);
		judge_port(&health, port, now, findings);
	}
	health_rank(findings);
}
