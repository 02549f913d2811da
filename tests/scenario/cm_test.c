/* Each of the CM's cases, on simulated time. */
#include "gsad/cm/echo.h"
#include "support/cm_rig.h"
#include "support/test.h"

#define CLIENT_QPN 0x11
#define SERVER_QPN 0x22
#define ROUND_TRIP time_from_exponent(RIG_PACKET_LIFE + 1)
#define WAIT (time_from_exponent(RIG_RESPONSE_TIME) + ROUND_TRIP)
#define SOON MILLISECOND

#define SENT(host, name) (rig.host.sent[UMAD_CM_ATTR_##name])
#define LAST(host, name) (rig.host.last[UMAD_CM_ATTR_##name])
#define LOSE(name) (rig.losing |= BIT(UMAD_CM_ATTR_##name))
#define TEXT(text) ((struct cm_private){ text, sizeof(text) })

struct end {
	struct cm_owner owner;
	bool hesitates; /* does not answer a REQ or REP by itself */
	enum cm_event event;
	uint64_t time;
	uint8_t message[CM_MESSAGE_SIZE];
};

static struct cm_rig rig;
static struct cm_listener listener;
static struct end clients[3], servers[3];
static struct end *const client = clients, *const server = servers;
static unsigned int requests;

static void note_event(struct cm_owner *owner, enum cm_event event, const uint8_t *message)
{
	struct end *end = container_of(owner, struct end, owner);

	assert_false(cm_event_is_last(end->event));
	assert_int_equal(!owner->connection, cm_event_is_last(event));
	end->event = event;
	end->time = rig.now;
	if (message)
		memcpy(end->message, message, CM_MESSAGE_SIZE);
	if (event == CM_EVENT_REPLIED && !end->hesitates)
		cm_confirm(owner->connection);
}

static void accept_on(struct end *end)
{
	cm_accept(end->owner.connection,
		  (struct cm_endpoint){ SERVER_QPN + (uint32_t)(end - servers), 7 },
		  TEXT("welcome"));
}

static void take_request(struct cm_listener *self UNUSED, struct cm_connection *connection,
			 const uint8_t *req UNUSED)
{
	struct end *end = &servers[requests++];

	assert_in_range(requests, 1, ARRAY_SIZE(servers));
	cm_adopt(connection, &end->owner);
	if (!end->hesitates)
		accept_on(end);
}

static int set_up(void **state UNUSED)
{
	assert_true(rig_start(&rig, 1));
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		clients[i] = servers[i] = (struct end){ .owner.event = note_event };
	requests = 0;
	listener = (struct cm_listener){ .service_id = RIG_SERVICE,
					 .backlog = 8,
					 .request = take_request };
	return cm_listen(&rig.server.cm, &listener);
}

static int tear_down(void **state UNUSED)
{
	rig_stop(&rig);
	return rig.core.pool.in_use != 0;
}

static void send_request(struct end *end, const struct cm_request *request)
{
	assert_int_equal(cm_connect(&rig.client.cm, request, &end->owner), 0);
	rig_run(&rig, SOON);
}

static void connect_from(struct end *end, uint32_t qpn)
{
	struct cm_request request = rig_request(&rig.client, qpn);

	request.private = TEXT("hello");
	send_request(end, &request);
}

static void establish(void)
{
	connect_from(client, CLIENT_QPN);
	assert_int_equal(client->owner.connection->state, CM_ESTABLISHED);
	assert_int_equal(server->event, CM_EVENT_ESTABLISHED);
}

static void expect_rejection(const struct end *end, enum cm_reason reason)
{
	assert_int_equal(end->event, CM_EVENT_REJECTED);
	assert_int_equal(cm_rej_reason(end->message), reason);
}

static void expect_nothing_left(void)
{
	rig_run(&rig, TIME_NEVER);
	assert_int_equal(cm_connection_count(&rig.client.cm), 0);
	assert_int_equal(cm_connection_count(&rig.server.cm), 0);
	assert_int_equal(listener.half_open.total, 0);
}

TEST(test_connect_and_disconnect)
{
	connect_from(client, CLIENT_QPN);
	assert_string_equal(cm_rep_private(client->message), "welcome");
	assert_string_equal(cm_req_private(LAST(client, REQ)), "hello");
	assert_int_equal(client->owner.connection->remote_endpoint.qpn, SERVER_QPN);
	assert_int_equal(client->owner.connection->remote_endpoint.psn, 7);
	assert_int_equal(server->owner.connection->remote_endpoint.qpn, CLIENT_QPN);
	assert_int_equal(server->owner.connection->path.remote_lid, 1);
	assert_int_equal(server->owner.connection->path.packet_life, RIG_PACKET_LIFE);
	assert_int_equal(timers_next(&rig.timers), TIME_NEVER);

	cm_disconnect(client->owner.connection);
	rig_run(&rig, SOON);
	assert_int_equal(client->event, CM_EVENT_DISCONNECTED);
	assert_int_equal(server->event, CM_EVENT_DISCONNECTED);
	assert_int_equal(cm_connection_count(&rig.server.cm), 1);
	expect_nothing_left();
	assert_int_equal(rig.now, client->time + ROUND_TRIP);
}

TEST(test_req_is_repeated_as_the_request_and_path_say)
{
	LOSE(REQ);
	connect_from(client, CLIENT_QPN);
	expect_nothing_left();
	assert_int_equal(SENT(client, REQ), RIG_RETRIES + 1);
	assert_int_equal(client->event, CM_EVENT_TIMED_OUT);
	assert_int_equal(client->time, (RIG_RETRIES + 1) * WAIT);
}

TEST(test_max_wait_overrules_the_path_and_an_mra)
{
	struct cm_request request = rig_request(&rig.client, CLIENT_QPN);

	server->hesitates = true;
	request.path.packet_life = 18;
	request.max_wait = SECOND / 2;
	send_request(client, &request);
	expect_nothing_left();
	assert_true(SENT(server, MRA));
	assert_in_range(client->time, 2 * SECOND, 2 * SECOND + SOON);
	/* That REJ could not name the server's ID. */
	expect_rejection(server, CM_REASON_TIMEOUT);
}

TEST(test_rep_is_repeated_as_the_req_says_and_then_expires)
{
	LOSE(RTU);
	connect_from(client, CLIENT_QPN);
	expect_nothing_left();
	assert_int_equal(SENT(server, REP), RIG_RETRIES + 1);
	assert_int_equal(SENT(client, RTU), RIG_RETRIES + 1);
	assert_int_equal(server->event, CM_EVENT_TIMED_OUT);
	assert_int_equal(server->time, MICROSECOND + (RIG_RETRIES + 1) * WAIT);
	expect_rejection(client, CM_REASON_TIMEOUT);
}

TEST(test_a_peer_cannot_ask_for_hours)
{
	struct cm_request request = rig_request(&rig.client, CLIENT_QPN);

	LOSE(RTU);
	request.response_time = request.path.packet_life = 31;
	request.retries = CM_MAX_RETRIES;
	send_request(client, &request);
	expect_nothing_left();
	assert_in_range(server->time, 60 * SECOND, 600 * SECOND);
}

TEST(test_data_stands_in_for_a_lost_rtu)
{
	LOSE(RTU);
	connect_from(client, CLIENT_QPN);
	cm_establish(server->owner.connection);
	rig_run(&rig, TIME_NEVER);
	assert_int_equal(server->owner.connection->state, CM_ESTABLISHED);
	assert_int_equal(SENT(server, REP), 1);
}

TEST(test_duplicates_make_one_connection)
{
	rig.duplication = 100;
	establish();
	assert_int_equal(requests, 1);
	assert_int_equal(SENT(server, REP), 2);
	cm_disconnect(server->owner.connection);
	expect_nothing_left();
	assert_int_equal(SENT(client, DREP), 2);
}

TEST(test_mra_buys_time_for_either_end)
{
	server->hesitates = client->hesitates = true;
	connect_from(client, CLIENT_QPN);
	rig_run(&rig, 10 * SECOND);
	assert_int_equal(SENT(client, REQ), 2);
	assert_int_equal(client->owner.connection->state, CM_REQ_ACKED);

	accept_on(server);
	rig_run(&rig, 10 * SECOND);
	assert_int_equal(SENT(server, REP), 2);
	assert_int_equal(server->owner.connection->state, CM_REP_ACKED);
	cm_confirm(client->owner.connection);
	rig_run(&rig, SOON);
	assert_int_equal(server->event, CM_EVENT_ESTABLISHED);
}

TEST(test_an_owner_that_never_decides_is_timed_out)
{
	server->hesitates = true;
	connect_from(client, CLIENT_QPN);
	expect_nothing_left();
	assert_int_equal(server->event, CM_EVENT_TIMED_OUT);
	expect_rejection(client, CM_REASON_TIMEOUT);
}

TEST(test_crossed_disconnects)
{
	establish();
	LOSE(DREP);
	cm_disconnect(client->owner.connection);
	cm_disconnect(server->owner.connection);
	expect_nothing_left();
	assert_int_equal(client->event, CM_EVENT_DISCONNECTED);
	assert_int_equal(server->event, CM_EVENT_DISCONNECTED);
	assert_int_equal(SENT(client, DREQ) + SENT(server, DREQ), 2);
}

TEST(test_every_dreq_is_answered_even_after_timewait)
{
	establish();
	LOSE(DREP);
	cm_disconnect(client->owner.connection);
	expect_nothing_left();
	assert_int_equal(SENT(server, DREP), RIG_RETRIES + 1);
	assert_int_equal(client->event, CM_EVENT_TIMED_OUT);
}

TEST(test_timewait_refuses_a_late_req)
{
	establish();
	cm_disconnect(client->owner.connection);
	rig_run(&rig, SOON);
	rig_inject(&rig.server, 1, UMAD_CM_ATTR_REQ, LAST(client, REQ));
	assert_int_equal(cm_rej_reason(LAST(server, REJ)), CM_REASON_STALE);
	assert_int_equal(requests, 1);

	expect_nothing_left();
	connect_from(&clients[1], CLIENT_QPN);
	assert_int_equal(servers[1].event, CM_EVENT_ESTABLISHED);
}

TEST(test_a_stale_req_is_rejected_and_the_old_connection_torn_down)
{
	establish();
	connect_from(&clients[1], CLIENT_QPN);
	expect_rejection(&clients[1], CM_REASON_STALE);
	assert_int_equal(server->event, CM_EVENT_ABORTED);
	assert_int_equal(client->event, CM_EVENT_DISCONNECTED);

	/* The peer's next try must not wait for the end of timewait. */
	assert_int_equal(cm_connection_count(&rig.server.cm), 1);
	connect_from(&clients[2], CLIENT_QPN);
	assert_int_equal(servers[1].event, CM_EVENT_ESTABLISHED);
	rig_run(&rig, TIME_NEVER);
	assert_int_equal(rig.server.cm.by_remote_qpn.count, 1);
}

TEST(test_a_stale_rep_likewise)
{
	establish();
	servers[1].hesitates = true;
	connect_from(&clients[1], CLIENT_QPN + 1);
	cm_accept(servers[1].owner.connection, (struct cm_endpoint){ SERVER_QPN, 0 }, TEXT(""));
	expect_nothing_left();
	expect_rejection(&clients[1], CM_REASON_STALE);
	expect_rejection(&servers[1], CM_REASON_STALE);
	assert_int_equal(client->event, CM_EVENT_ABORTED);
	assert_int_equal(server->event, CM_EVENT_DISCONNECTED);
}

TEST(test_either_owner_refuses_with_private_data)
{
	server->hesitates = clients[1].hesitates = true;
	connect_from(client, CLIENT_QPN);
	connect_from(&clients[1], CLIENT_QPN + 1);
	cm_reject(server->owner.connection, CM_REASON_CONSUMER, TEXT("not now"));
	cm_reject(clients[1].owner.connection, CM_REASON_CONSUMER, TEXT("not you"));
	assert_null(server->owner.connection);
	expect_nothing_left();
	expect_rejection(client, CM_REASON_CONSUMER);
	assert_string_equal(cm_rej_private(client->message), "not now");
	expect_rejection(&servers[1], CM_REASON_CONSUMER);
	assert_int_equal(cm_rej_subject(servers[1].message), CM_SUBJECT_REP);
	assert_string_equal(cm_rej_private(servers[1].message), "not you");
}

TEST(test_each_fault_in_a_req_has_its_reason)
{
	static const struct {
		int field;
		uint8_t value;
		enum cm_reason reason;
	} faults[] = {
		{ cm_req_index_service_id, 1, CM_REASON_NO_LISTENER },
		{ cm_req_index_transport, 2, CM_REASON_INVALID_TRANSPORT },
		{ cm_req_index_pkey, 5, CM_REASON_INVALID_GID },
		{ cm_req_index_remote_lid, 3, CM_REASON_INVALID_LID },
		{ cm_req_index_mtu, 0, CM_REASON_INVALID_MTU },
		{ cm_req_index_mtu, 6, CM_REASON_INVALID_MTU },
	};
	uint8_t req[CM_MESSAGE_SIZE];

	LOSE(REQ);
	connect_from(client, CLIENT_QPN);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		memcpy(req, LAST(client, REQ), sizeof(req));
		field_set(&cm_req_layout.fields[faults[i].field], req, faults[i].value);
		rig_inject(&rig.server, 1, UMAD_CM_ATTR_REQ, req);
		assert_int_equal(SENT(server, REJ), i + 1);
		assert_int_equal(cm_rej_reason(LAST(server, REJ)), faults[i].reason);
	}
	assert_int_equal(cm_connection_count(&rig.server.cm), 0);
}

TEST(test_a_full_backlog_drops_the_req_and_the_retry_gets_in)
{
	listener.backlog = 1;
	server->hesitates = true;
	connect_from(client, CLIENT_QPN);
	connect_from(&clients[1], CLIENT_QPN + 1);
	assert_int_equal(rig.server.port.stats.drops[DROP_BACKLOG_FULL], 1);
	accept_on(server);
	rig_run(&rig, TIME_NEVER);
	assert_int_equal(SENT(server, REJ), 0);
	assert_int_equal(servers[1].event, CM_EVENT_ESTABLISHED);
}

TEST(test_connections_are_capped_and_timewait_makes_way)
{
	struct cm_request request = rig_request(&rig.client, CLIENT_QPN + 3);

	rig.server.cm.max_connections = 1;
	establish();
	connect_from(&clients[1], CLIENT_QPN + 1);
	expect_rejection(&clients[1], CM_REASON_NO_RESOURCES);

	rig.client.cm.max_connections = 1;
	assert_int_equal(cm_connect(&rig.client.cm, &request, &clients[2].owner), -ENOSPC);
	cm_disconnect(client->owner.connection);
	rig_run(&rig, SOON);
	send_request(&clients[2], &request);
	assert_int_equal(servers[1].event, CM_EVENT_ESTABLISHED);
}

TEST(test_a_message_needs_both_ids_and_the_peer)
{
	static const uint16_t endings[] = { UMAD_CM_ATTR_DREQ, UMAD_CM_ATTR_REJ };
	uint8_t right[CM_MESSAGE_SIZE], wrong[CM_MESSAGE_SIZE];

	establish();
	memcpy(right, LAST(client, RTU), sizeof(right));
	cm_dreq_set_remote_qpn(right, SERVER_QPN);
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		rig_inject(&rig.server, RIG_STRANGER, endings[i], right);
		for (size_t id = 0; id < cm_layout.count; id++) {
			memcpy(wrong, right, sizeof(wrong));
			field_set(&cm_layout.fields[id], wrong, 1);
			rig_inject(&rig.server, 1, endings[i], wrong);
		}
	}
	memcpy(wrong, right, sizeof(wrong));
	cm_dreq_set_remote_qpn(wrong, SERVER_QPN + 1);
	rig_inject(&rig.server, 1, UMAD_CM_ATTR_DREQ, wrong);
	assert_int_equal(server->event, CM_EVENT_ESTABLISHED);
	assert_int_equal(SENT(server, DREP), 3);

	rig_inject(&rig.server, 1, UMAD_CM_ATTR_DREQ, right);
	assert_int_equal(server->event, CM_EVENT_DISCONNECTED);
}

TEST(test_a_rep_for_no_connection_is_rejected)
{
	LOSE(REJ);
	LOSE(REP);
	connect_from(client, CLIENT_QPN);
	cm_abandon(&client->owner);
	rig.losing = 0;
	expect_nothing_left();
	expect_rejection(server, CM_REASON_INVALID_ID);
}

TEST(test_alternate_paths_are_refused)
{
	uint8_t req[CM_MESSAGE_SIZE];

	establish();
	rig_inject(&rig.server, 1, UMAD_CM_ATTR_LAP, LAST(client, RTU));
	assert_int_equal(cm_apr_status(LAST(server, APR)), CM_APR_UNSUPPORTED);
	assert_int_equal(cm_remote_id(LAST(server, APR)), client->owner.connection->local_id);
	assert_int_equal(server->owner.connection->state, CM_ESTABLISHED);
	rig_inject(&rig.server, RIG_STRANGER, UMAD_CM_ATTR_LAP, LAST(client, RTU));
	assert_int_equal(cm_apr_status(LAST(server, APR)), CM_APR_INVALID_ID);

	memcpy(req, LAST(client, REQ), sizeof(req));
	cm_req_set_ca_guid(req, 1);
	cm_req_set_alternate_lid(req, 5);
	rig_inject(&rig.server, RIG_STRANGER, UMAD_CM_ATTR_REQ, req);
	assert_int_equal(cm_rep_failover(LAST(server, REP)), CM_FAILOVER_UNSUPPORTED);
}

static enum cm_sidr_status name_queue_pair(struct cm_listener *self UNUSED,
					   const uint8_t *sidr_req UNUSED, uint8_t *sidr_rep)
{
	cm_sidr_rep_set_qpn(sidr_rep, SERVER_QPN);
	return CM_SIDR_OK;
}

static void resolve_from(struct end *end, uint64_t service_id, struct cm_private private)
{
	struct cm_request request = rig_request(&rig.client, 0);

	request.service_id = service_id;
	request.private = private;
	assert_int_equal(cm_resolve(&rig.client.cm, &request, &end->owner), 0);
	expect_nothing_left();
}

TEST(test_sidr)
{
	listener.resolve = name_queue_pair;
	resolve_from(client, RIG_SERVICE, TEXT(""));
	assert_int_equal(client->event, CM_EVENT_RESOLVED);
	assert_int_equal(cm_sidr_rep_status(client->message), CM_SIDR_OK);
	assert_int_equal(cm_sidr_rep_qpn(client->message), SERVER_QPN);
	assert_int_equal(cm_sidr_rep_service_id(client->message), RIG_SERVICE);

	resolve_from(&clients[1], RIG_SERVICE + 1, TEXT(""));
	assert_int_equal(cm_sidr_rep_status(clients[1].message), CM_SIDR_NO_LISTENER);

	LOSE(SIDR_REP);
	resolve_from(&clients[2], RIG_SERVICE, TEXT(""));
	assert_int_equal(clients[2].event, CM_EVENT_TIMED_OUT);
	assert_int_equal(SENT(client, SIDR_REQ), 2 + RIG_RETRIES + 1);
}

TEST(test_stopping_tells_owners_and_peers)
{
	struct cm_listener twin = listener;

	assert_int_equal(cm_listen(&rig.server.cm, &twin), -EADDRINUSE);
	establish();
	servers[1].hesitates = true;
	connect_from(&clients[1], CLIENT_QPN + 1);
	cm_stop(&rig.server.cm);
	assert_int_equal(server->event, CM_EVENT_ABORTED);
	assert_int_equal(servers[1].event, CM_EVENT_ABORTED);
	expect_nothing_left();
	assert_int_equal(client->event, CM_EVENT_DISCONNECTED);
	expect_rejection(&clients[1], CM_REASON_TIMEOUT);
}

TEST(test_echo_returns_private_data_and_drops_idle_clients)
{
	struct cm_request request = rig_request(&rig.client, CLIENT_QPN);
	uint8_t data[CM_REQ_PRIVATE_SIZE] = { 0 };
	struct echo echo;

	request.service_id = IP_CM_SERVICE(ECHO_DEFAULT_PORT);
	assert_int_equal(echo_start(&echo, &rig.server.cm, request.service_id, NULL), 0);
	resolve_from(&clients[2], request.service_id, TEXT("anybody there?"));
	assert_string_equal(cm_sidr_rep_private(clients[2].message), "anybody there?");

	memset(data, 'x', sizeof(data));
	request.private = (struct cm_private){ data, sizeof(data) };
	send_request(client, &request);
	assert_memory_equal(cm_rep_private(client->message), data, sizeof(data));

	memset(data, 0, IP_CM_HEADER_SIZE);
	ip_cm_write_header(data, &in6addr_loopback, 1, &in6addr_loopback);
	request.endpoint.qpn++;
	send_request(&clients[1], &request);
	assert_memory_equal(cm_rep_private(clients[1].message), data + IP_CM_HEADER_SIZE,
			    sizeof(data) - IP_CM_HEADER_SIZE);

	assert_int_equal(echo.session_count, 2);
	expect_nothing_left();
	assert_int_equal(client->event, CM_EVENT_DISCONNECTED);
	assert_in_range(client->time, ECHO_IDLE_TIME, ECHO_IDLE_TIME + SECOND);
	assert_int_equal(echo.session_count, 0);
	echo_stop(&echo);
}

#define CASE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(test_connect_and_disconnect),
		CASE(test_req_is_repeated_as_the_request_and_path_say),
		CASE(test_max_wait_overrules_the_path_and_an_mra),
		CASE(test_rep_is_repeated_as_the_req_says_and_then_expires),
		CASE(test_a_peer_cannot_ask_for_hours),
		CASE(test_data_stands_in_for_a_lost_rtu),
		CASE(test_duplicates_make_one_connection),
		CASE(test_mra_buys_time_for_either_end),
		CASE(test_an_owner_that_never_decides_is_timed_out),
		CASE(test_crossed_disconnects),
		CASE(test_every_dreq_is_answered_even_after_timewait),
		CASE(test_timewait_refuses_a_late_req),
		CASE(test_a_stale_req_is_rejected_and_the_old_connection_torn_down),
		CASE(test_a_stale_rep_likewise),
		CASE(test_either_owner_refuses_with_private_data),
		CASE(test_each_fault_in_a_req_has_its_reason),
		CASE(test_a_full_backlog_drops_the_req_and_the_retry_gets_in),
		CASE(test_connections_are_capped_and_timewait_makes_way),
		CASE(test_a_message_needs_both_ids_and_the_peer),
		CASE(test_a_rep_for_no_connection_is_rejected),
		CASE(test_alternate_paths_are_refused),
		CASE(test_sidr),
		CASE(test_stopping_tells_owners_and_peers),
		CASE(test_echo_returns_private_data_and_drops_idle_clients),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
