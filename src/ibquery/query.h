/*
 * One run of ibquery: its command line, its local port and its loop. Commands are written as plain
 * sequences; each step runs the loop until its answer is there.
 *
 * What fails fills in query->error, and its errno decides the exit code:
 *	-EINVAL		bad usage
 *	-ETIMEDOUT	no answer
 *	-EREMOTEIO	a refusal
 *	-ENOENT		no such destination or record
 *	any other	a local failure
 */
#pragma once

#include "gsad/cli/output.h"
#include "gsad/core/transaction.h"
#include "gsad/formats/name_map.h"
#include "gsad/hw/link.h"
#include "gsad/io/layout_json.h"
#include "gsad/sa_client/client.h"
#include "options.h"

struct query {
	const struct cli_line *line;
	char **arguments; /* the line's: as many as the command allows, and a NULL */
	struct name_map names;
	struct error error;
	struct loop loop;
	struct core core;

	/* After query_open(). */
	struct hw_link *link;
	struct port *port;
	struct node_port *local; /* the mirror of the local port */
	struct sa_client sa;

	struct event *signals[3];
	bool interrupted;
};

#define query_fail(query, code, ...) error_set(&(query)->error, code, __VA_ARGS__)

int query_init(struct query *query, const struct cli_line *line);
void query_destroy(struct query *query);

/* Opens the InfiniBand port that -C and -P choose, unless a port is open already. */
int query_open(struct query *query);

/* Likewise for a port of any link layer that has MADs. */
int query_open_any(struct query *query);

/* From -t and --retries. */
struct transaction_policy query_policy(const struct query *query);

/* Runs the loop until a callback has set *@done and called loop_stop(), or the port is lost. */
int query_wait(struct query *query, const bool *done);

/* Likewise, but it ends early when interrupted. */
int query_wait_interruptibly(struct query *query, const bool *done);

/* From now on SIGINT, SIGTERM and SIGHUP set query->interrupted, and stop the loop. */
int query_catch_signals(struct query *query);

/* Ends early when interrupted. */
int query_sleep(struct query *query, uint64_t duration);

/*
 * Sends @request to its peer, and waits for a response of any status. Fills in no error for
 * -ETIMEDOUT: the caller knows better who was silent.
 */
int query_exchange(struct query *query, const struct transaction *request,
		   uint8_t response[static MAD_SIZE]);

/* A Get for the QP1 of @lid, with nothing in its data. */
void query_prepare_get(const struct query *query, struct transaction *request, uint16_t lid,
		       uint8_t mgmt_class, uint16_t attribute);

/* "name" for a result: what the node name map has for this node, or NULL. */
json_t *query_name(const struct query *query, uint64_t node_guid);

enum output_format query_format(const struct query *query);

/* output_result() in that format. Returns 0, for a command to end with. */
int query_print(const struct query *query, json_t *result);

/* The fields of an attribute, as --numeric and --show_keys want them. */
json_t *query_fields(const struct query *query, const struct layout *layout, const uint8_t *data);

static inline uint64_t query_now(const struct query *query)
{
	return timers_now(&query->loop.timers);
}

static inline uint16_t response_status(const uint8_t response[static MAD_SIZE])
{
	struct umad_hdr header;

	memcpy(&header, response, sizeof(header));
	return header_status(&header);
}
