/* The table of gsa.conf's keys. A new key is a field in config.h, a row, and a line in gsa.conf. */
#pragma once

#include <stddef.h>

#include "gsad/config/config.h"

#define CONFIG_MAX_OPTIONS 96

enum option_type {
	OPTION_BOOL,
	OPTION_NUMBER,
	OPTION_KEY, /* a number that is never shown */
	OPTION_DURATION,
	OPTION_RATE,
	OPTION_THRESHOLD,
	OPTION_LEVEL,
	OPTION_SERIES,
	OPTION_NAME,
	OPTION_ADDRESS,
	OPTION_PATTERNS,
};

enum option_flag {
	OPTION_PER_PORT = 1 << 0, /* a [port] section may set it; not for text */
	OPTION_RESTART = 1 << 1,  /* a reload cannot change it */
	OPTION_WINDOW = 1 << 2,	  /* a duration that should span [health] Interval */
};

struct config_option {
	const char *section;
	size_t offset; /* in struct config */
	size_t size;
	const char *key;
	const char *preset;
	enum option_type type;
	unsigned int flags;
	uint64_t min;
	uint64_t max;
};

/* In the order of gsa.conf, so a section's rows are together. */
extern const struct config_option config_options[];
extern const size_t config_option_count;

static inline bool option_is_text(const struct config_option *option)
{
	return option->type >= OPTION_NAME;
}

/* Checks @text. Unless the option is text, gives its value. */
int option_parse(const struct config_option *option, const char *text, uint64_t *value,
		 struct error *error);

/* Parses and stores. */
int option_set(const struct config_option *option, struct config *config, const char *text,
	       struct error *error);

/* For options that are not text. */
uint64_t option_load(const struct config_option *option, const void *field);
void option_store(const struct config_option *option, void *field, uint64_t value);
void option_print(const struct config_option *option, uint64_t value, FILE *out);

/* Moves to the next word of a list, and returns its length, or 0 at the end. */
size_t next_in_list(const char **list);

/* A pattern is NAME/NUMBER or NAME, with shell wildcards. @port is NAME/NUMBER. */
bool port_pattern_valid(const char *pattern, size_t length);
bool port_pattern_matches(const char *pattern, size_t length, const char *port);
bool port_patterns_match(const char *patterns, const char *port);

/* The settings of @port, which need not agree with each other. */
void config_overlay(const struct config *config, const char *port, struct config_port *settings);
