#include "commands.h"
#include "print.h"

static void print_traffic(const json_t *port)
{
	json_t *received = json_object_get(port, "received"), *sent = json_object_get(port, "sent");
	json_t *classes = json_copy(received), *count;
	const char *name;

	json_object_update(classes, sent);
	printf("  %-22s %12s %12s\n", "CLASS", "RECEIVED", "SENT");
	json_object_foreach(classes, name, count)
		printf("  %-22s %12lld %12lld\n", name, json_integer_at(received, name),
		       json_integer_at(sent, name));
	json_decref(classes);
}

static void print_drops(const json_t *port)
{
	const char *reason;
	json_t *count;

	printf("  %-22s %12s\n", "DROPPED", "MADS");
	json_object_foreach(json_object_get(port, "drops"), reason, count)
		if (json_integer_value(count))
			printf("  %-22s %12lld\n", reason, json_integer_value(count));
}

static void print_stats(const json_t *stats)
{
	const json_t *port;
	size_t index;

	print_pool(json_object_get(stats, "pool"));
	json_array_foreach(json_object_get(stats, "ports"), index, port) {
		print_queues(port);
		print_traffic(port);
		print_drops(port);
		printf("  %lld requests refused; %lld of gsad's own timed out\n",
		       json_integer_at(port, "refused"), json_integer_at(port, "timeouts"));
	}
}

const struct gsactl_command gsactl_stats = {
	.cli = {
		.name = "stats",
		.summary = "count MADs by class, and drops by reason",
		.example = "gsactl stats",
	},
	.print = print_stats,
};
