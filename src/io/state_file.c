#include "gsad/io/state_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gsad/io/json.h"
#include "gsad/io/log.h"
#include "gsad/io/replace.h"

#define MAX_SIZE (16 << 20)

static int parse(FILE *file, const struct state_format *format, json_t **state, struct error *error)
{
	json_error_t fault;
	struct stat status;

	if (fstat(fileno(file), &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_SIZE)
		return error_set(error, EINVAL, "it is not a plain file of at most 16 MiB");
	*state = json_loadf(file, JSON_REJECT_DUPLICATES, &fault);
	if (!*state)
		return error_set(error, EINVAL, "line %d: %s", fault.line, fault.text);
	if (strcmp(json_string_at(*state, "format"), format->name) != 0)
		return error_set(error, EINVAL, "its format is not \"%s\"", format->name);
	if (json_integer_at(*state, "version") != format->version)
		return error_set(error, EINVAL, "it is of version %lld, and this gsad reads %d",
				 json_integer_at(*state, "version"), format->version);
	return 0;
}

void state_path(const char *socket_path, const char *name, char path[static PATH_MAX])
{
	const char *directory = getenv("STATE_DIRECTORY");
	int length = PATH_MAX;

	/* systemd separates several by colons. */
	if (directory && *directory)
		length = snprintf(path, PATH_MAX, "%.*s/%s", (int)strcspn(directory, ":"),
				  directory, name);
	else if (socket_path)
		length = snprintf(path, PATH_MAX, "%s.%s", socket_path, name);
	if (length >= PATH_MAX)
		*path = '\0';
}

void state_file_set_aside(const char *path, const struct error *why)
{
	char aside[PATH_MAX + sizeof(".damaged")];

	snprintf(aside, sizeof(aside), "%s.damaged", path);
	if (rename(path, aside))
		log_warning("%s is damaged (%s), and cannot be set aside: %m", path, why->text);
	else
		log_warning("%s is damaged (%s); it is set aside as %s, and gsad learns anew", path,
			    why->text, aside);
}

/* Root may be reading the service's directory, so no link is followed and no FIFO waited for. */
static FILE *open_state(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (!file && errno != ENOENT)
		log_warning("cannot read %s: %m", path);
	if (!file && fd >= 0)
		close(fd);
	return file;
}

bool state_file_load(const char *path, const struct state_format *format,
		     int (*take)(json_t *state, void *context, struct error *error), void *context)
{
	FILE *file = open_state(path);
	json_t *state = NULL;
	struct error error;
	int err;

	if (!file)
		return false;
	err = parse(file, format, &state, &error) ?: take(state, context, &error);
	fclose(file);
	json_decref(state);
	if (err == -EINVAL)
		state_file_set_aside(path, &error);
	else if (err)
		log_warning("cannot read %s: %s", path, error.text);
	return !err;
}

int state_file_save(const char *path, const struct state_format *format, json_t *state,
		    struct error *error)
{
	json_t *whole = json_pack("{s:s, s:i}", "format", format->name, "version", format->version);
	char *text = json_object_update(whole, state) ? NULL : json_dumps(whole, JSON_INDENT(1));
	int err = text ? replace_file(path, text, error) : error_no_memory(error);

	free(text);
	json_decref(whole);
	json_decref(state);
	return err;
}
