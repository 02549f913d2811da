#include <string.h>

#include "commands.h"
#include "gsad/io/log.h"
#include "print.h"

struct follower {
	struct control_call call;
	enum output_format format;
};

static void print_event(const json_t *event)
{
	const json_t *peer = json_object_get(event, "peer");

	printf("%s %-9s ", json_string_at(event, "time"), json_string_at(event, "event"));
	print_place(event);
	if (peer) {
		fputs(" to ", stdout);
		print_place(peer);
	} else {
		printf(" %lld (%s)", json_integer_at(event, "trap"),
		       json_string_at(event, "meaning"));
	}
	if (json_object_get(event, "rate"))
		printf(" at %s", json_string_at(event, "rate"));
	putchar('\n');
}

static int show_event(struct control_call *call, const json_t *event, const uint8_t *bytes UNUSED,
		      size_t size UNUSED)
{
	enum output_format format = container_of(call, struct follower, call)->format;

	if (json_integer_at(event, "missed"))
		log_warning("missed %lld events by reading too slowly",
			    json_integer_at(event, "missed"));
	if (!strcmp(json_string_at(event, "event"), "following"))
		log_info("following events");
	else if (format == OUTPUT_TEXT)
		print_event(event);
	else
		output_line(format, json_deep_copy(event));
	return output_flush();
}

static int run(const struct cli_line *line)
{
	struct follower follower = { .call.item = show_event, .format = format_of(line) };

	return call_and_follow(line, &follower.call, control_request("events", NULL));
}

const struct gsactl_command gsactl_events = {
	.cli = {
		.name = "events",
		.summary = "follow link changes and traps",
		.example = "gsactl events",
	},
	.run = run,
};
