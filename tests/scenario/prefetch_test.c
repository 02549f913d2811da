/* Every host of a subnet prefetches from its SA, on simulated time. */
#include "gsad/sa_client/path_cache.h"
#include "support/sa_rig.h"
#include "support/test.h"

#define HOSTS 8
#define PORTS 14

static struct {
	struct sa_client client;
	struct path_cache cache;
} nodes[HOSTS];

static void expect_after_prefetching(uint32_t limit, size_t entries, uint64_t queries)
{
	for (unsigned int i = 0; i < HOSTS; i++) {
		sa_client_init(&nodes[i].client, &sim.subnet->port, host(i));
		nodes[i].cache = (struct path_cache){ .capacity = 100, .lifetime = 300 * SECOND };
		path_cache_start(&nodes[i].cache, &nodes[i].client);
		path_cache_set_prefetch(&nodes[i].cache, limit);
	}
	sim_advance(&sim, 60 * SECOND);
	for (unsigned int i = 0; i < HOSTS; i++) {
		assert_int_equal(nodes[i].cache.prefetch.subnet_size, PORTS);
		assert_int_equal(nodes[i].cache.by_key.count, entries);
		assert_int_equal(nodes[i].cache.stats.queries, queries);
		path_cache_stop(&nodes[i].cache);
		sa_client_close(&nodes[i].client);
	}
}

TEST(a_subnet_at_the_limit_is_fetched)
{
	expect_after_prefetching(PORTS, PORTS, 3);
}

TEST(a_subnet_past_the_limit_costs_no_table)
{
	expect_after_prefetching(PORTS - 1, 0, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(a_subnet_at_the_limit_is_fetched),
		RIG_TEST(a_subnet_past_the_limit_costs_no_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
