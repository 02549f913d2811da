/*
 * Reads text a line at a time and in constant memory: gzipped or not, and with any line ending.
 * A file with UTF-16's byte-order mark is converted to UTF-8. Other bytes come as they are.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "gsad/util/error.h"

#define TEXTFILE_MAX_LINE 65536
#define MEBIBYTE ((size_t)1 << 20)

struct textfile;

/* "-" is standard input. @max_size counts unpacked bytes, and is whole mebibytes. */
int textfile_open(struct textfile **opened, const char *path, size_t max_size, struct error *error);
void textfile_close(struct textfile *file);

/*
 * Returns 1 and the next line, which the caller may change and use until the next call;
 * 0 at the end; or a negative errno, with "file:line: cause".
 */
int textfile_read(struct textfile *file, char **line, struct error *error);

/* Makes the next read give the same line again. */
void textfile_unread(struct textfile *file);

void textfile_set_limit(struct textfile *file, size_t max_size);

/* The path, fit for a message. */
const char *textfile_name(const struct textfile *file);

/* Of the line last read, from 1. */
unsigned int textfile_line_number(const struct textfile *file);

/* Whether the file ends within the line last read, as one that was cut short does. */
bool textfile_ends_in_line(const struct textfile *file);

/* The unpacked bytes read so far. */
size_t textfile_size(const struct textfile *file);

/* Puts "file:line: " before the text of @error, escapes it, and returns @status. */
int textfile_blame(const char *name, unsigned int line, int status, struct error *error);
