/* The snapshots in the watcher's directory. docs/watcher.md lists them. */
#include <glob.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "gsad/formats/snapshot.h"
#include "gsad/io/state_file.h"
#include "watcher.h"

#define SUFFIX ".snap.gz"
#define KEPT 7 /* of each series */

char *store_path(const struct watcher *watcher, const char *name, char path[static PATH_MAX])
{
	const char *directory = watcher->watch.directory;

	return directory && snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX ? path
											  : NULL;
}

/* All that fit @pattern but the last @kept by name. */
static void remove_old(const struct watcher *watcher, const char *pattern, size_t kept)
{
	char path[PATH_MAX];
	glob_t found;

	if (!store_path(watcher, pattern, path) || glob(path, 0, NULL, &found))
		return;
	for (size_t i = 0; i + kept < found.gl_pathc; i++)
		unlink(found.gl_pathv[i]);
	globfree(&found);
}

static void load(struct watcher *watcher, const char *name, struct fabric *fabric)
{
	struct fabric loaded;
	char path[PATH_MAX];
	struct error error;

	if (!store_path(watcher, name, path) || access(path, F_OK))
		return;
	if (fabric_load(&loaded, path, NULL, &error)) {
		state_file_set_aside(path, &error);
		return;
	}
	if (name_map_name_fabric(watcher->options.names, &loaded) || fabric_copy(fabric, &loaded))
		fabric_free(fabric);
	fabric_free(&loaded);
}

void store_load(struct watcher *watcher)
{
	/* What a killed gsad was writing: replacement_open() adds the time in hex. */
	remove_old(watcher, "*.[0-9a-f][0-9a-f][0-9a-f][0-9a-f]????????????", 0);
	load(watcher, "baseline" SUFFIX, &watcher->baseline);
	load(watcher, "latest" SUFFIX, &watcher->last);
}

static int save(const struct watcher *watcher, const char *name, const struct fabric *fabric,
		struct error *error)
{
	char path[PATH_MAX];

	return store_path(watcher, name, path) ? snapshot_save(fabric, path, error) : 0;
}

int store_records(struct watcher *watcher, struct error *error)
{
	fabric_drop_detail(&watcher->watch.fabric);
	fabric_drop_detail(&watcher->baseline);
	return save(watcher, "latest" SUFFIX, &watcher->watch.fabric, error)
		       ?: save(watcher, "baseline" SUFFIX, &watcher->baseline, error);
}

static struct tm date_of(const struct watcher *watcher)
{
	time_t seconds = (time_t)(watcher_date(watcher) / SECOND);
	struct tm date;

	return *gmtime_r(&seconds, &date);
}

struct totals {
	struct counter_source source;
	const struct watch *watch;
};

static const struct counts *totals_of(const struct counter_source *source,
				      const struct fabric_port *port)
{
	const struct watch_port *counted =
		watch_port(container_of(source, struct totals, source)->watch, port);

	return counted && port->info ? &counted->totals : NULL;
}

int store_daily(struct watcher *watcher, struct error *error)
{
	const struct tm date = date_of(watcher);
	const struct totals totals = { { totals_of }, &watcher->watch };
	struct fabric fabric = watcher->watch.fabric;
	char name[NAME_MAX], path[PATH_MAX];
	int err;

	strftime(name, sizeof(name), "day-%F" SUFFIX, &date);
	if (!store_path(watcher, name, path) || !access(path, F_OK))
		return 0;
	fabric.have |= watcher->watch.stats.rounds ? PART_COUNTERS : 0;
	fabric.taken_at = watcher_date(watcher);
	err = snapshot_save_with(&fabric, &totals.source, path, error);
	if (!err)
		remove_old(watcher, "day-*" SUFFIX, KEPT);
	return err;
}

int store_acceptance(struct watcher *watcher, struct error *error)
{
	unsigned int milliseconds = (unsigned int)(watcher_date(watcher) % SECOND / MILLISECOND);
	const struct tm date = date_of(watcher);
	char name[NAME_MAX];
	size_t length = strftime(name, sizeof(name), "before-%FT%H%M%S", &date);
	int err;

	snprintf(name + length, sizeof(name) - length, ".%03uZ" SUFFIX, milliseconds);
	err = save(watcher, name, &watcher->baseline, error)
		      ?: save(watcher, "baseline" SUFFIX, &watcher->review.accepted, error);
	if (!err)
		remove_old(watcher, "before-*" SUFFIX, KEPT);
	return err;
}
