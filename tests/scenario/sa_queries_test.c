/* What the comparison with OpenSM cannot show: broken routes, keys, overload and limits. */
#include <infiniband/verbs.h>

#include "gsad/node/link.h"
#include "gsad/node/switch.h"
#include "gsad/node/tables.h"
#include "gsad/sa/sa.h"
#include "support/sa_rig.h"
#include "support/test.h"

#define LIMITED_DEFAULT 0x7fff

static struct sa_query path_to(unsigned int from, unsigned int to)
{
	struct sa_query query;

	sa_query_path(&query, host(from), NULL, port_lid(host(to)));
	return query;
}

static struct rig_answer ask_path(unsigned int from, unsigned int to)
{
	struct sa_query query = path_to(from, to);

	return rig_ask(host(0), &query);
}

/* The port by which a host's leaf sends to another host. */
static struct node_port *uplink(unsigned int from, unsigned int to)
{
	struct node *leaf = host(from)->peer->node;

	return &leaf->ports[switch_route(leaf, port_lid(host(to)))];
}

TEST(test_a_path_has_the_smallest_mtu_and_rate_on_its_way)
{
	const uint8_t *path;

	link_set_cable(uplink(2, 6), (struct link_rate){ WIDTH_4X, SPEED_FDR });
	link_set_cable(host(6), (struct link_rate){ WIDTH_12X, SPEED_DDR });
	sim_advance(&sim, 0);
	port_info_set_mtu_cap(uplink(2, 7)->peer->info, MTU_1024);

	path = ask_path(2, 6).records;
	assert_int_equal(path_record_rate(path), link_rate_code(port_rate(host(6))));
	assert_int_equal(path_record_packet_life(path), port_info_subnet_timeout(host(0)->info));
	assert_int_equal(path_record_mtu(ask_path(2, 7).records), MTU_1024);
	path = ask_path(2, 3).records;
	assert_int_equal(path_record_rate(path), IBV_RATE_200_GBPS);
	assert_int_equal(path_record_mtu(path), MTU_4096);
	assert_int_equal(path_record_packet_life(ask_path(2, 2).records), 0);
}

TEST(test_a_broken_route_gives_no_path)
{
	struct node *leaf = host(6)->peer->node;
	struct sa_query one_way = path_to(6, 2);
	const uint8_t wrong_ports[] = { LFT_NO_PORT, 0, host(7)->peer->number, uplink(6, 2)->number,
					200 };

	sa_query_set(&one_way, path_record, reversible, false);
	for (size_t i = 0; i < ARRAY_SIZE(wrong_ports); i++) {
		assert_int_equal(switch_set_route(leaf, port_lid(host(6)), wrong_ports[i]), 0);
		assert_int_equal(ask_path(2, 6).status, SA_NO_RECORDS);
		assert_int_equal(ask_path(6, 2).status, SA_NO_RECORDS);
		assert_int_equal(rig_ask(host(0), &one_way).count, 1);
		assert_false(path_record_reversible(rig_ask(host(0), &one_way).records));
	}
}

TEST(test_records_follow_the_fabric)
{
	struct sa_query nodes = rig_all("node"), links = rig_all("link");

	rig_cut(host(6), true);
	assert_int_equal(ask_path(2, 6).status, SA_NO_RECORDS);
	assert_int_equal(rig_ask(host(1), &nodes).count, 13);
	assert_int_equal(rig_ask(host(1), &links).count, 30);
	rig_cut(host(6), false);
	assert_int_equal(ask_path(2, 6).count, 1);
	assert_int_equal(rig_ask(host(1), &nodes).count, 14);
	assert_int_equal(rig_ask(host(1), &links).count, 32);
}

TEST(test_a_path_avoids_an_sl_that_is_dropped)
{
	static const uint8_t first_two_dropped[SL2VL_SIZE] = { 0xff };
	struct sa_query query = path_to(2, 6);

	assert_int_equal(port_prepare_tables(uplink(2, 6)), 0);
	port_write_sl2vl(uplink(2, 6), host(2)->peer->number, first_two_dropped);
	assert_int_equal(path_record_sl(rig_ask(host(0), &query).records), 2);
	assert_int_equal(path_record_sl(ask_path(3, 6).records), 0);
	sa_query_set(&query, path_record, sl, 1);
	assert_int_equal(rig_ask(host(0), &query).status, SA_NO_RECORDS);
}

static struct sa_query multipath(const unsigned int *hosts, uint8_t sources, uint8_t destinations)
{
	struct sa_query query = {
		UMAD_SA_METHOD_GET_MULTI, UMAD_SA_ATTR_MULTI_PATH_REC, 0, 0, { 0 }
	};

	sa_query_set(&query, multipath_record, sgid_count, sources);
	sa_query_set(&query, multipath_record, dgid_count, destinations);
	for (int i = 0; i < sources + destinations; i++)
		port_gid(host(hosts[i]), query.record + MULTIPATH_GIDS_OFFSET + i * GID_SIZE);
	return query;
}

TEST(test_paths_for_migration_share_no_port)
{
	struct sa_query query = multipath((const unsigned int[]){ 2, 4, 5, 3 }, 2, 2);
	struct rig_answer answer;

	assert_int_equal(rig_ask(host(1), &query).count, 4);
	sa_query_set(&query, multipath_record, path_count, 2);
	answer = rig_ask(host(1), &query);
	assert_int_equal(answer.count, 2);
	assert_int_equal(path_record_slid(answer.records), port_lid(host(2)));
	assert_int_equal(path_record_dlid(answer.records), port_lid(host(3)));
	assert_int_equal(path_record_slid(answer.records + PATH_RECORD_SIZE), port_lid(host(4)));
	assert_int_equal(path_record_dlid(answer.records + PATH_RECORD_SIZE), port_lid(host(5)));

	sa_query_set(&query, multipath_record, sgid_count, 3);
	assert_int_equal(rig_ask(host(1), &query).status, SA_INVALID_GID);
	sa_query_set(&query, multipath_record, sgid_count, 255);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RESOURCES);
}

TEST(test_statuses)
{
	struct sa_query query = rig_all("node");

	query.method = UMAD_METHOD_GET;
	assert_int_equal(rig_ask(host(1), &query).status, SA_TOO_MANY);
	sa_query_set(&query, node_record, lid, 999);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RECORDS);
	query.method = UMAD_SA_METHOD_GET_TABLE;
	assert_int_equal(rig_ask(host(1), &query).status, MAD_OK);
	assert_int_equal(sim_last(&sim)->length, SA_HEADER_SIZE);
	query.method = UMAD_METHOD_SET;
	assert_int_equal(rig_ask(host(1), &query).status, MAD_BAD_ATTRIBUTE);
	query.method = UMAD_SA_METHOD_GET_TRACE_TABLE;
	assert_int_equal(rig_ask(host(1), &query).status, MAD_BAD_METHOD);
	query = rig_all("classportinfo");
	query.method = UMAD_SA_METHOD_GET_TABLE;
	assert_int_equal(rig_ask(host(1), &query).count, 1);
	query.attribute = UMAD_SA_ATTR_CABLE_INFO_REC;
	assert_int_equal(rig_ask(host(1), &query).status, MAD_BAD_ATTRIBUTE);

	query = path_to(1, 2);
	sa_query_set(&query, path_record, slid, port_lid(host(3)));
	assert_int_equal(rig_ask(host(1), &query).status, SA_INVALID);
	query = path_to(1, 2);
	query.mask |= SA_COMPONENT(path_record, service_id);
	assert_int_equal(rig_ask(host(1), &query).status, SA_INSUFFICIENT);
}

TEST(test_keys_need_the_sm_key)
{
	struct sa_query query = rig_all("portinfo");

	port_info_set_m_key(host(3)->info, 0x5ec);
	sa_query_set(&query, port_record, end_port_lid, port_lid(host(3)));
	assert_int_equal(port_record_m_key(rig_ask(host(1), &query).records), 0);
	assert_int_equal(port_record_m_key(rig_ask_with_key(host(1), &query, RIG_SM_KEY).records),
			 0x5ec);
	assert_int_equal(rig_ask_with_key(host(1), &query, 2).status, SIM_NO_ANSWER);
	assert_int_equal(sim_drops(&sim, DROP_BAD_SM_KEY), 1);

	sa_query_set(&query, port_record, m_key, 0x5ec);
	assert_int_equal(rig_ask(host(1), &query).count, 0);
	assert_int_equal(rig_ask_with_key(host(1), &query, RIG_SM_KEY).count, 1);
}

TEST(test_limited_members_do_not_see_each_other)
{
	struct sa_query nodes = rig_all("node"), path = path_to(1, 2);

	rig_set_pkeys(host(1), LIMITED_DEFAULT, 0);
	rig_set_pkeys(host(2), LIMITED_DEFAULT, 0x0005);
	assert_int_equal(rig_ask(host(1), &nodes).count, 13);
	assert_int_equal(rig_ask(host(0), &path).status, SA_NO_RECORDS);

	rig_set_pkeys(host(1), LIMITED_DEFAULT, 0x8005);
	assert_int_equal(rig_ask(host(1), &nodes).count, 14);
	assert_int_equal(path_record_pkey(rig_ask(host(0), &path).records), 0x8005);
}

static void send_long_query(void)
{
	struct sa_query query = rig_all("path");
	struct sim_message request = rig_message(host(1), &query, 0);

	sim_send(&sim, &request);
}

#define LONG_SHAPE "fat-tree:2,12"
#define LONG_LENGTH (SA_HEADER_SIZE + 90 * 90 * PATH_RECORD_SIZE)

TEST(test_a_long_table_lets_others_in)
{
	struct sa_query query, all = rig_all("path");
	struct sim_message request;
	uint64_t turns = 0;

	rig_restart(LONG_SHAPE, NULL);
	query = path_to(2, 3);
	request = rig_message(host(1), &all, 0);
	/* The second is a retry, and must not be worked on twice. */
	sim_send(&sim, &request);
	sim_send(&sim, &request);
	for (; sim.received == turns; turns++) {
		request = rig_message(host(2), &query, 0);
		sim_send(&sim, &request);
		assert_true(sim_last(&sim)->header.tid == request.header.tid);
		timers_run(&sim.timers);
	}
	sim_advance(&sim, SECOND);
	assert_true(turns >= 4);
	assert_int_equal(sim.received, turns + 1);
	assert_int_equal(sim.inbox[(turns - 1) % SIM_INBOX_SIZE].length, LONG_LENGTH);
}

/* Sends it, and returns the most searches for routes that one turn of the loop then makes. */
static uint32_t longest_turn(const struct sa_query *query)
{
	const struct route_source *routes = sm_view(sim.sm)->routes;
	struct sim_message request = rig_message(host(1), query, 0);
	uint64_t received = sim.received;
	uint32_t before = routes->searches, most;

	sim_send(&sim, &request);
	for (most = routes->searches - before; sim.received == received;) {
		before = routes->searches;
		timers_run(&sim.timers);
		most = MAX(most, routes->searches - before);
	}
	assert_int_equal(header_status(&sim_last(&sim)->header), MAD_OK);
	return most;
}

TEST(test_routes_that_must_be_worked_out_come_in_slices)
{
	struct sa_query table = rig_all("lft"), paths = rig_all("path");

	rig_restart("torus:10,10,10", NULL);
	sa_query_set(&table, lft_record, lid, port_lid(host(1)->peer));
	assert_in_range(longest_turn(&table), 1, 2 * LFT_PER_BLOCK);
	assert_int_equal(rig_ask(host(1), &table).count, 2000 / LFT_PER_BLOCK + 1);

	rig_cut(&host(9)->peer->node->ports[1], true);
	sa_query_set(&paths, path_record, slid, port_lid(host(1)));
	assert_in_range(longest_turn(&paths), 1, 2 * LFT_PER_BLOCK);
}

/* Returns the turns of the loop that the refusal took. */
static unsigned int turns_to_refuse(struct sa_query query)
{
	struct sim_message request = rig_message(host(1), &query, 0);
	uint64_t received = sim.received;
	unsigned int turns = 0;

	for (sim_send(&sim, &request); sim.received == received; turns++)
		timers_run(&sim.timers);
	assert_int_equal(header_status(&sim_last(&sim)->header), SA_NO_RESOURCES);
	return turns;
}

TEST(test_what_would_take_too_long_is_refused_at_once)
{
	struct sa_query path = rig_all("path");

	rig_restart("torus:17,17,17", NULL);
	assert_int_equal(turns_to_refuse(rig_all("lft")), 0);
	path.method = UMAD_METHOD_GET;
	assert_int_equal(rig_ask(host(1), &path).count, 1);
	sa_query_set(&path, path_record, rate, IBV_RATE_5_GBPS);
	sa_query_set(&path, path_record, rate_selector, UMAD_SA_SELECTOR_EXACTLY);
	assert_in_range(turns_to_refuse(path), 1, 12);

	rig_restart("torus:20,20,20", NULL);
	node_set_for_each(node, &sim.subnet->nodes)
		if (node->sw)
			switch_set_multicast(node, LID_MULTICAST_BASE + MFT_CAP - 1, 1, true);
	assert_int_equal(turns_to_refuse(rig_all("mft")), 0);
}

TEST(test_paths_are_counted_by_lid)
{
	struct sa_query paths = rig_all("path");

	rig_restart("fat-tree:2,6", NULL);
	for (unsigned int i = 0; i < 9; i++) {
		port_info_set_lid(host(9 + i)->info, (uint16_t)(128 * (i + 1)));
		port_info_set_lmc(host(9 + i)->info, 7);
	}
	sm_sweep_all(sim.sm);
	sim_advance(&sim, 0);
	assert_int_equal(turns_to_refuse(paths), 0);
	sa_query_set(&paths, path_record, path_count, 1);
	assert_int_equal(rig_ask(host(1), &paths).count, 27 * 27);
}

TEST(test_a_path_may_be_of_any_length)
{
	struct sa_query path = rig_all("path");

	rig_restart("torus:200,1,1", NULL);
	sa_query_set(&path, path_record, slid, 100);
	sa_query_set(&path, path_record, dlid, 102);
	assert_int_equal(rig_ask(host(1), &path).count, 1);
	sa_query_set(&path, path_record, dlid, 1);
	assert_int_equal(rig_ask(host(1), &path).count, 1);
}

TEST(test_a_short_answer_does_not_queue_behind_long_tables)
{
	struct sa_query query = rig_all("node"), tables = rig_all("vlarb");
	struct sim_message request;

	/* The search takes more than a slice. */
	rig_restart("fat-tree:3,28", NULL);
	for (int i = 0; i < 8; i++) {
		request = rig_message(host(1), &tables, 0);
		sim_send(&sim, &request);
	}
	sa_query_set(&query, node_record, description, host(9)->node->description);
	request = rig_message(host(2), &query, 0);
	sim_send(&sim, &request);
	assert_int_equal(sim.received, 0);
	while (!sim.received)
		timers_run(&sim.timers);
	assert_true(sim_last(&sim)->header.tid == request.header.tid);
	assert_int_equal(sim.received, 1);
}

static void expect_busy_after(uint64_t jobs)
{
	for (uint64_t i = 0; i < jobs; i++)
		send_long_query();
	assert_int_equal(sim.received, 0);
	for (int i = 0; i < 100; i++) {
		send_long_query();
		assert_int_equal(header_status(&sim_last(&sim)->header), MAD_BUSY);
	}
	sim_advance(&sim, 0);
	assert_int_equal(sim.received, jobs + 100);
	assert_int_equal(sim_last(&sim)->length, LONG_LENGTH);
}

TEST(test_overload_is_answered_with_busy)
{
	struct gsa_settings settings = sim.settings;

	rig_restart(LONG_SHAPE, NULL);
	expect_busy_after(SA_MAX_JOBS);
	settings.recv_depth = 8;
	rig_restart(LONG_SHAPE, &settings);
	expect_busy_after(2);
}

TEST(test_a_table_in_the_making_ends_when_a_manager_comes)
{
	rig_restart(LONG_SHAPE, NULL);
	send_long_query();
	subnet_hold_sm(sim.subnet, host(5));
	sim_advance(&sim, 0);
	assert_int_equal(header_status(&sim_last(&sim)->header), MAD_BUSY);

	subnet_release_sm(sim.subnet, host(5));
	sim_advance(&sim, 0);
	send_long_query();
}

TEST(test_tables_past_the_limit_are_refused_at_once)
{
	static const char *const huge[] = { "path", "lft", "sl2vl" };
	struct sa_query query = rig_all("node");

	rig_restart("fat-tree:3,56", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		struct sa_query all = rig_all(huge[i]);
		struct sim_message request = rig_message(host(1), &all, 0);

		sim_send(&sim, &request);
		assert_int_equal(sim.received, i + 1);
		assert_int_equal(header_status(&sim_last(&sim)->header), SA_NO_RESOURCES);
	}
	assert_int_equal(rig_ask(host(1), &query).count, 47824);
}

TEST(test_all_paths_of_a_small_partition_in_a_large_subnet)
{
	struct sa_query query = rig_all("path");

	rig_restart("fat-tree:3,32", NULL);
	sa_query_set(&query, path_record, pkey, 0x8005);
	for (unsigned int i = 0; i < 3; i++)
		rig_set_pkeys(host(1000 * i), PKEY_DEFAULT, 0x8005);
	assert_int_equal(rig_ask(host(1), &query).count, 3 * 3);

	query.method = UMAD_METHOD_GET;
	sa_query_set(&query, path_record, pkey, 0x8006);
	assert_int_equal(rig_ask(host(1), &query).status, SA_NO_RECORDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_path_has_the_smallest_mtu_and_rate_on_its_way),
		RIG_TEST(test_a_broken_route_gives_no_path),
		RIG_TEST(test_records_follow_the_fabric),
		RIG_TEST(test_a_path_avoids_an_sl_that_is_dropped),
		RIG_TEST(test_paths_for_migration_share_no_port),
		RIG_TEST(test_statuses),
		RIG_TEST(test_keys_need_the_sm_key),
		RIG_TEST(test_limited_members_do_not_see_each_other),
		RIG_TEST(test_a_long_table_lets_others_in),
		RIG_TEST(test_routes_that_must_be_worked_out_come_in_slices),
		RIG_TEST(test_what_would_take_too_long_is_refused_at_once),
		RIG_TEST(test_paths_are_counted_by_lid),
		RIG_TEST(test_a_path_may_be_of_any_length),
		RIG_TEST(test_a_short_answer_does_not_queue_behind_long_tables),
		RIG_TEST(test_overload_is_answered_with_busy),
		RIG_TEST(test_a_table_in_the_making_ends_when_a_manager_comes),
		RIG_TEST(test_tables_past_the_limit_are_refused_at_once),
		RIG_TEST(test_all_paths_of_a_small_partition_in_a_large_subnet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
