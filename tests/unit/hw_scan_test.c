/* Finding and following ports, on sysfs trees that the tests write. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gsad/hw/host_info.h"
#include "gsad/hw/port.h"
#include "gsad/node/tables.h"
#include "support/test.h"

#define MANY_ADAPTERS 144
#define POLLS_PER_FULL_READING 6

static char root[] = "/tmp/gsad-sysfs-XXXXXX";
static struct hw_ids ids;
static struct loop loop;
static struct error error;
static struct hw_link *opened;
static uint64_t heard;

static void put(const char *device, const char *name, const char *text)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/%s", root, device, name);
	for (char *slash = path + sizeof(root); (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	file = fopen(path, "w");
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_int_equal(fclose(file), 0);
}

static void add_device(const char *device, const char *type, const char *layer, const char *state)
{
	put(device, "node_type", type);
	put(device, "ports/1/link_layer", layer);
	put(device, "ports/1/state", state);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *walk UNUSED)
{
	return remove(path);
}

static int remove_tree(void)
{
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static int set_up(void **state UNUSED)
{
	snprintf(root, sizeof(root), "/tmp/gsad-sysfs-XXXXXX");
	heard = 0;
	return mkdtemp(root) ? loop_init(&loop, &error) : -1;
}

static int tear_down(void **state UNUSED)
{
	hw_link_close(opened);
	opened = NULL;
	free(ids.items);
	ids = (struct hw_ids){ 0 };
	loop_destroy(&loop);
	remove_tree();
	return 0;
}

static void scan(void)
{
	free(ids.items);
	assert_int_equal(hw_scan_sysfs(&ids, root), 0);
}

static void hear(struct port_listener *listener UNUSED, struct node_port *local UNUSED,
		 enum port_event event)
{
	heard |= BIT(event);
}

static void open_first(void)
{
	static struct port_listener listener = { .event = hear };

	scan();
	assert_int_equal(hw_link_open(&opened, &loop, &ids.items[0], &error), 0);
	list_append(&opened->listeners, &listener.link);
}

static uint64_t events_after(const char *name, const char *text)
{
	put("mlx5_0", name, text);
	heard = 0;
	for (int i = 0; i < POLLS_PER_FULL_READING; i++)
		hw_link_poll(opened);
	return heard;
}

static const char *choice(const char *device, unsigned int number)
{
	static char name[PORT_NAME_SIZE];
	struct hw_id id;

	scan();
	if (hw_choose(&id, &ids, device, number, &error))
		return error.text;
	snprintf(name, sizeof(name), "%s/%u", id.device, id.number);
	return name;
}

TEST(link_layers_are_told_apart_and_strangers_left_out)
{
	add_device("a_roce", "1: CA", "Ethernet", "4: ACTIVE");
	add_device("b_iwarp", "4: RNIC", "Ethernet", "4: ACTIVE");
	add_device("c_efa", "7: unspecified", "Unknown", "4: ACTIVE");
	put("d_no_ports", "node_type", "1: CA");
	add_device("e_infiniband", "1: CA", "InfiniBand", "1: DOWN");
	put("e_infiniband", "ports/300/state", "1: DOWN");
	scan();
	assert_int_equal(ids.count, 3);
	assert_int_equal(ids.items[0].link_layer, LINK_ROCE);
	assert_int_equal(ids.items[1].link_layer, LINK_IWARP);
	assert_int_equal(ids.items[2].link_layer, LINK_INFINIBAND);
}

TEST(many_adapters_are_listed_in_numeric_order)
{
	char name[HW_DEVICE_NAME_SIZE];

	for (int i = 0; i < MANY_ADAPTERS; i++) {
		snprintf(name, sizeof(name), "mlx5_%d", i);
		add_device(name, "1: CA", "InfiniBand", "1: DOWN");
	}
	scan();
	assert_int_equal(ids.count, MANY_ADAPTERS);
	assert_string_equal(ids.items[10].device, "mlx5_10");
	assert_string_equal(ids.items[MANY_ADAPTERS - 1].device, name);
}

TEST(the_default_is_the_first_active_infiniband_port)
{
	assert_non_null(strstr(choice(NULL, HW_ANY_PORT), "found no RDMA port"));
	add_device("mlx5_0", "1: CA", "Ethernet", "4: ACTIVE");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "mlx5_0/1");
	add_device("mlx5_1", "1: CA", "InfiniBand", "1: DOWN");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "mlx5_1/1");
	put("mlx5_1", "ports/2/state", "4: ACTIVE");
	add_device("mlx5_2", "1: CA", "InfiniBand", "4: ACTIVE");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "mlx5_1/2");

	assert_string_equal(choice(NULL, 1), "mlx5_2/1");
	assert_string_equal(choice("mlx5_0", HW_ANY_PORT), "mlx5_0/1");
	assert_string_equal(choice("mlx5_2", 2), "mlx5_2 has no port 2");
	assert_string_equal(choice(NULL, 3), "no adapter has a port 3");
	assert_non_null(strstr(choice("mlx4_0", 1), "there is no adapter \"mlx4_0\""));
}

TEST(a_virtual_function_is_marked_and_chosen_last)
{
	add_device("mlx5_0", "1: CA", "InfiniBand", "4: ACTIVE");
	put("mlx5_0", "device/physfn", "");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "mlx5_0/1");
	add_device("mlx5_1", "1: CA", "InfiniBand", "4: ACTIVE");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "mlx5_1/1");
	assert_int_equal(ids.items[0].role, HW_ROLE_VIRTUAL);
	assert_int_equal(ids.items[1].role, HW_ROLE_FABRIC);
}

TEST(omni_path_is_left_alone_whatever_it_is_called)
{
	char path[PATH_MAX];

	add_device("opap1s0", "1: CA", "InfiniBand", "4: ACTIVE");
	put("opap1s0", "device/vendor", "0x8086");
	snprintf(path, sizeof(path), "%s/opap1s0/device/driver", root);
	assert_int_equal(symlink("../../bus/pci/drivers/hfi1", path), 0);
	add_device("rxe0", "1: CA", "Ethernet", "1: DOWN");
	assert_string_equal(choice(NULL, HW_ANY_PORT), "rxe0/1");
	assert_int_equal(hw_link_open(&opened, &loop, &ids.items[0], &error), -EOPNOTSUPP);
	assert_non_null(strstr(error.text, "Omni-Path"));
}

TEST(a_main_port_is_paired_with_a_plane_that_is_up)
{
	struct hw_id id;

	add_device("mlx5_0", "1: CA", "InfiniBand", "4: ACTIVE");
	put("mlx5_0", "ports/1/cap_mask", "0xa751ec48");
	put("mlx5_0", "ports/1/gids/0", "fe80::1");
	add_device("mlx5_1", "1: CA", "InfiniBand", "4: ACTIVE");
	put("mlx5_1", "ports/1/gids/0", "fe80::2");
	add_device("a_smi", "1: CA", "InfiniBand", "1: DOWN");
	put("a_smi", "ports/1/gids/0", "fe80::1");
	put("a_smi", "ports/2/state", "4: ACTIVE");
	put("a_smi", "ports/2/gids/0", "fe80::1");
	scan();
	assert_int_equal(ids.items[0].role, HW_ROLE_PLANE);
	assert_int_equal(ids.items[1].role, HW_ROLE_PLANE);
	assert_string_equal(ids.items[3].smi.device, "");

	assert_int_equal(hw_choose(&id, &ids, NULL, HW_ANY_PORT, &error), 0);
	assert_string_equal(id.device, "mlx5_0");
	assert_string_equal(id.smi.device, "a_smi");
	assert_int_equal(id.smi.number, 2);
	assert_int_equal(hw_choose(&id, &ids, "a_smi", 1, &error), 0);
	assert_string_equal(id.device, "mlx5_0");
	assert_int_equal(id.smi.number, 1);
}

TEST(the_mirror_holds_what_sysfs_says)
{
	const char *full = "0123456789012345678901234567890123456789012345678901234567890123";

	add_device("mlx5_0", "1: CA", "InfiniBand", "5: ACTIVE_DEFER");
	put("mlx5_0", "ports/2/state", "1: DOWN");
	put("mlx5_0", "node_guid", "0002:c903:00ab:cd00");
	put("mlx5_0", "node_desc", full);
	put("mlx5_0", "ports/1/lid", "0x2a");
	put("mlx5_0", "ports/1/cap_mask", "0xa651e848");
	put("mlx5_0", "ports/1/rate", "100 Gb/sec (4X EDR)");
	put("mlx5_0", "ports/1/gids/0", "fe80:0000:0000:0001:0002:c903:00ab:cd01");
	put("mlx5_0", "ports/1/pkeys/0", "0x7fff");
	put("mlx5_0", "ports/1/pkeys/1", "0x8001");
	open_first();

	assert_int_equal(opened->local->node->guid, 0x0002c90300abcd00);
	assert_int_equal(opened->local->node->port_count, 2);
	assert_string_equal(opened->local->node->description, full);
	assert_int_equal(opened->local->guid, 0x0002c90300abcd01);
	assert_int_equal(port_info_gid_prefix(opened->local->info), 0xfe80000000000001);
	assert_int_equal(port_state(opened->local), PORT_ACTIVE);
	assert_int_equal(port_lid(opened->local), 42);
	assert_int_equal(link_rate_mbps(port_rate(opened->local)), 100000);
	assert_int_equal(port_pkey_cap(opened->local), 2);
	assert_int_equal(port_find_partition(opened->local, 1), 1);
}

TEST(rates_are_read_in_every_form)
{
	static const struct {
		const char *text;
		uint32_t mbps;
	} rates[] = {
		{ "2.5 Gb/sec (1X SDR)", 2500 },    { "10 Gb/sec (4X)", 10000 },
		{ "40 Gb/sec (4X FDR10)", 40000 },  { "100 Gb/sec (2X HDR)", 100000 },
		{ "168 Gb/sec (12X FDR)", 168000 }, { "800 Gb/sec (4X XDR)", 800000 },
		{ "1600 Gb/sec (4X FUTURE)", 0 },   { "", 0 },
	};

	add_device("mlx5_0", "1: CA", "InfiniBand", "1: DOWN");
	open_first();
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		events_after("ports/1/rate", rates[i].text);
		assert_int_equal(link_rate_mbps(opened->rate), rates[i].mbps);
	}
}

TEST(polling_turns_changes_into_events)
{
	add_device("mlx5_0", "1: CA", "InfiniBand", "1: DOWN");
	put("mlx5_0", "ports/1/pkeys/0", "0xffff");
	open_first();
	assert_int_equal(events_after("ports/1/state", "1: DOWN"), 0);
	assert_int_equal(events_after("ports/1/state", "2: INIT"), BIT(EVENT_LINK_UP));
	assert_int_equal(events_after("ports/1/lid", "0x9"), BIT(EVENT_LID_CHANGE));
	assert_int_equal(events_after("ports/1/sm_lid", "0x1"), BIT(EVENT_SM_CHANGE));
	assert_int_equal(events_after("ports/1/pkeys/0", "0x7fff"), BIT(EVENT_PKEY_CHANGE));
	assert_int_equal(events_after("ports/1/gids/0", "fe80::1"), BIT(EVENT_GID_CHANGE));
	assert_int_equal(events_after("ports/1/state", "4: ACTIVE"), BIT(EVENT_ACTIVE));
	assert_int_equal(events_after("ports/1/state", "2: INIT"),
			 BIT(EVENT_LINK_DOWN) | BIT(EVENT_LINK_UP));

	put("mlx5_0", "ports/1/pkeys/0", "0x8001");
	put("mlx5_0", "ports/1/state", "4: ACTIVE");
	hw_link_poll(opened);
	assert_int_equal(port_pkey(opened->local, 0), 0x8001);

	assert_int_equal(remove_tree(), 0);
	hw_link_poll(opened);
	assert_true(opened->gone);
	assert_int_equal(timers_next(&loop.timers), TIME_NEVER);
}

TEST(roce_takes_the_nearest_v2_gid_of_the_same_family)
{
	static const char *const gids[][2] = {
		{ "::ffff:192.0.2.1", "IB/RoCE v1" },
		{ "::ffff:198.51.100.1", "RoCE v2" },
		{ "::ffff:192.0.2.1", "RoCE v2" },
		{ "::", "" },
	};
	const uint8_t ipv4[GID_SIZE] = { [10] = 0xff, 0xff, 192, 0, 2, 9 };
	const uint8_t ipv6[GID_SIZE] = { 0x20, 0x01, 0x0d, 0xb8, [15] = 9 };
	uint8_t source[GID_SIZE];
	struct mad_address peer;
	char name[PATH_MAX];

	add_device("rxe0", "1: CA", "Ethernet", "4: ACTIVE");
	for (size_t i = 0; i < ARRAY_SIZE(gids); i++) {
		snprintf(name, sizeof(name), "ports/1/gids/%zu", i);
		put("rxe0", name, gids[i][0]);
		snprintf(name, sizeof(name), "ports/1/gid_attrs/types/%zu", i);
		put("rxe0", name, gids[i][1]);
	}
	open_first();
	assert_int_equal(hw_link_address(opened, ipv4, &peer, source), 0);
	assert_int_equal(peer.gid_index, 2);
	assert_int_equal(source[15], 1);
	assert_true(peer.global);
	assert_int_equal(hw_link_address(opened, ipv6, &peer, source), -EADDRNOTAVAIL);
}

TEST(processors_are_described_as_ibsysstat_does)
{
	char cpuinfo[] =
		"processor\t: 0\nmodel\t\t: 85\nmodel name\t: Xeon Gold\ncpu MHz\t\t: 2100.000\n\n"
		"processor\t: 1\nBogoMIPS\t: 50.00\n";
	FILE *file = fmemopen(cpuinfo, strlen(cpuinfo), "r");
	char *text = host_info_describe_cpus(file);

	assert_string_equal(text, "cpu 0: model Xeon Gold MHZ 2100.000\n"
				  "cpu 1: model unknown MHZ unknown\n");
	free(text);
	fclose(file);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(link_layers_are_told_apart_and_strangers_left_out),
		CASE(many_adapters_are_listed_in_numeric_order),
		CASE(the_default_is_the_first_active_infiniband_port),
		CASE(a_virtual_function_is_marked_and_chosen_last),
		CASE(omni_path_is_left_alone_whatever_it_is_called),
		CASE(a_main_port_is_paired_with_a_plane_that_is_up),
		CASE(the_mirror_holds_what_sysfs_says),
		CASE(rates_are_read_in_every_form),
		CASE(polling_turns_changes_into_events),
		CASE(roce_takes_the_nearest_v2_gid_of_the_same_family),
		CASE(processors_are_described_as_ibsysstat_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
