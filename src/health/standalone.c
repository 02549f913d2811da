#include "gsad/health/standalone.h"

#include <stdlib.h>
#include <unistd.h>

#include "gsad/config/load.h"
#include "gsad/health/state.h"
#include "gsad/hw/port.h"
#include "gsad/io/log.h"
#include "gsad/io/replace.h"
#include "gsad/util/socket_path.h"

#define SETTINGS_SUFFIX ".conf"
#define SETTINGS_PATH_SIZE (PATH_MAX + sizeof(SETTINGS_SUFFIX))
/* Only a silent switch takes this long. */
#define PATIENCE (3 * SECOND)

struct standalone {
	struct config config;
	struct loop loop;
	struct core core;
	struct node_health node;
	struct health_waiter waiter;
	struct hw_ids ids;
	struct hw_link **links; /* by id; NULL where a port is left out */
};

static const char *settings_path(const struct node_health *node,
				 char path[static SETTINGS_PATH_SIZE])
{
	snprintf(path, SETTINGS_PATH_SIZE, "%s" SETTINGS_SUFFIX, node->state_path);
	return path;
}

/* Without them, a typing error in gsa.conf would undo ExpectedRate and Exclude on every node. */
void health_leave_settings(const struct node_health *node)
{
	char path[SETTINGS_PATH_SIZE];
	struct error error;
	char *text = NULL;
	size_t length;
	FILE *out = *node->state_path ? open_memstream(&text, &length) : NULL;

	if (!out)
		return;
	fputs("# What gsad last ran with, for \"gsactl health --local\". Do not edit.\n", out);
	config_save(node->config, out);
	if (!fclose(out) && replace_file(settings_path(node, path), text, &error))
		log_warning("%s", error.text);
	free(text);
}

static void load_settings(struct standalone *run)
{
	char path[SETTINGS_PATH_SIZE], host[HOST_NAME_MAX + 1] = "";
	struct config_source source = { .path = settings_path(&run->node, path), .host = host };
	struct error error;

	gethostname(host, sizeof(host));
	if (!config_load(&run->config, &source, &error))
		return;
	source.path = DEFAULT_CONFIG;
	source.optional = true;
	if (!config_load(&run->config, &source, &error))
		return;
	log_warning("%s; judging by the defaults", error.text);
	config_init(&run->config);
}

/* Whoever calls has not been given the service's $STATE_DIRECTORY. */
static void find_state(const char *socket_path, char path[static PATH_MAX])
{
	if (!strcmp(socket_path, SYSTEM_SOCKET) && !access(SYSTEM_STATE_DIRECTORY, F_OK))
		snprintf(path, PATH_MAX, SYSTEM_STATE_DIRECTORY "/" HEALTH_STATE_NAME);
	else
		health_state_path(socket_path, path);
}

/* A port that carries no MADs for us is judged by sysfs alone. */
static int add_port(struct standalone *run, const struct hw_id *id, struct hw_link **link)
{
	struct config_port settings;
	struct error ignored;

	if (!config_serves_port(&run->config, id->device, id->number) ||
	    hw_link_open(link, &run->loop, id, &ignored))
		return 0;
	config_for_port(&run->config, id->device, id->number, &settings);
	if (id->link_layer == LINK_INFINIBAND && id->role == HW_ROLE_FABRIC)
		hw_port_open(*link, &run->core, &settings.gsa, &ignored);
	return node_health_add(&run->node, *link, &settings.health) ? 0 : -ENOMEM;
}

static int add_ports(struct standalone *run, struct error *error)
{
	int err = hw_scan(&run->ids);

	if (err)
		return error_set(error, -err, "cannot list the RDMA ports: %s", strerror(-err));
	run->links = calloc(run->ids.count + 1, sizeof(struct hw_link *));
	for (size_t i = 0; run->links && i < run->ids.count && !err; i++)
		err = add_port(run, &run->ids.items[i], &run->links[i]);
	return run->links && !err ? 0 : error_no_memory(error);
}

static void close_ports(struct standalone *run)
{
	for (size_t i = 0; run->links && i < run->ids.count; i++) {
		hw_port_close(run->links[i]);
		hw_link_close(run->links[i]);
	}
	free(run->links);
	free(run->ids.items);
}

static void end_wait(struct health_waiter *waiter)
{
	loop_stop(&container_of(waiter, struct standalone, waiter)->loop);
}

static int judge(struct standalone *run, const char *forget, json_t **report, struct error *error)
{
	int err = add_ports(run, error);

	if (err)
		return err;
	node_health_tidy(&run->node);
	err = forget ? node_health_forget(&run->node, forget, error) : 0;
	if (err)
		return err;
	run->waiter.ready = end_wait;
	node_health_refresh(&run->node, &run->waiter, PATIENCE);
	err = loop_run(&run->loop);
	node_health_cancel(&run->node, &run->waiter);
	if (err)
		return error_set(error, EIO, "the event loop failed");
	*report = node_health_json(&run->node, true);
	if (!*report)
		return error_no_memory(error);
	return forget ? health_state_save(&run->node, error) : 0;
}

int health_standalone(const struct standalone_request *request, json_t **report,
		      struct error *error)
{
	struct standalone *run = calloc(1, sizeof(*run));
	int err = run ? loop_init(&run->loop, error) : error_no_memory(error);

	*report = NULL;
	if (err) {
		free(run);
		return err;
	}
	run->node = (struct node_health){ .core = &run->core, .config = &run->config };
	find_state(request->socket_path, run->node.state_path);
	load_settings(run);
	core_init(&run->core, &run->loop.timers, &run->config.gsa);
	node_health_start(&run->node);
	if (!request->may_save)
		*run->node.state_path = '\0';

	err = judge(run, request->forget, report, error);
	node_health_stop(&run->node);
	close_ports(run);
	pool_destroy(&run->core.pool);
	loop_destroy(&run->loop);
	free(run);
	return err;
}
