/* What the headings and settings of one file mean. */
#include "file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>

#include "gsad/util/hostlist.h"
#include "gsad/util/suggest.h"
#include "syntax.h"

#define MAX_FILE_SIZE MEBIBYTE
#define BLANKS " \t"
#define MATCH_SECTION "match"
#define HOSTS_KEY "Hosts"

struct reader {
	struct ini_listener listener;
	struct config_draft draft; /* a copy, since the file may turn out to be for other hosts */
	const char *path;
	struct textfile *file;
	struct error *error;
	const char *section;		  /* NULL before the first, and in a port's */
	char port[CONFIG_PORT_NAME_SIZE]; /* empty outside a port's section */
	bool names_hosts, names_this_host;
};

static struct origin here(struct reader *reader)
{
	return (struct origin){ reader->path, textfile_line_number(reader->file),
				++reader->draft.settings_read };
}

static bool is_in(const struct reader *reader, const char *section)
{
	return reader->section && !strcmp(reader->section, section);
}

static int enter_port(struct reader *reader, const char *port)
{
	if (!port_pattern_valid(port, strlen(port)))
		return error_set(reader->error, EINVAL,
				 "a port's section is named like [port mlx5_0/1]");
	snprintf(reader->port, sizeof(reader->port), "%s", port);
	return 0;
}

static int enter_section(struct ini_listener *listener, char *name)
{
	struct reader *reader = container_of(listener, struct reader, listener);
	struct suggestion closest = { .typed = name };

	reader->section = NULL;
	*reader->port = '\0';
	if (strcspn(name, BLANKS) == strlen("port") && !strncasecmp(name, "port", strlen("port")))
		return enter_port(reader, ini_unquote(name + strlen("port")));

	suggestion_offer(&closest, MATCH_SECTION);
	for (size_t i = 0; i < config_option_count; i++)
		suggestion_offer(&closest, config_options[i].section);
	if (!closest.best)
		return error_set(reader->error, EINVAL, "unknown section [%.80s]", name);
	if (strcasecmp(name, closest.best) != 0)
		return error_set(reader->error, EINVAL,
				 "unknown section [%.80s]; did you mean [%s]?", name, closest.best);
	reader->section = closest.best;
	return 0;
}

/* Gives the closest key and its section, or NULL if none is close. */
static const char *closest_key(const char *typed, const char **section)
{
	struct suggestion closest = { .typed = typed };

	suggestion_offer(&closest, HOSTS_KEY);
	*section = MATCH_SECTION;
	for (size_t i = 0; i < config_option_count; i++) {
		const char *before = closest.best;

		suggestion_offer(&closest, config_options[i].key);
		if (closest.best != before)
			*section = config_options[i].section;
	}
	return closest.best;
}

static int refuse_key(struct reader *reader, const char *key)
{
	const char *section, *closest = closest_key(key, &section);
	struct error *error = reader->error;

	if (closest && !strcasecmp(key, closest))
		return error_set(error, EINVAL, "%s %s in [%s]", closest,
				 *reader->port ? "is the same for all ports, and belongs"
					       : "belongs",
				 section);

	error_format(error, "unknown key \"%.*s\"", (int)MIN(strcspn(key, BLANKS), 80), key);
	if (reader->section)
		error_format(error, "%s in [%s]", error->text, reader->section);
	if (closest && is_in(reader, section))
		error_format(error, "%s; did you mean %s?", error->text, closest);
	else if (closest)
		error_format(error, "%s; did you mean %s, of [%s]?", error->text, closest, section);
	return -EINVAL;
}

/* A later file may change a setting, but one file may not contradict itself. */
static int allow_change(struct reader *reader, size_t index, struct origin earlier)
{
	if (earlier.file != reader->path)
		return 0;
	return error_set(reader->error, EINVAL, "%s has another value on line %u",
			 config_options[index].key, earlier.line);
}

static int set_option(struct reader *reader, size_t index, const char *text)
{
	const struct config_option *option = &config_options[index];
	struct config_draft *draft = &reader->draft;
	const char *field = (const char *)&draft->config + option->offset;
	char before[CONFIG_PATTERNS_SIZE];
	int err;

	memcpy(before, field, option->size);
	err = option_set(option, &draft->config, text, reader->error);
	if (!err && memcmp(before, field, option->size) != 0)
		err = allow_change(reader, index, draft->option_origins[index]);
	draft->option_origins[index] = here(reader);
	return err;
}

static void remove_override(struct config_draft *draft, uint32_t place)
{
	for (draft->config.override_count--; place < draft->config.override_count; place++) {
		draft->config.overrides[place] = draft->config.overrides[place + 1];
		draft->override_origins[place] = draft->override_origins[place + 1];
	}
}

/* Takes out what the same pattern has said of the option before. */
static int replace_override(struct reader *reader, const struct config_override *override)
{
	struct config_draft *draft = &reader->draft;

	for (uint32_t i = 0; i < draft->config.override_count; i++) {
		const struct config_override *earlier = &draft->config.overrides[i];

		if (earlier->option != override->option ||
		    strcasecmp(earlier->port, override->port) != 0)
			continue;
		if (earlier->value != override->value &&
		    allow_change(reader, override->option, draft->override_origins[i]))
			return -EINVAL;
		remove_override(draft, i);
		break;
	}
	return 0;
}

static int add_override(struct reader *reader, size_t index, const char *text)
{
	struct config_override override = { .option = (uint32_t)index };
	struct config *config = &reader->draft.config;
	int err = option_parse(&config_options[index], text, &override.value, reader->error);

	snprintf(override.port, sizeof(override.port), "%s", reader->port);
	err = err ?: replace_override(reader, &override);
	if (err)
		return err;
	if (config->override_count == CONFIG_MAX_OVERRIDES)
		return error_set(
			reader->error, E2BIG,
			"over the limit of %d settings in port sections; use patterns such as [port mlx5_*/1]",
			CONFIG_MAX_OVERRIDES);
	reader->draft.override_origins[config->override_count] = here(reader);
	config->overrides[config->override_count++] = override;
	return 0;
}

/* A pattern without a domain fits a host in any. */
static int match_host(void *context, const char *pattern)
{
	struct reader *reader = context;
	const char *host = reader->draft.source->host;
	char name[HOSTLIST_MAX_NAME + 1];

	if (!host)
		return 0;
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(host, strchr(pattern, '.') ? "" : "."),
		 host);
	reader->names_this_host |= !fnmatch(pattern, name, FNM_CASEFOLD);
	return 0;
}

/* A counter's threshold goes by any of that counter's names. */
static const char *usual_name(const char *key)
{
	enum counter counter;

	if (counter_find(key, &counter))
		return key;
	return counter == COUNTER_LINK_DOWNED ? "FlapCount" : counter_name(counter);
}

static int take_setting(struct ini_listener *listener, const char *key, char *value)
{
	struct reader *reader = container_of(listener, struct reader, listener);

	if (is_in(reader, MATCH_SECTION) && !strcasecmp(key, HOSTS_KEY)) {
		reader->names_hosts = true;
		return hostlist_expand(value, match_host, reader, reader->error);
	}
	key = usual_name(key);
	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];

		if (strcasecmp(key, option->key) != 0)
			continue;
		if (*reader->port && option->flags & OPTION_PER_PORT)
			return add_override(reader, i, value);
		if (is_in(reader, option->section))
			return set_option(reader, i, value);
	}
	return refuse_key(reader, key);
}

static void note_prompt(struct ini_listener *listener)
{
	struct reader *reader = container_of(listener, struct reader, listener);

	draft_remark(&reader->draft, LOG_WARNING, here(reader), "skipped, as a shell's prompt");
}

static void adopt(struct config_draft *draft, const struct reader *reader)
{
	const struct origin file = { .file = reader->path };

	if (reader->names_hosts && !reader->names_this_host) {
		draft_remark(draft, LOG_INFO, file, "for other hosts");
	} else {
		*draft = reader->draft;
		if (reader->path != draft->source->path)
			draft_remark(draft, LOG_INFO, file, "in force");
	}
	draft->config.by_host |= reader->names_hosts;
}

int config_read_file(struct config_draft *draft, const char *path, struct error *error)
{
	struct reader *reader = calloc(1, sizeof(*reader));
	int err;

	if (!reader)
		return error_no_memory(error);
	reader->listener = (struct ini_listener){ enter_section, take_setting, note_prompt };
	reader->draft = *draft;
	reader->path = path;
	reader->error = error;
	err = textfile_open(&reader->file, path, MAX_FILE_SIZE, error);
	if (!err) {
		err = ini_read(reader->file, &reader->listener, error);
		textfile_close(reader->file);
	}
	if (!err)
		adopt(draft, reader);
	free(reader);
	return err;
}
