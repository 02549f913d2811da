/* A scenario: gsactl commands, each after a delay. docs/scenarios.md has the format. */
#pragma once

#include "commands.h"

#define SCENARIO_VERSION 1
#define SCENARIO_MAX_STEPS 10000

struct scenario_step {
	unsigned int number; /* of its line */
	uint64_t delay;
	struct cli_line line; /* with no command if the step is only a pause */
	char *text, **argv;   /* what `line` points into */
};

/* Set the first two, and zero the rest. */
struct scenario {
	const char *name;   /* for messages */
	const char *socket; /* for every command; NULL for the default */
	struct scenario_step *steps;
	size_t count;
};

/* Takes one line of text. A mistake is given as "name:number: cause". */
int scenario_add(struct scenario *scenario, unsigned int number, const char *text,
		 struct error *error);
void scenario_free(struct scenario *scenario);

/* These return the exit status. The first has gsad check every name and value. */
int scenario_check(const struct scenario *scenario);
int scenario_play(const struct scenario *scenario);
