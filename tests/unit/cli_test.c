/* The parser and the output module, on a program made up for the purpose. */
#include <stdlib.h>
#include <string.h>

#include "gsad/cli/command.h"
#include "gsad/cli/output.h"
#include "gsad/util/random.h"
#include "gsad/util/time.h"
#include "support/test.h"

#define MAX_WORDS 16

static const struct cli_option json = { "json", .letter = 'j' };
static const struct cli_option quiet = { "quiet", .letter = 'q' };
static const struct cli_option key = { "key", .kind = CLI_KEY, .value = "KEY" };
static const struct cli_option count = {
	"count", .letter = 'c', .kind = CLI_NUMBER, .value = "N", .min = 1, .max = 9, .initial = 4,
};
static const struct cli_option counters = { "counters", .letter = 'c' };
static const struct cli_option plan = { "plan", .kind = CLI_TEXT, .value = "FILE" };
static const struct cli_option format = { "format", .kind = CLI_CHOICE, .value = "text|dot" };
static const struct cli_option every = {
	"every", .kind = CLI_DURATION, .value = "TIME", .min = MILLISECOND, .required = true,
};

static const struct cli_command ping = { "ping", "DEST [PORT]", .options = CLI_OPTIONS(&count) };
static const struct cli_command check = { "check",
					  .options = CLI_OPTIONS(&plan, &format, &counters) };
static const struct cli_command flap = { "link flap", "PORT", .options = CLI_OPTIONS(&every) };
static const struct cli_command faults = { .name = "faults" };
static const struct cli_command clear = { .name = "faults clear" };
static const struct cli_command await = { .name = "wait", .arguments = "PORT STATE" };
static const struct cli_command await_all = { .name = "wait all" };
static const struct cli_command exec = { "exec", "PROGRAM...", .runs_program = true };

static const struct cli_program program = {
	.self = { "tool", .options = CLI_OPTIONS(&json, &quiet, &key) },
	.commands = (const struct cli_command *const[]){ &ping, &check, &flap, &faults, &clear,
							 &await, &await_all, &exec, NULL },
};

static struct cli_line line;
static struct error error;

static int parse(const char *words)
{
	static char text[256], *argv[MAX_WORDS + 1];
	char *rest = text;
	size_t n = 0;

	snprintf(text, sizeof(text), "tool%s%s", *words ? " " : "", words);
	while (rest)
		argv[n++] = strsep(&rest, " ");
	argv[n] = NULL;
	cli_free(&line);
	return cli_parse(&line, &program, argv, &error);
}

static void expect_refusal(const char *words, const char *message)
{
	assert_int_equal(parse(words), -EINVAL);
	assert_string_equal(error.text, message);
}

TEST(options_stand_anywhere_in_any_form)
{
	static const char *const lines[] = {
		"ping h1 --count 3 --json", "--count=3 ping --json h1", "-jc3 ping h1",
		"-j -c 3 PING -- h1",	    "-c 5 ping -qjc 3 h1",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		assert_int_equal(parse(lines[i]), 0);
		assert_ptr_equal(line.command, &ping);
		assert_int_equal(cli_number(&line, &count), 3);
		assert_true(cli_given(&line, &json));
		assert_string_equal(line.arguments[0], "h1");
		assert_null(line.arguments[1]);
	}
	assert_int_equal(parse("ping -- -h"), 0);
	assert_string_equal(line.arguments[0], "-h");
	assert_int_equal(cli_number(&line, &count), 4);
}

TEST(a_letter_means_what_its_command_says)
{
	assert_int_equal(parse("check -c --format=dot"), 0);
	assert_true(cli_given(&line, &counters));
	assert_int_equal(cli_number(&line, &format), 1);
}

TEST(an_option_may_repeat)
{
	assert_int_equal(parse("--plan ping check --plan=b=c"), 0);
	assert_string_equal(cli_text_at(&line, &plan, 0), "ping");
	assert_string_equal(cli_text_at(&line, &plan, 1), "b=c");
	assert_null(cli_text_at(&line, &plan, 2));
}

TEST(names_have_one_word_or_two)
{
	assert_int_equal(parse("link --every 2s flap p"), 0);
	assert_int_equal(cli_number(&line, &every), 2 * SECOND);
	assert_int_equal(parse("faults"), 0);
	assert_ptr_equal(line.command, &faults);
	assert_int_equal(parse("faults --json clear"), 0);
	assert_ptr_equal(line.command, &clear);
}

TEST(a_program_owns_what_follows_its_name)
{
	assert_int_equal(parse("exec -q df -h --json -- --version"), 0);
	assert_int_equal(line.argument_count, 5);
	assert_int_equal(line.use_count, 1);
	assert_string_equal(line.arguments[3], "--");
}

TEST(mistakes_are_named)
{
	expect_refusal("", "no command given; tool --help lists them");
	expect_refusal("pnig h1", "unknown command \"pnig\"; did you mean \"ping\"?");
	expect_refusal("lnik flap p", "unknown command \"lnik flap\"; did you mean \"link flap\"?");
	expect_refusal("faults claer",
		       "unknown command \"faults claer\"; did you mean \"faults clear\"?");
	expect_refusal("link", "link needs one of: flap");
	expect_refusal("link cut p", "unknown command \"link cut\"; link takes: flap");
	expect_refusal("xyzzy --help", "unknown command \"xyzzy\"; tool --help lists them");
	expect_refusal("--cuont 3 ping h1", "unknown option --cuont; did you mean --count?");
	expect_refusal("ping -json h1", "unknown option -s; did you mean --json?");
	expect_refusal("ping -xy h1", "unknown option -x; --help lists the options");
	expect_refusal("--count 3 check", "check does not take --count; did you mean --counters?");
	expect_refusal("ping", "DEST is missing; usage: tool ping DEST [PORT] [--count N]");
	expect_refusal("ping a b c", "unexpected \"c\"; usage: tool ping DEST [PORT] [--count N]");
	expect_refusal("link flap p",
		       "--every is missing; usage: tool link flap PORT --every TIME");
	expect_refusal("exec", "PROGRAM is missing; usage: tool exec PROGRAM...");
	expect_refusal("wait h1:1", "STATE is missing; usage: tool wait PORT STATE");
	expect_refusal("wait lal", "unknown command \"wait lal\"; did you mean \"wait all\"?");
	expect_refusal("faults now", "unknown command \"faults now\"; faults takes: clear");
	expect_refusal("ping h1 -c", "--count needs a value");
	expect_refusal("check --plan=", "--plan needs a value");
	expect_refusal("ping h1 --json=no", "--json takes no value");
	expect_refusal("ping h1 -c0", "--count takes a number from 1 to 9, not \"0\"");
	expect_refusal("check --format do", "--format takes text|dot, not \"do\"");
	expect_refusal("link flap p --every 1us",
		       "--every takes a time of 1ms or more, not \"1us\"");
}

TEST(no_message_repeats_a_key)
{
	expect_refusal("faults --key=0x5ec2e7z", "--key takes a number of 64 bits");
	expect_refusal("faults --kye=0x5ec2e7", "unknown option --kye; did you mean --key?");
}

TEST(any_line_is_refused_or_fits_its_command)
{
	static const char *const words[] = {
		"ping", "check", "link", "flap", "faults", "clear",	 "exec",   "-c", "3",
		"-",	"--",	 "",	 "-jq",	 "--=",	   "--every=1s", "--plan", "-=", "\xff",
	};
	struct random random = { 1 };
	unsigned int taken = 0;

	for (int round = 0; round < 20000; round++) {
		char text[128] = "";

		for (uint64_t n = random_next(&random) % 6; n; n--)
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s",
				 words[random_next(&random) % ARRAY_SIZE(words)], n > 1 ? " " : "");
		error.text[0] = '\0';
		if (parse(text)) {
			assert_true(error.text[0]);
			continue;
		}
		taken++;
		assert_int_equal(strncmp(line.words[0], line.command->name, strlen(line.words[0])),
				 0);
		assert_null(line.arguments[line.argument_count]);
		assert_int_equal(!line.argument_count, !line.command->arguments);
	}
	assert_in_range(taken, 500, 10000);
}

TEST(width_is_that_on_a_terminal)
{
	assert_int_equal(output_width("leaf0"), 5);
	assert_int_equal(output_width("n\u0153ud"), 4);
	assert_int_equal(output_width("e\u0301"), 1);
	assert_int_equal(output_width("\u8a08\u7b97"), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_stand_anywhere_in_any_form),
		cmocka_unit_test(a_letter_means_what_its_command_says),
		cmocka_unit_test(an_option_may_repeat),
		cmocka_unit_test(names_have_one_word_or_two),
		cmocka_unit_test(a_program_owns_what_follows_its_name),
		cmocka_unit_test(mistakes_are_named),
		cmocka_unit_test(no_message_repeats_a_key),
		cmocka_unit_test(any_line_is_refused_or_fits_its_command),
		cmocka_unit_test(width_is_that_on_a_terminal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
