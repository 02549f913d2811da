#include "gsad/config/load.h"

#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#include "gsad/util/time.h"
#include "support/scratch.h"
#include "support/test.h"

static struct config config;
static struct error error;

static char remarks[2048];

/* Without the file's name. */
static void hear(int priority, const char *text)
{
	size_t used = strlen(remarks);

	if (priority == LOG_WARNING)
		snprintf(remarks + used, sizeof(remarks) - used, "%s\n", strchr(text, ':'));
}

static int load_file(struct config *into, const char *path)
{
	const struct config_source source = {
		.path = path, .host = "gpu07.site", .ports = "mlx5_0/1 mlx5_1/1", .remark = hear
	};

	*remarks = '\0';
	return config_load(into, &source, &error);
}

static void load(struct config *into, const char *text)
{
	if (load_file(into, scratch_text(text)))
		fail_msg("%s", error.text);
}

/* The error without the file's name. */
static const char *refusal(const char *text)
{
	const char *path = scratch_text(text);

	assert_int_not_equal(load_file(&config, path), 0);
	return error.text + strlen(path);
}

static const char *printed(void)
{
	static char text[8192];
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_non_null(out);
	config_print(&config, out);
	fclose(out);
	return text;
}

TEST(the_defaults_are_the_designed_ones)
{
	config_init(&config);
	assert_int_equal(config.gsa.send_depth, 8192);
	assert_int_equal(config.gsa.recv_depth, 8192);
	assert_int_equal(config.gsa.buffers_per_port, 500);
	assert_int_equal(config.gsa.reserve_per_port, 60);
	assert_int_equal(config.gsa.max_buffers, 8000);
	assert_false(config.gsa.full_packet_dump);
	assert_int_equal(config.sa.sm_key, 1);
	assert_string_equal(config.metrics.address, "127.0.0.1");
	assert_false(config.sma.hardware || config.cm.take_class || config.cm.echo ||
		     config.sa.cache || config.metrics.enable);
}

TEST(each_type_is_read)
{
	load(&config, "[subnet]\nSeed=18446744073709551615\nAdapterPrefix = \"hfi1_\"\n"
		      "[sa]\nSMKey = 0xFEED\nCache = TRUE\nCacheLifetime = 1.5s\n"
		      "[health]\nInterval = 30\nExpectedRate = 4xfdr\n"
		      "[metrics]\nAddress = ::1\n[log]\nLevel = Warning\n");
	assert_true(config.subnet.seed == UINT64_MAX);
	assert_string_equal(config.subnet.adapter_prefix, "hfi1_");
	assert_int_equal(config.sa.sm_key, 0xfeed);
	assert_true(config.sa.cache);
	assert_int_equal(config.sa.cache_lifetime, 1500 * MILLISECOND);
	assert_int_equal(config.health.interval, 30 * SECOND);
	assert_int_equal(config.health.expected_mbps, 56000);
	assert_string_equal(config.metrics.address, "::1");
	assert_int_equal(config.log.level, LOG_WARNING);
	load(&config, "[health]\nExpectedRate = 2.5 Gb/s\n");
	assert_int_equal(config.health.expected_mbps, 2500);
}

TEST(untidy_files_read_like_clean_ones)
{
	static const char *const forms[] = {
		"[gsa]\nSendQDepth = 100\nRecvQDepth = 10\n",
		"\ufeff[GSA]\r\nsendqdepth=0x64\r\nRECVQDEPTH=010",
		"  [ gsa ] # sizes\n\tSendQDepth = 100 ; more\n    RecvQDepth = 10#less\n",
		"me@host:~$ cat gsa.conf\n[gsa]\nSendQDepth: 100\nRecvQDepth = 10\nme@host:~$ ",
		"[root@host ~]# cat x\n[gsa]\nSendQDepth = 100\nRecvQDepth = 10\nPS C:\\> \n$ \n",
		"[gsa]\nSendQDepth = 100\n[log]\n[gsa]\nRecvQDepth = 10\nSendQDepth = 100\n",
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		load(&config, forms[i]);
		assert_int_equal(config.gsa.send_depth, 100);
		assert_int_equal(config.gsa.recv_depth, 10);
	}
}

TEST(long_lines_are_read_whole)
{
	static char text[65536];

	snprintf(text, sizeof(text), "#%20000s\n[gsa]\nSendQDepth =%20000s\n", "x", "77");
	load(&config, text);
	assert_int_equal(config.gsa.send_depth, 77);

	/* Whichever byte of a long list is the last that inih has room for. */
	for (int indent = 1; indent < 12; indent++) {
		size_t start = snprintf(text, sizeof(text), "[ports]\nInclude =%*s", indent, "");
		size_t used = start;

		for (int i = 0; i < 300; i++)
			used += sprintf(text + used, "%smlx5_%d/1", i ? " " : "", i);
		load(&config, text);
		assert_string_equal(config.ports.include, text + start);
	}
}

TEST(no_setting_is_taken_for_a_prompt)
{
	static const char *const lines[] = {
		"SendQDepth: 300$",
		"SendQDeph: 300$",
		"SendQDepth 300$",
		"$ SendQDepth = 300",
		"$ SendQDepth: 3",
		"$ SendQDeph: 3",
		"$ SendQDepth 300",
		"me@host:~$ [cm]",
		"$ [cm]",
		"300$",
		"SendQDepth: a@b# c",
		"[root@h ~]# Echo=yes",
	};
	char text[64];

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		snprintf(text, sizeof(text), "[gsa]\n%s\n", lines[i]);
		assert_memory_equal(refusal(text), ":2: ", 4);
	}
	load(&config, "[gsa]\nme@host:~$ cat gsa.conf\n");
	assert_string_equal(remarks, ":2: skipped, as a shell's prompt\n");
}

TEST(times_and_rates_are_read_as_people_write_them)
{
	static const struct {
		const char *window, *rate;
		uint64_t seconds, mbps;
	} cases[] = {
		{ "1d", "HDR100", 86400, 100000 },
		{ "1w", "ndr200", 604800, 200000 },
		{ "10min", "NDR400", 600, 400000 },
		{ "1h30m", "FDR10", 5400, 40000 },
		{ "2 hours", "4X EDR", 7200, 100000 },
		{ "1 day 1 sec", "100 Gb/sec (2X HDR)", 86401, 100000 },
		{ "0.5d", "25GbE", 43200, 25000 },
	};
	char text[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), "[health]\nErrorWindow = %s\nExpectedRate = %s\n",
			 cases[i].window, cases[i].rate);
		load(&config, text);
		assert_int_equal(config.health.error_window, cases[i].seconds * SECOND);
		assert_int_equal(config.health.expected_mbps, cases[i].mbps);
	}
	refusal("[health]\nErrorWindow = 1h30\n");
	refusal("[health]\nExpectedRate = HDR150\n");
	refusal("[health]\nExpectedRate = 4xHDR100\n");
}

TEST(settings_without_effect_get_a_warning)
{
	static const char *const cases[][2] = {
		{ "[port mxl5_*]\nPing = no\nSysstat = no\n",
		  ":2: mxl5_* fits no port; this host has mlx5_0/1 mlx5_1/1\n" },
		{ "[ports]\nExclude = mlx5_1, mlx5_0/2\n",
		  ":2: mlx5_0/2 fits no port; this host has mlx5_0/1 mlx5_1/1\n" },
		{ "[health]\nErrorWindow = 1s\nInterval = 1m\n",
		  ":3: ErrorWindow (1s) is shorter than Interval (1m), so it never spans two readings\n" },
		{ "[health]\nInterval = 1m\n[port mlx5_1]\nFlapWindow = 59s\n",
		  ":4: FlapWindow (59s) is shorter than Interval (1m), so it never spans two readings\n" },
		{ "[health]\nErrorWindow = 1m\nInterval = 1m\n[port mlx5_[01]]\nPing = no\n", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		load(&config, cases[i][0]);
		assert_string_equal(remarks, cases[i][1]);
	}
}

TEST(a_file_may_be_for_some_hosts)
{
	static const struct {
		const char *hosts;
		bool fits;
	} cases[] = {
		{ "gpu07", true },
		{ "login1, GPU[01-16]", true },
		{ "gpu*", true },
		{ "gpu0?.site", true },
		{ "a\nHosts = gpu07", true },
		{ "gpu[1-16]", false },
		{ "gpu07.elsewhere", false },
		{ "gpu0", false },
	};
	char text[128];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text), "[gsa]\nSendQDepth = 7\n[match]\nHosts = %s\n",
			 cases[i].hosts);
		load(&config, text);
		assert_int_equal(config.gsa.send_depth, cases[i].fits ? 7 : 8192);
	}
	assert_string_equal(refusal("[match]\nHosts =\n"), ":2: the host list is empty");
	assert_string_equal(refusal("[match]\nHost = a\n"),
			    ":2: unknown key \"Host\" in [match]; did you mean Hosts?");
}

TEST(mistakes_are_refused_with_line_and_cause)
{
	static const char *const cases[][2] = {
		{ "\n[gsa]\nSendQDeph = 1\n",
		  ":3: unknown key \"SendQDeph\" in [gsa]; did you mean SendQDepth?" },
		{ "[gsa]\nColour = red\n", ":2: unknown key \"Colour\" in [gsa]" },
		{ "[gsa]\nCach = no\n",
		  ":2: unknown key \"Cach\" in [gsa]; did you mean Cache, of [sa]?" },
		{ "SendQDepth = 1\n", ":1: SendQDepth belongs in [gsa]" },
		{ "[helth]\n", ":1: unknown section [helth]; did you mean [health]?" },
		{ "[gsa] x\n", ":1: a section's heading must end with ]" },
		{ "[gsa]\n# c\nSendQDepth 5 # x\n",
		  ":3: expected \"Key = value\", a [section] or a # comment" },
		{ "[gsa]\nSendQDepth = 12abc\n",
		  ":2: SendQDepth must be a number from 1 to 1048576, not \"12abc\"" },
		{ "[gsa]\nSendQDepth = 4294967297\n",
		  ":2: SendQDepth must be a number from 1 to 1048576, not \"4294967297\"" },
		{ "[gsa]\nMinBuffersToPostPerPort = 0\n",
		  ":2: MinBuffersToPostPerPort must be a number from 1 to 1048576, not \"0\"" },
		{ "[cm]\nMaxConnections = 65537\n",
		  ":2: MaxConnections must be a number from 1 to 65536, not \"65537\"" },
		{ "[cm]\nEcho = \a\n", ":2: Echo must be yes or no, not \"\\x07\"" },
		{ "[health]\nInterval = -1\n",
		  ":2: Interval must be a time from 10ms to 24h, not \"-1\"" },
		{ "[gsa]\nSendQDepth = 1\nSendQDepth = 2\n",
		  ":3: SendQDepth has another value on line 2" },
		{ "[gsa]\nMaxRecvBuffers = 499\nSendQDepth = 1\n",
		  ":2: PreAllocRecvBuffersPerPort (500) exceeds MaxRecvBuffers (499)" },
		{ "[gsa]\nMinBuffersToPostPerPort = 9\nPreAllocRecvBuffersPerPort = 8\n",
		  ":3: MinBuffersToPostPerPort (9) exceeds PreAllocRecvBuffersPerPort (8)" },
		{ "[port a/[12]]\nMinBuffersToPostPerPort = 501\n",
		  ":2: MinBuffersToPostPerPort (501) exceeds PreAllocRecvBuffersPerPort (500)" },
		{ "[port a/1]\nMaxRecvBuffers = 9000\n",
		  ":2: MaxRecvBuffers is the same for all ports, and belongs in [gsa]" },
		{ "[port mlx5_0:1]\n", ":1: a port's section is named like [port mlx5_0/1]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(refusal(cases[i][0]), cases[i][1]);
}

TEST(a_bad_file_changes_nothing)
{
	load(&config, "[gsa]\nSendQDepth = 5\n");
	refusal("[gsa]\nSendQDepth = 6\njunk\n");
	assert_int_equal(load_file(&config, "/no/such/file"), -ENOENT);
	assert_int_equal(config.gsa.send_depth, 5);
}

TEST(the_key_is_never_shown)
{
	load(&config, "[sa]\nSMKey = 0x51966\n");
	assert_non_null(strstr(printed(), "\nSMKey = (hidden)\n"));
	assert_null(strstr(refusal("[sa]\nSMKey = 0x51966z\n"), "51966"));
	assert_null(strstr(refusal("[sa]\nSMKey 0x51966\n"), "51966"));
	assert_null(strstr(refusal("[sa]\nSMKye = 0x51966\n"), "51966"));
}

TEST(ports_are_chosen_by_pattern)
{
	config_init(&config);
	assert_true(config_serves_port(&config, "rxe0", 1));
	load(&config, "[ports]\nInclude = mlx5_*/1, mlx4_0 qib[01]/2\nExclude = mlx5_1\n");
	assert_true(config_serves_port(&config, "mlx5_10", 1));
	assert_true(config_serves_port(&config, "mlx4_0", 2));
	assert_true(config_serves_port(&config, "qib1", 2));
	assert_false(config_serves_port(&config, "mlx5_0", 11));
	assert_false(config_serves_port(&config, "mlx5_1", 1));
	assert_false(config_serves_port(&config, "rxe0", 1));
}

TEST(later_port_sections_win)
{
	struct config_port port;

	load(&config, "[port mlx5_*]\nPing = no\nExpectedRate = 4xHDR\n"
		      "[port mlx5_1/2]\nExpectedRate = 100\nSendQDepth = 7\n"
		      "[gsa]\nSendQDepth = 9\n");
	config_for_port(&config, "mlx5_1", 2, &port);
	assert_false(port.vendor.ping);
	assert_true(port.vendor.sysstat);
	assert_int_equal(port.health.expected_mbps, 100000);
	assert_int_equal(port.gsa.send_depth, 7);
	config_for_port(&config, "mlx5_1", 1, &port);
	assert_int_equal(port.health.expected_mbps, 200000);
	assert_int_equal(port.gsa.send_depth, 9);
	config_for_port(&config, "mlx4_0", 1, &port);
	assert_true(port.vendor.ping);
	assert_non_null(strstr(printed(), "\n[port mlx5_1/2]\nExpectedRate = 100 Gb/s\n"));
}

TEST(a_reload_names_what_needs_a_restart)
{
	static struct config fresh;
	struct config_port port;
	char names[128];

	load(&config, "[port a/1]\nHardware = yes\nPing = no\n");
	load(&fresh,
	     "[gsa]\nMaxRecvBuffers = 9000\nFullPacketDump = yes\n[port a/1]\nSysstat = no\n");
	assert_int_equal(config_update(&config, &fresh, names, sizeof(names)), 2);
	assert_string_equal(names, "[gsa] MaxRecvBuffers, [sma] Hardware");
	config_for_port(&config, "a", 1, &port);
	assert_int_equal(port.gsa.max_buffers, 8000);
	assert_true(port.gsa.full_packet_dump && port.sma.hardware && port.vendor.ping);
	assert_false(port.vendor.sysstat);

	fresh = config;
	assert_int_equal(config_update(&config, &fresh, names, sizeof(names)), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_defaults_are_the_designed_ones),
		cmocka_unit_test(each_type_is_read),
		cmocka_unit_test(untidy_files_read_like_clean_ones),
		cmocka_unit_test(long_lines_are_read_whole),
		cmocka_unit_test(no_setting_is_taken_for_a_prompt),
		cmocka_unit_test(times_and_rates_are_read_as_people_write_them),
		cmocka_unit_test(settings_without_effect_get_a_warning),
		cmocka_unit_test(a_file_may_be_for_some_hosts),
		cmocka_unit_test(mistakes_are_refused_with_line_and_cause),
		cmocka_unit_test(a_bad_file_changes_nothing),
		cmocka_unit_test(the_key_is_never_shown),
		cmocka_unit_test(ports_are_chosen_by_pattern),
		cmocka_unit_test(later_port_sections_win),
		cmocka_unit_test(a_reload_names_what_needs_a_restart),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
