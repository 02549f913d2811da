#include "commands.h"
#include "print.h"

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

static void print_status(const json_t *status)
{
	static const struct output_column client_columns[] = {
		{ "PID", .key = "pid" },	   { "PROGRAM", .key = "program" },
		{ "NODE", .key = "node" },	   { "PORT", .key = "port" },
		{ "MANAGER", .key = "manager" },   { "SENDING", .key = "sending" },
		{ "UNREAD", .key = "receiving" },  { "SENT", .key = "sent" },
		{ "RECEIVED", .key = "received" }, { 0 },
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
		output_table(clients, client_columns);
	}
}

const struct gsactl_command gsactl_status = {
	.cli = {
		.name = "status",
		.heading = "Any gsad",
		.summary = "show the pool, the ports and the clients",
		.details = "On a fabric node, it shows for each port and class whether gsad serves "
			   "it, and if not, why.",
		.example = "gsactl status",
	},
	.print = print_status,
};
