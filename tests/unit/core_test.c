/* Timers and the pool. */
#include "gsad/config/config.h"
#include "support/scenario.h"

struct alarm {
	struct timer timer;
	uint64_t expected; /* 0 while stopped */
};

static unsigned int fired;

static void ring(struct timer *timer)
{
	struct alarm *alarm = container_of(timer, struct alarm, timer);

	assert_int_equal(sim.now, alarm->expected);
	alarm->expected = 0;
	fired++;
}

TEST(each_timer_fires_at_its_moment_or_never)
{
	static struct alarm alarms[200];
	struct random random = { 7 };

	sim_start_core(&sim);
	for (int round = 0; round < 20000; round++) {
		struct alarm *alarm = &alarms[random_below(&random, ARRAY_SIZE(alarms))];
		uint64_t delay = random_below(&random, 1000);

		assert_int_equal(timer_running(&alarm->timer), alarm->expected != 0);
		alarm->expected = delay % 3 ? sim.now + delay : 0;
		if (alarm->expected)
			timer_start(&sim.timers, &alarm->timer, delay, ring);
		else
			timer_stop(&sim.timers, &alarm->timer);
		sim_advance(&sim, random_below(&random, 5));
	}
	sim_advance(&sim, 1000);
	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		assert_int_equal(alarms[i].expected, 0);
	assert_true(fired > 1000);
}

static void ring_again(struct timer *timer)
{
	fired++;
	timer_start(&sim.timers, timer, 0, ring_again);
}

TEST(a_timer_that_restarts_itself_waits_a_turn)
{
	struct timer timer = { 0 };

	sim_start_core(&sim);
	fired = 0;
	timer_start(&sim.timers, &timer, 0, ring_again);
	timers_run(&sim.timers);
	assert_int_equal(fired, 1);
	timer_stop(&sim.timers, &timer);
}

static struct pool_share first[2], second[2];
static struct list held;

static void start_pool(uint32_t reserve, uint32_t per_port, uint32_t max)
{
	struct error error;

	sim.settings = (struct gsa_settings){ .reserve_per_port = reserve,
					      .buffers_per_port = per_port,
					      .max_buffers = max };
	sim_start_core(&sim);
	list_init(&held);
	assert_int_equal(pool_join(&sim.core.pool, first, &sim.settings, &error), 0);
	assert_int_equal(pool_join(&sim.core.pool, second, &sim.settings, &error), 0);
}

static unsigned int take(struct pool_share *share, unsigned int most)
{
	unsigned int count = 0;
	struct mad *mad;

	for (; count < most && (mad = pool_take(share)); count++)
		list_append(&held, &mad->link);
	return count;
}

static void give_back(void)
{
	struct mad *mad;

	list_for_each_safe(mad, &held, link)
		mad_free(mad);
	list_init(&held);
}

TEST(PreAllocRecvBuffersPerPort_sizes_the_pool_and_its_steps)
{
	start_pool(8, 50, 1000);
	assert_int_equal(sim.core.pool.size, 100);
	/* All but the three other reserves. */
	assert_int_equal(take(&first[QP_GSI], 90), 90);
	assert_int_equal(sim.core.pool.size, 100);
	assert_int_equal(take(&first[QP_GSI], 1), 1);
	assert_int_equal(sim.core.pool.size, 150);
	give_back();
}

TEST(MaxRecvBuffers_is_the_ceiling)
{
	start_pool(8, 50, 120);
	assert_int_equal(take(&first[QP_GSI], 1000), 110);
	assert_int_equal(sim.core.pool.size, 120);
	give_back();
	assert_int_equal(take(&second[QP_GSI], 1000), 110);
	give_back();
}

TEST(MinBuffersToPostPerPort_survives_a_flood_elsewhere)
{
	start_pool(8, 50, 120);
	take(&first[QP_GSI], 1000);
	assert_int_equal(take(&second[QP_GSI], 1000), 6);
	assert_int_equal(take(&second[QP_SMI], 1000), 2);
	assert_int_equal(take(&first[QP_SMI], 1000), 2);
	assert_int_equal(sim.core.pool.peak, 120);
	give_back();
}

TEST(a_port_whose_reserve_does_not_fit_names_the_setting)
{
	struct pool_share third[2];
	struct error error;

	start_pool(50, 60, 120);
	assert_int_equal(pool_join(&sim.core.pool, third, &sim.settings, &error), -ENOBUFS);
	assert_non_null(strstr(error.text, "need 150 buffers, but MaxRecvBuffers is 120"));
	pool_leave(second);
	assert_int_equal(pool_join(&sim.core.pool, third, &sim.settings, &error), 0);
}

TEST(the_default_pool_serves_133_ports)
{
	static struct pool_share shares[134][2];
	struct config config;
	struct error error;

	config_init(&config);
	sim.settings = config.gsa;
	sim_start_core(&sim);
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		assert_int_equal(pool_join(&sim.core.pool, shares[i], &sim.settings, &error),
				 i < 133 ? 0 : -ENOBUFS);
}

TEST(a_message_grows_past_one_packet_up_to_the_limit)
{
	struct mad *mad;

	start_pool(8, 50, 120);
	mad = pool_take(&first[QP_GSI]);
	assert_non_null(mad);
	mad->data[MAD_SIZE - 1] = 7;
	assert_int_equal(mad_resize(mad, 100000), 0);
	assert_int_equal(mad->data[MAD_SIZE - 1], 7);
	assert_int_equal(mad->data[99999], 0);
	assert_int_equal(mad_resize(mad, MAD_MAX_LENGTH + 1), -EMSGSIZE);
	assert_int_equal(mad->length, 100000);
	mad_free(mad);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(each_timer_fires_at_its_moment_or_never),
		SIM_TEST(a_timer_that_restarts_itself_waits_a_turn),
		SIM_TEST(PreAllocRecvBuffersPerPort_sizes_the_pool_and_its_steps),
		SIM_TEST(MaxRecvBuffers_is_the_ceiling),
		SIM_TEST(MinBuffersToPostPerPort_survives_a_flood_elsewhere),
		SIM_TEST(a_port_whose_reserve_does_not_fit_names_the_setting),
		SIM_TEST(the_default_pool_serves_133_ports),
		SIM_TEST(a_message_grows_past_one_packet_up_to_the_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
