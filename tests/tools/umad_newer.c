/*
 * The calls of IBUMAD 1.3 and 1.4, which Debian's libibumad is too old to link against. It needs
 * two adapters: mlx5_0 with its link down, and mlx5_1 with its link up.
 */
#include <dlfcn.h>

#include "umad_peer.h"

struct pair {
	char smi_name[UMAD_CA_NAME_LEN];
	uint32_t smi_port;
	char gsi_name[UMAD_CA_NAME_LEN];
	uint32_t gsi_port;
};

static void *find_call(const char *name, const char *version)
{
	void *call = dlvsym(RTLD_DEFAULT, name, version);

	assert_non_null(call);
	return call;
}

static void expect_pair(const struct pair *pair, const char *name, uint32_t port)
{
	assert_string_equal(pair->smi_name, name);
	assert_string_equal(pair->gsi_name, name);
	assert_int_equal(pair->smi_port, port);
	assert_int_equal(pair->gsi_port, port);
}

TEST(each_adapter_is_its_own_pair)
{
	int (*get_pairs)(struct pair *, size_t) = find_call("umad_get_smi_gsi_pairs", "IBUMAD_1.4");
	struct pair pairs[3];

	assert_int_equal(get_pairs(pairs, 1), 1);
	assert_int_equal(get_pairs(pairs, ARRAY_SIZE(pairs)), 2);
	expect_pair(&pairs[0], "mlx5_0", UMAD_ANY_PORT);
	expect_pair(&pairs[1], "mlx5_1", UMAD_ANY_PORT);
}

TEST(a_port_that_is_down_is_chosen_only_by_name)
{
	int (*get_pair)(const char *, uint8_t, struct pair *, unsigned int) =
		find_call("umad_get_smi_gsi_pair_by_ca_name", "IBUMAD_1.4");
	struct pair pair;
	umad_port_t port;

	assert_int_equal(get_pair(NULL, UMAD_ANY_PORT, &pair, true), 0);
	expect_pair(&pair, "mlx5_1", 1);
	assert_int_equal(get_pair("mlx5_0", UMAD_ANY_PORT, &pair, true), 0);
	expect_pair(&pair, "mlx5_0", 1);
	assert_int_equal(get_pair("mlx5_1", 2, &pair, true), -ENODEV);
	assert_int_equal(get_pair("absent", UMAD_ANY_PORT, &pair, true), -ENODEV);

	assert_int_equal(umad_get_port(NULL, UMAD_ANY_PORT, &port), 0);
	assert_string_equal(port.ca_name, "mlx5_1");
	umad_release_port(&port);
}

TEST(the_smi_port_opens)
{
	int (*open_smi_port)(const char *, int) = find_call("umad_open_smi_port", "IBUMAD_1.3");
	int fd = open_smi_port(NULL, UMAD_ANY_PORT);

	assert_int_equal(umad_register(fd, UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, 0, NULL), 0);
	umad_close_port(fd);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_adapter_is_its_own_pair),
		cmocka_unit_test(a_port_that_is_down_is_chosen_only_by_name),
		cmocka_unit_test(the_smi_port_opens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
