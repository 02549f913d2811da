/* The path cache on simulated time, against an SA that answers when a test tells it to. */
#include "gsad/sa_client/path_cache.h"

#include "support/test.h"

#define SM_LID 1
#define OWN_GUID 0x100
#define LIFETIME (60 * SECOND)
#define CAPACITY 8
#define DECLINED 0xffff
#define UNANSWERED 0

static const struct gsa_settings settings = { .send_depth = 64,
					      .recv_depth = 64,
					      .buffers_per_port = 16,
					      .reserve_per_port = 4,
					      .max_buffers = 64 };

static struct rig {
	uint64_t now;
	struct timers timers;
	struct core core;
	struct port port;
	struct node_port *local;
	struct sa_client client;
	struct path_cache cache;

	uint8_t question[MAD_SIZE]; /* the last query that the SA got */
	unsigned int questions;
	uint32_t tokens;
	uint16_t dlids[2048]; /* by token */
	uint8_t record[PATH_RECORD_SIZE];
} rig;

static uint64_t rig_clock(const struct timers *timers UNUSED)
{
	return rig.now;
}

static void sa_hears(struct port *port UNUSED, struct mad *mad)
{
	memcpy(rig.question, mad->data, MAD_SIZE);
	rig.questions++;
	mad_free(mad);
}

static void asker_hears(struct path_cache *cache UNUSED, uint32_t token, const uint8_t *record)
{
	assert_int_equal(rig.dlids[token], UNANSWERED);
	rig.dlids[token] = record ? path_record_dlid(record) : DECLINED;
	if (record)
		memcpy(rig.record, record, PATH_RECORD_SIZE);
}

static int set_up(void **state UNUSED)
{
	static const struct port_ops ops = { .send = sa_hears };
	struct error error;

	rig = (struct rig){
		.timers.clock = rig_clock,
		.local = node_first_port(node_create(NODE_ADAPTER, 1)),
		.cache = { .capacity = CAPACITY, .lifetime = LIFETIME, .answer = asker_hears },
	};
	rig.local->guid = OWN_GUID;
	port_info_set_state(rig.local->info, PORT_ACTIVE);
	port_info_set_sm_lid(rig.local->info, SM_LID);
	core_init(&rig.core, &rig.timers, &settings);
	assert_int_equal(port_init(&rig.port, &ops, &rig.core, "test", &settings, &error), 0);
	sa_client_init(&rig.client, &rig.port, rig.local);
	path_cache_start(&rig.cache, &rig.client);
	return 0;
}

/* Every request has had its one answer, and nothing is left running. */
static int tear_down(void **state UNUSED)
{
	path_cache_stop(&rig.cache);
	sa_client_close(&rig.client);
	for (uint32_t token = 0; token < rig.tokens; token++)
		assert_int_not_equal(rig.dlids[token], UNANSWERED);
	assert_int_equal(timers_next(&rig.timers), TIME_NEVER);
	port_destroy(&rig.port);
	pool_destroy(&rig.core.pool);
	node_destroy(rig.local->node);
	return 0;
}

static void pass(uint64_t duration)
{
	uint64_t end = rig.now + duration;

	while (timers_next(&rig.timers) <= end) {
		rig.now = timers_next(&rig.timers);
		timers_run(&rig.timers);
	}
	rig.now = end;
}

static void await_question(void)
{
	for (unsigned int before = rig.questions; rig.questions == before;) {
		assert_int_not_equal(timers_next(&rig.timers), TIME_NEVER);
		pass(timers_next(&rig.timers) - rig.now);
	}
}

static struct sa_query query_for(uint64_t guid)
{
	struct sa_query query;
	uint8_t gid[GID_SIZE];

	gid_make(gid, DEFAULT_GID_PREFIX, guid);
	sa_query_path(&query, rig.local, gid, 0);
	sa_query_set(&query, path_record, pkey, PKEY_DEFAULT);
	return query;
}

/* Returns where the answer will be. */
static const uint16_t *ask_with(const struct sa_query *query)
{
	path_cache_resolve(&rig.cache, query, rig.tokens);
	return &rig.dlids[rig.tokens++];
}

static const uint16_t *ask(uint64_t guid)
{
	const struct sa_query query = query_for(guid);

	return ask_with(&query);
}

static struct mad *from_sa(void)
{
	struct mad *mad = port_receive_buffer(&rig.port, rig.local, QP_GSI);

	assert_non_null(mad);
	mad->peer = (struct mad_address){ .lid = SM_LID, .qp = QP_GSI };
	return mad;
}

static struct mad *response(void)
{
	struct mad *mad = from_sa();

	memcpy(mad->data, rig.question, MAD_SIZE);
	mad->header->method |= UMAD_METHOD_RESP_MASK;
	return mad;
}

/* With a DLID of 0, that it has no such path. */
static void sa_answers(uint16_t dlid)
{
	struct mad *mad = response();

	path_record_set_dlid(mad->data + SA_HEADER_SIZE, dlid);
	mad->header->status = htobe16(dlid ? MAD_OK : SA_NO_RECORDS);
	dispatch(&rig.port, mad);
}

/* Paths to the GUIDs from 1 to @count, each at the LID @base + GUID. */
static void sa_answers_table(uint16_t count, uint16_t base)
{
	struct mad *mad = response();

	assert_int_equal(mad->header->method, UMAD_SA_METHOD_GET_TABLE_RESP);
	assert_int_equal(mad_resize(mad, SA_HEADER_SIZE + count * PATH_RECORD_SIZE), 0);
	sa_header_set_stride(mad->data, PATH_RECORD_SIZE / SA_WORD_SIZE);
	for (uint16_t i = 0; i < count; i++) {
		uint8_t *record = mad->data + SA_HEADER_SIZE + i * PATH_RECORD_SIZE;

		memcpy(record, query_for(i + 1).record, PATH_RECORD_SIZE);
		path_record_set_dlid(record, (uint16_t)(base + i + 1));
	}
	dispatch(&rig.port, mad);
}

static void sa_reports_gone(uint64_t guid)
{
	path_cache_forget_peer(&rig.cache, path_record_dgid(query_for(guid).record));
}

static void sa_tells_size(uint16_t top_lid)
{
	struct mad *mad;

	await_question();
	dispatch(&rig.port, response());
	mad = response();
	assert_int_equal(mad_attribute(mad), UMAD_SA_ATTR_SWITCH_INFO_REC);
	switch_record_set_linear_top(mad->data + SA_HEADER_SIZE, top_lid);
	dispatch(&rig.port, mad);
}

static void prefetch_on(uint16_t ports, uint32_t limit)
{
	path_cache_set_prefetch(&rig.cache, 0);
	path_cache_set_prefetch(&rig.cache, limit);
	sa_tells_size(ports);
}

static void expect_trouble(const char *text)
{
	assert_non_null(strstr(path_cache_prefetch_trouble(&rig.cache), text));
}

static void learn(uint64_t guid, uint16_t dlid)
{
	const uint16_t *answer = ask(guid);

	assert_int_equal(*answer, UNANSWERED);
	sa_answers(dlid);
	assert_int_equal(*answer, dlid);
}

TEST(a_thousand_requests_cost_one_query)
{
	for (int i = 0; i < 500; i++)
		assert_int_equal(*ask(1), UNANSWERED);
	sa_answers(7);
	for (int i = 0; i < 500; i++)
		ask(1);
	for (int i = 0; i < 1000; i++)
		assert_int_equal(rig.dlids[i], 7);
	assert_int_equal(rig.questions, 1);
	assert_int_equal(rig.cache.stats.hits, 500);
}

TEST(every_component_is_part_of_the_key)
{
	struct sa_query queries[6];

	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		queries[i] = query_for(1);
	sa_query_set(&queries[1], path_record, service_id, 1);
	sa_query_set(&queries[2], path_record, pkey, 0x8001);
	sa_query_set(&queries[3], path_record, qos_class, 1);
	sa_query_set(&queries[4], path_record, traffic_class, 0); /* only the mask differs */
	sa_query_set(&queries[5], path_record, sgid, path_record_dgid(queries[0].record));
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		ask_with(&queries[i]);
		assert_int_equal(sa_header_mask(rig.question), queries[i].mask);
		sa_answers((uint16_t)(10 + i));
	}
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		assert_int_equal(*ask_with(&queries[i]), 10 + i);
}

TEST(entries_expire_however_much_they_are_used)
{
	learn(1, 7);
	pass(LIFETIME - 1);
	assert_int_equal(*ask(1), 7);
	pass(1);
	learn(1, 8);
}

TEST(the_least_recently_used_entry_makes_room)
{
	for (uint16_t guid = 1; guid <= CAPACITY; guid++)
		learn(guid, guid);
	ask(1);
	learn(CAPACITY + 1, 99);
	assert_int_equal(rig.cache.by_key.count, CAPACITY);
	assert_int_equal(*ask(1), 1);
	learn(2, 2);
}

TEST(a_cache_full_of_queries_declines)
{
	for (uint16_t guid = 1; guid <= CAPACITY; guid++)
		assert_int_equal(*ask(guid), UNANSWERED);
	assert_int_equal(*ask(CAPACITY + 1), DECLINED);
}

TEST(port_events_drop_everything)
{
	for (enum port_event event = EVENT_LINK_DOWN; event <= EVENT_CLIENT_REREGISTER; event++) {
		const uint16_t *waiting;

		learn(1, 7);
		waiting = ask(2);
		port_notify(&rig.port, rig.local, event);
		assert_int_equal(*waiting, DECLINED);
		sa_answers(8); /* from before the event */
		assert_int_equal(rig.cache.by_key.count, 0);
	}
}

TEST(a_report_drops_all_paths_to_that_port_only)
{
	struct sa_query other_service = query_for(1);

	sa_query_set(&other_service, path_record, service_id, 1);
	learn(1, 7);
	learn(2, 8);
	ask_with(&other_service);
	sa_answers(7);
	sa_reports_gone(1);
	assert_int_equal(rig.cache.by_key.count, 1);
	assert_int_equal(*ask(2), 8);
	learn(1, 9);
}

TEST(a_slow_sa_is_not_waited_for_but_still_fills_the_cache)
{
	const uint16_t *first = ask(1);

	pass(PATH_CACHE_PATIENCE - 1);
	assert_int_equal(*first, UNANSWERED);
	pass(1);
	assert_int_equal(*first, DECLINED);
	assert_int_equal(*ask(1), DECLINED);
	sa_answers(7);
	assert_int_equal(*ask(1), 7);
}

TEST(a_refusal_is_remembered_for_a_moment_only)
{
	const uint16_t *first = ask(1);

	sa_answers(0);
	assert_int_equal(*first, DECLINED);
	assert_int_equal(*ask(1), DECLINED);
	assert_int_equal(rig.questions, 1);
	pass(SECOND);
	learn(1, 7);
}

TEST(a_port_with_no_link_or_no_manager_declines_at_once)
{
	learn(1, 7);
	port_info_set_sm_lid(rig.local->info, 0);
	assert_int_equal(*ask(2), DECLINED);
	port_info_set_state(rig.local->info, PORT_DOWN);
	assert_int_equal(*ask(1), DECLINED);
}

TEST(the_table_answers_for_any_service_in_the_default_class)
{
	struct sa_query query = query_for(3);

	prefetch_on(4, CAPACITY);
	await_question();
	sa_answers_table(4, 10);

	sa_query_set(&query, path_record, service_id, 0x1061b58);
	sa_query_set(&query, path_record, qos_class, 0);
	assert_int_equal(*ask_with(&query), 13);
	assert_int_equal(path_record_service_id(rig.record), 0x1061b58);
	assert_int_equal(rig.questions, 3);

	sa_query_set(&query, path_record, qos_class, 5);
	assert_int_equal(*ask_with(&query), UNANSWERED);
	query = query_for(3);
	sa_query_set(&query, path_record, pkey, 0x8001);
	assert_int_equal(*ask_with(&query), UNANSWERED);
}

TEST(the_table_is_renewed_before_it_expires)
{
	uint64_t fetched;

	prefetch_on(CAPACITY, CAPACITY);
	await_question();
	sa_answers_table(CAPACITY, 10);
	fetched = rig.now;

	await_question();
	assert_in_range(rig.now - fetched, LIFETIME / 2, LIFETIME - 1);
	sa_answers_table(CAPACITY, 20);
	assert_int_equal(*ask(1), 21);
}

TEST(no_table_is_asked_for_past_the_limit_or_the_capacity)
{
	prefetch_on(5, 4);
	assert_int_equal(timers_next(&rig.timers), TIME_NEVER);
	prefetch_on(CAPACITY + 1, 1000);
	assert_int_equal(timers_next(&rig.timers), TIME_NEVER);
	expect_trouble("PrefetchLimit");

	prefetch_on(CAPACITY, CAPACITY);
	await_question();
	sa_answers_table(CAPACITY + 1, 10); /* the subnet has grown */
	assert_int_equal(timers_next(&rig.timers), TIME_NEVER);
}

TEST(a_round_of_tables_lasts_with_the_square_of_the_size)
{
	uint64_t latest = 0;

	rig.cache.capacity = 4000;
	for (int node = 0; node < 100; node++) {
		prefetch_on(4000, 4000);
		latest = MAX(latest, timers_next(&rig.timers) - rig.now);
	}
	assert_in_range(latest, 300 * SECOND, 320 * SECOND);
}

TEST(pauses_double_and_an_sa_that_ignores_only_tables_is_named)
{
	prefetch_on(4, CAPACITY);
	for (uint64_t pause = 30 * SECOND; pause < 1000 * SECOND; pause *= 2) {
		await_question();
		await_question();
		assert_int_equal(mad_attribute(&(struct mad){ .data = rig.question }),
				 UMAD_ATTR_CLASS_PORT_INFO);
		dispatch(&rig.port, response());
		expect_trouble("ClientKey");
		assert_in_range(timers_next(&rig.timers) - rig.now, pause, 2 * pause);
		sa_tells_size(4);
	}
}

TEST(a_table_from_before_a_report_is_not_kept)
{
	prefetch_on(2, CAPACITY);
	await_question();
	sa_reports_gone(1);
	sa_answers_table(2, 10);
	assert_int_equal(rig.cache.by_key.count, 0);
	sa_tells_size(2);
	await_question();
	sa_answers_table(2, 20);
	assert_int_equal(*ask(1), 21);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_thousand_requests_cost_one_query),
		CASE(every_component_is_part_of_the_key),
		CASE(entries_expire_however_much_they_are_used),
		CASE(the_least_recently_used_entry_makes_room),
		CASE(a_cache_full_of_queries_declines),
		CASE(port_events_drop_everything),
		CASE(a_report_drops_all_paths_to_that_port_only),
		CASE(a_slow_sa_is_not_waited_for_but_still_fills_the_cache),
		CASE(a_refusal_is_remembered_for_a_moment_only),
		CASE(a_port_with_no_link_or_no_manager_declines_at_once),
		CASE(the_table_answers_for_any_service_in_the_default_class),
		CASE(the_table_is_renewed_before_it_expires),
		CASE(no_table_is_asked_for_past_the_limit_or_the_capacity),
		CASE(a_round_of_tables_lasts_with_the_square_of_the_size),
		CASE(pauses_double_and_an_sa_that_ignores_only_tables_is_named),
		CASE(a_table_from_before_a_report_is_not_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
