/* A gsactl subcommand is a row in main.c. */
#pragma once

#include <stdbool.h>

#include "gsad/io/json.h"
#include "gsad/util/error.h"

#define EXIT_USAGE 2

struct subcommand;

struct invocation {
	const struct subcommand *subcommand;
	int argc;    /* as for getopt: argv[0] is the subcommand's last word */
	char **argv; /* without --json and --socket */
	bool json;
};

struct subcommand {
	const char *name; /* one or two words; also the daemon's command */
	const char *arguments;
	const char *help;
	/* With no run(), the words go to the daemon as they are, and print() gets the result. */
	int min_arguments, max_arguments;
	void (*print)(const json_t *result);
	int (*run)(const struct invocation *invocation); /* returns the exit status */
	bool fault; /* changes the subnet, so it ends only once the sysfs trees show that */
};

/* Shows how the subcommand is used, and returns EXIT_USAGE. */
int refuse_usage(const struct invocation *invocation);

/* A request for the daemon's command @name, with these words as its arguments. */
json_t *request_create(const char *name, int count, char *const *words);

/* Connects and sends @request, which it takes. Returns the descriptor, or -1 after saying why. */
int client_request(json_t *request);

/*
 * Takes @request and waits for its result, which the caller frees. @on_item, if any, gets each item
 * before that and returns whether to go on; if not, the result is null. NULL after saying why.
 */
json_t *client_call(json_t *request, bool (*on_item)(const json_t *item, void *context),
		    void *context);

/* The same for a call whose result is of no interest. False after saying why. */
bool client_do(json_t *request);

/* "a,b" as an array of strings. @list may be NULL. */
json_t *split_list(const char *list);

/* Makes the call and prints the result. Returns the exit status. */
int call_and_print(const struct invocation *invocation, json_t *request);

/* Indented for a result; on one line for an item of a stream. */
void print_json(const json_t *value);
void print_json_line(const json_t *value);

struct column {
	const char *heading;
	const char *key; /* "peer.node" looks inside a member */
};

/* An array of objects, aligned. @columns ends with a zeroed one. */
void print_table(const json_t *rows, const struct column *columns);

void print_pool(const json_t *pool);
void print_status(const json_t *status);
void print_stats(const json_t *stats);
void print_reload(const json_t *result);
void print_nodes(const json_t *nodes);
void print_ports(const json_t *ports);
void print_faults(const json_t *faults);

int run_exec(const struct invocation *invocation);
int run_sysfs(const struct invocation *invocation);
int run_health(const struct invocation *invocation);
int run_capture(const struct invocation *invocation);
int run_trace(const struct invocation *invocation);
int run_top(const struct invocation *invocation);
int run_flap(const struct invocation *invocation);
int run_events(const struct invocation *invocation);
