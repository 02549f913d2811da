/* The history's file, and the times that choose from it. */
#include "gsad/watch/event_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "gsad/io/log.h"
#include "gsad/io/moment.h"
#include "gsad/util/time.h"
#include "support/test.h"

#define OLDER EVENT_FILE_NAME ".1"
#define OTHER EVENT_FILE_NAME ".other"

static char directory[PATH_MAX];
static struct event_file file;
static struct error error;

static int set_up(void **state UNUSED)
{
	log_set_priority(LOG_ERR);
	snprintf(directory, sizeof(directory), "%s/eventsXXXXXX", getenv("TMPDIR") ?: "/tmp");
	return !mkdtemp(directory) || chdir(directory) || event_file_open(&file, ".", &error);
}

static int tear_down(void **state UNUSED)
{
	event_file_close(&file);
	unlink(EVENT_FILE_NAME);
	unlink(OLDER);
	unlink(OTHER);
	return chdir("/") || rmdir(directory);
}

static void reopen(void)
{
	event_file_close(&file);
	assert_int_equal(event_file_open(&file, ".", &error), 0);
}

static void append(int number)
{
	json_t *event = json_pack("{s:s, s:s, s:[], s:i}", "time", "2030-01-31T00:00:00Z", "event",
				  "accepted", "nodes", "number", number);

	assert_int_equal(event_file_append(&file, event, &error), 0);
	json_decref(event);
}

static off_t size_of(const char *path)
{
	struct stat status;

	assert_int_equal(stat(path, &status), 0);
	return status.st_size;
}

/* Checks that the events count up to @last. Returns how many there are, and closes @reader. */
static int count_from(struct event_reader *reader, int last)
{
	long long number = 0;
	int count = 0;

	for (json_t *event; (event = event_reader_next(reader)); json_decref(event)) {
		if (count++)
			assert_int_equal(json_integer_at(event, "number"), number + 1);
		number = json_integer_at(event, "number");
	}
	event_reader_close(reader);
	assert_int_equal(number, last);
	return count;
}

static int count_up_to(int last)
{
	struct event_reader reader;

	assert_int_equal(event_reader_open(&reader, &file), 0);
	return count_from(&reader, last);
}

TEST(the_oldest_give_way_and_a_reader_is_not_disturbed)
{
	const off_t limit = 4096;
	struct event_reader reader;

	file.limit = limit;
	for (int i = 1; i <= 500; i++) {
		append(i);
		if (i == 100)
			assert_int_equal(event_reader_open(&reader, &file), 0);
	}
	assert_in_range(count_from(&reader, 100), 50, 100);
	assert_in_range(size_of(EVENT_FILE_NAME), 1, limit);
	assert_in_range(size_of(OLDER), limit - 100, limit);
	reopen();
	assert_in_range(count_up_to(500), 50, 110);
}

TEST(a_crash_at_any_byte_costs_only_the_line_that_it_cuts)
{
	off_t first, second;

	append(1);
	first = size_of(EVENT_FILE_NAME);
	append(2);
	second = size_of(EVENT_FILE_NAME);
	for (off_t size = second - 2; size >= 0; size--) {
		assert_int_equal(truncate(EVENT_FILE_NAME, size), 0);
		reopen();
		append(2);
		assert_int_equal(count_up_to(2), size >= first - 1 ? 2 : 1);
	}
}

TEST(another_version_is_set_aside_whole)
{
	static const char text[] = "{\"format\":\"gsad-fabric-events\",\"version\":2}\nunknown\n";

	assert_int_equal(write(file.fds[EVENTS_NEWER], text, strlen(text)), strlen(text));
	reopen();
	append(1);
	assert_int_equal(count_up_to(1), 1);
	assert_int_equal(size_of(OTHER), strlen(text));
}

TEST(without_its_directory_it_keeps_events_in_memory)
{
	event_file_close(&file);
	assert_int_equal(event_file_open(&file, "missing", &error), -ENOENT);
	assert_string_equal(error.text,
			    "cannot open missing/fabric-events.jsonl: No such file or directory");
	file.limit = 4096;
	for (int i = 1; i <= 200; i++)
		append(i);
	assert_in_range(count_up_to(200), 50, 110);
}

TEST(times_as_people_type_them)
{
	const uint64_t hour = 3600 * SECOND,
		       midnight = 1896048000 * SECOND; /* 2030-01-31, in UTC */
	const uint64_t now = midnight + 10 * hour;
	const struct {
		const char *text;
		uint64_t moment;
	} good[] = {
		{ "2h", now - 2 * hour },
		{ "-90min", now - 3 * hour / 2 },
		{ "1d ago", now - 24 * hour },
		{ "now", now },
		{ "today", midnight - 2 * hour },
		{ "yesterday", midnight - 26 * hour },
		{ "yesterday 03:00", midnight - 23 * hour },
		{ "3:00", midnight + hour },
		{ "23:00", midnight - 3 * hour },
		{ "2030-01-31", midnight - 2 * hour },
		{ "2030-01-31 02:00:01", midnight + SECOND },
		{ "2030-01-31T00:00:00.000250Z", midnight + 250 * MICROSECOND },
		{ "2030-01-31T00:00-05:00", midnight + 5 * hour },
		{ "2030-01-31 01:00 UTC", midnight + hour },
		{ "1960-01-01", 0 },
		{ "@1896048000", midnight },
	};
	const char *const bad[] = { "",		  "soon",	  "5", "25:00",
				    "2030-13-01", "2030-01-31 x", "@", "ago" };
	uint64_t moment;

	setenv("TZ", "EET-2", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(good); i++)
		if (moment_parse(good[i].text, now, &moment) || moment != good[i].moment)
			fail_msg("%s", good[i].text);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		if (moment_parse(bad[i], now, &moment) != -EINVAL)
			fail_msg("%s", bad[i]);
}

#define TEST_OF(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST_OF(the_oldest_give_way_and_a_reader_is_not_disturbed),
		TEST_OF(a_crash_at_any_byte_costs_only_the_line_that_it_cuts),
		TEST_OF(another_version_is_set_aside_whole),
		TEST_OF(without_its_directory_it_keeps_events_in_memory),
		cmocka_unit_test(times_as_people_type_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
