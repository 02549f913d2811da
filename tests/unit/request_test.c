/* What gsad asks of a port and how much it answers, on simulated time with the test as the peer. */
#include "gsad/node/tables.h"
#include "gsad/sa_client/address.h"
#include "gsad/sa_client/resolver.h"
#include "gsad/sa_client/subscription.h"
#include "gsad/wire/pma.h"
#include "support/sim.h"
#include "support/test.h"

#define SM_LID 1
#define SM_SL 5
#define OWN_LID 2
#define PEER_LID 7
#define PEER_GUID 0x77
#define MINUTE (60 * SECOND)

static struct rig {
	struct sim sim;
	struct port port;
	struct node_port *local;
	struct sa_client client;
	struct resolver resolver;
	struct answer_limit limits[2];

	bool requires_grh;
	int refusal;
	unsigned int sent, completions;
	uint64_t bytes;
	struct mad last; /* that was sent */
	int error;
	struct transaction transaction;
} rig;

static void leave(struct resolver *resolver UNUSED, struct mad *mad, int error)
{
	if (error) {
		transactions_refuse(&rig.port, mad, error);
	} else {
		rig.last = *mad;
		rig.last.data = rig.last.packet;
		rig.sent++;
		rig.bytes += mad->length;
	}
	mad_free(mad);
}

static void send_mad(struct port *port UNUSED, struct mad *mad)
{
	if (mad->peer.global ? !mad->peer.lid : rig.requires_grh)
		resolver_submit(&rig.resolver, mad);
	else
		leave(NULL, mad, rig.refusal);
}

static int set_up(void **state UNUSED)
{
	static const struct port_ops ops = { .send = send_mad,
					     .find_partition = port_find_partition };
	struct error error;

	rig = (struct rig){ .local = node_first_port(node_create(NODE_ADAPTER, 1)) };
	sim_start_core(&rig.sim);
	port_info_set_lid(rig.local->info, OWN_LID);
	port_info_set_sm_lid(rig.local->info, SM_LID);
	port_info_set_sm_sl(rig.local->info, SM_SL);
	assert_int_equal(
		port_init(&rig.port, &ops, &rig.sim.core, "test", &rig.sim.settings, &error), 0);
	sa_client_init(&rig.client, &rig.port, rig.local);
	resolver_start(&rig.resolver, &rig.port, rig.local, leave);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	sa_client_close(&rig.client);
	resolver_stop(&rig.resolver);
	port_destroy(&rig.port);
	node_destroy(rig.local->node);
	sim_stop(&rig.sim);
	return 0;
}

static void pass(uint64_t duration)
{
	sim_advance(&rig.sim, duration);
}

static void done(struct transaction *transaction UNUSED, int error, const struct mad *response)
{
	rig.completions++;
	rig.error = error ?: header_status(response->header);
}

static void ask_peer(void)
{
	rig.transaction = (struct transaction){
		.local = rig.local,
		.peer = gsi_address(rig.local, PEER_LID),
		.policy = { .attempts = 4, .timeout = SECOND, .max_timeout = 4 * SECOND },
		.done = done,
	};
	header_init(&rig.transaction.header, UMAD_CLASS_PERF_MGMT, PMA_CLASS_VERSION,
		    UMAD_METHOD_GET, PMA_PORT_COUNTERS, 0);
	assert_int_equal(transaction_start(&rig.port, &rig.transaction), 0);
}

/* To the last request. */
static struct mad *response(uint16_t status)
{
	struct mad *mad = port_receive_buffer(&rig.port, rig.local, QP_GSI);

	memcpy(mad->data, rig.last.data, MAD_SIZE);
	mad->peer = rig.last.peer;
	mad->header->method |= UMAD_METHOD_RESP_MASK;
	mad->header->status = htobe16(status);
	return mad;
}

static void answer(uint16_t status)
{
	dispatch(&rig.port, response(status));
}

static void answer_with_path(void)
{
	struct mad *mad = response(MAD_OK);
	uint8_t *path = mad->data + SA_HEADER_SIZE, gid[GID_SIZE];

	assert_int_equal(mad_attribute(mad), UMAD_SA_ATTR_PATH_REC);
	gid_make(gid, DEFAULT_GID_PREFIX, PEER_GUID);
	path_record_set_dgid(path, gid);
	path_record_set_dlid(path, PEER_LID);
	path_record_set_sl(path, 3);
	dispatch(&rig.port, mad);
}

static void redirect(size_t offset, uint16_t lid, uint64_t guid)
{
	struct mad *mad = response(UMAD_STATUS_REDIRECT);
	uint8_t *info = mad->data + offset, gid[GID_SIZE];

	gid_make(gid, guid ? DEFAULT_GID_PREFIX : 0, guid);
	class_port_info_set_redirect_gid(info, gid);
	class_port_info_set_redirect_lid(info, lid);
	class_port_info_set_redirect_qp(info, 0x1234);
	class_port_info_set_redirect_qkey(info, 0x5678);
	class_port_info_set_redirect_sl(info, 9);
	class_port_info_set_redirect_pkey(info, 0x8002);
	dispatch(&rig.port, mad);
}

static void sa_done(struct sa_request *request UNUSED, const struct sa_answer *answer)
{
	rig.completions++;
	rig.error = answer->error;
}

static void ask_for_table(void)
{
	static struct sa_request request = { .done = sa_done };
	struct sa_query query;

	sa_query_all(&query, sa_record_type_find("node"));
	assert_int_equal(sa_send(&rig.client, &request, &query), 0);
}

TEST(the_kernel_awaits_each_attempt_to_the_very_end)
{
	uint64_t first_to_expire = TIME_NEVER;

	ask_peer();
	assert_int_equal(rig.last.peer.sl, SM_SL);
	while (!rig.completions) {
		first_to_expire =
			MIN(first_to_expire, rig.sim.now + rig.last.timeout_ms * MILLISECOND);
		pass(timers_next(&rig.sim.timers) - rig.sim.now);
	}
	assert_int_equal(rig.sent, 4);
	assert_in_range(first_to_expire, rig.sim.now, rig.sim.now + 3 * SECOND);
}

TEST(a_table_is_asked_for_again_only_after_busy_or_of_a_new_manager)
{
	ask_for_table();
	assert_true(rig.last.timeout_ms >= 60000);
	pass(2 * MINUTE);
	assert_int_equal(rig.error, -ETIMEDOUT);
	assert_int_equal(rig.sent, 1);

	ask_for_table();
	answer(MAD_BUSY);
	pass(2 * MINUTE);
	assert_int_equal(rig.sent, 3);

	ask_for_table();
	port_info_set_sm_lid(rig.local->info, 9);
	port_notify(&rig.port, rig.local, EVENT_SM_CHANGE);
	pass(2 * MINUTE);
	assert_int_equal(rig.sent, 5);
	assert_int_equal(rig.last.peer.lid, 9);
}

TEST(a_refused_send_ends_with_its_cause_unless_that_may_pass)
{
	rig.refusal = -EINVAL;
	ask_peer();
	assert_int_equal(rig.completions, 0);
	pass(0);
	assert_int_equal(rig.error, -EINVAL);
	assert_int_equal(rig.port.stats.timeouts, 0);

	rig.refusal = -ENOMEM;
	ask_peer();
	rig.refusal = 0;
	pass(2 * SECOND);
	answer(MAD_OK);
	assert_int_equal(rig.error, 0);
}

TEST(a_redirection_is_followed_in_every_field)
{
	uint8_t pkeys[SMP_DATA_SIZE] = { 0xff, 0xff, 0x80, 0x02 };

	assert_int_equal(port_prepare_tables(rig.local), 0);
	port_write_pkeys(rig.local, 0, pkeys);
	ask_peer();
	redirect(PMA_DATA_OFFSET, 8, 0);
	assert_int_equal(rig.last.peer.lid, 8);
	assert_int_equal(rig.last.peer.qp, 0x1234);
	assert_int_equal(rig.last.peer.qkey, 0x5678);
	assert_int_equal(rig.last.peer.sl, 9);
	assert_int_equal(rig.last.peer.pkey_index, 1);
	assert_false(rig.last.peer.global);
	answer(MAD_OK);
	assert_int_equal(rig.completions, 1);
	assert_int_equal(rig.error, 0);

	ask_for_table();
	redirect(SA_HEADER_SIZE, 8, PEER_GUID);
	assert_int_equal(gid_guid(rig.last.peer.gid), PEER_GUID);
}

TEST(a_redirection_to_a_gid_alone_is_looked_up)
{
	ask_peer();
	redirect(PMA_DATA_OFFSET, 0, PEER_GUID);
	assert_int_equal(gid_guid(path_record_dgid(rig.last.data + SA_HEADER_SIZE)), PEER_GUID);
	answer_with_path();
	assert_int_equal(rig.last.peer.lid, PEER_LID);
	assert_int_equal(rig.last.peer.qp, 0x1234);
}

TEST(redirections_in_a_circle_or_to_nowhere_are_refusals)
{
	ask_peer();
	while (!rig.completions && rig.sent < 100)
		redirect(PMA_DATA_OFFSET, PEER_LID, 0);
	assert_int_equal(rig.sent, 4);
	assert_int_equal(rig.error, UMAD_STATUS_REDIRECT);

	ask_peer();
	redirect(PMA_DATA_OFFSET, LID_MULTICAST_BASE, 0);
	assert_int_equal(rig.completions, 2);
}

TEST(a_peers_gid_is_asked_for_once_a_minute_even_with_a_full_window)
{
	rig.requires_grh = true;
	rig.port.transactions.window = 1;
	for (int minute = 0; minute < 2; minute++, pass(MINUTE)) {
		ask_peer();
		assert_int_equal(rig.last.peer.lid, SM_LID);
		assert_int_equal(gid_guid(rig.last.peer.gid), 0x0200000000000002);
		answer_with_path();
		answer(MAD_OK);
		ask_peer();
		assert_true(rig.last.peer.global);
		assert_int_equal(gid_guid(rig.last.peer.gid), PEER_GUID);
		assert_int_equal(rig.last.peer.sl, 3);
		answer(MAD_OK);
	}
	assert_int_equal(rig.sent, 6);

	ask_peer();
	answer(SA_NO_RECORDS);
	pass(0);
	assert_int_equal(rig.error, -EHOSTUNREACH);
}

static void expect_inform_info(bool subscribe, uint16_t trap)
{
	assert_int_equal(inform_info_subscribe(rig.last.data + SA_HEADER_SIZE), subscribe);
	assert_int_equal(inform_info_trap_number(rig.last.data + SA_HEADER_SIZE), trap);
}

TEST(a_subscription_is_replaced_only_when_its_withdrawal_is_confirmed)
{
	static struct sa_subscription subscription;

	assert_int_equal(sa_subscription_set(&subscription, &rig.client, 65), 0);
	pass(0);
	answer(MAD_OK);
	assert_int_equal(sa_subscription_set(&subscription, &rig.client, INFORM_ANY), 0);
	pass(SECOND);
	assert_int_equal(rig.sent, 3);
	expect_inform_info(false, 65);
	answer(MAD_OK);
	pass(0);
	expect_inform_info(true, INFORM_ANY);
	answer(MAD_OK);

	assert_int_equal(sa_subscription_set(&subscription, &rig.client, NO_REPORTS), 0);
	expect_inform_info(false, INFORM_ANY);
	answer(MAD_OK);
	assert_true(list_empty(&rig.port.services));
}

TEST(five_thousand_ports_register_at_500_a_second)
{
	unsigned int in_second[12] = { 0 };

	for (uint16_t lid = 1; lid <= 5000; lid++) {
		port_info_set_lid(rig.local->info, lid);
		in_second[sa_client_turn(&rig.client) / SECOND]++;
	}
	for (size_t i = 0; i < ARRAY_SIZE(in_second); i++)
		assert_in_range(in_second[i], 0, 560);
}

static enum mad_status serve_modifier_bytes(const struct exchange *exchange)
{
	return mad_resize(exchange->reply, mad_modifier(exchange->request)) ? MAD_BUSY : MAD_OK;
}

static void serve_within_limits(void)
{
	static const struct mad_class talkative = { .id = UMAD_CLASS_DEVICE_MGMT,
						    .version = 1,
						    .methods = BIT(UMAD_METHOD_GET),
						    .serve = serve_modifier_bytes };
	static struct service service;

	rig.limits[QP_GSI] =
		(struct answer_limit){ .answers_per_second = 800, .bytes_per_second = 800000 };
	rig.port.answer_limits = rig.limits;
	assert_int_equal(service_start(&service, &rig.port, &talkative, NULL), 0);
}

static bool is_answered(uint16_t lid, uint32_t length)
{
	struct mad *mad = port_receive_buffer(&rig.port, rig.local, QP_GSI);
	unsigned int before = rig.sent;

	mad->peer = gsi_address(rig.local, lid);
	header_init(mad->header, UMAD_CLASS_DEVICE_MGMT, 1, UMAD_METHOD_GET, 0, length);
	dispatch(&rig.port, mad);
	return rig.sent > before;
}

/* For ten seconds, 1,000 requests a second from each. A quiet sender is answered throughout. */
static void flood(uint16_t senders, uint32_t length)
{
	serve_within_limits();
	for (int tick = 0; tick < 10000; tick++, pass(MILLISECOND)) {
		for (uint16_t lid = 100; lid < 100 + senders; lid++)
			is_answered(lid, length);
		if (tick % 1000 == 999)
			assert_true(is_answered(PEER_LID, MAD_SIZE));
	}
}

TEST(one_sender_gets_an_eighth_of_the_answers)
{
	flood(1, MAD_SIZE);
	assert_in_range(rig.sent, 10 * 100, 12 * 100 + 11);
	assert_int_equal(rig.port.stats.drops[DROP_RATE_LIMITED], 10010 - rig.sent);
}

TEST(one_sender_gets_an_eighth_of_the_bytes)
{
	flood(1, 65000);
	assert_in_range(rig.bytes, 10 * 100000, 12 * 100000 + 70000);
}

TEST(many_senders_get_the_whole_and_no_more)
{
	flood(40, MAD_SIZE);
	assert_in_range(rig.sent, 10 * 800, 12 * 800);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_kernel_awaits_each_attempt_to_the_very_end),
		CASE(a_table_is_asked_for_again_only_after_busy_or_of_a_new_manager),
		CASE(a_refused_send_ends_with_its_cause_unless_that_may_pass),
		CASE(a_redirection_is_followed_in_every_field),
		CASE(a_redirection_to_a_gid_alone_is_looked_up),
		CASE(redirections_in_a_circle_or_to_nowhere_are_refusals),
		CASE(a_peers_gid_is_asked_for_once_a_minute_even_with_a_full_window),
		CASE(a_subscription_is_replaced_only_when_its_withdrawal_is_confirmed),
		CASE(five_thousand_ports_register_at_500_a_second),
		CASE(one_sender_gets_an_eighth_of_the_answers),
		CASE(one_sender_gets_an_eighth_of_the_bytes),
		CASE(many_senders_get_the_whole_and_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
