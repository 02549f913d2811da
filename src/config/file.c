/* Loads gsa.conf. */
#include "options.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/io/textfile.h"

#define MAX_FILE_SIZE MEBIBYTE
#define MAX_SUGGESTED 32 /* longer than any key or section */
#define BLANKS " \t"

struct loader {
	struct config config;
	struct textfile *file;
	struct error *error;
	int status;
	const char *section;		  /* NULL before the first, and in a port's */
	char port[CONFIG_PORT_NAME_SIZE]; /* empty outside a port's section */
	unsigned int option_lines[CONFIG_MAX_OPTIONS];
	unsigned int override_lines[CONFIG_MAX_OVERRIDES];
};

/* Edits that turn @typed into @known, ignoring case. */
static size_t edit_distance(const char *typed, const char *known)
{
	size_t length = strnlen(known, MAX_SUGGESTED);
	size_t row[MAX_SUGGESTED + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *typed; typed++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replace = diagonal + !!strncasecmp(typed, &known[j - 1], 1);

			diagonal = row[j];
			row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

/* The option whose key, or else section, is closest to @typed; NULL if none is close. */
static const struct config_option *closest_option(const char *typed, bool by_key)
{
	const struct config_option *closest = NULL;
	size_t least = MAX(strnlen(typed, MAX_SUGGESTED) / 3, 2) + 1;

	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];
		size_t distance = edit_distance(typed, by_key ? option->key : option->section);

		if (distance < least) {
			least = distance;
			closest = option;
		}
	}
	return closest;
}

static char *trim(char *text)
{
	char *end = text + strlen(text);

	while (end > text && isblank((unsigned char)end[-1]))
		*--end = '\0';
	return text + strspn(text, BLANKS);
}

static char *unquote(char *text)
{
	size_t length = strlen(text);

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return trim(text + 1);
}

static int enter_port(struct loader *loader, const char *port)
{
	if (!port_pattern_valid(port, strlen(port)))
		return error_set(loader->error, EINVAL,
				 "a port's section is named like [port mlx5_0/1]");
	snprintf(loader->port, sizeof(loader->port), "%s", port);
	return 0;
}

/* inih would cut a long name short, and hide an empty section or text after the bracket. */
static int enter_section(struct loader *loader, char *heading)
{
	char *last = heading + strlen(heading) - 1;
	const struct config_option *closest;
	char *name;

	if (*last != ']')
		return error_set(loader->error, EINVAL, "a section's heading must end with ]");
	*last = '\0';
	name = trim(heading + 1);
	loader->section = NULL;
	*loader->port = '\0';
	if (strcspn(name, BLANKS) == strlen("port") && !strncasecmp(name, "port", strlen("port")))
		return enter_port(loader, unquote(trim(name + strlen("port"))));

	closest = closest_option(name, false);
	if (!closest)
		return error_set(loader->error, EINVAL, "unknown section [%.80s]", name);
	if (strcasecmp(name, closest->section) != 0)
		return error_set(loader->error, EINVAL, "unknown section [%s]; did you mean [%s]?",
				 name, closest->section);
	loader->section = closest->section;
	return 0;
}

/* What a copy from a terminal brings along: "me@host:~$ cat gsa.conf", "PS C:\> type gsa.conf". */
static bool is_prompt(const char *line)
{
	size_t length = strcspn(line, "$#%>=;");
	const char *mark = line + length;

	if (!*mark || strchr("=;", *mark) || (mark[1] && mark[1] != ' '))
		return false;
	return *mark == '$' || strcspn(line, "@~\\") < length || !strncmp(line, "PS ", 3) ||
	       !strncmp(line, "bash-", 5) || !strncmp(line, "sh-", 3);
}

static int fail_here(struct loader *loader, int status)
{
	return textfile_blame(textfile_name(loader->file), textfile_line_number(loader->file),
			      status, loader->error);
}

/* Hands inih the settings alone, with no indentation, which it would take for a continuation. */
static char *read_line(char *buffer, int size, void *context)
{
	struct loader *loader = context;
	char *line;
	int status;

	while ((status = textfile_read(loader->file, &line, loader->error)) > 0) {
		if (is_prompt(line))
			continue;
		line[strcspn(line, "#;")] = '\0';
		line = trim(line);
		if (*line != '[') {
			snprintf(buffer, size, "%s", line);
			return buffer;
		}
		status = enter_section(loader, line);
		if (status) {
			fail_here(loader, status);
			break;
		}
	}
	loader->status = status;
	return NULL;
}

static int refuse_key(struct loader *loader, const char *key)
{
	const struct config_option *closest = closest_option(key, true);
	struct error *error = loader->error;

	if (closest && !strcasecmp(key, closest->key))
		return error_set(error, EINVAL, "%s %s in [%s]", closest->key,
				 *loader->port ? "is the same for all ports, and belongs"
					       : "belongs",
				 closest->section);

	error_format(error, "unknown key \"%.*s\"", (int)MIN(strcspn(key, BLANKS), 80), key);
	if (loader->section)
		error_format(error, "%s in [%s]", error->text, loader->section);
	if (closest && loader->section && !strcmp(loader->section, closest->section))
		error_format(error, "%s; did you mean %s?", error->text, closest->key);
	else if (closest)
		error_format(error, "%s; did you mean %s, of [%s]?", error->text, closest->key,
			     closest->section);
	return -EINVAL;
}

static int refuse_second_value(struct loader *loader, size_t index, unsigned int first_line)
{
	return error_set(loader->error, EINVAL, "%s has another value on line %u",
			 config_options[index].key, first_line);
}

static int set_option(struct loader *loader, size_t index, const char *text)
{
	const struct config_option *option = &config_options[index];
	const char *field = (const char *)&loader->config + option->offset;
	char before[CONFIG_PATTERNS_SIZE];
	int status;

	memcpy(before, field, option->size);
	status = option_set(option, &loader->config, text, loader->error);
	if (status)
		return status;
	if (loader->option_lines[index] && memcmp(before, field, option->size) != 0)
		return refuse_second_value(loader, index, loader->option_lines[index]);
	loader->option_lines[index] = textfile_line_number(loader->file);
	return 0;
}

static int add_override(struct loader *loader, size_t index, const char *text)
{
	struct config_override override = { .option = (uint32_t)index };
	struct config *config = &loader->config;
	int status = option_parse(&config_options[index], text, &override.value, loader->error);

	if (status)
		return status;
	for (uint32_t i = 0; i < config->override_count; i++) {
		const struct config_override *earlier = &config->overrides[i];

		if (earlier->option == index && earlier->value != override.value &&
		    !strcasecmp(earlier->port, loader->port))
			return refuse_second_value(loader, index, loader->override_lines[i]);
	}
	if (config->override_count == CONFIG_MAX_OVERRIDES)
		return error_set(
			loader->error, E2BIG,
			"over the limit of %d settings in port sections; use patterns such as [port mlx5_*/1]",
			CONFIG_MAX_OVERRIDES);
	snprintf(override.port, sizeof(override.port), "%s", loader->port);
	loader->override_lines[config->override_count] = textfile_line_number(loader->file);
	config->overrides[config->override_count++] = override;
	return 0;
}

static int apply_setting(struct loader *loader, const char *key, const char *text)
{
	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];

		if (strcasecmp(key, option->key) != 0)
			continue;
		if (*loader->port && option->flags & OPTION_PER_PORT)
			return add_override(loader, i, text);
		if (loader->section && !strcmp(loader->section, option->section))
			return set_option(loader, i, text);
	}
	return refuse_key(loader, key);
}

static int on_setting(void *context, const char *section UNUSED, const char *key, const char *value)
{
	struct loader *loader = context;
	char *text = strdup(value);
	int status =
		text ? apply_setting(loader, key, unquote(text)) : error_no_memory(loader->error);

	free(text);
	if (status)
		loader->status = fail_here(loader, status);
	return !status;
}

static int parse(struct loader *loader)
{
	int result;

	ini_max_line = TEXTFILE_MAX_LINE + sizeof("\r\n");
	ini_stop_on_first_error = true;
	result = ini_parse_stream(read_line, loader, on_setting, loader);
	if (loader->status || !result)
		return loader->status;
	if (result < 0)
		return error_no_memory(loader->error);
	/* The line is not quoted, since it may hold a key. */
	return fail_here(loader, error_set(loader->error, EINVAL,
					   "expected \"Key = value\", a [section] or a # comment"));
}

/* The later of the lines that set two fields of struct gsa_settings. */
static unsigned int later_line(const struct loader *loader, size_t a, size_t b)
{
	unsigned int line = 0;

	for (size_t i = 0; i < config_option_count; i++) {
		size_t offset = config_options[i].offset - offsetof(struct config, gsa);

		if (offset == a || offset == b)
			line = MAX(line, loader->option_lines[i]);
	}
	return line;
}

/* @line is 0 for [gsa] itself. */
static int check_buffers(struct loader *loader, const struct gsa_settings *gsa, unsigned int line)
{
	size_t other;

	if (gsa->reserve_per_port > gsa->buffers_per_port) {
		other = offsetof(struct gsa_settings, reserve_per_port);
		error_format(loader->error,
			     "MinBuffersToPostPerPort (%u) exceeds PreAllocRecvBuffersPerPort (%u)",
			     gsa->reserve_per_port, gsa->buffers_per_port);
	} else if (gsa->buffers_per_port > gsa->max_buffers) {
		other = offsetof(struct gsa_settings, max_buffers);
		error_format(loader->error,
			     "PreAllocRecvBuffersPerPort (%u) exceeds MaxRecvBuffers (%u)",
			     gsa->buffers_per_port, gsa->max_buffers);
	} else {
		return 0;
	}
	if (!line)
		line = later_line(loader, other, offsetof(struct gsa_settings, buffers_per_port));
	return textfile_blame(textfile_name(loader->file), line, -EINVAL, loader->error);
}

static int check(struct loader *loader)
{
	const struct config *config = &loader->config;
	int status = check_buffers(loader, &config->gsa, 0);

	for (uint32_t i = config->override_count; !status && i--;) {
		size_t offset = config_options[config->overrides[i].option].offset;
		struct config_port settings;

		if (offset != offsetof(struct config, gsa.reserve_per_port) &&
		    offset != offsetof(struct config, gsa.buffers_per_port))
			continue;
		config_overlay(config, config->overrides[i].port, &settings);
		status = check_buffers(loader, &settings.gsa, loader->override_lines[i]);
	}
	return status;
}

int config_load(struct config *config, const char *path, struct error *error)
{
	struct loader *loader = calloc(1, sizeof(*loader));
	int status;

	if (!loader)
		return error_no_memory(error);
	loader->error = error;
	config_init(&loader->config);
	status = textfile_open(&loader->file, path, MAX_FILE_SIZE, error);
	if (status)
		goto out;
	status = parse(loader);
	if (!status)
		status = check(loader);
	if (!status)
		*config = loader->config;
	textfile_close(loader->file);
out:
	free(loader);
	return status;
}
