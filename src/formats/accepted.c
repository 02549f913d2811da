#include "gsad/formats/accepted.h"

#include <stdio.h>

#include "gsad/check/check.h"
#include "gsad/io/textfile.h"
#include "gsad/util/escape.h"

#define MAX_FILE_SIZE (64 * MEBIBYTE)
#define COMMENT_SIZE 512
#define BLANKS " \t"

/* Takes a severity from the start of *@line. Without one, any is accepted. */
static enum severity take_severity(char **line)
{
	size_t length = strcspn(*line, BLANKS);

	for (enum severity severity = SEVERITY_WARNING; severity <= SEVERITY_ERROR; severity++) {
		if (length == strlen(severity_name(severity)) &&
		    !strncmp(*line, severity_name(severity), length)) {
			*line += length + strspn(*line + length, BLANKS);
			return severity;
		}
	}
	return SEVERITY_ERROR;
}

static int read_line(struct accepted *accepted, char *line, struct error *error)
{
	char *key = line + strspn(line, BLANKS);
	enum severity severity = take_severity(&key);
	char *rest = key + strcspn(key, BLANKS "#");
	char follows = rest[strspn(rest, BLANKS)];

	*rest = '\0';
	if (!*key && key == line + strspn(line, BLANKS))
		return 0;
	if ((follows && follows != '#') || !check_exists(key, strcspn(key, "/")))
		return error_set(
			error, EINVAL,
			"expected [warning|error] KEY, where KEY starts with the name of a check");
	if (severity > json_integer_at(accepted->keys, key) &&
	    json_object_set_new_nocheck(accepted->keys, key, json_integer(severity)))
		return error_no_memory(error);
	return 0;
}

int accepted_read(struct accepted *accepted, const char *path, struct error *error)
{
	struct textfile *file;
	char *line;
	int status;

	accepted->keys = json_object();
	status = textfile_open(&file, path, MAX_FILE_SIZE, error);
	if (status)
		return status;
	while ((status = textfile_read(file, &line, error)) > 0) {
		status = read_line(accepted, line, error);
		if (status) {
			textfile_blame(textfile_name(file), textfile_line_number(file), status,
				       error);
			break;
		}
	}
	textfile_close(file);
	return status;
}

void accepted_free(struct accepted *accepted)
{
	json_decref(accepted->keys);
	accepted->keys = NULL;
}

/* The finding's key, as if that subject were its first. A name in it is made one plain word. */
static char *key_at(const struct finding *finding, size_t subject,
		    char key[static FINDING_KEY_SIZE])
{
	struct finding one = *finding;

	if (subject)
		one.subjects.items += subject;
	for (char *next = finding_key(&one, key); *next; next++)
		if (*next <= ' ' || *next > '~' || *next == '#')
			*next = '_';
	return key;
}

/* The start of a key stands for all that begin so. */
static bool accepts_key(const struct accepted *accepted, char *key, enum severity severity)
{
	while (json_integer_at(accepted->keys, key) < severity) {
		char *last = strrchr(key, '/');

		if (!last)
			return false;
		*last = '\0';
	}
	return true;
}

/* A finding that has spread to another place is news. */
static bool accepts(const struct accepted *accepted, const struct finding *finding)
{
	char key[FINDING_KEY_SIZE];

	for (size_t i = 0; i < MAX(finding->subjects.count, 1); i++)
		if (!accepts_key(accepted, key_at(finding, i, key), finding->severity))
			return false;
	return true;
}

size_t accepted_remove(const struct accepted *accepted, struct findings *findings)
{
	size_t count = findings->count;

	findings->count = 0;
	for (size_t i = 0; i < count; i++) {
		if (accepts(accepted, findings->items[i]))
			finding_free(findings->items[i]);
		else
			findings->items[findings->count++] = findings->items[i];
	}
	return count - findings->count;
}

static void print_finding(FILE *out, const struct finding *finding)
{
	char key[FINDING_KEY_SIZE], comment[COMMENT_SIZE];

	fprintf(out, "\n# %s\n", escape_text(comment, sizeof(comment), finding->text, SIZE_MAX));
	for (size_t i = 0; i < MAX(finding->subjects.count, 1); i++)
		fprintf(out, "%s %s\n", severity_name(finding->severity), key_at(finding, i, key));
}

int accepted_append(const char *path, const struct findings *findings, struct error *error)
{
	FILE *out = fopen(path, "ae");

	for (size_t i = 0; out && i < findings->count; i++)
		print_finding(out, findings->items[i]);
	if (!out || (ferror(out) | fclose(out)))
		return error_set(error, EIO, "%s: %m", path);
	return 0;
}
