#include "gsad/config/config.h"

#include <string.h>

#include "options.h"

#define SECTION(name)                                                              \
	{                                                                          \
		offsetof(struct config, name), offsetof(struct config_port, name), \
			sizeof(((struct config *)NULL)->name)                      \
	}

/* Where the sections of struct config_port come from. */
static const struct {
	size_t from;
	size_t to;
	size_t size;
} port_sections[] = {
	SECTION(gsa), SECTION(sma), SECTION(vendor), SECTION(sa), SECTION(cm), SECTION(health),
};

static const char *field_of(const struct config *config, const struct config_option *option)
{
	return (const char *)config + option->offset;
}

void config_init(struct config *config)
{
	struct error unused;

	memset(config, 0, sizeof(*config));
	for (size_t i = 0; i < config_option_count; i++)
		option_set(&config_options[i], config, config_options[i].preset, &unused);
}

static void print_overrides(const struct config *config, bool with_keys, FILE *out)
{
	const char *port = "";

	for (uint32_t i = 0; i < config->override_count; i++) {
		const struct config_override *override = &config->overrides[i];

		if (!with_keys && config_options[override->option].type == OPTION_KEY)
			continue;
		if (strcmp(port, override->port) != 0)
			fprintf(out, "\n[port %s]\n", override->port);
		port = override->port;
		option_print(&config_options[override->option], override->value, out);
	}
}

static void print_settings(const struct config *config, bool with_keys, FILE *out)
{
	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];
		const char *field = field_of(config, option);

		if (!i || strcmp(option->section, config_options[i - 1].section) != 0)
			fprintf(out, "%s[%s]\n", i ? "\n" : "", option->section);
		if (option_is_text(option))
			fprintf(out, "%s =%s%s\n", option->key, *field ? " " : "", field);
		else if (with_keys || option->type != OPTION_KEY)
			option_print(option, option_load(option, field), out);
	}
	print_overrides(config, with_keys, out);
}

void config_print(const struct config *config, FILE *out)
{
	print_settings(config, true, out);
}

void config_save(const struct config *config, FILE *out)
{
	print_settings(config, false, out);
}

bool config_next_named_port(const struct config *config, size_t *place,
			    char name[static CONFIG_PORT_NAME_SIZE])
{
	const char *word = config->ports.include + *place;
	char port[CONFIG_PORT_NAME_SIZE + sizeof("/1")];

	for (size_t length; (length = next_in_list(&word)); word += length) {
		snprintf(name, CONFIG_PORT_NAME_SIZE, "%.*s", (int)length, word);
		snprintf(port, sizeof(port), "%s%s", name, strchr(name, '/') ? "" : "/1");
		*place = (size_t)(word + length - config->ports.include);
		if (!strpbrk(name, "*?[") && !port_patterns_match(config->ports.exclude, port))
			return true;
	}
	return false;
}

bool config_serves_port(const struct config *config, const char *device, unsigned int number)
{
	char port[CONFIG_PORT_NAME_SIZE];

	snprintf(port, sizeof(port), "%s/%u", device, number);
	return (!*config->ports.include || port_patterns_match(config->ports.include, port)) &&
	       !port_patterns_match(config->ports.exclude, port);
}

static void apply_override(const struct config_override *override, struct config_port *settings)
{
	const struct config_option *option = &config_options[override->option];

	for (size_t i = 0; i < ARRAY_SIZE(port_sections); i++) {
		size_t within = option->offset - port_sections[i].from;

		if (within < port_sections[i].size)
			option_store(option, (char *)settings + port_sections[i].to + within,
				     override->value);
	}
}

void config_overlay(const struct config *config, const char *port, struct config_port *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(port_sections); i++)
		memcpy((char *)settings + port_sections[i].to,
		       (const char *)config + port_sections[i].from, port_sections[i].size);
	for (uint32_t i = 0; i < config->override_count; i++) {
		const struct config_override *override = &config->overrides[i];

		if (port_pattern_matches(override->port, strlen(override->port), port))
			apply_override(override, settings);
	}
}

bool config_watches_from(const struct config *config, const char *port)
{
	return port_patterns_match(config->fabric.port, port);
}

void config_for_port(const struct config *config, const char *device, unsigned int number,
		     struct config_port *port)
{
	struct gsa_settings *gsa = &port->gsa;
	char name[CONFIG_PORT_NAME_SIZE];

	snprintf(name, sizeof(name), "%s/%u", device, number);
	config_overlay(config, name, port);
	/* Each section was checked by itself, but two patterns may meet in this port. */
	gsa->buffers_per_port = MIN(gsa->buffers_per_port, gsa->max_buffers);
	gsa->reserve_per_port = MIN(gsa->reserve_per_port, gsa->buffers_per_port);
}

/* The first override of @option from *@index on, or NULL. */
static const struct config_override *next_override(const struct config *config, size_t option,
						   uint32_t *index)
{
	while (*index < config->override_count) {
		const struct config_override *override = &config->overrides[(*index)++];

		if (override->option == option)
			return override;
	}
	return NULL;
}

static bool option_differs(const struct config *a, const struct config *b, size_t index)
{
	const struct config_option *option = &config_options[index];
	uint32_t in_a = 0, in_b = 0;

	if (memcmp(field_of(a, option), field_of(b, option), option->size) != 0)
		return true;
	for (;;) {
		const struct config_override *x = next_override(a, index, &in_a);
		const struct config_override *y = next_override(b, index, &in_b);

		if (!x || !y)
			return x || y;
		if (x->value != y->value || strcmp(x->port, y->port) != 0)
			return true;
	}
}

/* Appends those overrides of @from that need a restart, or those that do not. */
static void copy_overrides(struct config *to, const struct config *from, uint32_t count,
			   bool restart)
{
	for (uint32_t i = 0; i < count && to->override_count < CONFIG_MAX_OVERRIDES; i++) {
		if (!!(config_options[from->overrides[i].option].flags & OPTION_RESTART) == restart)
			to->overrides[to->override_count++] = from->overrides[i];
	}
}

unsigned int config_update(struct config *running, const struct config *fresh, char *names,
			   size_t size)
{
	uint32_t old_count = running->override_count;
	unsigned int waiting = 0;

	*names = '\0';
	for (size_t i = 0; i < config_option_count; i++) {
		const struct config_option *option = &config_options[i];
		size_t used = strlen(names);

		if (!(option->flags & OPTION_RESTART))
			memcpy((char *)running + option->offset, field_of(fresh, option),
			       option->size);
		else if (option_differs(running, fresh, i))
			snprintf(names + used, size - used, "%s[%s] %s", waiting++ ? ", " : "",
				 option->section, option->key);
	}
	running->by_host = fresh->by_host;
	running->override_count = 0;
	copy_overrides(running, running, old_count, true);
	copy_overrides(running, fresh, fresh->override_count, false);
	return waiting;
}
