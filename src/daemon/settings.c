/* gsa.conf in the daemon: reading it, `gsactl reload`, and following the host's name. */
#include <stdlib.h>
#include <unistd.h>

#include "gsad/config/load.h"
#include "gsad/hw/scan.h"
#include "gsad/io/log.h"
#include "parts.h"

/* A node that boots from a shared image may get its name from DHCP after gsad has started. */
#define HOST_NAME_POLL (5 * SECOND)
#define NAMES_SIZE 1024

struct settings {
	struct daemon *daemon;
	char host[HOST_NAME_MAX + 1]; /* as it was before the files were last read */
	struct timer host_timer;
};

static void log_remark(int priority, const char *text)
{
	log_message(priority, "%s", text);
}

/* A command's own output is what its user is after. */
static void log_warning_only(int priority, const char *text)
{
	if (priority <= LOG_WARNING)
		log_remark(priority, text);
}

/* "mlx5_0/1 mlx5_1/1", for the caller to free; NULL if they cannot be listed. */
static char *list_ports(void)
{
	char *names = NULL;
	struct hw_ids ids;
	size_t length;
	FILE *out = hw_scan(&ids) ? NULL : open_memstream(&names, &length);

	for (size_t i = 0; out && i < ids.count; i++)
		fprintf(out, "%s%s/%u", i ? " " : "", ids.items[i].device, ids.items[i].number);
	if (out)
		fclose(out);
	free(ids.items);
	return names;
}

int daemon_load_config(struct config *config, const struct daemon_options *options,
		       struct error *error)
{
	char host[HOST_NAME_MAX + 1] = "";
	/* The default file is written for the node's service, and not for a soft subnet. */
	bool borrowed = options->topology && !options->config_path;
	char *ports = borrowed || options->host ? NULL : list_ports();
	const struct config_source source = {
		.path = options->config_path ?: DEFAULT_CONFIG,
		.optional = !options->config_path,
		.host = options->host ?: host,
		.ports = ports,
		.remark = options->command ? log_warning_only : log_remark,
	};
	int err;

	gethostname(host, sizeof(host));
	err = config_load(config, &source, error);
	free(ports);
	return err;
}

static void set_log_level(const struct daemon *daemon)
{
	int level = (int)daemon->config.log.level;

	log_set_priority(daemon->options->command ? MIN(level, LOG_WARNING) : level);
}

/* @need_restart gets the names of the changed settings that are not in force yet. */
static int reload(struct daemon *daemon, char need_restart[static NAMES_SIZE], struct error *error)
{
	struct config *fresh = malloc(sizeof(*fresh));
	int err =
		fresh ? daemon_load_config(fresh, daemon->options, error) : error_no_memory(error);

	if (err)
		log_error("%s; the old settings stay in force", error->text);
	else if (config_update(&daemon->config, fresh, need_restart, NAMES_SIZE))
		log_warning("reloaded, but these need a restart: %s", need_restart);
	else
		log_info("reloaded the settings");
	free(fresh);

	set_log_level(daemon);
	daemon_reload_parts(daemon);
	return err;
}

void daemon_reload(struct daemon *daemon)
{
	char need_restart[NAMES_SIZE];
	struct error error;

	reload(daemon, need_restart, &error);
}

static void check_host_name(struct timer *timer);

static void follow_host_name(void *state)
{
	struct settings *settings = state;

	if (settings->daemon->config.by_host)
		timer_start(settings->daemon->core.timers, &settings->host_timer, HOST_NAME_POLL,
			    check_host_name);
}

static void check_host_name(struct timer *timer)
{
	struct settings *settings = container_of(timer, struct settings, host_timer);
	char host[sizeof(settings->host)];

	follow_host_name(settings);
	if (gethostname(host, sizeof(host)) || !strcmp(host, settings->host))
		return;
	memcpy(settings->host, host, sizeof(host));
	log_notice("this host is now called %s", host);
	daemon_reload(settings->daemon);
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	struct settings *settings = state;
	int err;

	settings->daemon = daemon;
	gethostname(settings->host, sizeof(settings->host));
	err = daemon_load_config(&daemon->config, daemon->options, error);
	if (err)
		return err;
	set_log_level(daemon);
	follow_host_name(settings);
	/* Nodes must differ in their jitter, while a soft subnet must repeat. */
	daemon->core.random.state = daemon->options->topology
					    ? daemon->config.subnet.seed
					    : timers_now(daemon->core.timers) ^ (uint64_t)getpid();
	return 0;
}

static void stop(void *state)
{
	struct settings *settings = state;

	timer_stop(settings->daemon->core.timers, &settings->host_timer);
}

static json_t *split_names(char *names)
{
	json_t *array = json_array();
	char *rest;

	for (char *name = strtok_r(names, ",", &rest); name; name = strtok_r(NULL, ",", &rest)) {
		name += strspn(name, " ");
		if (json_array_append_new(array, json_text(name, strlen(name)))) {
			json_decref(array);
			return NULL;
		}
	}
	return array;
}

/* Unlike SIGHUP, this has an answer, so `systemctl reload` can fail on a bad file. */
static int run_reload(void *state, struct call *call)
{
	char names[NAMES_SIZE];
	int err = reload(((struct settings *)state)->daemon, names, &call->error);

	if (err)
		return err;
	call->result = json_of({ "need_restart", split_names(names) });
	return call->result ? 0 : error_no_memory(&call->error);
}

static const struct command commands[] = {
	{ "reload", run_reload },
	{ 0 },
};

const struct daemon_part settings_part = {
	.name = "settings",
	.modes = MODE_ANY,
	.state_size = sizeof(struct settings),
	.start = start,
	.stop = stop,
	.reload = follow_host_name,
	.commands = commands,
};
