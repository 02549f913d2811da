/* Multicast groups and their trees, and services and their leases. */
#include <infiniband/verbs.h>

#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/sa/sa.h"
#include "gsad/util/random.h"
#include "support/sa_rig.h"
#include "support/test.h"

#define FULL UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER
#define NON_MEMBER UMAD_SA_MCM_JOIN_STATE_NON_MEMBER
#define FIRST_MLID (LID_MULTICAST_BASE + 1)
#define QKEY 0x1234

static struct sa_query join_of(const struct node_port *port, uint64_t group, uint8_t join_state)
{
	struct sa_query query;
	uint8_t mgid[GID_SIZE];

	gid_make(mgid, UINT64_C(0xff12) << 48, group);
	sa_query_join(&query, port, mgid, join_state);
	sa_query_allow_create(&query, QKEY, PKEY_DEFAULT);
	return query;
}

static int join(struct node_port *port, uint64_t group, uint8_t join_state)
{
	struct sa_query query = join_of(port, group, join_state);

	return rig_ask(port, &query).status;
}

static int leave(struct node_port *port, uint64_t group, uint8_t join_state)
{
	struct sa_query query = join_of(port, group, join_state);

	sa_query_undo(&query);
	return rig_ask(port, &query).status;
}

static size_t count_of(const char *record, uint64_t key)
{
	struct sa_query query = rig_all(record);

	return rig_ask_with_key(host(0), &query, key).count;
}

static bool forwards(const struct node_port *port)
{
	uint8_t masks[SMP_DATA_SIZE];

	switch_read_mft(port->node, 0, port->number / PORTS_PER_MFT_MASK, masks);
	return bits_get(masks, 16 * (FIRST_MLID - LID_MULTICAST_BASE), 16) &
	       BIT(port->number % PORTS_PER_MFT_MASK);
}

/* Sends a packet as the switches would, and returns the hosts that get it, by LID - 1. */
static uint64_t flood(const struct node_port *sender)
{
	const struct node_port *arrivals[128] = { sender->peer };
	uint64_t reached = 0;

	for (size_t next = 0, count = 1; next < count; next++) {
		const struct node_port *in = arrivals[next];

		if (!node_is_switch(in->node)) {
			assert_false(reached & BIT(port_lid(in) - 1));
			reached |= BIT(port_lid(in) - 1);
			continue;
		}
		node_for_each_physical_port(out, in->node) {
			if (out == in || !forwards(out))
				continue;
			assert_true(link_is_up(out) && count < ARRAY_SIZE(arrivals));
			arrivals[count++] = out->peer;
		}
	}
	return reached;
}

TEST(test_each_member_gets_each_packet_once)
{
	struct random random = { 4 };
	struct node_port *broken = NULL;
	uint64_t members = 0;

	rig_restart("torus:3,3,3", NULL);
	for (int step = 0; step < 600; step++) {
		unsigned int chosen = (unsigned int)random_below(&random, 27);

		if (step % 5 == 0) {
			if (broken)
				rig_cut(broken, false);
			broken = &host(chosen)->peer->node->ports[1 + random_below(&random, 6)];
			rig_cut(broken, true);
		} else {
			assert_int_equal(
				(members & BIT(chosen) ? leave : join)(host(chosen), 1, FULL),
				MAD_OK);
			members ^= BIT(chosen);
		}
		for (unsigned int i = 0; i < 27; i++)
			if (members & BIT(i))
				assert_int_equal(flood(host(i)), members & ~BIT(i));
	}
}

static unsigned int tree_ports(uint16_t mlid)
{
	unsigned int count = 0;

	node_set_for_each(node, &sim.subnet->nodes)
		if (node->sw)
			count += (unsigned int)__builtin_popcount(
				switch_multicast_mask(node, mlid, 0));
	return count;
}

TEST(test_a_tree_follows_its_members_through_reboots_and_recabling)
{
	struct node_port *outlet;

	assert_int_equal(join(host(1), 1, FULL), MAD_OK);
	assert_int_equal(join(host(2), 1, FULL), MAD_OK);
	assert_int_equal(join(host(6), 1, FULL), MAD_OK);
	node_set_for_each(node, &sim.subnet->nodes) {
		sim_power_cycle(node);
		sim_advance(&sim, 0);
		assert_int_equal(flood(host(1)), BIT(2) | BIT(6));
		assert_int_equal(tree_ports(FIRST_MLID), 9);
	}
	outlet = host(3)->peer;
	link_disconnect(outlet);
	link_disconnect(host(6));
	link_connect(host(6), outlet, link_common_rate(host(6), outlet));
	sim_advance(&sim, 0);
	assert_int_equal(flood(host(1)), BIT(2) | BIT(6));
	assert_int_equal(tree_ports(FIRST_MLID), 7);
	link_disconnect(host(1));
	sim_advance(&sim, 0);
	assert_int_equal(tree_ports(FIRST_MLID), 2);
}

static uint64_t work_of_cut(struct node_port *port)
{
	uint64_t before = sm_work(sim.sm), sweep;

	link_set_cut(port, true);
	for (sweep = sm_next_sweep(sim.sm); sm_last_sweep(sim.sm) < sweep;)
		timers_run(&sim.timers);
	return sm_work(sim.sm) - before;
}

TEST(test_a_sweep_ends_with_the_trees_that_a_change_touched)
{
	const unsigned int groups = 500;
	struct node_port *link;

	rig_restart("torus:4,4,4", NULL);
	for (unsigned int i = 0; i < 8 * groups; i++)
		assert_int_equal(join(host(i % 8), 1 + i / 8, FULL), MAD_OK);
	assert_in_range(work_of_cut(host(40)), 1, 2 * groups);
	assert_in_range(work_of_cut(&host(42)->peer->node->ports[1]), 1, 2 * groups);

	link = &host(0)->peer->node->ports[6];
	assert_true(forwards(link));
	assert_in_range(work_of_cut(link), 8 * groups, 100 * groups);
	assert_int_equal(flood(host(0)), 0xfe);
	assert_int_equal(tree_ports((uint16_t)(LID_MULTICAST_BASE + groups)),
			 tree_ports(FIRST_MLID));
}

TEST(test_a_group_ends_with_its_last_full_member)
{
	assert_int_equal(join(host(2), 1, NON_MEMBER), SA_INVALID);
	assert_int_equal(join(host(1), 1, FULL), MAD_OK);
	assert_int_equal(join(host(2), 1, NON_MEMBER), MAD_OK);
	assert_int_equal(join(host(6), 1, FULL), MAD_OK);
	assert_int_equal(count_of("mcmember", RIG_SM_KEY), 3);
	assert_int_equal(count_of("mft", 0), 4);

	rig_cut(host(1), true);
	assert_int_equal(flood(host(2)), BIT(6));
	assert_int_equal(count_of("mcmember", RIG_SM_KEY), 2);
	rig_cut(host(6), true);
	assert_int_equal(count_of("mcmember", 0), 1);
	assert_int_equal(count_of("mft", 0), 0);
	assert_int_equal(leave(host(2), 1, NON_MEMBER), SA_INVALID);
}

TEST(test_a_join_is_checked)
{
	struct sa_query query = join_of(host(2), 1, FULL);

	assert_int_equal(join(host(1), 1, FULL), MAD_OK);
	sa_query_set(&query, member_record, qkey, QKEY + 1);
	assert_int_equal(rig_ask(host(2), &query).status, SA_INVALID);

	link_set_cable(host(3), (struct link_rate){ WIDTH_4X, SPEED_EDR });
	sim_advance(&sim, 0);
	assert_int_equal(join(host(3), 1, FULL), SA_INVALID);
	port_info_set_neighbor_mtu(host(4)->info, MTU_2048);
	assert_int_equal(join(host(4), 1, FULL), SA_INVALID);

	/* Nor may one port take another out. */
	query = join_of(host(1), 1, FULL);
	sa_query_undo(&query);
	assert_int_equal(rig_ask(host(2), &query).status, SA_INVALID);
	assert_int_equal(count_of("mcmember", RIG_SM_KEY), 1);
}

TEST(test_a_group_is_for_its_partition)
{
	struct sa_query query = join_of(host(1), 1, FULL), all = rig_all("mcmember");

	sa_query_set(&query, member_record, pkey, 0x8005);
	assert_int_equal(rig_ask(host(1), &query).status, SA_INVALID);
	rig_set_pkeys(host(1), PKEY_DEFAULT, 0x8005);
	assert_int_equal(rig_ask(host(1), &query).status, MAD_OK);
	assert_int_equal(rig_ask(host(1), &all).count, 2);
	assert_int_equal(rig_ask(host(2), &all).count, 1);

	query = join_of(host(2), 1, FULL);
	query.mask &= ~SA_COMPONENT(member_record, pkey);
	assert_int_equal(rig_ask(host(2), &query).status, SA_INVALID);
}

TEST(test_a_member_finds_the_groups_path)
{
	struct sa_query member = join_of(host(1), 1, FULL), query;
	const uint8_t *path;

	sa_query_path(&query, host(1), member_record_mgid(member.record), 0);
	assert_int_equal(join(host(2), 1, FULL), MAD_OK);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RECORDS);
	assert_int_equal(join(host(1), 1, FULL), MAD_OK);
	path = rig_ask(host(1), &query).records;
	assert_int_equal(path_record_dlid(path), FIRST_MLID);
	assert_int_equal(path_record_rate(path), IBV_RATE_200_GBPS);
}

TEST(test_groups_are_limited_and_mlids_used_again)
{
	struct sa_query query = join_of(host(1), SA_MAX_GROUPS, FULL);

	for (uint64_t group = 1; group < SA_MAX_GROUPS; group++)
		assert_int_equal(join(host(1), group, FULL), MAD_OK);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RESOURCES);
	assert_int_equal(leave(host(1), 77, FULL), MAD_OK);
	assert_int_equal(member_record_mlid(rig_ask(host(1), &query).records),
			 LID_MULTICAST_BASE + 77);
}

TEST(test_memberships_are_limited)
{
	const unsigned int hosts = 288;
	struct node_port *const *by_lid;

	rig_restart("fat-tree:2,24", NULL);
	by_lid = sm_view(sim.sm)->by_lid;
	for (uint32_t i = 0; i <= SA_MAX_MEMBERSHIPS; i++)
		assert_int_equal(join(by_lid[1 + i % hosts], i / hosts, FULL),
				 i < SA_MAX_MEMBERSHIPS ? MAD_OK : SA_NO_RESOURCES);
	assert_int_equal(join(host(1), SA_MAX_GROUPS, FULL), SA_NO_RESOURCES);
	assert_int_equal(count_of("mcmember", 0), 1 + DIV_ROUND_UP(SA_MAX_MEMBERSHIPS, hosts));
	/* A port that has joined nothing yet, the switch at the last LID, still can. */
	assert_int_equal(join(by_lid[sm_view(sim.sm)->top_lid], 0, FULL), MAD_OK);
}

static int register_service(uint64_t id, uint32_t lease)
{
	struct sa_query query;

	sa_query_service(&query, host(1), id, "test", lease);
	return rig_ask(host(1), &query).status;
}

TEST(test_a_lease_runs_out_unless_it_is_renewed)
{
	assert_int_equal(register_service(1, 60), MAD_OK);
	assert_int_equal(register_service(2, 60), MAD_OK);
	assert_int_equal(register_service(3, 60), MAD_OK);
	sim_advance(&sim, 60 * SECOND - 1);
	assert_int_equal(count_of("service", 0), 3);
	assert_int_equal(register_service(2, 60), MAD_OK);
	assert_int_equal(register_service(3, SERVICE_LEASE_FOREVER), MAD_OK);
	sim_advance(&sim, 1);
	assert_int_equal(count_of("service", 0), 2);
	sim_advance(&sim, 60 * SECOND);
	assert_int_equal(count_of("service", 0), 1);
}

TEST(test_a_service_keeps_its_key_and_partition)
{
	static const uint8_t key[SERVICE_KEY_SIZE] = "secret", none[SERVICE_KEY_SIZE];
	struct sa_query query, all = rig_all("service");

	sa_query_service(&query, host(1), 1, "test", 60);
	sa_query_set(&query, service_record, key, key);
	sa_query_set(&query, service_record, pkey, 0x8005);
	assert_int_equal(rig_ask(host(1), &query).status, SA_INVALID);
	rig_set_pkeys(host(1), PKEY_DEFAULT, 0x8005);
	assert_int_equal(rig_ask(host(1), &query).status, MAD_OK);

	assert_memory_equal(service_record_key(rig_ask(host(1), &all).records), none, sizeof(key));
	assert_memory_equal(service_record_key(rig_ask_with_key(host(1), &all, RIG_SM_KEY).records),
			    key, sizeof(key));
	assert_int_equal(rig_ask(host(2), &all).count, 0);
	sa_query_undo(&query);
	query.mask = 0;
	assert_int_equal(rig_ask(host(2), &query).status, SA_INVALID);
	assert_int_equal(rig_ask(host(1), &query).status, MAD_OK);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RECORDS);
}

TEST(test_services_are_limited)
{
	for (uint64_t id = 0; id < SA_MAX_SERVICES; id++)
		assert_int_equal(register_service(id, 60), MAD_OK);
	assert_int_equal(register_service(SA_MAX_SERVICES, 60), SA_NO_RESOURCES);
	assert_int_equal(register_service(0, 60), MAD_OK);
	assert_int_equal(count_of("service", 0), SA_MAX_SERVICES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_each_member_gets_each_packet_once),
		RIG_TEST(test_a_tree_follows_its_members_through_reboots_and_recabling),
		RIG_TEST(test_a_sweep_ends_with_the_trees_that_a_change_touched),
		RIG_TEST(test_a_group_ends_with_its_last_full_member),
		RIG_TEST(test_a_join_is_checked),
		RIG_TEST(test_a_group_is_for_its_partition),
		RIG_TEST(test_a_member_finds_the_groups_path),
		RIG_TEST(test_groups_are_limited_and_mlids_used_again),
		RIG_TEST(test_memberships_are_limited),
		RIG_TEST(test_a_lease_runs_out_unless_it_is_renewed),
		RIG_TEST(test_a_service_keeps_its_key_and_partition),
		RIG_TEST(test_services_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
