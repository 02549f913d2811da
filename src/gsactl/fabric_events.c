/* `gsactl fabric events`. gsad hands over its whole history, and the choosing is done here. */
#include <time.h>

#include "commands.h"
#include "gsad/fabric/label.h"
#include "gsad/io/clock.h"
#include "gsad/io/log.h"
#include "gsad/io/moment.h"
#include "gsad/util/parse.h"
#include "gsad/watch/event.h"

static const struct cli_option option_since = {
	"since",
	.kind = CLI_TEXT,
	.value = "TIME",
	.help = "leave out what is older: 2h, yesterday, 03:00 or '2030-01-31 03:00'",
};

/* An event at a whole node concerns each of its ports. */
static bool is_named(const json_t *place, const char *description, const char *name)
{
	struct name_candidate candidate = { .description = description,
					    .name = description,
					    .port_count = UINT8_MAX };
	const json_t *port = json_object_get(place, "port");
	struct name_search search;
	struct error error;

	parse_guid(json_string_at(place, "guid"), &candidate.node_guid);
	name_search_start(&search, name, NAME_NODE_OR_PORT);
	return name_search_offer(&search, &candidate) && !name_search_finish(&search, &error) &&
	       (!search.names_port || !json_is_integer(port) ||
		json_integer_value(port) == search.port);
}

/* The first of an event's nodes are its places, and the rest came or went with them. */
static bool concerns(const json_t *event, const char *name)
{
	const json_t *places = json_object_get(event, "places"), *item;
	size_t index;

	json_array_foreach(places, index, item)
		if (is_named(item, json_string_at(item, "description"), name))
			return true;
	json_array_foreach(json_object_get(event, "nodes"), index, item)
		if (index >= json_array_size(places) &&
		    is_named(NULL, json_string_value(item) ?: "", name))
			return true;
	return false;
}

/* @node is what gsad makes of @name now. It may have had another name, or @name be its LID. */
static bool concerns_node(const json_t *event, const char *name, const json_t *node)
{
	const char *guid = json_string_at(node, "guid");
	const char *description = json_string_at(node, "description");
	long long port = json_integer_at(node, "port");
	struct label suffix = port ? label_of(":%lld", port) : (struct label){ "" };

	return concerns(event, name) ||
	       (*guid && concerns(event, label_of("%s%s", guid, suffix.text).text)) ||
	       (!name_is_factory(description) &&
		concerns(event, label_of("%s%s", description, suffix.text).text));
}

static void print_event(const json_t *event)
{
	time_t seconds = (time_t)(event_time(event, "time") / SECOND);
	json_t *sentence = event_sentence(event),
	       *kind = json_text(json_string_at(event, "event"), SIZE_MAX);
	char when[sizeof("1970-01-01 00:00:00")] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(when, sizeof(when), "%F %T", &local);
	printf("%s  %-14s  %s\n", when, json_string_value(kind), json_string_value(sentence));
	json_decref(sentence);
	json_decref(kind);
}

/* Returns false if there is no such node, and never was. */
static bool show_events(const struct cli_line *line, const json_t *result, uint64_t since)
{
	json_t *events = json_object_get(result, "events"), *event;
	const json_t *node = json_object_get(result, "node");
	const char *name = line->arguments[0];
	bool known = !json_object_get(node, "error");
	size_t index;

	json_array_extend(events, json_object_get(result, "unwritten"));
	events = events_fold(json_incref(events));
	json_array_foreach(events, index, event) {
		if (name && !concerns_node(event, name, node))
			continue;
		known = true;
		if (event_time(event, "time") < since)
			continue;
		if (format_of(line) == OUTPUT_TEXT)
			print_event(event);
		else
			output_line(format_of(line), json_incref(event));
	}
	json_decref(events);
	if (!known)
		log_error("%s", json_string_at(node, "error"));
	return known;
}

static int run(const struct cli_line *line)
{
	const char *typed = cli_text(line, &option_since);
	uint64_t since = 0;
	json_t *result;
	bool shown;

	if (typed && moment_parse(typed, wall_clock(), &since)) {
		log_error("--since takes a time such as 2h, yesterday, 03:00 or "
			  "\"2030-01-31 03:00\", not \"%s\"",
			  typed);
		return EXIT_USAGE;
	}
	result = call_for_result(line, control_request("fabric events", line->arguments));
	shown = result && show_events(line, result, since);
	json_decref(result);
	return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct gsactl_command gsactl_fabric_events = {
	.cli = {
		.name = "fabric events",
		.arguments = "[NODE]",
		.summary = "print what has happened in the fabric",
		.details = "Prints the watcher's history, the oldest first: links, nodes, managers "
			   "and findings. NODE may be a port, or a node that is gone. Text has "
			   "local times, and JSON has a line for each event, in UTC.",
		.example = "gsactl fabric events --since yesterday\n"
			   "gsactl fabric events --json leaf3",
		.options = CLI_OPTIONS(&option_since),
	},
	.run = run,
};
