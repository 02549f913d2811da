#include "gsad/wire/static_rate.h"

#include <infiniband/verbs.h>

#include "gsad/util/macros.h"
#include "gsad/wire/rate.h"
#include "support/test.h"

#define LAST_MULTIPLE ((uint8_t)IBV_RATE_120_GBPS)
#define RATE_1200_GBPS 24

TEST(test_delay_agrees_with_libibverbs_multiples)
{
	unsigned int pairs = 0;

	for (uint8_t port = RATE_CODE_MIN; port <= LAST_MULTIPLE; port++) {
		for (uint8_t path = RATE_CODE_MIN; path <= LAST_MULTIPLE; path++, pairs++)
			assert_int_equal(static_rate_delay(port, path),
					 (ibv_rate_to_mult(port) - 1) / ibv_rate_to_mult(path));
	}
	assert_int_equal(pairs, 81);
}

TEST(test_delay_of_rates_that_have_no_multiple)
{
	assert_int_equal(static_rate_delay(IBV_RATE_56_GBPS, IBV_RATE_14_GBPS), 3);
	assert_int_equal(static_rate_delay(IBV_RATE_112_GBPS, IBV_RATE_56_GBPS), 1);
	assert_int_equal(static_rate_delay(IBV_RATE_100_GBPS, IBV_RATE_40_GBPS), 2);
	assert_int_equal(static_rate_delay(IBV_RATE_200_GBPS, IBV_RATE_56_GBPS), 3);
	assert_int_equal(static_rate_delay(RATE_1200_GBPS, IBV_RATE_2_5_GBPS), 479);
}

TEST(test_no_delay_unless_the_path_is_slower)
{
	assert_int_equal(static_rate_delay(IBV_RATE_100_GBPS, 0), 0);
	assert_int_equal(static_rate_delay(0, IBV_RATE_10_GBPS), 0);
	assert_int_equal(static_rate_delay(IBV_RATE_100_GBPS, 63), 0);
	assert_int_equal(static_rate_delay(IBV_RATE_60_GBPS, IBV_RATE_56_GBPS), 0);
}

TEST(test_steps_and_their_reverse)
{
	static const struct {
		const char *adapter;
		uint8_t port, path, step, result;
	} cases[] = {
		{ "memfree", IBV_RATE_20_GBPS, IBV_RATE_40_GBPS, MEMFREE_FULL, IBV_RATE_20_GBPS },
		{ "memfree", IBV_RATE_20_GBPS, IBV_RATE_10_GBPS, MEMFREE_HALF, IBV_RATE_10_GBPS },
		{ "memfree", IBV_RATE_30_GBPS, IBV_RATE_10_GBPS, MEMFREE_QUARTER, IBV_RATE_5_GBPS },
		{ "memfree", IBV_RATE_20_GBPS, IBV_RATE_5_GBPS, MEMFREE_QUARTER, IBV_RATE_5_GBPS },
		{ "memfree", IBV_RATE_25_GBPS, IBV_RATE_5_GBPS, MEMFREE_EIGHTH, IBV_RATE_2_5_GBPS },
		{ "Tavor", IBV_RATE_30_GBPS, IBV_RATE_2_5_GBPS, TAVOR_2_5_GBPS, IBV_RATE_2_5_GBPS },
		{ "tavor", IBV_RATE_30_GBPS, IBV_RATE_5_GBPS, TAVOR_5_GBPS, IBV_RATE_5_GBPS },
		{ "tavor", IBV_RATE_30_GBPS, IBV_RATE_10_GBPS, TAVOR_10_GBPS, IBV_RATE_10_GBPS },
		{ "tavor", IBV_RATE_30_GBPS, IBV_RATE_20_GBPS, TAVOR_FULL, IBV_RATE_30_GBPS },
		{ "tavor", IBV_RATE_10_GBPS, IBV_RATE_10_GBPS, TAVOR_FULL, IBV_RATE_10_GBPS },
		{ "old-arbel", IBV_RATE_20_GBPS, IBV_RATE_10_GBPS, 1, IBV_RATE_2_5_GBPS },
		{ "old-arbel", IBV_RATE_20_GBPS, 0, MEMFREE_FULL, IBV_RATE_20_GBPS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct rate_adapter *adapter = rate_adapter_find(cases[i].adapter);

		assert_non_null(adapter);
		assert_int_equal(static_rate_step(adapter, cases[i].port, cases[i].path),
				 cases[i].step);
		assert_int_equal(static_rate_of_step(adapter, cases[i].port, cases[i].step),
				 cases[i].result);
	}
	assert_null(rate_adapter_find("mlx5"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_delay_agrees_with_libibverbs_multiples),
		cmocka_unit_test(test_delay_of_rates_that_have_no_multiple),
		cmocka_unit_test(test_no_delay_unless_the_path_is_slower),
		cmocka_unit_test(test_steps_and_their_reverse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
