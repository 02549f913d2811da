#include "gsad/config/load.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <syslog.h>

#include "file.h"
#include "review.h"

/* The entries of gsa.conf.d, in the order of their names. */
struct drop_ins {
	char **paths;
	int count;
};

static int is_visible(const struct dirent *entry)
{
	return *entry->d_name != '.';
}

static int list_directory(struct drop_ins *files, const char *directory, struct error *error)
{
	struct dirent **entries;
	int count = scandir(directory, &entries, is_visible, alphasort);

	if (count < 0)
		return errno == ENOENT ? 0 : error_set(error, EIO, "%s: %m", directory);
	files->paths = calloc(count + 1, sizeof(*files->paths));
	for (int i = 0; i < count; i++) {
		if (files->paths && asprintf(&files->paths[files->count], "%s/%s", directory,
					     entries[i]->d_name) > 0)
			files->count++;
		free(entries[i]);
	}
	free(entries);
	return files->count == count ? 0 : error_no_memory(error);
}

static int read_drop_in(struct config_draft *draft, const char *path, struct error *error)
{
	if (!fnmatch("*.conf", path, 0))
		return config_read_file(draft, path, error);
	/* Editors and package managers leave copies here. */
	draft_remark(draft, LOG_INFO, (struct origin){ .file = path },
		     "not read, since its name does not end in .conf");
	return 0;
}

static int read_files(struct config_draft *draft, struct drop_ins *files, struct error *error)
{
	const struct config_source *source = draft->source;
	int err = config_read_file(draft, source->path, error);
	char directory[PATH_MAX];

	if (err && !(err == -ENOENT && source->optional))
		return err;
	snprintf(directory, sizeof(directory), "%s.d", source->path);
	err = list_directory(files, directory, error);
	for (int i = 0; !err && i < files->count; i++)
		err = read_drop_in(draft, files->paths[i], error);
	return err;
}

int config_load(struct config *config, const struct config_source *source, struct error *error)
{
	struct config_draft *draft = calloc(1, sizeof(*draft));
	struct drop_ins files = { 0 };
	int err;

	if (!draft)
		return error_no_memory(error);
	draft->source = source;
	config_init(&draft->config);
	err = read_files(draft, &files, error) ?: config_review(draft, error);
	if (!err)
		*config = draft->config;
	while (files.count)
		free(files.paths[--files.count]);
	free(files.paths);
	free(draft);
	return err;
}
