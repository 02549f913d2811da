/* Link health on a port that neither a soft subnet nor the test module has. libibumad is faked. */
#include "gsad/health/monitor.h"

#include <infiniband/umad.h>
#include <sys/eventfd.h>

#include "gsad/config/config.h"
#include "gsad/hw/port.h"
#include "support/test.h"

static bool has_gsi;

int umad_get_ca(const char *ca_name UNUSED, umad_ca_t *ca)
{
	static umad_port_t port = { .state = PORT_ACTIVE, .base_lid = 2, .sm_lid = 1 };

	*ca = (umad_ca_t){ .node_type = NODE_ADAPTER, .numports = 1, .ports[1] = &port };
	return 0;
}

int umad_release_ca(umad_ca_t *ca UNUSED)
{
	return 0;
}

int umad_open_port(const char *ca_name UNUSED, int portnum UNUSED)
{
	return eventfd(0, EFD_CLOEXEC);
}

int umad_register2(int port_fd UNUSED, struct umad_reg_attr *attr, uint32_t *agent_id)
{
	*agent_id = 0;
	return has_gsi || class_queue_pair(attr->mgmt_class) != QP_GSI ? 0 : EPROTONOSUPPORT;
}

static void ignore_change(struct monitor *monitor UNUSED)
{
}

static bool asks_the_fabric(void)
{
	static struct config config;
	const struct hw_id id = { .device = "smi0", .number = 1 };
	struct loop loop;
	struct core core = { 0 };
	struct monitor monitor = { .timers = &loop.timers, .changed = ignore_change };
	struct hw_link *link;
	struct error error;
	bool asked;

	config_init(&config);
	core_init(&core, &loop.timers, &config.gsa);
	assert_int_equal(loop_init(&loop, &error), 0);
	assert_int_equal(hw_link_open(&link, &loop, &id, &error), 0);
	assert_int_equal(hw_port_open(link, &core, &config.gsa, &error), 0);

	monitor_start_hardware(&monitor, link);
	monitor_ask_manager(&monitor);
	asked = monitor_awaits_manager(&monitor);

	monitor_stop(&monitor);
	hw_port_close(link);
	hw_link_close(link);
	pool_destroy(&core.pool);
	loop_destroy(&loop);
	return asked;
}

/* Its questions could never leave, and the manager would pass for lost. */
TEST(the_smi_half_of_a_split_device_asks_no_sa)
{
	has_gsi = true;
	assert_true(asks_the_fabric());
	has_gsi = false;
	assert_false(asks_the_fabric());
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_smi_half_of_a_split_device_asks_no_sa),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
