#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gsad/io/log.h"
#include "support/test.h"

static int real_stderr;

static int capture_stderr(void **state __attribute__((unused)))
{
	int file = memfd_create("log", 0);

	unsetenv("JOURNAL_STREAM");
	log_set_priority(LOG_INFO);
	real_stderr = dup(STDERR_FILENO);
	return file < 0 || dup2(file, STDERR_FILENO) < 0 || close(file);
}

/* Ends the capture. */
static const char *logged(void)
{
	static char text[1 << 17];
	ssize_t length = pread(STDERR_FILENO, text, sizeof(text) - 1, 0);

	dup2(real_stderr, STDERR_FILENO);
	close(real_stderr);
	text[length > 0 ? length : 0] = '\0';
	return text;
}

static unsigned int count(const char *text, const char *part)
{
	unsigned int found = 0;

	for (; (text = strstr(text, part)); text++)
		found++;
	return found;
}

static void name_journal(int fd)
{
	struct stat status;
	char stream[48];

	fstat(fd, &status);
	snprintf(stream, sizeof(stream), "%ju:%ju", (uintmax_t)status.st_dev,
		 (uintmax_t)status.st_ino);
	setenv("JOURNAL_STREAM", stream, 1);
}

TEST(a_terminal_gets_the_program_name_and_one_line)
{
	log_warning("node %s", "a\nb\x1b[2J");
	log_debug("left out");
	assert_string_equal(logged(), "log_test: warning: node a\\x0ab\\x1b[2J\n");
}

TEST(the_journal_gets_priorities_that_text_cannot_forge)
{
	name_journal(STDERR_FILENO);
	log_error("one");
	log_info("%s", "two\n<0>three");
	assert_string_equal(logged(), "<3>one\n<6>two\\x0a<0>three\n");
}

TEST(an_inherited_journal_variable_is_ignored)
{
	name_journal(real_stderr);
	log_error("one");
	assert_string_equal(logged(), "log_test: one\n");
}

TEST(a_flood_is_cut_and_hides_nothing_else)
{
	const char *text;

	for (int i = 0; i < 3 * LOG_BURST; i++)
		log_warning("flood");
	log_warning("other");
	text = logged();
	assert_in_range(count(text, "flood"), LOG_BURST, LOG_BURST + 20);
	assert_int_equal(count(text, "flood (too many like this; some will be left out)\n"), 1);
	assert_int_equal(count(text, "other\n"), 1);
}

TEST(the_next_message_counts_those_left_out)
{
	struct log_limit limit = { .full_at = TIME_NEVER / 2 };

	for (int i = 0; i < 7; i++)
		log_limited(&limit, LOG_INFO, "lost");
	limit.full_at = 0;
	log_limited(&limit, LOG_INFO, "back");
	log_limited(&limit, LOG_INFO, "again");
	assert_string_equal(logged(),
			    "log_test: back (7 like this were left out)\nlog_test: again\n");
}

TEST(debug_messages_have_no_limit)
{
	log_set_priority(LOG_DEBUG);
	for (int i = 0; i < 3 * LOG_BURST; i++)
		log_debug("step");
	assert_int_equal(count(logged(), "step\n"), 3 * LOG_BURST);
}

static unsigned int allowed_at(struct log_limit *limit, uint64_t now)
{
	unsigned int allowed = 0;

	while (log_limit_allows(limit, now))
		allowed++;
	return allowed;
}

TEST(the_allowance_refills_up_to_one_burst)
{
	struct log_limit limit = { 0 };

	assert_int_equal(allowed_at(&limit, 0), LOG_BURST);
	assert_int_equal(allowed_at(&limit, LOG_REFILL - 1), 0);
	assert_int_equal(allowed_at(&limit, 3 * LOG_REFILL), 3);
	assert_int_equal(allowed_at(&limit, 10 * LOG_REFILL * LOG_BURST), LOG_BURST);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_terminal_gets_the_program_name_and_one_line,
				       capture_stderr),
		cmocka_unit_test_setup(the_journal_gets_priorities_that_text_cannot_forge,
				       capture_stderr),
		cmocka_unit_test_setup(an_inherited_journal_variable_is_ignored, capture_stderr),
		cmocka_unit_test_setup(a_flood_is_cut_and_hides_nothing_else, capture_stderr),
		cmocka_unit_test_setup(the_next_message_counts_those_left_out, capture_stderr),
		cmocka_unit_test_setup(debug_messages_have_no_limit, capture_stderr),
		cmocka_unit_test(the_allowance_refills_up_to_one_burst),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
