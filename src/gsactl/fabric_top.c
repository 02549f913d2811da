/* `gsactl fabric top`. The watcher has the rates, so a look sends nothing to the fabric. */
#include <limits.h>

#include "gsad/io/stop.h"
#include "gsad/watch/top.h"
#include "live.h"

#define BITS_PER_GIGABIT 1e9

static const struct cli_option option_links = {
	"links",
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.min = 1,
	.max = TOP_MAX_LINKS,
	.initial = 10,
	.help = "show so many in each list (default: 10)",
};

static void add_gigabits(const json_t *links)
{
	json_t *link;
	size_t index;

	json_array_foreach(links, index, link) {
		double bytes = (double)json_integer_at(link, "bytes_per_second");

		json_object_set_new(link, "gigabits",
				    json_sprintf("%.1f", bytes * CHAR_BIT / BITS_PER_GIGABIT));
	}
}

#define LINK_COLUMNS(heading)                                                            \
	((const struct output_column[]){ { heading, .key = "from" },                     \
					 { "TO", .key = "to" },                          \
					 { "RATE", .key = "rate" },                      \
					 { "GBIT/S", .key = "gigabits" },                \
					 { "%", .key = "percent" },                      \
					 { "WAIT/S", .key = "wait_per_second" },         \
					 { "DISCARDS/S", .key = "discards_per_second" }, \
					 { 0 } })

static void print_links(const json_t *look, int lines)
{
	const struct live_section sections[] = {
		{ "busiest", LINK_COLUMNS("BUSIEST") },
		{ "congested", LINK_COLUMNS("MOST CONGESTED") },
	};
	const json_t *busiest = json_object_get(look, "busiest"),
		     *congested = json_object_get(look, "congested");

	add_gigabits(busiest);
	add_gigabits(congested);
	printf("%s  ", json_string_at(look, "time"));
	if (json_integer_at(look, "rounds") < 2 && !json_array_size(busiest))
		puts("rates come with the second round of counters");
	else
		printf("%s, %s\n", json_array_size(busiest) ? "traffic" : "no traffic",
		       json_array_size(congested) ? "congestion" : "no congestion");
	live_print_sections(look, sections, ARRAY_SIZE(sections), TOP_MAX_LINKS, lines - 1);
}

static int run(const struct cli_line *line)
{
	uint64_t shown = 0;

	stop_catch_signals();
	do {
		json_t *look = call_for_result(
			line, json_merge(control_request("fabric top", NULL),
					 json_of({ "links",
						   json_count(cli_number(line, &option_links)) })));

		if (!look || !live_show(look, format_of(line), print_links))
			return EXIT_FAILURE;
	} while (live_wait(line, ++shown));
	return EXIT_SUCCESS;
}

const struct gsactl_command gsactl_fabric_top = {
	.cli = {
		.name = "fabric top",
		.summary = "watch the busiest and the most congested links",
		.details = "Shows each direction of a link on its own, with its rates between the "
			   "watcher's last two readings, until it is stopped. Links that discard "
			   "packets come before those that only wait.",
		.example = "gsactl fabric top\n"
			   "gsactl fabric top --links 50 --count 1 --json",
		.options = CLI_OPTIONS(&live_interval, &live_count, &option_links),
	},
	.run = run,
};
