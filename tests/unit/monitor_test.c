/* Link health on ports that a soft subnet does not have. libibumad is faked. */
#include <dlfcn.h>
#include <infiniband/umad.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../src/health/sysfs_counters.h"
#include "gsad/health/node_health.h"
#include "gsad/hw/port.h"
#include "gsad/io/replace.h"
#include "support/test.h"

static bool has_gsi;

/* So that gsad takes the fakes for the preload library, and looks for no device. */
int dladdr(const void *address UNUSED, Dl_info *info)
{
	*info = (Dl_info){ .dli_fname = "libgsad-umad.so" };
	return 1;
}

int umad_get_ca(const char *ca_name UNUSED, umad_ca_t *ca)
{
	static umad_port_t port = { .state = PORT_ACTIVE, .base_lid = 2, .sm_lid = 1, .rate = 100 };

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

struct outcome {
	bool asks_sa;
	size_t ports;
	char verdict[64]; /* the first finding, or "" */
};

/* Of a node whose only port is Active, and slower than expected. */
static struct outcome watch(enum hw_role role)
{
	static struct config config;
	const struct hw_id id = { .device = "mlx5_0", .number = 1, .role = role };
	struct loop loop;
	struct core core = { 0 };
	struct node_health node = { .core = &core, .config = &config };
	struct outcome outcome;
	struct hw_link *link;
	struct error error;
	json_t *report;

	config_init(&config);
	config.health.expected_mbps = 200000;
	core_init(&core, &loop.timers, &config.gsa);
	assert_int_equal(loop_init(&loop, &error), 0);
	assert_int_equal(hw_link_open(&link, &loop, &id, &error), 0);
	assert_int_equal(hw_port_open(link, &core, &config.gsa, &error), 0);

	node_health_start(&node);
	outcome.asks_sa = monitor_ask_manager(node_health_add(&node, link, &config.health));
	report = node_health_json(&node, false);
	outcome.ports = json_array_size(json_object_get(report, "ports"));
	snprintf(outcome.verdict, sizeof(outcome.verdict), "%s",
		 json_string_at(json_array_get(json_object_get(report, "findings"), 0), "check"));
	json_decref(report);

	node_health_stop(&node);
	hw_port_close(link);
	hw_link_close(link);
	pool_destroy(&core.pool);
	loop_destroy(&loop);
	return outcome;
}

/* Its questions could never leave, and the manager would pass for lost. */
TEST(a_port_without_qp1_asks_no_sa)
{
	has_gsi = true;
	assert_true(watch(HW_ROLE_FABRIC).asks_sa);
	has_gsi = false;
	assert_false(watch(HW_ROLE_FABRIC).asks_sa);
}

TEST(virtual_and_management_functions_are_not_judged)
{
	struct outcome fabric, virtual, management;

	has_gsi = true;
	fabric = watch(HW_ROLE_FABRIC);
	virtual = watch(HW_ROLE_VIRTUAL);
	management = watch(HW_ROLE_MANAGEMENT);
	assert_string_equal(fabric.verdict, "rate");
	assert_string_equal(virtual.verdict, "");
	assert_string_equal(management.verdict, "state"); /* the node has no real port */
	assert_false(virtual.asks_sa || virtual.ports || management.asks_sa || management.ports);
}

/* Whether a counter file that has failed so often is read once it is there. */
static bool is_read_after(int failures)
{
	struct hw_id id = { .directory = "/tmp/monitor_test.XXXXXX" };
	char directory[PATH_MAX / 2], file[PATH_MAX];
	struct counter_files files = { 0 };
	struct counts counts = { 0 };
	struct error error;

	assert_non_null(mkdtemp(id.directory));
	snprintf(directory, sizeof(directory), "%s/counters", id.directory);
	snprintf(file, sizeof(file), "%s/symbol_error", directory);
	while (failures--)
		read_sysfs_counters(&files, &id, &counts);
	assert_int_equal(mkdir(directory, S_IRWXU), 0);
	assert_int_equal(replace_file(file, "7", &error), 0);
	read_sysfs_counters(&files, &id, &counts);
	assert_false(unlink(file) || rmdir(directory) || rmdir(id.directory));
	return counts.present;
}

TEST(a_counter_file_that_keeps_failing_is_left_alone)
{
	assert_true(is_read_after(2));
	assert_false(is_read_after(3));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_port_without_qp1_asks_no_sa),
		cmocka_unit_test(virtual_and_management_functions_are_not_judged),
		cmocka_unit_test(a_counter_file_that_keeps_failing_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
