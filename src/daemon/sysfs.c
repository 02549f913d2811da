/*
 * The daemon's side of `gsactl sysfs`. The client writes the files, so that gsad never waits for
 * a disk. "arguments" are nodes or hosts, and "adapters" their names; "" stands for the default of
 *either.
 *
 *	adapters	checks them
 *	sysfs		sends {"files": {path: line}}: first all, and then those that change
 *	sysfs sync	ends once every tree shows the present. Each is sent a "receipt",
 *	sysfs written	which its client hands back with this.
 */
#include <stdlib.h>

#include "gsad/attach/attach.h"
#include "gsad/attach/sysfs_files.h"
#include "gsad/util/array.h"
#include "parts.h"

#define MAX_ADAPTERS 1024
#define ADAPTERS_PER_TURN 16
#define COUNTER_PERIOD (100 * MILLISECOND)
#define WRITER_PATIENCE (5 * SECOND)

struct sysfs {
	struct daemon *daemon;
	struct list trees;
	struct list waiters;
	uint64_t last_id;
	uint64_t round; /* of the latest sync */
};

struct tree {
	struct list link;
	struct sysfs *sysfs;
	struct call *call;
	struct port_listener listener;
	struct timer timer;
	enum sysfs_extent next_extent;
	struct sysfs_files files; /* `changed` is NULL between updates */
	struct {
		enum sysfs_extent extent;
		uint64_t round;
		size_t done;
	} update;
	uint64_t id;
	uint64_t round_sent, round_written;
	bool stalled; /* it has kept a sync waiting in vain, and no other waits for it */
	size_t count;
	struct sysfs_adapter *adapters;
};

struct waiter {
	struct list link;
	struct sysfs *sysfs;
	struct call *call;
	struct timer timer;
	uint64_t round;
};

/* As libgsad-umad.so names them. */
static int name_adapter(struct tree *tree, size_t index, const char *wanted, struct error *error)
{
	const char *prefix = tree->sysfs->daemon->config.subnet.adapter_prefix;
	char *name = tree->adapters[index].name;
	int length = *wanted ? snprintf(name, UMAD_CA_NAME_LEN, "%s", wanted)
			     : snprintf(name, UMAD_CA_NAME_LEN, "%s%zu", prefix, index);

	if (length >= UMAD_CA_NAME_LEN || *name == '.' ||
	    name[strspn(name, DEVICE_NAME_CHARACTERS)])
		return error_set(error, EINVAL,
				 "\"%s\" cannot name an adapter: use up to %d letters, digits, "
				 "'_', '-' and '.', with no '.' first",
				 *wanted ? wanted : name, UMAD_CA_NAME_LEN - 1);
	for (size_t i = 0; i < index; i++)
		if (!strcmp(tree->adapters[i].name, name))
			return error_set(error, EINVAL, "two adapters would be named %s", name);
	return 0;
}

/* Only a host that comes @alone keeps its own names, since another's would be the same. */
static int add_host(struct tree *tree, const struct host *host, bool alone, struct call *call)
{
	const json_t *names = json_object_get(call->request, "adapters");
	int err = 0;

	if (tree->count + host->count > MAX_ADAPTERS)
		return error_set(&call->error, E2BIG, "there may be %d adapters", MAX_ADAPTERS);
	for (size_t i = 0; i < host->count && !err; i++) {
		const char *name = json_string_value(json_array_get(names, tree->count)) ?: "";
		struct sysfs_adapter *adapter = array_append(tree->adapters, tree->count);
		char own[UMAD_CA_NAME_LEN];

		if (!adapter)
			return error_no_memory(&call->error);
		adapter->node = host->adapters[i];
		adapter->index = (unsigned int)tree->count - 1;
		if (adapter->index)
			adapter->first_umad =
				adapter[-1].first_umad + sysfs_umad_count(adapter[-1].node);
		if (!*name && alone && host_device_name(host, i, own))
			name = own;
		err = name_adapter(tree, adapter->index, name, &call->error);
	}
	return err;
}

/* The caller frees tree->adapters, whatever the outcome. */
static int find_adapters(struct tree *tree, struct call *call)
{
	size_t count = MAX(json_array_size(json_object_get(call->request, "arguments")), 1);
	struct host host;
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = attach_find_host(tree->sysfs->daemon->subnet, call_argument(call, i), &host,
				       &call->error)
			      ?: add_host(tree, &host, count == 1, call);
	return err;
}

static int run_adapters(void *sysfs, struct call *call)
{
	struct tree tree = { .sysfs = sysfs };
	int err = find_adapters(&tree, call);

	free(tree.adapters);
	return err;
}

static int send_changes(struct tree *tree)
{
	const struct sysfs_files *files = &tree->files;
	uint64_t round = tree->update.round;
	json_t *item;

	if (files->incomplete)
		return -ENOMEM;
	if (round == tree->round_sent && !json_object_size(files->changed))
		return 0;
	item = json_pack("{s:O}", "files", files->changed);
	if (round != tree->round_sent)
		json_object_set_new(item, "receipt",
				    json_pack("{s:o, s:o}", "tree", json_count(tree->id), "round",
					      json_count(round)));
	return call_send(tree->call, item);
}

static void begin_update(struct tree *tree)
{
	tree->files.changed = json_object();
	tree->files.incomplete = false;
	tree->update.extent = tree->next_extent;
	tree->update.round = tree->sysfs->round;
	tree->next_extent = SYSFS_PORTS;
}

/* Returns the time until the next. */
static uint64_t end_update(struct tree *tree)
{
	int err = send_changes(tree);

	json_decref(tree->files.changed);
	tree->files.changed = NULL;
	tree->update.done = 0;
	if (err) {
		json_object_clear(tree->files.known);
		tree->next_extent = SYSFS_ALL;
		return WRITER_PATIENCE;
	}
	tree->round_sent = tree->update.round;
	return tree->next_extent == SYSFS_ALL ? 0 : COUNTER_PERIOD;
}

static void update(struct timer *timer)
{
	struct tree *tree = container_of(timer, struct tree, timer);
	struct timers *timers = &tree->sysfs->daemon->loop.timers;
	size_t end = MIN(tree->update.done + ADAPTERS_PER_TURN, tree->count);

	if (!tree->update.done)
		begin_update(tree);
	while (tree->update.done < end)
		sysfs_files_update(&tree->files, &tree->adapters[tree->update.done++],
				   tree->update.extent, timers_now(timers));
	timer_start(timers, timer, end < tree->count ? 0 : end_update(tree), update);
}

static void update_soon(struct tree *tree)
{
	if (tree->next_extent == SYSFS_ALL)
		return;
	tree->next_extent = SYSFS_ALL;
	timer_start(&tree->sysfs->daemon->loop.timers, &tree->timer, 0, update);
}

static void hear_event(struct port_listener *listener, struct node_port *port,
		       enum port_event event UNUSED)
{
	struct tree *tree = container_of(listener, struct tree, listener);

	for (size_t i = 0; i < tree->count && tree->next_extent != SYSFS_ALL; i++)
		if (tree->adapters[i].node == port->node)
			update_soon(tree);
}

static bool all_written(const struct sysfs *sysfs, uint64_t round)
{
	const struct tree *tree;

	list_for_each(tree, &sysfs->trees, link)
		if (!tree->stalled && tree->round_written < round)
			return false;
	return true;
}

static void release_waiters(struct sysfs *sysfs)
{
	struct waiter *waiter;

	list_for_each_safe(waiter, &sysfs->waiters, link)
		if (all_written(sysfs, waiter->round))
			call_finish(waiter->call, 0);
}

static void close_tree(struct call *call)
{
	struct tree *tree = call->context;

	timer_stop(&tree->sysfs->daemon->loop.timers, &tree->timer);
	list_remove(&tree->listener.link);
	list_remove(&tree->link);
	release_waiters(tree->sysfs);
	json_decref(tree->files.known);
	json_decref(tree->files.changed);
	free(tree->adapters);
	free(tree);
}

static int run_sysfs(void *state, struct call *call)
{
	struct sysfs *sysfs = state;
	struct tree *tree = malloc(sizeof(*tree));
	int err;

	if (!tree)
		return error_no_memory(&call->error);
	*tree = (struct tree){ .sysfs = sysfs, .call = call };
	err = find_adapters(tree, call);
	if (err) {
		free(tree->adapters);
		free(tree);
		return err;
	}
	tree->files.known = json_object();
	tree->id = ++sysfs->last_id;
	tree->round_sent = tree->round_written = sysfs->round;
	tree->listener.event = hear_event;
	list_append(&sysfs->trees, &tree->link);
	list_append(&sysfs->daemon->subnet->port.listeners, &tree->listener.link);
	call->context = tree;
	call->closed = close_tree;
	update_soon(tree);
	return tree->files.known ? CALL_OPEN : error_no_memory(&call->error);
}

static void lose_patience(struct timer *timer)
{
	const struct waiter *waiter = container_of(timer, struct waiter, timer);
	struct tree *tree;

	list_for_each(tree, &waiter->sysfs->trees, link)
		tree->stalled |= tree->round_written < waiter->round;
	release_waiters(waiter->sysfs);
}

static void close_waiter(struct call *call)
{
	struct waiter *waiter = call->context;

	timer_stop(&waiter->sysfs->daemon->loop.timers, &waiter->timer);
	list_remove(&waiter->link);
	free(waiter);
}

static int run_sync(void *state, struct call *call)
{
	struct sysfs *sysfs = state;
	struct waiter *waiter;
	struct tree *tree;

	sysfs->round++;
	list_for_each(tree, &sysfs->trees, link)
		update_soon(tree);
	if (all_written(sysfs, sysfs->round))
		return 0;

	waiter = malloc(sizeof(*waiter));
	if (!waiter)
		return error_no_memory(&call->error);
	*waiter = (struct waiter){ .sysfs = sysfs, .call = call, .round = sysfs->round };
	list_append(&sysfs->waiters, &waiter->link);
	timer_start(&sysfs->daemon->loop.timers, &waiter->timer, WRITER_PATIENCE, lose_patience);
	call->context = waiter;
	call->closed = close_waiter;
	return CALL_OPEN;
}

static int run_written(void *state, struct call *call)
{
	const json_t *receipt = json_object_get(call->request, "receipt");
	struct sysfs *sysfs = state;
	struct tree *tree;

	list_for_each(tree, &sysfs->trees, link) {
		if (tree->id != (uint64_t)json_integer_at(receipt, "tree"))
			continue;
		tree->round_written = (uint64_t)json_integer_at(receipt, "round");
		tree->stalled = false;
	}
	release_waiters(sysfs);
	return 0;
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct sysfs *sysfs = state;

	sysfs->daemon = daemon;
	list_init(&sysfs->trees);
	list_init(&sysfs->waiters);
	return 0;
}

static const struct command commands[] = {
	{ "adapters", run_adapters },
	{ "sysfs", run_sysfs },
	{ "sysfs sync", run_sync },
	{ "sysfs written", run_written },
	{ 0 },
};

const struct daemon_part sysfs_part = {
	.name = "sysfs",
	.modes = MODE_SOFT,
	.state_size = sizeof(struct sysfs),
	.start = start,
	.commands = commands,
};
