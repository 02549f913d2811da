/* `gsactl top`. It asks for `stats` and `status`, so the daemon does nothing between two looks. */
#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "commands.h"
#include "gsad/io/clock.h"
#include "gsad/io/stop.h"
#include "print.h"
#include "top_rates.h"

#define MAX_ROWS 10 /* of a table, where the screen does not set a limit */
#define CLEAR_SCREEN "\033[H\033[2J"
#define CUT_LONG_LINES "\033[?7l"
#define WRAP_LONG_LINES "\033[?7h"

static const struct cli_option option_interval = {
	"interval",	   .kind = CLI_DURATION,
	.value = "TIME",   .min = 10 * MILLISECOND,
	.initial = SECOND, .help = "the time between two looks (default: 1s)",
};

static const struct cli_option option_count = {
	"count",  .kind = CLI_NUMBER, .value = "NUMBER",
	.min = 1, .max = UINT32_MAX,  .help = "stop after so many",
};

struct section {
	const char *name;
	const struct output_column *columns;
};

/* With a blank line and the headings, and a last line if rows are left out. */
static int section_height(const json_t *rates, const struct section *section, int most_rows)
{
	int count = (int)json_array_size(json_object_get(rates, section->name));

	return count ? 2 + MIN(count, most_rows + 1) : 0;
}

static void print_section(const json_t *rates, const struct section *section, int most_rows)
{
	json_t *rows = json_copy(json_object_get(rates, section->name));
	int count = (int)json_array_size(rows);

	while (json_array_size(rows) > (size_t)most_rows)
		json_array_remove(rows, json_array_size(rows) - 1);
	if (count) {
		putchar('\n');
		output_table(rows, section->columns);
	}
	if (count > most_rows)
		printf("and %d more\n", count - most_rows);
	json_decref(rows);
}

/* Long tables give way first, so that none pushes another off the screen. */
static void print_sections(const json_t *rates, const struct section *sections, size_t count,
			   int lines)
{
	int most_rows = MAX_ROWS;

	for (; most_rows > 1; most_rows--) {
		int height = 0;

		for (size_t i = 0; i < count; i++)
			height += section_height(rates, &sections[i], most_rows);
		if (height <= lines)
			break;
	}
	for (size_t i = 0; i < count; i++) {
		lines -= section_height(rates, &sections[i], most_rows);
		if (lines >= 0)
			print_section(rates, &sections[i], most_rows);
	}
}

static void print_rates(const json_t *rates, int lines)
{
	static const struct output_column classes[] = {
		{ "CLASS", .key = "class" },
		{ "RECEIVED/S", .key = "received_per_second" },
		{ "SENT/S", .key = "sent_per_second" },
		{ "RECEIVED", .key = "received" },
		{ "SENT", .key = "sent" },
		{ 0 },
	};
	static const struct output_column drops[] = {
		{ "DROP", .key = "reason" },
		{ "MADS/S", .key = "dropped_per_second" },
		{ "MADS", .key = "dropped" },
		{ 0 },
	};
	static const struct output_column clients[] = {
		{ "PID", .key = "pid" },
		{ "PROGRAM", .key = "program" },
		{ "SENT/S", .key = "sent_per_second" },
		{ "RECEIVED/S", .key = "received_per_second" },
		{ "TIMEOUTS/S", .key = "timeouts_per_second" },
		{ "SENDING", .key = "sending" },
		{ "UNREAD", .key = "receiving" },
		{ "NODE", .key = "node" },
		{ 0 },
	};
	static const struct output_column ports[] = {
		{ "PORT", .key = "name" },
		{ "SENDING", .key = "sending" },
		{ "OF", .key = "send_depth" },
		{ "RECEIVING", .key = "receiving" },
		{ "OF", .key = "recv_depth" },
		{ "BUFFERS", .key = "buffers" },
		{ "REFUSED", .key = "refused" },
		{ "TIMEOUTS", .key = "timeouts" },
		{ 0 },
	};
	static const struct section sections[] = {
		{ "classes", classes },
		{ "drops", drops },
		{ "clients", clients },
		{ "ports", ports },
	};

	puts(json_string_at(rates, "time"));
	print_pool(json_object_get(rates, "pool"));
	print_sections(rates, sections, ARRAY_SIZE(sections), lines - 2);
}

static void show(json_t *rates, enum output_format format)
{
	struct winsize screen = { 0 };

	if (format != OUTPUT_TEXT) {
		output_line(format, json_incref(rates));
	} else if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) && screen.ws_row) {
		fputs(CLEAR_SCREEN CUT_LONG_LINES, stdout);
		print_rates(rates, screen.ws_row - 1);
		fputs(WRAP_LONG_LINES, stdout);
	} else {
		print_rates(rates, INT_MAX);
		putchar('\n');
	}
}

static bool take_sample(const struct cli_line *line, struct sample *sample)
{
	sample->stats = call_for_result(line, control_request("stats", NULL));
	sample->time = monotonic_clock();
	sample->status =
		sample->stats ? call_for_result(line, control_request("status", NULL)) : NULL;
	return sample->status;
}

static void free_sample(struct sample *sample)
{
	json_decref(sample->stats);
	json_decref(sample->status);
}

static int run(const struct cli_line *line)
{
	uint64_t interval = cli_number(line, &option_interval),
		 count = cli_number(line, &option_count);
	struct sample before, after;
	bool sound;

	stop_catch_signals();
	sound = take_sample(line, &before);
	for (uint64_t shown = 0;
	     sound && (!count || shown < count) && wait_unless_stopped(NULL, 0, interval);
	     shown++) {
		sound = take_sample(line, &after);
		if (sound) {
			json_t *rates = rates_between(&before, &after);

			show(rates, format_of(line));
			json_decref(rates);
			sound = !output_flush();
		}
		free_sample(&before);
		before = after;
	}
	free_sample(&before);
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct gsactl_command gsactl_top = {
	.cli = {
		.name = "top",
		.summary = "watch rates, the pool and drops",
		.details = "Shows MADs by class, drops by reason, the busiest clients, and the use "
			   "of the pool and the queues, until it is stopped.",
		.example = "gsactl top --interval 5s",
		.options = CLI_OPTIONS(&option_interval, &option_count),
	},
	.run = run,
};
