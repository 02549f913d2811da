/*
 * Programs attached to a soft subnet through libgsad-umad.so. This is to them what Linux's
 * ib_umad is on hardware: agents, TIDs, timeouts and retries, queue limits and issm.
 */
#pragma once

#include <sys/types.h>

#include "gsad/attach/protocol.h"
#include "gsad/io/json.h"
#include "gsad/io/loop.h"
#include "gsad/node/host.h"
#include "gsad/subnet/subnet.h"
#include "gsad/util/escape.h"

#define ATTACH_DEFAULT_PREFIX "mlx5_"

struct attach;

/* One open descriptor. */
struct attach_client {
	uint64_t id; /* never reused */
	pid_t pid;   /* of the process that opened it */
	char program[ESCAPED_SIZE(ATTACH_PROGRAM_NAME_SIZE)];
	struct node_port *port;
	bool manager; /* the process holds the port's issm */
	uint32_t agents;

	uint32_t sending; /* sends that await an answer */
	uint32_t send_depth;
	uint32_t receiving; /* messages that the program has not read */
	uint32_t recv_depth;

	uint64_t sent;
	uint64_t received;
	uint64_t timeouts;
	uint64_t send_drops; /* sends refused at SendQDepth */
	uint64_t recv_drops; /* messages dropped at RecvQDepth */
};

/*
 * A program's adapters are named @adapter_prefix and their index; NULL gives the default.
 * Each descriptor gets the depths of the subnet's port. Returns NULL, with errno set, on failure.
 */
struct attach *attach_create(struct loop *loop, struct subnet *subnet, const char *adapter_prefix);

/* Before the subnet and the loop go. The programs' descriptors then report an error. */
void attach_destroy(struct attach *attach);

/* The adapters that a program gets for one name in its list of nodes; "" is the default node. */
int attach_find_host(const struct subnet *subnet, const char *name, struct host *host,
		     struct error *error);

/* Takes over a connection whose first bytes have arrived and are unread. */
void attach_accept(struct attach *attach, int fd);

/* Closes a connection, and gives the program @reason to print. */
void attach_refuse(int fd, const char *reason);

/* Gives the open descriptors the depths that the subnet's port has now. */
void attach_update_depths(struct attach *attach);

size_t attach_client_count(const struct attach *attach);

/* Adds the next @most descriptors after *@last_id, oldest first. Returns 0 or -ENOMEM. */
int attach_list_clients(struct attach *attach, uint64_t *last_id, size_t most, json_t *items);
