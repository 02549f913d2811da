#include "gsad/watch/event_file.h"

#include <event2/buffer.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "gsad/io/log.h"

#define FORMAT "gsad-fabric-events"
#define VERSION 1
#define BLOCK_SIZE (16 << 10)

static off_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_size;
}

static void close_all(int fds[static EVENT_FILES])
{
	for (size_t i = 0; i < EVENT_FILES; i++) {
		if (fds[i] >= 0)
			close(fds[i]);
		fds[i] = -1;
	}
}

/* A file whose first line is damaged is still ours, for the sake of the others. */
static bool is_foreign(int fd)
{
	char line[256];
	ssize_t length = pread(fd, line, sizeof(line), 0);
	json_t *head = json_loadb(line, (size_t)MAX(length, 0), JSON_DISABLE_EOF_CHECK, NULL);
	bool foreign = json_object_get(head, "format") &&
		       (strcmp(json_string_at(head, "format"), FORMAT) != 0 ||
			json_integer_at(head, "version") != VERSION);

	json_decref(head);
	return foreign;
}

static int set_aside(const char *path)
{
	char aside[PATH_MAX + sizeof(".other")];

	snprintf(aside, sizeof(aside), "%s.other", path);
	if (rename(path, aside))
		return -errno;
	log_warning("%s is not of version %d, which this gsad reads; it is set aside as %s", path,
		    VERSION, aside);
	return 0;
}

/* Returns the descriptor or a negative errno. No link is followed, and no FIFO waited for. */
static int open_path(const char *path, int flags)
{
	int fd = *path ? open(path, flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, DEFFILEMODE)
		       : memfd_create(EVENT_FILE_NAME, MFD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int open_ours(const char *path, int flags)
{
	int fd = open_path(path, flags);

	if (fd < 0 || !is_foreign(fd))
		return fd;
	close(fd);
	return set_aside(path) ?: open_path(path, flags);
}

static int open_newer(struct event_file *file)
{
	int fd = open_ours(file->paths[EVENTS_NEWER], O_RDWR | O_CREAT | O_APPEND);

	file->fds[EVENTS_NEWER] = MAX(fd, -1);
	return MIN(fd, 0);
}

static int open_in(struct event_file *file, const char *directory)
{
	int fd;

	for (size_t i = 0; i < EVENT_FILES; i++)
		if (snprintf(file->paths[i], PATH_MAX, "%s/" EVENT_FILE_NAME "%s", directory,
			     i == EVENTS_OLDER ? ".1" : "") >= PATH_MAX)
			return -ENAMETOOLONG;
	fd = open_ours(file->paths[EVENTS_OLDER], O_RDONLY);
	file->fds[EVENTS_OLDER] = MAX(fd, -1);
	return open_newer(file);
}

int event_file_open(struct event_file *file, const char *directory, struct error *error)
{
	int err;

	*file = (struct event_file){ .fds = { -1, -1 }, .limit = EVENT_FILE_SIZE };
	err = directory ? open_in(file, directory) : 0;
	if (!err)
		return 0;
	*file->paths[EVENTS_NEWER] = '\0';
	return error_set(error, -err, "cannot open %s/" EVENT_FILE_NAME ": %s", directory,
			 strerror(-err));
}

void event_file_close(struct event_file *file)
{
	close_all(file->fds);
}

static int rotate(struct event_file *file)
{
	if (*file->paths[EVENTS_NEWER] &&
	    rename(file->paths[EVENTS_NEWER], file->paths[EVENTS_OLDER]) && errno != ENOENT)
		return -errno;
	if (file->fds[EVENTS_OLDER] >= 0)
		close(file->fds[EVENTS_OLDER]);
	file->fds[EVENTS_OLDER] = file->fds[EVENTS_NEWER];
	return open_newer(file);
}

/* The heading of an empty file, or the end of a line that a crash or a full disk cut short. */
static int write_preface(int fd)
{
	off_t size = size_of(fd);
	char last;

	if (!size)
		return dprintf(fd, "{\"format\":\"" FORMAT "\",\"version\":%d}\n", VERSION);
	return pread(fd, &last, 1, size - 1) == 1 && last == '\n' ? 0 : dprintf(fd, "\n");
}

static int append_line(struct event_file *file, const char *line)
{
	const int *fd = &file->fds[EVENTS_NEWER];
	size_t length = strlen(line);
	int err = *fd < 0 ? open_newer(file) : 0;

	if (length >= EVENT_MAX_LINE)
		return -E2BIG;
	if (!err && size_of(*fd) + (off_t)length + 2 > file->limit)
		err = rotate(file);
	if (!err && (write_preface(*fd) < 0 || dprintf(*fd, "%s\n", line) < 0))
		err = -errno;
	return err;
}

int event_file_append(struct event_file *file, const json_t *event, struct error *error)
{
	char *line = json_dumps(event, JSON_COMPACT);
	int err = line ? append_line(file, line) : -ENOMEM;

	free(line);
	return err ? error_set(error, -err, "cannot add to " EVENT_FILE_NAME ": %s", strerror(-err))
		   : 0;
}

int event_reader_open(struct event_reader *reader, const struct event_file *file)
{
	*reader = (struct event_reader){ .fds = { -1, -1 }, .text = evbuffer_new() };
	for (size_t i = 0; i < EVENT_FILES; i++) {
		if (file->fds[i] < 0)
			continue;
		reader->fds[i] = fcntl(file->fds[i], F_DUPFD_CLOEXEC, 0);
		if (reader->fds[i] < 0)
			return -errno;
		reader->ends[i] = size_of(reader->fds[i]);
	}
	return reader->text ? 0 : -ENOMEM;
}

void event_reader_close(struct event_reader *reader)
{
	close_all(reader->fds);
	if (reader->text)
		evbuffer_free(reader->text);
}

/* Adds blocks to the text until one has the end of a line. Returns false after the last file. */
static bool read_more(struct event_reader *reader)
{
	char block[BLOCK_SIZE];

	while (reader->current < EVENT_FILES) {
		off_t left = reader->ends[reader->current] - reader->offset;
		ssize_t size = pread(reader->fds[reader->current], block,
				     (size_t)MIN(left, BLOCK_SIZE), reader->offset);

		if (size <= 0) {
			reader->current++;
			reader->offset = 0;
			return !evbuffer_add(reader->text, "\n", 1);
		}
		if (evbuffer_get_length(reader->text) > EVENT_MAX_LINE)
			evbuffer_drain(reader->text, SIZE_MAX);
		reader->offset += size;
		if (evbuffer_add(reader->text, block, (size_t)size))
			return false;
		if (memchr(block, '\n', (size_t)size))
			return true;
	}
	return false;
}

static bool is_event(const json_t *value)
{
	return *json_string_at(value, "time") && *json_string_at(value, "event") &&
	       json_is_array(json_object_get(value, "nodes"));
}

/* A power cut may leave zeros before the line that follows it, and an editor a byte-order mark. */
static json_t *parse(const char *line, size_t length)
{
	const char *start = memchr(line, '{', length);

	return start ? json_loadb(start, length - (size_t)(start - line), 0, NULL) : NULL;
}

json_t *event_reader_next(struct event_reader *reader)
{
	for (;;) {
		size_t length = 0;
		char *line = evbuffer_readln(reader->text, &length, EVBUFFER_EOL_LF);
		json_t *value = line ? parse(line, length) : NULL;

		if (!line && !read_more(reader))
			return NULL;
		free(line);
		if (is_event(value))
			return value;
		reader->damaged += length && !json_object_get(value, "format");
		json_decref(value);
	}
}
