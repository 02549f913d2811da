/* What health keeps across a restart and a reboot, and what becomes of a damaged file. */
#include "gsad/health/state.h"

#include <unistd.h>

#include "support/test.h"

#define WALL (UINT64_C(1900000000) * SECOND)
#define MINUTE (60 * SECOND)

/* A file of version 1, which every later gsad must read. Its link fell three times, and stayed. */
static const char version_1[] =
	"{\"format\": \"gsad-health\", \"version\": 1, \"boot\": \"first\", \"ports\": [{"
	"\"name\": \"mlx5_0/1\", \"guid\": \"0x0002c90300000010\", \"number\": 1,"
	"\"link_layer\": \"InfiniBand\", \"was_up\": true, \"fell\": true,"
	"\"best_reached\": \"4xHDR\", \"best_common\": null, \"peer_guid\": \"0x0000000000000007\","
	"\"peer_port\": 2, \"peer_description\": \"leaf\\\\xff\", \"uplink\": 3,"
	"\"downs\": [1900000000000, 1899999999000, 1899999998000],"
	"\"own\": {\"read_at\": 1900000000000, \"counters\": {\"SymbolErrorCounter\": 500},"
	"\"rises\": {\"SymbolErrorCounter\": [[1899999990000, 1900000000000, 400]]}},"
	"\"peer\": {\"read_at\": 1900000000000, \"counters\": {}, \"rises\": {}}}]}";

static struct health_clock moment;
static struct node_health node;

static uint64_t read_clock(const struct timers *timers UNUSED)
{
	return moment.now;
}

static void start(const char *path)
{
	static struct timers timers = { .clock = read_clock };
	static struct core core = { .timers = &timers };
	static struct config config;

	config_init(&config);
	node = (struct node_health){ .core = &core, .config = &config };
	snprintf(node.state_path, sizeof(node.state_path), "%s", path);
	node_health_start(&node);
	*node.state_path = '\0';
}

static struct health *restore(const char *boot, uint64_t wall)
{
	json_t *state = json_loads(version_1, 0, NULL);
	struct error error;
	struct health *health;

	moment = (struct health_clock){ .now = 5 * SECOND, .wall = wall };
	snprintf(moment.boot, sizeof(moment.boot), "%s", boot);
	start("");
	assert_int_equal(health_state_take(&node, state, &moment, &error), 0);
	json_decref(state);
	health = &list_first(&node.monitors, struct monitor, link)->health;
	health->gone = false;
	health->rate = (struct link_rate){ WIDTH_4X, SPEED_HDR };
	health_note_state(health, PORT_ACTIVE, moment.now);
	return health;
}

/* Also stops the node. */
static void expect_findings(const char *first, const char *second)
{
	struct findings findings = { 0 };

	assert_int_equal(node_health_judge(&node, &findings), !!first + !!second);
	for (size_t i = 0; i < findings.count; i++)
		assert_string_equal(findings.items[i]->text, i ? second : first);
	findings_free(&findings);
	node_health_stop(&node);
}

static void read_symbol_errors(struct health *health, uint64_t value)
{
	struct counts counts = { 0 };

	counts_set(&counts, COUNTER_SYMBOL_ERRORS, value, UINT16_MAX);
	health_note_counts(health, END_OWN, &counts, moment.now);
}

TEST(a_restart_counts_on_from_the_saved_values)
{
	struct health *health = restore("first", WALL + MINUTE);

	assert_string_equal(health->peer.description, "leaf\xff");
	read_symbol_errors(health, 507);
	expect_findings("the link went down 3 times in the last 10m",
			"symbol_error rose by 407 in the last 10m");
}

TEST(a_reboot_keeps_the_errors_and_is_no_flap)
{
	read_symbol_errors(restore("second", WALL + MINUTE), 30);
	expect_findings("symbol_error rose by 400 in the last 10m", NULL);
}

TEST(windows_run_on_while_gsad_is_stopped)
{
	restore("first", WALL + 10 * MINUTE);
	expect_findings(NULL, NULL);
}

TEST(a_clock_that_was_set_back_makes_no_finding_last)
{
	restore("first", WALL - 1000 * MINUTE);
	moment.now += 10 * MINUTE;
	expect_findings(NULL, NULL);
}

static bool loads(const char *text, size_t length)
{
	char path[] = "/tmp/health_state_test.XXXXXX", aside[sizeof(path) + sizeof(".damaged")];
	int fd = mkstemp(path);
	bool loaded;

	assert_int_equal(write(fd, text, length), length);
	close(fd);
	snprintf(aside, sizeof(aside), "%s.damaged", path);
	start(path);
	loaded = !list_empty(&node.monitors);
	node_health_stop(&node);
	assert_int_equal(unlink(loaded ? path : aside), 0);
	return loaded;
}

static bool loads_with(const char *before, const char *after)
{
	const char *place = strstr(version_1, before);
	char text[2 * sizeof(version_1)];

	assert_non_null(place);
	snprintf(text, sizeof(text), "%.*s%s%s", (int)(place - version_1), version_1, after,
		 place + strlen(before));
	return loads(text, strlen(text));
}

TEST(a_file_is_taken_whole_or_set_aside)
{
	assert_true(loads_with("\"boot\"", "\"of a later gsad\": [], \"boot\""));
	assert_false(loads_with("\"version\": 1", "\"version\": 2"));
	assert_false(loads_with("gsad-health", "other"));
	assert_false(loads_with("4xHDR", "5xHDR"));
	assert_false(loads_with("400]", "-1]"));
	assert_false(loads_with("}}]}", "}}, 7]}"));
	for (size_t length = 0; length < strlen(version_1); length += 97)
		assert_false(loads(version_1, length));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_restart_counts_on_from_the_saved_values),
		cmocka_unit_test(a_reboot_keeps_the_errors_and_is_no_flap),
		cmocka_unit_test(windows_run_on_while_gsad_is_stopped),
		cmocka_unit_test(a_clock_that_was_set_back_makes_no_finding_last),
		cmocka_unit_test(a_file_is_taken_whole_or_set_aside),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
