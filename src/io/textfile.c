#include "gsad/io/textfile.h"

#include <fcntl.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "gsad/util/escape.h"

#define CHUNK_SIZE 16384
#define UTF8_MARK "\ufeff"

struct textfile {
	gzFile stream;
	size_t size;
	size_t max_size;
	bool utf16;
	iconv_t converter;
	bool exhausted;
	bool after_return; /* a line feed that follows belongs to the same line ending */
	bool ends_in_line;
	bool unread;
	unsigned int line_number;
	char *line;
	char name[512];
	char *next; /* the text that is still to be handed out, which a NUL follows */
	char *end;
	char text[TEXTFILE_MAX_LINE + 2 * CHUNK_SIZE + 1];
	size_t raw_count; /* bytes that are read, and not yet text */
	char raw[CHUNK_SIZE];
};

int textfile_blame(const char *name, unsigned int line, int status, struct error *error)
{
	struct error raw;

	error_format(&raw, "%s:%u: %s", name, line, error->text);
	escape_text(error->text, sizeof(error->text), raw.text, sizeof(raw.text));
	return status;
}

static int open_stream(struct textfile *file, const char *path, struct error *error)
{
	int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC)
					: fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	int cause = errno;

	if (fd < 0)
		return error_set(error, cause, "%s: %s", file->name, strerror(cause));
	file->stream = gzdopen(fd, "r");
	if (!file->stream) {
		close(fd);
		return error_no_memory(error);
	}
	return 0;
}

int textfile_open(struct textfile **opened, const char *path, size_t max_size, struct error *error)
{
	const char *name = strcmp(path, "-") != 0 ? path : "standard input";
	struct textfile *file = calloc(1, sizeof(*file));
	int status;

	if (!file)
		return error_no_memory(error);
	escape_text(file->name, sizeof(file->name), name, strlen(name));
	file->max_size = max_size;
	file->next = file->end = file->text;
	status = open_stream(file, path, error);
	if (status) {
		free(file);
		return status;
	}
	*opened = file;
	return 0;
}

void textfile_close(struct textfile *file)
{
	if (file->utf16)
		iconv_close(file->converter);
	gzclose(file->stream);
	free(file);
}

/* Returns the number of bytes, which is short only at the end of the file. */
static int read_chunk(struct textfile *file, struct error *error)
{
	int count = gzread(file->stream, file->raw + file->raw_count,
			   (unsigned int)(CHUNK_SIZE - file->raw_count));
	int cause = errno;
	int state;

	if (count > 0)
		return count;
	gzerror(file->stream, &state);
	switch (state) {
	case Z_OK:
		return 0;
	case Z_ERRNO:
		return error_set(error, cause, "%s", strerror(cause));
	case Z_MEM_ERROR:
		return error_no_memory(error);
	case Z_BUF_ERROR:
		return error_set(error, EINVAL, "the gzipped file is truncated");
	default:
		return error_set(error, EINVAL, "the gzipped file is damaged");
	}
}

/* Windows starts UTF-16 with a byte-order mark, from which iconv takes the order. */
static int heed_mark(struct textfile *file, struct error *error)
{
	if (memcmp(file->raw, "\xff\xfe", 2) != 0 && memcmp(file->raw, "\xfe\xff", 2) != 0)
		return 0;
	file->converter = iconv_open("UTF-8", "UTF-16");
	file->utf16 = (intptr_t)file->converter != -1;
	return file->utf16 ? 0 : error_set(error, ENOTSUP, "iconv cannot convert UTF-16 here: %m");
}

/* What stops iconv stays in file->raw: half a character, or a fault for the line that has it. */
static int convert(struct textfile *file, bool at_end, struct error *error)
{
	size_t room = file->text + sizeof(file->text) - 1 - file->end;
	char *in = file->raw;

	if (iconv(file->converter, &in, &file->raw_count, &file->end, &room) == (size_t)-1 &&
	    in == file->raw && (errno == EILSEQ || at_end))
		return error_set(error, EINVAL, "the file starts as UTF-16, but %s",
				 errno == EILSEQ ? "this line is not" : "ends within a character");
	memmove(file->raw, in, file->raw_count);
	return 0;
}

static int refill(struct textfile *file, struct error *error)
{
	size_t kept = file->end - file->next;
	int count = read_chunk(file, error);
	int status = count > 0 && !file->size ? heed_mark(file, error) : 0;

	if (count < 0 || status)
		return status ? status : count;
	file->exhausted = !count && !file->raw_count;
	file->size += count;
	if (file->size > file->max_size)
		return error_set(error, EFBIG, "the file is over the size limit of %zu MiB",
				 DIV_ROUND_UP(file->max_size, MEBIBYTE));

	file->next = memmove(file->text, file->next, kept);
	file->end = file->text + kept;
	if (file->utf16) {
		file->raw_count += count;
		status = convert(file, !count, error);
	} else {
		file->end = mempcpy(file->end, file->raw, count);
	}
	*file->end = '\0';
	return status;
}

/* Some terminal logs end their lines with CR CR LF. */
static void skip_rest_of_ending(struct textfile *file)
{
	while (file->after_return && file->next < file->end) {
		char c = *file->next;

		file->next += c == '\r' || c == '\n';
		file->after_return = c == '\r';
	}
}

/* Returns the length of the line at file->next, once all of it is there. */
static int buffer_line(struct textfile *file, struct error *error)
{
	for (;;) {
		size_t length;
		int status;

		skip_rest_of_ending(file);
		length = strcspn(file->next, "\r\n");
		if (length > TEXTFILE_MAX_LINE)
			return error_set(error, EFBIG,
					 "the line is over the length limit of %d bytes",
					 TEXTFILE_MAX_LINE);
		if (file->next + length < file->end && !file->next[length])
			return error_set(
				error, EINVAL,
				"a NUL byte: this is not text, or it is UTF-16 without a byte-order mark; save it as UTF-8");
		if (file->next[length] || file->exhausted)
			return (int)length;
		status = refill(file, error);
		if (status)
			return status;
	}
}

static int next_line(struct textfile *file, struct error *error)
{
	int length = buffer_line(file, error);
	char *start = file->next;

	if (length < 0)
		return textfile_blame(file->name, file->line_number + 1, length, error);
	if (start == file->end)
		return 0;
	file->line_number++;
	file->after_return = start[length] == '\r';
	file->ends_in_line = !start[length];
	file->next += length + !file->ends_in_line;
	start[length] = '\0';
	if (file->line_number == 1 && !strncmp(start, UTF8_MARK, strlen(UTF8_MARK)))
		start += strlen(UTF8_MARK);
	file->line = start;
	return 1;
}

int textfile_read(struct textfile *file, char **line, struct error *error)
{
	int status = file->unread ? 1 : next_line(file, error);

	file->unread = false;
	*line = file->line;
	return status;
}

void textfile_unread(struct textfile *file)
{
	file->unread = true;
}

void textfile_set_limit(struct textfile *file, size_t max_size)
{
	file->max_size = max_size;
}

const char *textfile_name(const struct textfile *file)
{
	return file->name;
}

unsigned int textfile_line_number(const struct textfile *file)
{
	return file->line_number;
}

bool textfile_ends_in_line(const struct textfile *file)
{
	return file->ends_in_line;
}

size_t textfile_size(const struct textfile *file)
{
	return file->size;
}
