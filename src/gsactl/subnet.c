/* The subcommands that show and break a soft subnet. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "gsactl.h"
#include "gsad/io/log.h"

void print_nodes(const json_t *nodes)
{
	static const struct column columns[] = {
		{ "GUID", "guid" },   { "TYPE", "type" },
		{ "LID", "lid" },     { "PORTS", "ports" },
		{ "UP", "links_up" }, { "MUTED", "muted" },
		{ "NODE", "node" },   { 0 },
	};

	print_table(nodes, columns);
}

void print_ports(const json_t *ports)
{
	static const struct column columns[] = {
		{ "PORT", "port" },
		{ "STATE", "state" },
		{ "PHYSICAL", "physical_state" },
		{ "RATE", "rate" },
		{ "LID", "lid" },
		{ "PEER", "peer.node" },
		{ "PEER PORT", "peer.port" },
		{ 0 },
	};

	print_table(ports, columns);
}

/* "h0:1", or "h0" where no port is named. */
static void print_place(const json_t *place)
{
	fputs(json_string_at(place, "node"), stdout);
	if (json_object_get(place, "port"))
		printf(":%lld", json_integer_at(place, "port"));
}

void print_faults(const json_t *faults)
{
	const json_t *fault, *value;
	size_t index;

	json_array_foreach(faults, index, fault) {
		printf("%-5s ", json_string_at(fault, "fault"));
		print_place(fault);
		if ((value = json_object_get(fault, "seconds")))
			printf(" %gs", json_number_value(value));
		if ((value = json_object_get(fault, "percent")))
			printf(" %g%%", json_number_value(value));
		if ((value = json_object_get(fault, "rate")))
			printf(" %s", json_string_value(value));
		if ((value = json_object_get(fault, "per_second")))
			printf(" %s %lld/s", json_string_at(fault, "counter"),
			       json_integer_value(value));
		putchar('\n');
	}
}

int run_flap(const struct invocation *invocation)
{
	static const struct option options[] = { { "every", required_argument, NULL, 'e' }, { 0 } };
	char *words[2] = { NULL, NULL };
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, "", options, NULL)) == 'e')
		words[1] = optarg;
	if (option != -1 || !words[1] || optind != invocation->argc - 1)
		return refuse_usage(invocation);
	words[0] = invocation->argv[optind];
	return call_and_print(invocation, request_create("link flap", ARRAY_SIZE(words), words));
}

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

static bool show_event(const json_t *event, void *json)
{
	if (json_integer_at(event, "missed"))
		log_warning("missed %lld events by reading too slowly",
			    json_integer_at(event, "missed"));
	if (!strcmp(json_string_at(event, "event"), "following"))
		log_info("following events");
	else if (*(bool *)json)
		print_json_line(event);
	else
		print_event(event);
	return !fflush(stdout);
}

int run_events(const struct invocation *invocation)
{
	bool json = invocation->json;

	if (invocation->argc != 1)
		return refuse_usage(invocation);
	/* It ends only by a signal, or when the daemon or the reader goes. */
	json_decref(client_call(request_create("events", 0, NULL), show_event, &json));
	return EXIT_FAILURE;
}
