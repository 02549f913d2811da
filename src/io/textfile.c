#include "gsad/io/textfile.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "gsad/util/escape.h"

#define CHUNK_SIZE 16384
#define ESCAPE '\033'
#define BELL '\a'
#define DOS_END_OF_FILE '\032'

#define SURROGATE_MASK 0xfc00
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00

enum encoding {
	ENCODING_UNKNOWN,
	ENCODING_BYTES,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
};

struct textfile {
	gzFile stream;
	size_t size;
	size_t max_size;
	enum encoding encoding;
	uint16_t high_surrogate; /* its other half may be in the next chunk */
	bool exhausted;
	bool after_return; /* a line feed that follows belongs to the same line ending */
	bool ends_in_line;
	unsigned int line_number;
	char name[512];
	char *next; /* the text that is still to be handed out, which a NUL follows */
	char *end;
	char text[TEXTFILE_MAX_LINE + 2 * CHUNK_SIZE + 1];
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
	gzclose(file->stream);
	free(file);
}

/* Without a byte-order mark, the first character is taken to be ASCII. */
static enum encoding detect_encoding(const uint8_t *bytes, size_t count)
{
	if (count < 2)
		return ENCODING_BYTES;
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return ENCODING_UTF16_LE;
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return ENCODING_UTF16_BE;
	return ENCODING_BYTES;
}

static char *put_utf8(char *out, uint32_t code)
{
	static const uint8_t lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(lead[extra] | code >> 6 * extra);
	while (extra--)
		*out++ = (char)(0x80 | (code >> 6 * extra & 0x3f));
	return out;
}

/* Not iconv: its modules are missing from small images, and a sandbox may not load them. */
static void append_utf16(struct textfile *file, const uint8_t *bytes, size_t count)
{
	bool big = file->encoding == ENCODING_UTF16_BE;

	for (size_t i = 0; i + 1 < count; i += 2) {
		uint16_t unit = (uint16_t)(bytes[i + !big] << 8 | bytes[i + big]);
		uint32_t high = file->high_surrogate;
		uint32_t code = unit;

		file->high_surrogate = (unit & SURROGATE_MASK) == HIGH_SURROGATE ? unit : 0;
		if (high && (unit & SURROGATE_MASK) == LOW_SURROGATE)
			code = 0x10000 + ((high - HIGH_SURROGATE) << 10) + (unit - LOW_SURROGATE);
		if (!file->high_surrogate)
			file->end = put_utf8(file->end, code);
	}
}

/* Returns the number of bytes, which is short only at the end of the file. */
static int read_chunk(struct textfile *file, uint8_t chunk[static CHUNK_SIZE], struct error *error)
{
	int count = gzread(file->stream, chunk, CHUNK_SIZE);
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

static int refill(struct textfile *file, struct error *error)
{
	size_t kept = file->end - file->next;
	uint8_t chunk[CHUNK_SIZE];
	int count = read_chunk(file, chunk, error);

	if (count < 0)
		return count;
	file->exhausted = !count;
	file->size += count;
	if (file->size > file->max_size)
		return error_set(error, EFBIG, "the file is over the size limit of %zu MiB",
				 DIV_ROUND_UP(file->max_size, MEBIBYTE));

	file->next = memmove(file->text, file->next, kept);
	file->end = file->text + kept;
	if (file->encoding == ENCODING_UNKNOWN)
		file->encoding = detect_encoding(chunk, count);
	if (file->encoding == ENCODING_BYTES)
		file->end = mempcpy(file->end, chunk, count);
	else
		append_utf16(file, chunk, count);
	*file->end = '\0';
	return 0;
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
			return error_set(error, EINVAL,
					 "a NUL byte: this is neither text nor gzipped text");
		if (file->next[length] || file->exhausted)
			return (int)length;
		status = refill(file, error);
		if (status)
			return status;
	}
}

/* Colours and cursor movements (ESC [), and window titles (ESC ]). */
static const char *skip_escape_sequence(const char *text)
{
	if (*++text == '[') {
		do
			text++;
		while (*text >= ' ' && *text < '@');
	} else if (*text == ']') {
		while (*text && *text != BELL && *text != ESCAPE)
			text++;
	}
	return text + (*text && *text != ESCAPE);
}

/* Copies one character of @in to *@out in its plain form, and returns what follows it. */
static const char *copy_plainly(const char *in, char **out)
{
	static const struct {
		const char *fancy;
		const char *plain;
	} forms[] = {
		{ "\ufeff", "" },  { "\u200b", "" },   { "\u00a0", " " },
		{ "\u202f", " " }, { "\u201c", "\"" }, { "\u201d", "\"" },
	};

	if (*in == ESCAPE)
		return skip_escape_sequence(in);
	if (*in == DOS_END_OF_FILE)
		return in + 1;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (*in == forms[i].fancy[0] &&
		    !strncmp(in, forms[i].fancy, strlen(forms[i].fancy))) {
			*out = mempcpy(*out, forms[i].plain, strlen(forms[i].plain));
			return in + strlen(forms[i].fancy);
		}
	}
	*(*out)++ = *in;
	return in + 1;
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\f';
}

static char *tidy(char *line)
{
	char *out = line;

	while ((*out >= ' ' && *out <= '~') || *out == '\t')
		out++;
	for (const char *in = out; *in;)
		in = copy_plainly(in, &out);
	while (out > line && is_blank(out[-1]))
		out--;
	*out = '\0';
	while (is_blank(*line))
		line++;
	return line;
}

int textfile_read(struct textfile *file, char **line, struct error *error)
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
	*line = tidy(start);
	return 1;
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
