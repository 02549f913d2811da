/* One node's load or fault costs no other node its answers. */
#include "gsad/cm/echo.h"
#include "gsad/sa/sa.h"
#include "gsad/sa_client/client.h"
#include "support/sa_rig.h"
#include "support/test.h"

#define SERVICE IP_CM_SERVICE(ECHO_DEFAULT_PORT)
#define CAP 300

static struct cm cm;
static struct echo echo;

static void start_echo(void)
{
	sim.takes_requests = true;
	assert_int_equal(cm_start(&cm, &sim.subnet->port, CAP), 0);
	assert_int_equal(echo_start(&echo, &cm, SERVICE, NULL), 0);
}

static int tear_down(void **state)
{
	echo_stop(&echo);
	cm_stop(&cm);
	return rig_teardown(state);
}

static struct sim_message cm_message(unsigned int from, unsigned int to, uint16_t attribute,
				     uint32_t id)
{
	struct sim_message message = sim_request(&sim, host(from), port_lid(host(to)),
						 UMAD_CLASS_CM, UMAD_METHOD_SEND, attribute, 0);

	message.header.class_version = CM_CLASS_VERSION;
	cm_set_local_id(message.data + MAD_HEADER_SIZE, id);
	return message;
}

/* Sends a REQ, and returns whether a REP came. */
static bool is_accepted(unsigned int from, unsigned int to)
{
	static uint32_t id;
	struct sim_message message = cm_message(from, to, UMAD_CM_ATTR_REQ, ++id);
	uint8_t *req = message.data + MAD_HEADER_SIZE, gid[GID_SIZE];
	const struct sim_message *answer;

	host(to)->attached = NULL; /* or the pretended program would take the REQ */
	port_gid(host(to), gid);
	cm_req_set_service_id(req, SERVICE);
	cm_req_set_ca_guid(req, host(from)->guid);
	cm_req_set_qpn(req, id);
	cm_req_set_pkey(req, PKEY_DEFAULT);
	cm_req_set_mtu(req, MTU_2048);
	cm_req_set_remote_lid(req, port_lid(host(to)));
	cm_req_set_remote_gid(req, gid);
	sim_send(&sim, &message);
	sim_advance(&sim, 0);
	answer = sim_last(&sim);
	return be16toh(answer->header.attr_id) == UMAD_CM_ATTR_REP &&
	       cm_remote_id(answer->data + MAD_HEADER_SIZE) == id;
}

static void confirm_last(unsigned int from, unsigned int to)
{
	const uint8_t *rep = sim_last(&sim)->data + MAD_HEADER_SIZE;
	struct sim_message rtu = cm_message(from, to, UMAD_CM_ATTR_RTU, cm_remote_id(rep));

	cm_set_remote_id(rtu.data + MAD_HEADER_SIZE, cm_local_id(rep));
	sim_send(&sim, &rtu);
}

TEST(each_peer_has_its_own_backlog)
{
	start_echo();
	for (int i = 0; i < ECHO_BACKLOG + 10; i++)
		assert_int_equal(is_accepted(2, 1), i < ECHO_BACKLOG);
	assert_true(is_accepted(4, 7));
	assert_true(is_accepted(4, 1));
}

TEST(at_the_cap_the_greediest_peer_makes_way)
{
	start_echo();
	assert_true(is_accepted(5, 6));
	for (int i = 1; i < CAP; i++) {
		assert_true(is_accepted(2, 1));
		confirm_last(2, 1);
	}
	assert_false(is_accepted(2, 1));
	for (int i = 0; i < CAP; i++)
		is_accepted(4, 1);
	assert_in_range(tally_of(&cm.by_peer, port_lid(host(4))), CAP / 2 - 1, CAP / 2);
	assert_int_equal(tally_of(&cm.by_peer, port_lid(host(5))), 1);
	assert_true(is_accepted(3, 7));
	assert_int_equal(cm_connection_count(&cm), CAP);
}

TEST(at_the_cap_a_node_that_all_call_makes_way)
{
	rig_restart("fat-tree:2,26", NULL);
	start_echo();
	for (unsigned int from = 10; from < 10 + CAP; from++)
		assert_true(is_accepted(from, 1));
	assert_false(is_accepted(3, 1));
	assert_true(is_accepted(4, 7));
}

static struct sim_message node_info_get(unsigned int from, unsigned int to)
{
	return sim_request(&sim, host(from), port_lid(host(to)), UMAD_CLASS_SUBN_LID_ROUTED,
			   UMAD_METHOD_GET, UMAD_SM_ATTR_NODE_INFO, 0);
}

static void flood(unsigned int from, unsigned int to, unsigned int count)
{
	struct sim_message get = node_info_get(from, to);

	while (count--)
		sim_send(&sim, &get);
}

TEST(slow_links_take_nothing_from_the_pool)
{
	struct sim_message get;

	rig_restart("fat-tree:2,8", NULL);
	for (unsigned int slow = 1; slow <= 10; slow++) {
		sim_fault(&sim, "link delay h%u:1 3s", slow);
		flood(0, slow, LINK_MAX_DELAYED);
	}
	assert_int_equal(sim.core.pool.in_use + sim.subnet->port.receiving, 0);
	get = node_info_get(20, 21);
	assert_int_equal(sim_status(&sim, &get), MAD_OK);
}

TEST(a_full_slow_link_has_room_for_another_sender)
{
	sim_fault(&sim, "link delay h7:1 1s");
	flood(0, 7, 2 * LINK_MAX_DELAYED);
	flood(2, 7, 1);
	assert_int_equal(sim_drops(&sim, DROP_LINK_FULL), LINK_MAX_DELAYED);
}

static size_t delayed_bytes_after_tables(unsigned int asker, unsigned int count)
{
	struct sa_query paths = rig_all("path");

	sim_fault(&sim, "link delay h%u:1 4s", asker);
	while (count--) {
		struct sim_message request = rig_message(host(asker), &paths, 0);

		sim_send(&sim, &request);
	}
	sim_advance(&sim, 4 * SECOND);
	return sim.subnet->faults.delayed_bytes.total;
}

/* All paths among 288 hosts and 36 switches are 6.7 MB. */
TEST(a_slow_link_is_bounded_in_bytes)
{
	rig_restart("fat-tree:2,24", NULL);
	assert_in_range(delayed_bytes_after_tables(100, 4), LINK_MAX_DELAYED_BYTES / 2,
			LINK_MAX_DELAYED_BYTES);
	assert_int_equal(sim_drops(&sim, DROP_LINK_FULL), 2);
	sim_advance(&sim, 4 * SECOND);
	assert_int_equal(sim.received, 2);
	assert_int_equal(sim.subnet->faults.delayed_bytes.total, 0);
}

static unsigned int reports;

static void count_report(struct sa_registration *registration UNUSED, const uint8_t *notice UNUSED)
{
	reports++;
}

static void ignore_answer(struct sa_registration *registration UNUSED,
			  const struct sa_answer *answer UNUSED)
{
}

/* Nothing on that port answers the Reports. @serial only tells subscriptions apart. */
static int subscribe_in_vain(struct node_port *port, uint32_t serial)
{
	struct sa_query query;

	sa_query_subscribe(&query, UMAD_SM_GID_OUT_OF_SERVICE_TRAP);
	inform_info_set_response_time(query.record, serial % 32);
	inform_info_set_lid_end(query.record, (uint16_t)(serial / 32));
	return rig_ask(port, &query).status;
}

TEST(dead_subscribers_hold_up_no_report)
{
	struct sa_registration live = { .answered = ignore_answer, .report = count_report };
	struct sa_client client;
	struct sa_query query;

	for (uint32_t i = 0; i < 10000; i++)
		assert_int_equal(subscribe_in_vain(host(1 + i % 2), i), MAD_OK);
	host(1)->node->muted = host(2)->node->muted = true;
	sa_client_init(&client, &sim.subnet->port, host(3));
	sa_query_subscribe(&query, UMAD_SM_GID_OUT_OF_SERVICE_TRAP);
	assert_int_equal(sa_register(&client, &live, &query), 0);
	sim_advance(&sim, 0);

	for (unsigned int cut = 4; cut < 8; cut++)
		rig_cut(host(cut), true);
	assert_int_equal(reports, 4);
	assert_int_equal(sim_drops(&sim, DROP_NODE_MUTED), 10000);
	assert_int_equal(sim_drops(&sim, DROP_NO_BUFFER) + sim.subnet->port.sending, 0);
	sa_client_close(&client);
}

static int register_service(struct node_port *port, uint32_t serial)
{
	struct sa_query query;

	sa_query_service(&query, port, serial, "test", 60);
	return rig_ask(port, &query).status;
}

static void expect_reserve(int (*take)(struct node_port *port, uint32_t serial), uint32_t limit)
{
	struct node_port *greedy = host(1);

	for (uint32_t i = 0; i <= limit; i++)
		assert_int_equal(take(greedy, i), i < limit ? MAD_OK : SA_NO_RESOURCES);
	for (uint32_t i = 0; i <= SA_PORT_RESERVE; i++)
		assert_int_equal(take(host(2), i), i < SA_PORT_RESERVE ? MAD_OK : SA_NO_RESOURCES);
}

TEST(a_port_keeps_its_reserve_of_services_and_subscriptions)
{
	expect_reserve(register_service, SA_MAX_SERVICES);
	expect_reserve(subscribe_in_vain, SA_MAX_SUBSCRIPTIONS);
}

TEST(ports_take_turns_at_long_tables)
{
	struct sa_query paths = rig_all("path");
	struct sim_message request;

	rig_restart("fat-tree:2,12", NULL);
	for (int i = 0; i < SA_MAX_JOBS; i++) {
		request = rig_message(host(1), &paths, 0);
		sim_send(&sim, &request);
	}
	request = rig_message(host(2), &paths, 0);
	sim_send(&sim, &request);
	assert_ptr_equal(sim_last(&sim)->local, host(1));
	assert_int_equal(header_status(&sim_last(&sim)->header), MAD_BUSY);

	sim_advance(&sim, 0);
	assert_int_equal(sim.received, SA_MAX_JOBS + 1);
	for (size_t i = 1; i < 12; i++)
		if (sim.inbox[i].local == host(2) && sim.inbox[i].length > MAD_SIZE)
			return;
	fail_msg("the other port's table was not among the first");
}

#define FAIR_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		FAIR_TEST(each_peer_has_its_own_backlog),
		FAIR_TEST(at_the_cap_the_greediest_peer_makes_way),
		FAIR_TEST(at_the_cap_a_node_that_all_call_makes_way),
		FAIR_TEST(slow_links_take_nothing_from_the_pool),
		FAIR_TEST(a_full_slow_link_has_room_for_another_sender),
		FAIR_TEST(a_slow_link_is_bounded_in_bytes),
		FAIR_TEST(dead_subscribers_hold_up_no_report),
		FAIR_TEST(a_port_keeps_its_reserve_of_services_and_subscriptions),
		FAIR_TEST(ports_take_turns_at_long_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
