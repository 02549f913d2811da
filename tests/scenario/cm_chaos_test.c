/* Owners that act at random, on a wire that loses, repeats and reorders. A seed replays a run. */
#include <stdlib.h>

#include "gsad/cm/echo.h"
#include "support/cm_rig.h"
#include "support/test.h"

#define SEEDS 1000
#define CALLS 24
/* A REQ that comes late makes a connection of its own. */
#define MAX_ENDS (CALLS * 2 * (CM_MAX_RETRIES + 2))
#define THINKING_TIME (60 * MILLISECOND)

struct end {
	struct cm_owner owner;
	struct timer timer;
	struct rig_host *host;
	bool started, finished;
};

static struct cm_rig rig;
static struct end ends[MAX_ENDS];
static size_t end_count;
static bool fickle; /* owners also refuse, walk away and reuse queue pairs */
static unsigned int events[CM_EVENT_RESOLVED + 1];

static bool one_in(unsigned int n)
{
	return fickle && !random_below(&rig.core.random, n);
}

static uint32_t qpn_of(const struct end *end)
{
	return one_in(4) ? 2 : 3 + (uint32_t)(end - ends);
}

static void act(struct timer *timer);

static void think(struct end *end)
{
	end->finished = end->started && !end->owner.connection;
	if (end->finished)
		timer_stop(&rig.timers, &end->timer);
	else
		timer_start(&rig.timers, &end->timer, random_below(&rig.core.random, THINKING_TIME),
			    act);
}

static void call(struct end *end)
{
	struct cm_request request = rig_request(end->host, qpn_of(end));

	request.retries = fickle ? RIG_RETRIES : CM_MAX_RETRIES;
	end->started = true;
	assert_int_equal(
		(one_in(8) ? cm_resolve : cm_connect)(&end->host->cm, &request, &end->owner), 0);
}

static void act(struct timer *timer)
{
	struct end *end = container_of(timer, struct end, timer);
	struct cm_connection *connection = end->owner.connection;

	if (!connection)
		call(end);
	else if (one_in(20))
		cm_abandon(&end->owner);
	else if (one_in(10))
		cm_reject(connection, CM_REASON_CONSUMER, (struct cm_private){ 0 });
	else if (connection->state == CM_REQ_RECEIVED)
		cm_accept(connection, (struct cm_endpoint){ qpn_of(end), 0 },
			  (struct cm_private){ 0 });
	else if (connection->state == CM_REP_RECEIVED)
		cm_confirm(connection);
	else
		cm_disconnect(connection);
	think(end);
}

static void note_event(struct cm_owner *owner, enum cm_event event, const uint8_t *message UNUSED)
{
	struct end *end = container_of(owner, struct end, owner);

	assert_false(end->finished);
	assert_int_equal(!owner->connection, cm_event_is_last(event));
	events[event]++;
	think(end);
}

static struct end *new_end(struct rig_host *host)
{
	assert_true(end_count < MAX_ENDS);
	ends[end_count] = (struct end){ .owner.event = note_event, .host = host };
	return &ends[end_count++];
}

static void take_request(struct cm_listener *listener, struct cm_connection *connection,
			 const uint8_t *req UNUSED)
{
	struct end *end = new_end(container_of(listener->cm, struct rig_host, cm));

	assert_in_range(listener->half_open.total, 1, listener->backlog);
	end->started = true;
	cm_adopt(connection, &end->owner);
	think(end);
}

static void expect_empty(const struct cm *cm, const struct cm_listener *listener)
{
	assert_true(list_empty(&cm->connections) && list_empty(&cm->timewait));
	assert_int_equal(cm->by_local_id.count + cm->by_remote_id.count + cm->by_remote_qpn.count,
			 0);
	assert_int_equal(listener->half_open.total, 0);
}

static void run(uint64_t seed, unsigned int loss, uint64_t max_delay)
{
	struct rig_host *hosts[] = { &rig.client, &rig.server };
	struct cm_listener listeners[2];

	assert_true(rig_start(&rig, seed));
	rig.loss = loss;
	rig.duplication = 30;
	rig.max_delay = max_delay;
	end_count = 0;
	for (size_t i = 0; i < 2; i++) {
		listeners[i] = (struct cm_listener){
			.service_id = RIG_SERVICE,
			.backlog = fickle ? 4 : CALLS,
			.request = take_request,
		};
		assert_int_equal(cm_listen(&hosts[i]->cm, &listeners[i]), 0);
	}
	for (size_t i = 0; i < CALLS; i++)
		think(new_end(hosts[i % 2]));

	rig_run(&rig, 120 * SECOND);
	if (timers_next(&rig.timers) != TIME_NEVER)
		fail_msg("seed %llu does not settle", (unsigned long long)seed);
	for (size_t i = 0; i < end_count; i++)
		assert_true(ends[i].finished);
	for (size_t i = 0; i < 2; i++)
		expect_empty(&hosts[i]->cm, &listeners[i]);
	assert_int_equal(rig.core.pool.in_use, 0);
	rig_stop(&rig);
}

TEST(test_steady_owners_always_connect_once_and_disconnect)
{
	fickle = false;
	memset(events, 0, sizeof(events));
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		run(seed, 15, time_from_exponent(RIG_PACKET_LIFE));
	assert_int_equal(events[CM_EVENT_REPLIED], SEEDS * CALLS);
	assert_int_equal(events[CM_EVENT_DISCONNECTED], 2 * SEEDS * CALLS);
}

/* Here packets outlive the path's lifetime too. */
TEST(test_fickle_owners_always_settle_and_nothing_leaks)
{
	fickle = true;
	memset(events, 0, sizeof(events));
	for (uint64_t seed = 0; seed < SEEDS; seed++)
		run(seed, (unsigned int)seed % 80, (seed % 7) * 20 * MILLISECOND);
	for (enum cm_event event = CM_EVENT_REPLIED; event <= CM_EVENT_RESOLVED; event++)
		assert_true(events[event] > SEEDS / 10);
}

static void confirm(struct cm_owner *owner, enum cm_event event, const uint8_t *message UNUSED)
{
	if (event == CM_EVENT_REPLIED)
		cm_confirm(owner->connection);
}

TEST(test_the_most_connections_come_in_one_burst)
{
	struct cm_owner *owners = calloc(CM_MAX_CONNECTIONS + 1, sizeof(*owners));
	struct echo echo;

	assert_non_null(owners);
	assert_true(rig_start(&rig, 1));
	assert_int_equal(echo_start(&echo, &rig.server.cm, RIG_SERVICE, NULL), 0);
	for (uint32_t i = 0; i <= CM_MAX_CONNECTIONS; i++) {
		struct cm_request request = rig_request(&rig.client, i);

		owners[i].event = confirm;
		assert_int_equal(cm_connect(&rig.client.cm, &request, &owners[i]),
				 i < CM_MAX_CONNECTIONS ? 0 : -ENOSPC);
		rig_run(&rig, MICROSECOND);
	}
	rig_run(&rig, SECOND);
	assert_int_equal(echo.session_count, CM_MAX_CONNECTIONS);
	rig_run(&rig, TIME_NEVER);
	expect_empty(&rig.server.cm, &echo.listener);
	echo_stop(&echo);
	rig_stop(&rig);
	free(owners);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_steady_owners_always_connect_once_and_disconnect),
		cmocka_unit_test(test_fickle_owners_always_settle_and_nothing_leaks),
		cmocka_unit_test(test_the_most_connections_come_in_one_burst),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
