/* The judge of a port's health, on simulated time. */
#include "gsad/health/health.h"

#include "gsad/util/random.h"
#include "gsad/util/time.h"
#include "support/test.h"

#define WINDOW (600 * SECOND)

static const struct link_rate edr = { WIDTH_4X, SPEED_EDR };
static struct findings findings;

static struct health unused_port(void)
{
	static struct config config;

	config_init(&config);
	return (struct health){ .name = "mlx5_0/1", .limits = config.health, .sm_lid = 7 };
}

static struct health sound_port(void)
{
	struct health health = unused_port();

	health.physical_state = PHYSICAL_LINK_UP;
	health.rate = edr;
	health_note_state(&health, PORT_ACTIVE, 0);
	return health;
}

static size_t judge(const struct health *health, uint64_t now)
{
	findings_free(&findings);
	health_judge(health, false, now, &findings);
	return findings.count;
}

static void expect_only(const struct health *health, uint64_t now, const char *text)
{
	assert_int_equal(judge(health, now), 1);
	assert_string_equal(findings.items[0]->text, text);
}

static void expect_none(const struct health *health, uint64_t now)
{
	assert_int_equal(judge(health, now), 0);
}

static void note_at(struct health *health, enum link_end end, enum counter counter, uint64_t value,
		    uint64_t now)
{
	struct counts counts = { 0 };

	counts_set(&counts, counter, value, counter_ceiling(counter));
	health_note_counts(health, end, &counts, now);
}

static void note(struct health *health, enum counter counter, uint64_t value, uint64_t now)
{
	note_at(health, END_OWN, counter, value, now);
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

	note(&health, COUNTER_LINK_DOWNED, 250, 0);
	bounce(&health, 1);
	note(&health, COUNTER_LINK_DOWNED, 251, 2);
	assert_int_equal(health.downs, 1);
	/* The counter is read before the event is heard. */
	note(&health, COUNTER_LINK_DOWNED, 252, 3);
	bounce(&health, 4);
	assert_int_equal(health.downs, 2);
	/* No events, and then a counter that is stuck. */
	note(&health, COUNTER_LINK_DOWNED, 255, 5);
	assert_int_equal(health.downs, 5);
	bounce(&health, 6);
	assert_int_equal(health.downs, 6);
	note(&health, COUNTER_LINK_DOWNED, 0, 7);
	note(&health, COUNTER_LINK_DOWNED, 200, 8);
	expect_only(&health, 8, "the link went down 64 or more times in the last 10m");
}

TEST(old_errors_and_resets_are_no_rise)
{
	struct health health = sound_port();

	note(&health, COUNTER_SYMBOL_ERRORS, 5000, 0);
	note(&health, COUNTER_RCV_ERRORS, 60000, 0);
	note(&health, COUNTER_SYMBOL_ERRORS, 5006, SECOND);
	note(&health, COUNTER_SYMBOL_ERRORS, 3, 2 * SECOND);
	expect_none(&health, 2 * SECOND);
	note(&health, COUNTER_SYMBOL_ERRORS, 4, 3 * SECOND);
	expect_only(&health, 3 * SECOND, "symbol_error rose by 10 in the last 10m");
	expect_none(&health, WINDOW + 3 * SECOND);
	assert_int_equal(health.ends[END_OWN].counters[COUNTER_SYMBOL_ERRORS].total, 10);
}

TEST(a_ceiling_is_an_error_when_it_is_reached_and_a_warning_after)
{
	struct health health = sound_port();

	note(&health, COUNTER_SYMBOL_ERRORS, 65532, 0);
	note(&health, COUNTER_SYMBOL_ERRORS, 65535, SECOND);
	expect_only(&health, SECOND, "symbol_error rose by 3 in the last 10m, to its ceiling");
	assert_true(finding_is_local_error(findings.items[0]));
	expect_only(&health, 2 * WINDOW, "symbol_error is at its ceiling, and shows no new errors");
	assert_int_equal(findings.items[0]->severity, SEVERITY_WARNING);
}

TEST(only_a_cables_counters_are_local_errors_at_either_end)
{
	for (enum link_end end = 0; end < LINK_ENDS; end++) {
		for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
			const struct counter_info *info = &counter_table[counter];
			bool cable = info->cause == CAUSE_CABLE;
			struct health health = sound_port();

			if (!info->threshold)
				continue;
			note_at(&health, end, counter, 0, 0);
			note_at(&health, end, counter, info->threshold - 1, 1);
			expect_none(&health, 1);
			note_at(&health, end, counter, info->threshold, 2);
			assert_int_equal(judge(&health, 2), cable || end == END_OWN);
			assert_int_equal(
				health_rank(&findings),
				cable || (end == END_OWN && counter == COUNTER_LINK_DOWNED));
		}
	}
}

TEST(a_counters_own_threshold_beats_the_common_one)
{
	struct health health = sound_port();

	note(&health, COUNTER_SYMBOL_ERRORS, 0, 0);
	note(&health, COUNTER_SYMBOL_ERRORS, 50, 1);
	health.limits.error_threshold = 51;
	expect_none(&health, 1);
	health.limits.thresholds[COUNTER_SYMBOL_ERRORS] = 50;
	assert_int_equal(judge(&health, 1), 1);
	health.limits.thresholds[COUNTER_SYMBOL_ERRORS] = THRESHOLD_OFF;
	expect_none(&health, 1);
}

TEST(errors_of_a_week_that_nobody_watched_count_by_their_rate)
{
	struct health health = sound_port();

	note(&health, COUNTER_SYMBOL_ERRORS, 0, 0);
	note(&health, COUNTER_SYMBOL_ERRORS, 5000, 1000 * WINDOW);
	expect_none(&health, 1000 * WINDOW);
	note(&health, COUNTER_SYMBOL_ERRORS, 55000, 2000 * WINDOW);
	expect_only(&health, 2000 * WINDOW, "symbol_error rose by 50 in the last 10m");
}

TEST(a_port_that_has_never_been_up_is_no_error_unless_it_is_needed)
{
	struct health health = unused_port();

	health_note_state(&health, PORT_DOWN, 0);
	expect_none(&health, 0);
	health_judge(&health, true, 0, &findings);
	assert_int_equal(health_rank(&findings), 1);
	health_note_state(&health, PORT_INIT, 0);
	assert_int_equal(judge(&health, 0), 1);
	assert_int_equal(health_rank(&findings), 0);
	health.gone = true;
	expect_only(&health, 0, "the device has gone");
	assert_int_equal(health_rank(&findings), 1);
}

TEST(without_the_far_end_a_link_is_held_to_its_past_and_its_width)
{
	struct health health = sound_port();

	health.rate.speed = SPEED_QDR;
	expect_only(
		&health, 0,
		"the link runs at 40 Gb/s (4xQDR), below the 100 Gb/s (4xEDR) that it has reached before");
	health_forget(&health);
	expect_none(&health, 0);
	health.rate = (struct link_rate){ WIDTH_2X, SPEED_HDR };
	health_note_state(&health, PORT_ACTIVE, 0);
	expect_none(&health, 0);
	health.widths = WIDTH_1X | WIDTH_2X | WIDTH_4X;
	expect_only(
		&health, 0,
		"the link runs at 100 Gb/s (2xHDR), below the 200 Gb/s (4xHDR) that the port's width allows");
	/* A split switch port. */
	health_note_peer(&health, &(struct health_peer){ .guid = 1 }, health.rate);
	expect_none(&health, 0);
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

	note(&health, COUNTER_RCV_ERRORS, 0, now);
	for (unsigned int step = 0; step < STEPS; step++) {
		uint32_t within = 0, nearly_within = 0;

		times[step] = now += random_below(&random, WINDOW / 10);
		note(&health, COUNTER_RCV_ERRORS, step + 1, now);
		for (unsigned int i = 0; i <= step; i++) {
			within += now - times[i] < WINDOW;
			nearly_within += now - times[i] < WINDOW + WINDOW / HEALTH_WINDOW_PARTS;
		}
		health.limits.error_threshold = within;
		assert_int_equal(judge(&health, now), 1);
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
		cmocka_unit_test(a_ceiling_is_an_error_when_it_is_reached_and_a_warning_after),
		cmocka_unit_test(only_a_cables_counters_are_local_errors_at_either_end),
		cmocka_unit_test(a_counters_own_threshold_beats_the_common_one),
		cmocka_unit_test(errors_of_a_week_that_nobody_watched_count_by_their_rate),
		cmocka_unit_test(a_port_that_has_never_been_up_is_no_error_unless_it_is_needed),
		cmocka_unit_test(without_the_far_end_a_link_is_held_to_its_past_and_its_width),
		cmocka_unit_test(the_window_is_never_short_and_at_most_a_part_long),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
