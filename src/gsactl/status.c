/* `gsactl status` and `gsactl stats` as text. */
#include "gsactl.h"

void print_pool(const json_t *pool)
{
	printf("pool: %lld of %lld buffers in use, peak %lld, %lld reserved, ceiling %lld\n",
	       json_integer_at(pool, "in_use"), json_integer_at(pool, "size"),
	       json_integer_at(pool, "peak"), json_integer_at(pool, "reserved"),
	       json_integer_at(pool, "max"));
}

static void print_queues(const json_t *port)
{
	printf("\n%s: sending %lld of %lld, receiving %lld of %lld, %lld buffers held\n",
	       json_string_at(port, "name"), json_integer_at(port, "sending"),
	       json_integer_at(port, "send_depth"), json_integer_at(port, "receiving"),
	       json_integer_at(port, "recv_depth"), json_integer_at(port, "buffers"));
}

static void print_classes(const json_t *port)
{
	const json_t *entry;
	size_t index;

	json_array_foreach(json_object_get(port, "classes"), index, entry) {
		const char *reason = json_string_at(entry, "reason");

		printf("  %-12s %s%s%s\n", json_string_at(entry, "class"),
		       json_true_at(entry, "served") ? "served" : "not served", *reason ? ": " : "",
		       reason);
	}
}

static void print_link(const json_t *port)
{
	if (!*json_string_at(port, "state"))
		return;
	printf("  %s, %s", json_string_at(port, "link_layer"), json_string_at(port, "state"));
	if (*json_string_at(port, "rate"))
		printf(", %s", json_string_at(port, "rate"));
	if (json_integer_at(port, "lid"))
		printf(", LID %lld, SM LID %lld", json_integer_at(port, "lid"),
		       json_integer_at(port, "sm_lid"));
	putchar('\n');
}

static void print_path_cache(const json_t *cache)
{
	printf("  path cache: %lld entries; %lld requests, %lld hits, %lld declined; %lld SA queries\n",
	       json_integer_at(cache, "entries"), json_integer_at(cache, "requests"),
	       json_integer_at(cache, "hits"), json_integer_at(cache, "declined"),
	       json_integer_at(cache, "queries"));
}

static void print_port_list(const json_t *status)
{
	const json_t *ports = json_object_get(status, "ports");
	const json_t *port;
	size_t index;

	if (!json_array_size(ports))
		puts("\nwaiting for a port");
	json_array_foreach(ports, index, port) {
		print_queues(port);
		print_link(port);
		print_classes(port);
		if (json_object_get(port, "path_cache"))
			print_path_cache(json_object_get(port, "path_cache"));
	}
	json_array_foreach(json_object_get(status, "other_ports"), index, port) {
		printf("\n%s: %s\n", json_string_at(port, "name"), json_string_at(port, "reason"));
		print_link(port);
		print_classes(port);
	}
}

static void print_subnet(const json_t *subnet)
{
	printf("subnet: %s, %lld nodes (%lld adapters, %lld switches, %lld routers), %lld of %lld links up\n",
	       json_string_at(subnet, "topology"), json_integer_at(subnet, "nodes"),
	       json_integer_at(subnet, "adapters"), json_integer_at(subnet, "switches"),
	       json_integer_at(subnet, "routers"), json_integer_at(subnet, "links_up"),
	       json_integer_at(subnet, "links"));
	printf("default node: %s\nmanager: %s\n", json_string_at(subnet, "default_node"),
	       json_string_at(subnet, "manager"));
}

void print_status(const json_t *status)
{
	static const struct column client_columns[] = {
		{ "PID", "pid" },	    { "PROGRAM", "program" },
		{ "NODE", "node" },	    { "PORT", "port" },
		{ "MANAGER", "manager" },   { "SENDING", "sending" },
		{ "UNREAD", "receiving" },  { "SENT", "sent" },
		{ "RECEIVED", "received" }, { 0 },
	};
	const json_t *subnet = json_object_get(status, "subnet");
	const json_t *clients = json_object_get(status, "clients");

	printf("gsad %s, process %lld, %s mode\n", json_string_at(status, "version"),
	       json_integer_at(status, "pid"), json_string_at(status, "mode"));
	if (subnet)
		print_subnet(subnet);
	print_pool(json_object_get(status, "pool"));
	print_port_list(status);
	if (json_array_size(clients)) {
		putchar('\n');
		print_table(clients, client_columns);
	}
}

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

void print_stats(const json_t *stats)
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

void print_reload(const json_t *result)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(result, "need_restart"), i, name)
		printf("%s needs a restart\n", json_string_value(name));
}
