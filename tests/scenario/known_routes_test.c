/*
 * A subnet and an SA that keep routes must act as if they did not. Each seed is played twice, the
 * second time with all routes forgotten before each MAD departs.
 */
#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/wire/packet.h"
#include "gsad/wire/sa.h"
#include "support/scenario.h"

#define SEEDS 60
#define STEPS 40
#define CONVERSATIONS 24
#define LIDS 14
#define OTHER_PKEY 0x8005

struct play {
	struct random random;
	struct port_tap tap;
	bool plain;
	uint64_t digest; /* of all that has happened */
	uint64_t digests[STEPS];
	uint64_t lookups, paths;
	uint8_t (*route)(struct route_source *source, const struct node *node, uint16_t lid);
	struct sim_message conversations[CONVERSATIONS];
};

static struct play *play;

static uint32_t below(uint64_t bound)
{
	return (uint32_t)random_below(&play->random, bound);
}

static void digest(uint64_t value)
{
	play->digest = random_mix(play->digest + value + 1);
}

static void digest_bytes(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t))
		digest(bits_get(bytes + i, 0, 64));
}

static void see(struct port_tap *tap UNUSED, const struct port *port UNUSED, const struct mad *mad,
		enum tap_point point, const char *why)
{
	digest(point);
	digest((uintptr_t)why);
	digest(mad->local->node->index);
	digest(mad->local->number);
	digest(mad->transit.in_port);
	digest(mad->peer.lid);
	digest(mad->peer.pkey_index);
	digest_bytes(mad->data, MAD_SIZE);
	play->paths += point == TAP_SENT && mad->header->mgmt_class == UMAD_CLASS_SUBN_ADM &&
		       mad->header->method == UMAD_METHOD_GET_RESP && !mad->header->status;
	if (play->plain)
		node_set_forget_routes(&sim.subnet->nodes);
}

static void digest_ports(void)
{
	node_set_for_each(node, &sim.subnet->nodes) {
		node_for_each_port(port, node) {
			digest_bytes(port->info, sizeof(port->info));
			for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
				digest(counter_read(port, counter, VIEW_WIDE, sim.now));
		}
	}
}

static uint8_t count_lookup(struct route_source *source, const struct node *node, uint16_t lid)
{
	play->lookups++;
	return play->route(source, node, lid);
}

static struct node *any_node(void)
{
	return sim.subnet->nodes.all[below(sim.subnet->nodes.count)];
}

static struct node *any_switch(void)
{
	return sm_view(sim.sm)->switches[below(sim.subnet->nodes.switch_count)];
}

static struct node_port *any_port(struct node *node)
{
	return &node->ports[1 + below(node->port_count)];
}

static uint16_t any_lid(void)
{
	return (uint16_t)(1 + below(LIDS));
}

/* Most are like the one before in all but one thing that a switch looks at. */
static void choose_conversations(void)
{
	struct node_port *from = NULL;
	uint16_t lid = 0, pkey_index = 0;
	uint8_t sl = 0;
	bool is_smp = false;

	for (unsigned int i = 0; i < CONVERSATIONS; i++) {
		uint32_t difference = i ? below(5) : 0;

		if (difference < 2) {
			from = node_first_port(any_node());
			lid = difference ? lid : any_lid();
		}
		is_smp ^= difference == 2;
		sl ^= difference == 3;
		pkey_index ^= difference == 4;
		play->conversations[i] =
			is_smp ? sim_request(&sim, from, lid, UMAD_CLASS_SUBN_LID_ROUTED, GET,
					     UMAD_SM_ATTR_NODE_INFO, 0)
			       : sim_request(&sim, from, lid, UMAD_CLASS_PERF_MGMT, GET,
					     UMAD_ATTR_CLASS_PORT_INFO, 0);
		play->conversations[i].peer.sl = sl;
		play->conversations[i].peer.pkey_index = pkey_index;
	}
}

/* From the SM's own port, so that the query arrives whatever is broken. */
static void ask_for_path(unsigned int number)
{
	const struct sim_message *like = &play->conversations[number];
	struct node_port *manager = sim.subnet->origin;
	struct sim_message query = sim_request(&sim, manager, port_lid(manager),
					       UMAD_CLASS_SUBN_ADM, GET, UMAD_SA_ATTR_PATH_REC, 0);
	uint8_t *record = query.data + SA_HEADER_SIZE;

	query.header.class_version = UMAD_SA_CLASS_VERSION;
	path_record_set_slid(record, port_lid(like->local));
	path_record_set_dlid(record, like->peer.lid);
	path_record_set_sl(record, like->peer.sl);
	sa_header_set_mask(query.data, SA_COMPONENT(path_record, slid) |
					       SA_COMPONENT(path_record, dlid) |
					       (number % 2 ? SA_COMPONENT(path_record, sl) : 0));
	sim_send(&sim, &query);
}

static void converse(void)
{
	for (unsigned int i = 0; i < 3 * CONVERSATIONS; i++) {
		sim_send(&sim, &play->conversations[i / 3]);
		ask_for_path(i / 3);
	}
}

static struct sim_message set_at(struct node_port *port, uint16_t attribute, uint32_t modifier)
{
	return sim_directed(&sim, port_end_port(port), "", SET, attribute, modifier);
}

static struct sim_message set_port_info(struct node_port *port)
{
	struct sim_message set = set_at(port, UMAD_SM_ATTR_PORT_INFO, port->number);

	memcpy(set.smp.data, port->info, SMP_DATA_SIZE);
	port_info_set_state(set.smp.data, PORT_UNCHANGED);
	port_info_set_physical_state(set.smp.data, PHYSICAL_UNCHANGED);
	return set;
}

static void set_address(void)
{
	struct sim_message set = set_port_info(node_first_port(any_node()));

	port_info_set_lid(set.smp.data, any_lid());
	port_info_set_lmc(set.smp.data, !below(4));
	sim_send(&sim, &set);
}

static void set_state(void)
{
	struct sim_message set = set_port_info(any_port(any_node()));

	port_info_set_state(set.smp.data, (uint8_t)(PORT_DOWN + below(PORT_ACTIVE)));
	sim_send(&sim, &set);
}

static void set_enforcement(void)
{
	struct sim_message set = set_port_info(any_port(any_switch()));

	port_info_set_enforce_inbound(set.smp.data, !below(2));
	port_info_set_enforce_outbound(set.smp.data, !below(2));
	sim_send(&sim, &set);
}

static void write_pkeys(struct node_port *port, uint16_t first, uint16_t second)
{
	struct sim_message set =
		set_at(port, UMAD_SM_ATTR_PKEY_TABLE, (uint32_t)port->number << 16);

	bits_set(set.smp.data, 0, 16, first);
	bits_set(set.smp.data, 16, 16, second);
	sim_send(&sim, &set);
}

static void set_pkeys(void)
{
	static const uint16_t pkeys[] = { 0, PKEY_DEFAULT, PKEY_BASE_MASK, OTHER_PKEY };
	struct node_port *port = any_port(any_node());
	uint16_t first = pkeys[below(ARRAY_SIZE(pkeys))];

	write_pkeys(port, first, pkeys[below(ARRAY_SIZE(pkeys))]);
}

static void set_lanes(void)
{
	struct node *node = any_switch();
	uint32_t in_port = any_port(node)->number;
	struct sim_message set =
		set_at(node->ports, UMAD_SM_ATTR_SLVL_TABLE, in_port << 8 | any_port(node)->number);

	bits_set(set.smp.data, 4 * below(2), 4, VL_MANAGEMENT);
	sim_send(&sim, &set);
}

static void set_top(void)
{
	struct node *node = any_switch();
	struct sim_message set = set_at(node->ports, UMAD_SM_ATTR_SWITCH_INFO, 0);

	memcpy(set.smp.data, node->sw->info, SMP_DATA_SIZE);
	switch_info_set_linear_top(set.smp.data, below(2) ? LIDS : any_lid());
	sim_send(&sim, &set);
}

static void write_route(void)
{
	struct node *node = any_switch();
	uint16_t lid = any_lid();

	assert_int_equal(switch_set_route(node, lid, any_port(node)->number), 0);
}

static void break_link(void)
{
	static const char *const faults[][2] = {
		{ "down", "" },	     { "up", "" },	{ "stall", "" },    { "flap", "10ms" },
		{ "rate", "1xSDR" }, { "loss", "30%" }, { "delay", "1ms" }, { "remove", "" },
	};
	const char *const *fault = faults[below(ARRAY_SIZE(faults))];
	const struct node_port *port = any_port(any_node());

	if (port->peer)
		sim_fault(&sim, "link %s %s:%u %s", fault[0], port->node->description, port->number,
			  fault[1]);
}

static void plug_link(void)
{
	struct node_port *ends[2];
	unsigned int count = 0;

	node_set_for_each(node, &sim.subnet->nodes)
		node_for_each_physical_port(port, node)
			if (!port->peer && count < ARRAY_SIZE(ends) && below(4))
				ends[count++] = port;
	if (count == ARRAY_SIZE(ends))
		sim_fault(&sim, "link add %s:%u %s:%u", ends[0]->node->description, ends[0]->number,
			  ends[1]->node->description, ends[1]->number);
}

static void break_node(void)
{
	static const char *const faults[] = { "mute", "down", "up", "reboot" };
	const char *fault = faults[below(ARRAY_SIZE(faults))];

	sim_fault(&sim, "node %s %s", fault, any_node()->description);
}

static void mend(void)
{
	sim_fault(&sim, "faults clear");
}

static void sweep(void)
{
	sm_sweep_all(sim.sm);
}

static void swap_managers(void)
{
	(sim.subnet->managers ? subnet_release_sm : subnet_hold_sm)(sim.subnet, at("h0:1"));
}

static void take_step(void)
{
	static void (*const changes[])(void) = {
		set_address, set_state,	  set_enforcement, set_enforcement, set_pkeys, set_lanes,
		set_top,     write_route, break_link,	   break_link,	    plug_link, break_node,
		mend,	     mend,	  sweep,	   swap_managers,
	};

	changes[below(ARRAY_SIZE(changes))]();
	/* Before the SM has seen it, and after. */
	converse();
	sim_advance(&sim, below(2) ? 0 : 7 * MILLISECOND);
	converse();
	digest_ports();
}

static struct play play_seed(uint64_t seed, bool plain)
{
	static struct play current;
	struct route_source *routes;

	current = (struct play){ .random = { seed }, .tap.see = see, .plain = plain };
	play = &current;
	sim.seed = seed;
	sim_start(&sim, "fat-tree:2,4", false);
	list_append(&sim.core.taps, &play->tap.link);
	routes = sm_view(sim.sm)->routes;
	play->route = routes->route;
	routes->route = count_lookup;

	node_set_for_each(node, &sim.subnet->nodes)
		write_pkeys(node_first_port(node), PKEY_DEFAULT, OTHER_PKEY);
	choose_conversations();
	for (unsigned int step = 0; step < STEPS; step++) {
		take_step();
		play->digests[step] = play->digest;
	}
	list_remove(&play->tap.link);
	sim_stop(&sim);
	return current;
}

TEST(kept_routes_change_no_verdict_and_no_counter)
{
	uint64_t kept_lookups = 0, plain_lookups = 0, paths = 0;

	for (unsigned int seed = 0; seed < SEEDS; seed++) {
		const struct play kept = play_seed(seed, false), plain = play_seed(seed, true);

		for (unsigned int step = 0; step < STEPS; step++)
			if (kept.digests[step] != plain.digests[step])
				fail_msg("with seed %u, the two differ after step %u", seed, step);
		kept_lookups += kept.lookups;
		plain_lookups += plain.lookups;
		paths += kept.paths;
	}
	/* Or no route was kept, and the test shows nothing. */
	assert_true(kept_lookups < plain_lookups * 3 / 4);
	assert_true(paths > SEEDS * STEPS * CONVERSATIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kept_routes_change_no_verdict_and_no_counter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
