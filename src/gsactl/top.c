/* `gsactl top`. It asks for `stats` and `status`, so the daemon does nothing between two looks. */
#include "commands.h"
#include "gsad/io/clock.h"
#include "gsad/io/stop.h"
#include "live.h"
#include "print.h"
#include "top_rates.h"

#define MAX_ROWS 10 /* of a table, where the screen does not set a limit */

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
	static const struct live_section sections[] = {
		{ "classes", classes },
		{ "drops", drops },
		{ "clients", clients },
		{ "ports", ports },
	};

	puts(json_string_at(rates, "time"));
	print_pool(json_object_get(rates, "pool"));
	live_print_sections(rates, sections, ARRAY_SIZE(sections), MAX_ROWS, lines - 2);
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
	struct sample before, after;
	bool sound;

	stop_catch_signals();
	sound = take_sample(line, &before);
	for (uint64_t shown = 0; sound && live_wait(line, shown); shown++) {
		sound = take_sample(line, &after) &&
			live_show(rates_between(&before, &after), format_of(line), print_rates);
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
		.options = CLI_OPTIONS(&live_interval, &live_count),
	},
	.run = run,
};
