/* The judge of a port's health, on simulated time. */
#include "gsad/health/health.h"

#include "gsad/util/random.h"
#include "gsad/util/time.h"
#include "support/test.h"

#define WINDOW (600 * SECOND)

static struct health_finding findings[HEALTH_MAX_FINDINGS];

static struct health sound_port(void)
{
	struct health health = {
		.limits = { .flap_count = 3,
			    .flap_window = WINDOW,
			    .error_threshold = 10,
			    .error_window = WINDOW },
		.physical_state = PHYSICAL_LINK_UP,
		.rate = { WIDTH_4X, SPEED_EDR },
		.sm_lid = 7,
	};

	health_note_state(&health, PORT_ACTIVE, 0);
	return health;
}

static void expect_only(const struct health *health, uint64_t now, const char *text)
{
	assert_int_equal(health_judge(health, now, findings), 1);
	assert_string_equal(findings[0].text, text);
}

static void expect_none(const struct health *health, uint64_t now)
{
	assert_int_equal(health_judge(health, now, findings), 0);
}

static void bounce(struct health *health, uint64_t now)
{
	health_note_state(health, PORT_DOWN, now);
	health_note_state(health, PORT_DOWN, now);
	health_note_state(health, PORT_INIT, now);
	health_note_state(health, PORT_ACTIVE, now);
}

TEST(a_port_that_is_not_active_is_one_finding)
{
	struct health health = sound_port();

	expect_none(&health, 0);
	health.manager_silent = true;
	expect_only(&health, 0, "no subnet manager answers at LID 7");
	health_note_state(&health, PORT_INIT, 0);
	expect_only(&health, 0, "the port is in Init: no manager has made it Active");
	health.limits.expected_mbps = 200000;
	health.physical_state = PHYSICAL_POLLING;
	health_note_state(&health, PORT_DOWN, 0);
	expect_only(&health, 0, "the link is down (Polling)");
	health.gone = true;
	expect_only(&health, 0, "the device has gone");
}

TEST(only_a_known_rate_below_the_expected_one_counts)
{
	struct health health = sound_port();

	health.limits.expected_mbps = 100000;
	expect_none(&health, 0);
	health.rate.width = WIDTH_1X;
	expect_only(&health, 0, "the link runs at 25 Gb/s (1xEDR), below the expected 100 Gb/s");
	health.rate = (struct link_rate){ 0 };
	expect_none(&health, 0);
}

TEST(flaps_count_within_their_window)
{
	struct health health = sound_port();

	bounce(&health, SECOND);
	bounce(&health, 100 * SECOND);
	expect_none(&health, 100 * SECOND);
	bounce(&health, WINDOW);
	expect_only(&health, WINDOW + SECOND - 1, "the link went down 3 times in the last 10m");
	expect_none(&health, WINDOW + SECOND);
}

TEST(events_and_the_counter_count_each_down_once)
{
	struct health health = sound_port();

	health_note_downs(&health, 250, 255, 0);
	bounce(&health, 1);
	health_note_downs(&health, 251, 255, 2);
	assert_int_equal(health.downs, 1);
	/* The counter is read before the event is heard. */
	health_note_downs(&health, 252, 255, 3);
	bounce(&health, 4);
	assert_int_equal(health.downs, 2);
	/* No events, and then a counter that is stuck. */
	health_note_downs(&health, 255, 255, 5);
	assert_int_equal(health.downs, 5);
	bounce(&health, 6);
	assert_int_equal(health.downs, 6);
	health_note_downs(&health, 0, 255, 7);
	health_note_downs(&health, 200, 255, 8);
	expect_only(&health, 8, "the link went down 64 or more times in the last 10m");
}

TEST(old_errors_and_resets_are_no_rise)
{
	struct health health = sound_port();

	health_note_errors(&health, "symbol_error", 5000, 65535, 0);
	health_note_errors(&health, "port_rcv_errors", 65535, 65535, 0);
	health_note_errors(&health, "symbol_error", 5006, 65535, SECOND);
	health_note_errors(&health, "symbol_error", 3, 65535, 2 * SECOND);
	expect_none(&health, 2 * SECOND);
	health_note_errors(&health, "symbol_error", 4, 65535, 3 * SECOND);
	expect_only(&health, 3 * SECOND, "symbol_error rose by 10 in the last 10m");
	expect_none(&health, WINDOW + 3 * SECOND);
	assert_int_equal(health.counters[0].total, 10);
}

TEST(running_into_the_ceiling_is_a_finding)
{
	struct health health = sound_port();

	health_note_errors(&health, "overruns", 12, 15, 0);
	health_note_errors(&health, "overruns", 15, 15, SECOND);
	expect_only(&health, SECOND, "overruns rose by 3 in the last 10m, to its ceiling");
}

/* Against a plain list of all rises. */
TEST(the_window_is_never_short_and_at_most_a_part_long)
{
	enum {
		STEPS = 2000
	};
	static uint64_t times[STEPS];
	struct health health = sound_port();
	struct random random = { 1 };
	uint64_t now = 0;

	health_note_errors(&health, "errors", 0, UINT64_MAX, now);
	for (unsigned int step = 0; step < STEPS; step++) {
		uint32_t within = 0, nearly_within = 0;

		times[step] = now += random_below(&random, WINDOW / 10);
		health_note_errors(&health, "errors", step + 1, UINT64_MAX, now);
		for (unsigned int i = 0; i <= step; i++) {
			within += now - times[i] < WINDOW;
			nearly_within += now - times[i] < WINDOW + WINDOW / HEALTH_WINDOW_PARTS;
		}
		health.limits.error_threshold = within;
		assert_int_equal(health_judge(&health, now, findings), 1);
		health.limits.error_threshold = nearly_within + 1;
		expect_none(&health, now);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_port_that_is_not_active_is_one_finding),
		cmocka_unit_test(only_a_known_rate_below_the_expected_one_counts),
		cmocka_unit_test(flaps_count_within_their_window),
		cmocka_unit_test(events_and_the_counter_count_each_down_once),
		cmocka_unit_test(old_errors_and_resets_are_no_rise),
		cmocka_unit_test(running_into_the_ceiling_is_a_finding),
		cmocka_unit_test(the_window_is_never_short_and_at_most_a_part_long),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
