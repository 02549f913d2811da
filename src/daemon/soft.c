/* The soft subnet, and the programs attached to it. */
#include <inttypes.h>
#include <malloc.h>

#include "gsad/attach/attach.h"
#include "gsad/formats/load.h"
#include "gsad/io/log.h"
#include "gsad/node/link.h"
#include "gsad/sm/sm.h"
#include "parts.h"

struct census {
	uint32_t nodes[NODE_ROUTER + 1];
	uint32_t links, links_up;
};

static struct census take_census(const struct node_set *nodes)
{
	struct census census = { 0 };

	node_set_for_each(node, nodes) {
		census.nodes[node->type]++;
		node_for_each_physical_port(port, node) {
			census.links += port->peer != NULL;
			census.links_up += link_is_up(port);
		}
	}
	/* Each was seen from both ends. */
	census.links /= 2;
	census.links_up /= 2;
	return census;
}

static void warn(void *context UNUSED, const char *text)
{
	log_warning("%s", text);
}

static int load_subnet(struct daemon *daemon, struct error *error)
{
	const struct warner warner = { .warn = warn };
	const struct subnet_options options = {
		.settings = &daemon->config.gsa,
		.seed = daemon->config.subnet.seed,
		.cold = daemon->options->cold,
	};
	struct fabric fabric;
	int err = fabric_load(&fabric, daemon->options->topology, &warner, error);

	if (err)
		return err;
	err = subnet_create(&daemon->subnet, &daemon->core, &fabric, &options, error);
	fabric_free(&fabric);
	malloc_trim(0); /* the record lay below the nodes, where free() gives nothing back */
	if (err || daemon->options->cold)
		return err;
	daemon->sm = sm_create(daemon->subnet, daemon->config.sa.sm_key);
	return daemon->sm ? 0 : error_no_memory(error);
}

static int start(void *state UNUSED, struct daemon *daemon, struct error *error)
{
	int err = load_subnet(daemon, error);

	if (err)
		return err;
	daemon_add_port(daemon, &daemon->soft_port, &daemon->subnet->port, NULL);
	daemon->attach =
		attach_create(&daemon->loop, daemon->subnet, daemon->config.subnet.adapter_prefix);
	if (!daemon->attach)
		return error_set(error, EIO, "cannot prepare for attached programs: %m");
	log_info("%s: %" PRIu32 " nodes and %" PRIu32 " links", daemon->options->topology,
		 daemon->subnet->nodes.count, take_census(&daemon->subnet->nodes).links);
	return 0;
}

static void stop(void *state)
{
	struct daemon *daemon = state;

	if (daemon->attach)
		attach_destroy(daemon->attach);
	daemon_remove_port(&daemon->soft_port);
	sm_destroy(daemon->sm);
	subnet_destroy(daemon->subnet);
}

static void reload(void *state)
{
	struct daemon *daemon = state;

	daemon->subnet->port.send_depth = daemon->config.gsa.send_depth;
	daemon->subnet->port.recv_depth = daemon->config.gsa.recv_depth;
	attach_update_depths(daemon->attach);
}

static const char *manager_kind(const struct daemon *daemon)
{
	if (daemon->subnet->managers)
		return "attached";
	return daemon->sm ? "stand-in" : "none";
}

static void add_status(void *state, json_t *status)
{
	const struct daemon *daemon = state;
	const struct subnet *subnet = daemon->subnet;
	struct census census = take_census(&subnet->nodes);
	const struct json_member members[] = {
		{ "topology", json_text(daemon->options->topology, PATH_MAX) },
		{ "nodes", json_count(subnet->nodes.count) },
		{ "adapters", json_count(census.nodes[NODE_ADAPTER]) },
		{ "switches", json_count(census.nodes[NODE_SWITCH]) },
		{ "routers", json_count(census.nodes[NODE_ROUTER]) },
		{ "links", json_count(census.links) },
		{ "links_up", json_count(census.links_up) },
		{ "default_node",
		  json_text(subnet->origin->node->description, NODE_DESCRIPTION_SIZE) },
		{ "manager", json_string(manager_kind(daemon)) },
	};

	json_object_set_new(status, "subnet", json_from(members));
}

static void add_metrics(void *state, struct metrics_page *page)
{
	metrics_single(page, "clients", "Descriptors that attached programs have open.",
		       attach_client_count(((const struct daemon *)state)->attach));
}

const struct daemon_part soft_part = {
	.name = "soft subnet",
	.modes = MODE_SOFT,
	.start = start,
	.stop = stop,
	.reload = reload,
	.status = add_status,
	.metrics = add_metrics,
};
