/* `gsactl top`. It asks for `stats` and `status`, so the daemon does nothing between two looks. */
#include <getopt.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "follow.h"
#include "gsactl.h"
#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "gsad/util/parse.h"
#include "rates.h"

#define MIN_INTERVAL (10 * MILLISECOND)
#define MAX_ROWS 10 /* of a table, where the screen does not set a limit */
#define CLEAR_SCREEN "\033[H\033[2J"
#define CUT_LONG_LINES "\033[?7l"
#define WRAP_LONG_LINES "\033[?7h"

struct top_options {
	uint64_t interval;
	uint64_t count; /* 0 for no end */
};

struct section {
	const char *name;
	const struct column *columns;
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
		print_table(rows, section->columns);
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
	static const struct column classes[] = {
		{ "CLASS", "class" },	    { "RECEIVED/S", "received_per_second" },
		{ "SENT/S", "sent_per_second" }, { "RECEIVED", "received" },
		{ "SENT", "sent" },	    { 0 },
	}, drops[] = {
		{ "DROP", "reason" }, { "MADS/S", "dropped_per_second" }, { "MADS", "dropped" }, { 0 },
	}, clients[] = {
		{ "PID", "pid" }, { "PROGRAM", "program" }, { "SENT/S", "sent_per_second" },
		{ "RECEIVED/S", "received_per_second" }, { "TIMEOUTS/S", "timeouts_per_second" },
		{ "SENDING", "sending" }, { "UNREAD", "receiving" }, { "NODE", "node" }, { 0 },
	}, ports[] = {
		{ "PORT", "name" }, { "SENDING", "sending" }, { "OF", "send_depth" },
		{ "RECEIVING", "receiving" }, { "OF", "recv_depth" }, { "BUFFERS", "buffers" },
		{ "REFUSED", "refused" }, { "TIMEOUTS", "timeouts" }, { 0 },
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

static void show(const json_t *rates, bool json)
{
	struct winsize screen = { 0 };

	if (json) {
		print_json_line(rates);
	} else if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) && screen.ws_row) {
		fputs(CLEAR_SCREEN CUT_LONG_LINES, stdout);
		print_rates(rates, screen.ws_row - 1);
		fputs(WRAP_LONG_LINES, stdout);
	} else {
		print_rates(rates, INT_MAX);
		putchar('\n');
	}
}

static bool take_sample(struct sample *sample)
{
	sample->stats = client_call(request_create("stats", 0, NULL), NULL, NULL);
	sample->time = monotonic_clock();
	sample->status =
		sample->stats ? client_call(request_create("status", 0, NULL), NULL, NULL) : NULL;
	return sample->status;
}

static void free_sample(struct sample *sample)
{
	json_decref(sample->stats);
	json_decref(sample->status);
}

static int read_options(const struct invocation *invocation, struct top_options *top)
{
	static const struct option options[] = { { "interval", required_argument, NULL, 'i' },
						 { "count", required_argument, NULL, 'c' },
						 { 0 } };
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, "", options, NULL)) !=
	       -1) {
		if (option == '?')
			return refuse_usage(invocation);
		if (option == 'i' &&
		    (parse_duration(optarg, &top->interval) || top->interval < MIN_INTERVAL)) {
			log_error("--interval takes a time of 10ms or more, such as 2s, not \"%s\"",
				  optarg);
			return EXIT_USAGE;
		}
		if (option == 'c' &&
		    (parse_number(optarg, UINT64_MAX, &top->count) || !top->count)) {
			log_error("--count takes a number from 1, not \"%s\"", optarg);
			return EXIT_USAGE;
		}
	}
	return optind == invocation->argc ? 0 : refuse_usage(invocation);
}

int run_top(const struct invocation *invocation)
{
	struct top_options top = { .interval = SECOND };
	int status = read_options(invocation, &top);
	struct sample before, after;
	bool sound;

	if (status)
		return status;
	catch_stop_signals();
	sound = take_sample(&before);
	for (uint64_t shown = 0; sound && (!top.count || shown < top.count) &&
				 wait_unless_stopped(NULL, 0, top.interval);
	     shown++) {
		sound = take_sample(&after);
		if (sound) {
			json_t *rates = rates_between(&before, &after);

			show(rates, invocation->json);
			json_decref(rates);
			sound = !fflush(stdout);
		}
		free_sample(&before);
		before = after;
	}
	free_sample(&before);
	return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
