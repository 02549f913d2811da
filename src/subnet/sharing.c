/*
 * Links lose nothing, so a pair of hosts has one rate all along its route. Each link grants a share
 * of what the pairs ask for, and a pair gets the least on its way. The shares are found by filling:
 * a pass sums the load of each link, the pairs on a full link are settled, and the other links
 * grant what those leave unused. Shares only rise, so after the first cut no link is overloaded.
 *
 * The routes to one receiver are a tree over the switches. A pass costs switches times receivers,
 * and nothing is stored for a pair.
 */
#include "sharing.h"

#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/switch.h"

/* Work is counted in looks at a switch or a port. */
#define SLICE_WORK 10000
/* Late passes only give out the last scraps, so a large subnet does without them. */
#define MIN_PASSES 8
#define MAX_PASSES 256
#define WORK_FOR_MORE_PASSES 20000000

#define ROUNDING 1e-6
#define LEAST_SHARE 1e-12

#define WORDS_PER_GIGABIT (1e9 / 8 / PMA_WORD_SIZE)
/* 4,096 bytes of payload, with LRH, BTH and ICRC. */
#define DATA_PACKET_WORDS 1030

/* In Gb/s. */
struct load {
	double asked;
	double carried;
	double settled; /* carried for the pairs that cross a full link */
	double open;	/* asked by the others */
	double held;	/* asked, and refused here or further on */
};

/* One direction of a link. An adapter's share is how much of its flows fits into its own link. */
struct channel {
	struct node_port *port; /* that sends on it; NULL until a flow does */
	struct channel *next;	/* of those in use */
	struct load load;
	double share;
	bool full;
};

/* A switch's way to the receiver in hand. */
struct way {
	uint64_t tree;
	struct node_port *exit;
	struct branch *next; /* NULL at the last switch */
	double share;	     /* the least from here on; 0 if it does not arrive */
	bool settled;
	struct load load;
};

/* The senders that are cabled to a switch. */
struct inlet {
	uint32_t senders;
	double asked;	/* of each receiver */
	double reached; /* receivers */
	double shares;	/* the sum of their ways' */
};

struct branch {
	struct node *node;
	struct way way;
	struct inlet inlet;
};

struct branch_list {
	struct branch **items;
	uint32_t count;
};

/* Members whose senders all send to all receivers: a whole flow, or two neighbours in a ring. */
struct party {
	const struct flow_member *members;
	uint32_t count, receivers;
	uint32_t next;
	struct flow_member pair[2];
};

struct sharing {
	struct node_set *nodes;
	struct list *flows;
	uint32_t *first_channel; /* by node */
	struct channel *channels, *used;
	struct branch *branches; /* by switch */
	struct branch_list inlets, walked;
	struct branch_list tree; /* the ways that arrive, each after its next */
	uint64_t trees;

	struct flow *flow; /* NULL once the rates are known */
	uint32_t place;	   /* in its ring */
	struct party party;
	unsigned int passes;
	bool may_rise;	/* in this pass, a pair was held back and not settled */
	uint32_t shown; /* nodes whose counters have their new rates */
	uint64_t work;
	int err;
};

static bool carries_data(const struct node_port *port)
{
	return port && port->peer && port_state(port) == PORT_ACTIVE &&
	       port_state(port->peer) >= PORT_ARMED;
}

static double capacity(const struct channel *channel)
{
	return link_rate_data_mbps(port_rate(channel->port)) / 1e3;
}

static struct channel *channel_at(const struct sharing *sharing, const struct node_port *port)
{
	return &sharing->channels[sharing->first_channel[port->node->index] + port->number];
}

static struct channel *use_channel(struct sharing *sharing, struct node_port *port)
{
	struct channel *channel = channel_at(sharing, port);

	if (channel->port)
		return channel;
	*channel = (struct channel){ .port = port, .next = sharing->used, .share = 1 };
	sharing->used = channel;
	sharing->err = sharing->err ?: node_prepare_loads(port->node);
	return channel;
}

/* The switch that @port sends to, or NULL. */
static struct branch *branch_beyond(const struct sharing *sharing, const struct node_port *port)
{
	struct branch *branch;

	if (!carries_data(port) || !node_is_switch(port->peer->node))
		return NULL;
	branch = &sharing->branches[port->peer->node->switch_index];
	branch->node = port->peer->node;
	return branch;
}

static void add_load(struct load *sum, const struct load *load)
{
	sum->asked += load->asked;
	sum->carried += load->carried;
	sum->settled += load->settled;
	sum->open += load->open;
	sum->held += load->held;
}

static struct node_port *exit_towards(struct sharing *sharing, struct node *node, uint16_t lid)
{
	const struct route_source *routes = node->sw->routes;
	uint32_t searches = routes ? routes->searches : 0;
	struct node_port *exit = node_port_at(node, switch_route(node, lid));

	sharing->work += 1 + (routes ? routes->searches - searches : 0) *
				     (uint64_t)sharing->nodes->switch_count;
	return carries_data(exit) ? exit : NULL;
}

/* The way beyond is known by now. In a loop it is not, and its share of 0 is the right answer. */
static void grant(struct sharing *sharing, struct branch *branch, const struct node_port *receiver)
{
	struct way *way = &branch->way;
	const struct channel *channel;

	if (way->next ? way->next->way.share <= 0 : !way->exit || way->exit->peer != receiver)
		return;
	channel = use_channel(sharing, way->exit);
	way->share = MIN(channel->share, way->next ? way->next->way.share : 1);
	way->settled = channel->full || (way->next && way->next->way.settled);
	sharing->tree.items[sharing->tree.count++] = branch;
}

/* Follows the route from @branch until it joins the tree. */
static void grow_tree(struct sharing *sharing, struct branch *branch,
		      const struct node_port *receiver)
{
	struct branch_list *walked = &sharing->walked;

	for (; branch && branch->way.tree != sharing->trees; branch = branch->way.next) {
		struct node_port *exit = exit_towards(sharing, branch->node, port_lid(receiver));

		branch->way = (struct way){ .tree = sharing->trees,
					    .exit = exit,
					    .next = branch_beyond(sharing, exit) };
		walked->items[walked->count++] = branch;
	}
	while (walked->count)
		grant(sharing, walked->items[--walked->count], receiver);
}

/* Waiting spreads back from the narrowest link, and does not pass it. */
static void pour_down_tree(struct sharing *sharing)
{
	while (sharing->tree.count) {
		struct way *way = &sharing->tree.items[--sharing->tree.count]->way;
		struct channel *channel = channel_at(sharing, way->exit);

		add_load(&channel->load, &way->load);
		if (!way->next)
			continue;
		if (channel->share <= way->next->way.share)
			way->load.held = 0;
		add_load(&way->next->way.load, &way->load);
	}
}

/* What @sender asks of each of its receivers. */
static double pair_rate(struct sharing *sharing, const struct flow_member *sender)
{
	uint32_t receivers = sharing->party.receivers - sender->receives;

	return sharing->flow->gbps / receivers * use_channel(sharing, sender->port)->share;
}

static void load_sender(struct sharing *sharing, const struct flow_member *sender, double reached,
			double shares)
{
	double rate = pair_rate(sharing, sender);

	add_load(&channel_at(sharing, sender->port)->load,
		 &(struct load){ .asked = rate * reached,
				 .carried = rate * shares,
				 .held = rate * (reached - shares) });
	sharing->flow->counting += rate * shares;
}

/* @own is the receiver, if it is one of this switch's senders: it sends nothing to itself. */
static void load_inlet(struct sharing *sharing, struct branch *branch,
		       const struct flow_member *own)
{
	struct way *way = &branch->way;
	double asked = branch->inlet.asked - (own ? pair_rate(sharing, own) : 0);
	double carried = asked * way->share;

	add_load(&way->load, &(struct load){ .asked = asked,
					     .carried = carried,
					     .settled = way->settled ? carried : 0,
					     .open = way->settled ? 0 : asked,
					     .held = asked - carried });
	sharing->may_rise |= !way->settled && way->share < 1;
	branch->inlet.reached++;
	branch->inlet.shares += way->share;
	if (own)
		load_sender(sharing, own, -1, -way->share);
}

static void send_through_switches(struct sharing *sharing, const struct flow_member *receiver)
{
	const struct branch *home = receiver->sends ? branch_beyond(sharing, receiver->port) : NULL;

	sharing->trees++;
	for (uint32_t i = 0; i < sharing->inlets.count; i++) {
		struct branch *branch = sharing->inlets.items[i];
		const struct flow_member *own = home && branch == home ? receiver : NULL;

		if (own && branch->inlet.senders == 1)
			continue;
		grow_tree(sharing, branch, receiver->port);
		if (branch->way.share > 0)
			load_inlet(sharing, branch, own);
	}
	pour_down_tree(sharing);
}

static void send_to(struct sharing *sharing, const struct flow_member *receiver)
{
	const struct node_port *peer = receiver->port->peer;
	const struct party *party = &sharing->party;

	if (!carries_data(peer))
		return;
	if (node_is_switch(peer->node)) {
		send_through_switches(sharing, receiver);
		return;
	}
	for (uint32_t i = 0; i < party->count; i++, sharing->work++)
		if (party->members[i].port == peer && party->members[i].sends)
			load_sender(sharing, &party->members[i], 1, 1);
}

static struct branch *inlet_of(struct sharing *sharing, const struct flow_member *member)
{
	sharing->work++;
	return member->sends ? branch_beyond(sharing, member->port) : NULL;
}

static void open_party(struct sharing *sharing)
{
	const struct flow *flow = sharing->flow;
	struct party *party = &sharing->party;

	*party = (struct party){ .members = flow->members,
				 .count = flow->count,
				 .receivers = flow->receivers };
	if (flow->pattern == FLOW_RING) {
		struct node_port *from = flow->members[sharing->place].port;
		struct node_port *to = flow->members[(sharing->place + 1) % flow->count].port;

		*party = (struct party){ party->pair, 2, 1,
					 .pair = { { from, .sends = true },
						   { to, .receives = true } } };
	}
	for (uint32_t i = 0; i < party->count; i++) {
		struct branch *branch = inlet_of(sharing, &party->members[i]);

		if (branch && !branch->inlet.senders++)
			sharing->inlets.items[sharing->inlets.count++] = branch;
		if (branch)
			branch->inlet.asked += pair_rate(sharing, &party->members[i]);
	}
}

static void close_party(struct sharing *sharing)
{
	struct party *party = &sharing->party;

	for (uint32_t i = 0; i < party->count; i++) {
		const struct branch *branch = inlet_of(sharing, &party->members[i]);

		if (branch)
			load_sender(sharing, &party->members[i], branch->inlet.reached,
				    branch->inlet.shares);
	}
	while (sharing->inlets.count)
		sharing->inlets.items[--sharing->inlets.count]->inlet = (struct inlet){ 0 };
	party->next = 0;
}

static bool is_overloaded(const struct channel *channel)
{
	return channel->load.carried > capacity(channel) * (1 + ROUNDING);
}

/* An adapter cannot ask for more than its own link takes. Returns whether one did. */
static bool trim_senders(struct sharing *sharing)
{
	bool trimmed = false;

	for (struct channel *channel = sharing->used; channel; channel = channel->next) {
		if (node_is_switch(channel->port->node) ||
		    channel->load.asked <= capacity(channel) * (1 + ROUNDING))
			continue;
		channel->share *= capacity(channel) / channel->load.asked;
		trimmed = true;
	}
	return trimmed;
}

static void fill(struct channel *channel, bool all_fit)
{
	double room = capacity(channel) - channel->load.settled;

	if (channel->full || !node_is_switch(channel->port->node))
		return;
	if (all_fit && channel->load.carried >= capacity(channel) * (1 - ROUNDING))
		channel->full = true;
	else if (channel->load.open > MAX(room, 0))
		channel->share = MAX(room / channel->load.open, LEAST_SHARE);
	else
		channel->share = 1;
}

/* Returns whether the loads of this pass are the last word. */
static bool end_pass(struct sharing *sharing)
{
	bool all_fit = true;

	if (++sharing->passes == MAX_PASSES ||
	    (sharing->passes >= MIN_PASSES && sharing->work > WORK_FOR_MORE_PASSES))
		return true;
	if (trim_senders(sharing))
		return false;
	for (const struct channel *channel = sharing->used; channel; channel = channel->next)
		all_fit &= !is_overloaded(channel);
	if (all_fit && !sharing->may_rise)
		return true;
	for (struct channel *channel = sharing->used; channel; channel = channel->next)
		fill(channel, all_fit);
	return false;
}

/* The flow after @link, or NULL. */
static void take_flow(struct sharing *sharing, const struct list *link)
{
	sharing->flow = link->next == sharing->flows ? NULL : list_first(link, struct flow, link);
	sharing->place = 0;
	if (sharing->flow)
		sharing->flow->counting = 0;
}

static void begin_pass(struct sharing *sharing)
{
	for (struct channel *channel = sharing->used; channel; channel = channel->next) {
		channel->load = (struct load){ 0 };
		sharing->work++;
	}
	sharing->may_rise = false;
	take_flow(sharing, sharing->flows);
}

static void take_member(struct sharing *sharing)
{
	struct party *party = &sharing->party;
	const struct flow *flow = sharing->flow;

	if (!party->next)
		open_party(sharing);
	if (party->members[party->next].receives)
		send_to(sharing, &party->members[party->next]);
	if (++party->next < party->count)
		return;
	close_party(sharing);
	if (flow->pattern == FLOW_RING && ++sharing->place < flow->count)
		return;
	take_flow(sharing, &flow->link);
	if (!sharing->flow && !end_pass(sharing))
		begin_pass(sharing);
}

static uint64_t rounded(double value)
{
	return value > 0 ? (uint64_t)(value + 0.5) : 0;
}

/* A port waits for the same part of its time as is held back of its load. */
static struct link_load link_load_of(const struct channel *channel)
{
	const struct load *load = &channel->load;
	double words;

	if (!carries_data(channel->port) || load->asked <= 0)
		return (struct link_load){ 0 };
	words = MIN(load->carried, capacity(channel)) * WORDS_PER_GIGABIT;
	return (struct link_load){
		.words = rounded(words),
		.packets = rounded(words / DATA_PACKET_WORDS),
		.wait = rounded(MIN(load->held / load->asked, 1) * SECOND / PMA_TICK),
	};
}

static void show_node(struct sharing *sharing, struct node *node, uint64_t now)
{
	sharing->work++;
	if (!node->loads)
		return;
	sharing->work += node->port_count;
	node_for_each_physical_port(port, node)
		if (port->peer &&
		    counters_set_load(port, link_load_of(channel_at(sharing, port)), now))
			sharing->err = -ENOMEM;
}

int sharing_continue(struct sharing *sharing, uint64_t now)
{
	uint64_t end = sharing->work + SLICE_WORK;
	struct flow *flow;

	while (sharing->shown < sharing->nodes->count && !sharing->err) {
		if (sharing->work >= end)
			return SHARING_GOES_ON;
		if (sharing->flow)
			take_member(sharing);
		else
			show_node(sharing, sharing->nodes->all[sharing->shown++], now);
	}
	if (!sharing->err)
		list_for_each(flow, sharing->flows, link)
			flow->carried = MAX(flow->counting, 0);
	return sharing->err;
}

static bool branch_list_init(struct branch_list *list, size_t capacity)
{
	list->items = calloc(capacity, sizeof(struct branch *));
	return list->items;
}

static bool allocate(struct sharing *sharing)
{
	size_t switches = MAX(sharing->nodes->switch_count, 1);
	uint32_t ports = 0;

	sharing->first_channel = calloc(sharing->nodes->count, sizeof(*sharing->first_channel));
	if (!sharing->first_channel)
		return false;
	node_set_for_each(node, sharing->nodes) {
		sharing->first_channel[node->index] = ports;
		ports += node->port_count + 1U;
	}
	sharing->channels = calloc(MAX(ports, 1), sizeof(*sharing->channels));
	sharing->branches = calloc(switches, sizeof(*sharing->branches));
	return sharing->channels && sharing->branches &&
	       branch_list_init(&sharing->inlets, switches) &&
	       branch_list_init(&sharing->walked, switches) &&
	       branch_list_init(&sharing->tree, switches);
}

struct sharing *sharing_create(struct node_set *nodes, struct list *flows)
{
	struct sharing *sharing = malloc(sizeof(*sharing));

	if (!sharing)
		return NULL;
	*sharing = (struct sharing){ .nodes = nodes, .flows = flows };
	if (!allocate(sharing)) {
		sharing_destroy(sharing);
		return NULL;
	}
	begin_pass(sharing);
	return sharing;
}

void sharing_destroy(struct sharing *sharing)
{
	if (!sharing)
		return;
	free(sharing->first_channel);
	free(sharing->channels);
	free(sharing->branches);
	free(sharing->inlets.items);
	free(sharing->walked.items);
	free(sharing->tree.items);
	free(sharing);
}
