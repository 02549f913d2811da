/* The client and the SA's Reports, on simulated time. */
#include "gsad/sa/sa.h"
#include "gsad/sa_client/client.h"
#include "support/sa_rig.h"
#include "support/test.h"

#define MINUTE (60 * SECOND)
#define REMEMBERED 16

struct user {
	struct sa_client client;
	struct sa_request request;
	struct sa_registration registration;
	unsigned int answers, reports;
	struct sa_answer answer;
	uint16_t traps[REMEMBERED];
	uint8_t notice[NOTICE_SIZE];
};

static struct user users[2];

static void request_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct user *user = container_of(request, struct user, request);

	user->answers++;
	user->answer = *answer;
}

static void answered(struct sa_registration *registration, const struct sa_answer *answer)
{
	request_done(&container_of(registration, struct user, registration)->request, answer);
}

static void report(struct sa_registration *registration, const uint8_t *notice)
{
	struct user *user = container_of(registration, struct user, registration);

	user->traps[user->reports++ % REMEMBERED] = notice_trap_number(notice);
	memcpy(user->notice, notice, NOTICE_SIZE);
}

static struct user *start_user(size_t index, unsigned int number)
{
	struct user *user = &users[index];

	*user = (struct user){ .request.done = request_done,
			       .registration = { .answered = answered, .report = report } };
	sa_client_init(&user->client, &sim.subnet->port, host(number));
	return user;
}

static int teardown(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(users); i++)
		sa_client_close(&users[i].client);
	return rig_teardown(state);
}

static void keep_up(struct user *user, const struct sa_query *query)
{
	assert_int_equal(sa_register(&user->client, &user->registration, query), 0);
	sim_advance(&sim, 0);
}

static struct user *subscriber(size_t index, unsigned int number, uint16_t trap_number)
{
	struct user *user = start_user(index, number);
	struct sa_query query;

	sa_query_subscribe(&query, trap_number);
	keep_up(user, &query);
	return user;
}

static size_t count_of(const char *record)
{
	struct sa_query query = rig_all(record);

	return rig_ask_with_key(host(1), &query, RIG_SM_KEY).count;
}

static struct sa_query join_query(unsigned int number)
{
	static const uint8_t mgid[GID_SIZE] = { 0xff, 0x12, 1 };
	struct sa_query query;

	sa_query_join(&query, host(number), mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	return query;
}

static struct sa_query create_query(unsigned int number)
{
	struct sa_query query = join_query(number);

	sa_query_allow_create(&query, 1, PKEY_DEFAULT);
	return query;
}

static void look_up_path(struct user *user)
{
	struct sa_query query;

	sa_query_path(&query, user->client.local, NULL, 1);
	assert_int_equal(sa_send(&user->client, &user->request, &query), 0);
}

/* The pretended program stands in for a manager, and answers the last request that it took. */
static void answer_last(uint16_t status, uint16_t stride)
{
	struct sim_message reply = *sim_last(&sim);

	reply.header.method |= UMAD_METHOD_RESP_MASK;
	reply.header.status = htobe16(status);
	reply.peer.qkey = UMAD_QKEY;
	sa_header_set_stride(reply.data, stride);
	sim_send(&sim, &reply);
}

/* Lets time pass until the program gets a message, and returns how much did. */
static uint64_t wait_for_message(void)
{
	uint64_t received = sim.received, start = sim.now;

	while (sim.received == received) {
		assert_true(timers_next(&sim.timers) < start + 10 * MINUTE);
		sim_advance(&sim, timers_next(&sim.timers) - sim.now);
	}
	return sim.now - start;
}

TEST(test_the_client_backs_off_on_busy_and_on_silence)
{
	static const uint64_t waits[] = { SECOND / 2, SECOND, 2 * SECOND, 4 * SECOND };
	struct user *user = start_user(0, 5);

	sim.takes_requests = true;
	for (int busy = 0; busy <= 1; busy++) {
		look_up_path(user);
		assert_int_equal(wait_for_message(), 0);
		for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
			uint64_t waited;

			if (busy)
				answer_last(MAD_BUSY, 0);
			waited = wait_for_message();
			assert_in_range(waited, waits[i], waits[i] * 5 / 4);
		}
		if (busy)
			answer_last(MAD_BUSY, 0);
		sim_advance(&sim, MINUTE);
		assert_int_equal(user->answers, 1 + busy);
		assert_int_equal(user->answer.error, busy ? -EREMOTEIO : -ETIMEDOUT);
	}
	assert_int_equal(user->answer.status, MAD_BUSY);
}

TEST(test_a_request_follows_a_new_manager)
{
	struct user *user = start_user(0, 5);

	port_info_set_sm_lid(host(5)->info, 999);
	look_up_path(user);
	sim_advance(&sim, SECOND);
	port_info_set_sm_lid(host(5)->info, 1);
	port_raise(host(5), EVENT_SM_CHANGE);
	sim_advance(&sim, MINUTE);
	assert_int_equal(user->answers, 1);
	assert_int_equal(user->answer.count, 1);
}

TEST(test_a_table_with_short_records_is_refused)
{
	struct user *user = start_user(0, 5);
	struct sa_query query = rig_all("node");

	sim.takes_requests = true;
	assert_int_equal(sa_send(&user->client, &user->request, &query), 0);
	wait_for_message();
	answer_last(MAD_OK, 1);
	assert_int_equal(user->answer.error, -EPROTO);
	assert_int_equal(user->answer.count, 0);
}

TEST(test_a_lease_is_renewed_until_the_client_forgets_it)
{
	struct user *user = start_user(0, 5);
	struct sa_query query;

	sa_query_service(&query, host(5), 1, "test", 60);
	keep_up(user, &query);
	for (int i = 0; i < 600; i++) {
		sim_advance(&sim, SECOND);
		assert_int_equal(count_of("service"), 1);
	}
	sa_forget(&user->registration);
	sim_advance(&sim, MINUTE);
	assert_int_equal(count_of("service"), 0);
}

TEST(test_a_registration_outlasts_a_manager)
{
	struct user *user = start_user(0, 5);
	struct sa_query query = create_query(5);

	keep_up(user, &query);
	assert_true(user->registration.accepted);

	/* This one never answers. */
	subnet_hold_sm(sim.subnet, host(0));
	sim.takes_requests = true;
	port_raise(host(5), EVENT_CLIENT_REREGISTER);
	sim_advance(&sim, 60 * MINUTE);
	assert_false(user->registration.accepted);
	assert_int_equal(user->answer.error, -ETIMEDOUT);
	assert_in_range(user->answers, 35, 60);

	sim.takes_requests = false;
	subnet_release_sm(sim.subnet, host(0));
	sim_advance(&sim, SECOND);
	assert_true(user->registration.accepted);
	assert_int_equal(count_of("mcmember"), 1);
}

/* Its own link stays up, so only ClientReregister can tell it. */
TEST(test_a_member_that_was_cut_off_joins_again)
{
	struct node_port *uplinks = &host(5)->peer->node->ports[3];
	struct sa_query query = create_query(5);

	keep_up(start_user(0, 5), &query);
	rig_cut(&uplinks[0], true);
	rig_cut(&uplinks[1], true);
	assert_int_equal(count_of("mcmember"), 0);
	rig_cut(&uplinks[0], false);
	sim_advance(&sim, SECOND);
	assert_int_equal(count_of("mcmember"), 1);
}

static void change_manager(void)
{
	subnet_hold_sm(sim.subnet, host(0));
	sim_advance(&sim, 0);
	subnet_release_sm(sim.subnet, host(0));
}

TEST(test_a_member_waits_for_its_group_to_be_created_again)
{
	struct sa_query creation = create_query(2), query = join_query(5);
	struct user *user = start_user(0, 5);

	assert_int_equal(rig_ask(host(2), &creation).status, MAD_OK);
	keep_up(user, &query);
	change_manager();
	sim_advance(&sim, SECOND);
	assert_int_equal(user->answer.status, SA_INSUFFICIENT);
	assert_int_equal(rig_ask(host(2), &creation).status, MAD_OK);
	sim_advance(&sim, MINUTE);
	assert_true(user->registration.accepted);
	assert_int_equal(count_of("mcmember"), 2);
}

TEST(test_a_client_that_misses_events_refreshes_its_registrations)
{
	struct user *user = start_user(0, 5);
	struct sa_query query = create_query(5);

	list_remove(&user->client.listener.link);
	user->client.refresh = SA_CLIENT_REFRESH;
	keep_up(user, &query);
	change_manager();
	sim_advance(&sim, SA_CLIENT_REFRESH - 1);
	assert_int_equal(count_of("mcmember"), 0);
	sim_advance(&sim, 1);
	assert_int_equal(count_of("mcmember"), 1);
	assert_int_equal(user->answers, 1);
}

TEST(test_a_refusal_is_not_repeated)
{
	struct user *user = subscriber(0, 5, UMAD_SM_BAD_MKEY_TRAP);

	sim_advance(&sim, 60 * MINUTE);
	assert_int_equal(user->answers, 1);
	assert_string_equal(sa_answer_text(&user->answer), "invalid request");
}

TEST(test_two_users_of_one_subscription)
{
	struct user *user = subscriber(0, 5, UMAD_SM_GID_OUT_OF_SERVICE_TRAP);
	struct sa_registration twin = { 0 };

	assert_int_equal(sa_register(&user->client, &twin, &user->registration.query), 0);
	assert_int_equal(sa_withdraw(&twin, &user->request), 0);
	rig_cut(host(3), true);
	assert_int_equal(user->reports, 1);
	assert_int_equal(sa_withdraw(&user->registration, &user->request), 0);
	sim_advance(&sim, 0);
	assert_int_equal(count_of("informinfo"), 0);
}

TEST(test_each_kind_of_report)
{
	struct user *user = subscriber(0, 5, INFORM_ANY);
	struct sa_query query = create_query(2);

	rig_ask(host(2), &query);
	assert_int_equal(notice_trap_number(user->notice), UMAD_SM_MGID_CREATED_TRAP);
	sa_query_undo(&query);
	rig_ask(host(2), &query);
	assert_int_equal(notice_trap_number(user->notice), UMAD_SM_MGID_DESTROYED_TRAP);
	assert_memory_equal(notice_gid_gid(user->notice), member_record_mgid(query.record),
			    GID_SIZE);

	port_set_capability(host(3), CAP_CM, !(port_info_capabilities(host(3)->info) & CAP_CM));
	sim_advance(&sim, SECOND);
	assert_int_equal(notice_trap_number(user->notice), UMAD_SM_LOCAL_CHANGES_TRAP);
	assert_int_equal(gid_guid(notice_issuer_gid(user->notice)), host(3)->guid);

	rig_cut(host(6)->peer->node->ports + 3, true);
	sim_advance(&sim, MINUTE);
	assert_int_equal(notice_trap_number(user->notice), UMAD_SM_LINK_STATE_CHANGED_TRAP);
	assert_int_equal(user->reports, 5);
}

TEST(test_reports_are_repeated_in_order_and_hold_up_nobody)
{
	static const uint16_t expected[] = { 65, 64, 65 };
	struct user *deaf = start_user(0, 5),
		    *other = subscriber(1, 6, UMAD_SM_GID_IN_SERVICE_TRAP);
	struct sa_query query;

	sa_query_subscribe(&query, INFORM_ANY);
	inform_info_set_producer(query.record, NOTICE_PRODUCER_MANAGER);
	keep_up(deaf, &query);
	host(5)->node->muted = true;
	rig_cut(host(3), true);
	rig_cut(host(3), false);
	rig_cut(host(3), true);
	assert_int_equal(other->reports, 1);

	sim_advance(&sim, 60 * MINUTE);
	assert_int_equal(deaf->reports, 0);
	assert_in_range(sim_drops(&sim, DROP_NODE_MUTED), 300, 400);
	host(5)->node->muted = false;
	sim_advance(&sim, MINUTE);
	assert_int_equal(deaf->reports, ARRAY_SIZE(expected));
	assert_memory_equal(deaf->traps, expected, sizeof(expected));
}

TEST(test_undelivered_reports_are_kept_for_the_same_program_only)
{
	struct user *user = subscriber(0, 5, UMAD_SM_GID_OUT_OF_SERVICE_TRAP);
	const struct sa_query query = user->registration.query;

	for (unsigned int same = 0; same <= 1; same++) {
		host(5)->node->muted = true;
		rig_cut(host(2 + same), true);
		sim_advance(&sim, MINUTE);
		host(5)->node->muted = false;
		if (!same)
			assert_int_equal(rig_ask(host(5), &query).status, MAD_OK);
		keep_up(user, &query);
		sim_advance(&sim, MINUTE);
		assert_int_equal(user->reports, same);
	}
}

TEST(test_reports_keep_to_partitions)
{
	struct user *user = subscriber(0, 5, UMAD_SM_GID_OUT_OF_SERVICE_TRAP);

	rig_set_pkeys(host(5), PKEY_BASE_MASK, 0);
	rig_set_pkeys(host(3), PKEY_BASE_MASK, 0);
	rig_cut(host(3), true);
	assert_int_equal(user->reports, 0);
	rig_cut(host(2), true);
	assert_int_equal(user->reports, 1);
}

TEST(test_only_a_trusted_subscriber_hears_of_keys)
{
	struct user *plain = subscriber(0, 5, INFORM_ANY), *trusted = start_user(1, 6);
	struct sim_message request =
		sim_request(&sim, host(1), port_lid(host(3)), UMAD_CLASS_SUBN_LID_ROUTED,
			    UMAD_METHOD_SET, UMAD_SM_ATTR_LED_INFO, 0);

	trusted->client.sm_key = RIG_SM_KEY;
	keep_up(trusted, &plain->registration.query);
	port_info_set_m_key(host(3)->info, 0x5ec);
	assert_int_equal(sim_status(&sim, &request), SIM_NO_ANSWER);
	sim_advance(&sim, SECOND);
	assert_int_equal(notice_trap_number(trusted->notice), UMAD_SM_BAD_MKEY_TRAP);
	assert_int_equal(plain->reports, 0);
}

TEST(test_reports_come_from_the_manager_only)
{
	struct user *user = subscriber(0, 5, INFORM_ANY);
	struct sim_message forged =
		sim_request(&sim, host(2), port_lid(host(5)), UMAD_CLASS_SUBN_ADM,
			    UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE, 0);

	notice_set_is_generic(forged.data + SA_HEADER_SIZE, true);
	assert_int_equal(sim_status(&sim, &forged), SA_DENIED);
	assert_int_equal(user->reports, 0);
	forged.local = host(0);
	assert_int_equal(sim_status(&sim, &forged), MAD_OK);
	assert_int_equal(user->reports, 1);
}

TEST(test_a_subscriber_far_behind_loses_the_oldest)
{
	struct user *user = subscriber(0, 5, INFORM_ANY);
	struct node_port *member = host(2);
	struct sa_query query = create_query(2);

	host(5)->node->muted = true;
	for (int i = 0; i < SA_MAX_NOTICES + 100; i++) {
		query.method = i % 2 ? UMAD_SA_METHOD_DELETE : UMAD_METHOD_SET;
		rig_ask(member, &query);
	}
	host(5)->node->muted = false;
	sim_advance(&sim, MINUTE);
	/* The first was already on its way. */
	assert_int_equal(user->reports, SA_MAX_NOTICES + 1);
}

TEST(test_subscriptions_are_limited)
{
	struct node_port *port = host(1);
	struct sa_query query;

	for (uint32_t i = 0; i <= SA_MAX_SUBSCRIPTIONS; i++) {
		sa_query_subscribe(&query, UMAD_SM_GID_IN_SERVICE_TRAP);
		inform_info_set_producer(query.record, i);
		assert_int_equal(rig_ask(port, &query).status,
				 i < SA_MAX_SUBSCRIPTIONS ? MAD_OK : SA_NO_RESOURCES);
	}
}

#define CLIENT_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CLIENT_TEST(test_the_client_backs_off_on_busy_and_on_silence),
		CLIENT_TEST(test_a_request_follows_a_new_manager),
		CLIENT_TEST(test_a_table_with_short_records_is_refused),
		CLIENT_TEST(test_a_lease_is_renewed_until_the_client_forgets_it),
		CLIENT_TEST(test_a_registration_outlasts_a_manager),
		CLIENT_TEST(test_a_member_that_was_cut_off_joins_again),
		CLIENT_TEST(test_a_member_waits_for_its_group_to_be_created_again),
		CLIENT_TEST(test_a_client_that_misses_events_refreshes_its_registrations),
		CLIENT_TEST(test_a_refusal_is_not_repeated),
		CLIENT_TEST(test_two_users_of_one_subscription),
		CLIENT_TEST(test_each_kind_of_report),
		CLIENT_TEST(test_reports_are_repeated_in_order_and_hold_up_nobody),
		CLIENT_TEST(test_undelivered_reports_are_kept_for_the_same_program_only),
		CLIENT_TEST(test_reports_keep_to_partitions),
		CLIENT_TEST(test_only_a_trusted_subscriber_hears_of_keys),
		CLIENT_TEST(test_reports_come_from_the_manager_only),
		CLIENT_TEST(test_a_subscriber_far_behind_loses_the_oldest),
		CLIENT_TEST(test_subscriptions_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
