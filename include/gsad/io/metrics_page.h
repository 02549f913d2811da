/* Writes Prometheus's text format. A family's samples must follow it, with no other between. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "gsad/util/escape.h"

#define METRICS_MAX_LABEL 255
#define METRICS_VALUE_SIZE (2 * ESCAPED_SIZE(METRICS_MAX_LABEL) + 2)

struct metrics_page {
	FILE *out;
	const char *family;
};

/* @name gets "gsad_" before it. A counter's ends in _total, and any other is a gauge. */
void metrics_family(struct metrics_page *page, const char *name, const char *help);

/* After @value come the labels' names and values, and NULL. Values may be text from the fabric. */
__attribute__((sentinel)) void metrics_sample(const struct metrics_page *page, uint64_t value, ...);

/* For lines that are put together by hand: a label's value in its quotes. Returns its end. */
char *metrics_put_value(char out[static METRICS_VALUE_SIZE], const char *text);

/* A family of one sample, with no labels. */
void metrics_single(struct metrics_page *page, const char *name, const char *help, uint64_t value);

/* A page that is too long to hold, or to write in one turn of the loop. */
struct metrics_source {
	/* Writes the next slice, which may be empty. Returns false after the last. */
	bool (*write)(struct metrics_source *source, struct metrics_page *page);
	void (*close)(struct metrics_source *source);
};
