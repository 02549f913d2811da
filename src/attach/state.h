/* The state of attached programs. Each file's header has the calls that change it. */
#pragma once

#include "gsad/attach/attach.h"
#include "gsad/attach/ring.h"
#include "gsad/attach/spin.h"
#include "gsad/wire/segments.h"

struct attach {
	struct subnet_programs programs;
	struct subnet *subnet;
	struct timers *timers;
	char prefix[UMAD_CA_NAME_LEN];

	/* An epoll set of our own: libevent cannot tell a hang-up from a doorbell left unread. */
	int epoll;
	struct event *epoll_event;

	struct list clients;
	size_t client_count;
	uint64_t last_client_id;
	struct list holds;
	struct list followers; /* of events */

	struct list busy;	 /* clients that wait for a turn */
	struct list unpublished; /* clients with news that is not in their ring yet */
	struct timer turn;
	void (*take_turns)(struct timer *turn);
	bool in_turn;

	struct map agents; /* by the top half of their TIDs */
	uint32_t last_tid_top;

	struct list spare_messages;
	size_t spare_count;
	size_t bytes_held;
};

/* A socket in the epoll set. */
struct connection {
	int fd;
	pid_t pid;
	void (*ready)(struct connection *connection, uint32_t events);
};

/* An end port, for as long as a program has it open. */
struct attach_point {
	struct node_port *port;
	unsigned int users;
	struct list servers; /* the agents that take requests */
	struct list holds;   /* on issm; the first has it, and the rest wait */
};

struct agent {
	struct client *client; /* NULL while unregistered */
	struct list link;
	struct umad_reg_attr registration;
	uint32_t tid_top;
};

/* A copy, outside the pool, of a send that awaits its answer or a delivery that awaits room. */
struct message {
	struct list link;
	struct client *client;
	struct timer timer;
	uint64_t key;	   /* of a send, in client->pending_by_key */
	uint32_t progress; /* how much of it has gone through the ring */
	uint32_t attempts;
	bool unheard; /* a send whose answer, or timeout, found the descriptor full */
	struct slot_header header;
	union {
		uint8_t *data; /* never fewer than MAD_SIZE bytes */
		struct umad_hdr *mad;
	};
	alignas(8) uint8_t packet[MAD_SIZE];
};

struct client {
	struct connection connection;
	struct attach *attach;
	struct attach_point *point;
	struct attach_client info;
	struct list link, busy_link, unpublished_link;
	struct ring *ring;
	struct event *doorbell;
	unsigned int doorbells; /* since the socket was last drained */
	struct spin spin;
	bool answered_at_once; /* its last send */
	size_t bytes_held;

	uint32_t requests_read;
	uint32_t sends_settled;
	struct message *arriving; /* a send whose last slots are still to come */
	struct message *leaving;  /* the send that the subnet is carrying right now */
	struct list pending;	  /* the unheard come first */
	struct map pending_by_key;

	uint32_t deliveries_written;
	uint32_t deliveries_read; /* as last seen */
	uint32_t messages_queued;
	uint32_t messages_begun; /* those whose first slot has been written */
	uint64_t published_state;
	struct timer hand_over_check;
	struct list backlog;

	struct agent agents[UMAD_CA_MAX_AGENTS];
	uint32_t begun_before[RING_SLOTS]; /* messages_begun, as each slot was written */
};

static inline uint32_t agent_number(const struct agent *agent)
{
	return (uint32_t)(agent - agent->client->agents);
}

/* Whether the agent sends and receives messages of many segments whole. */
static inline bool agent_has_rmpp(const struct agent *agent)
{
	return agent->registration.rmpp_version && !(agent->registration.flags & UMAD_USER_RMPP);
}

/* Linux's rule, which takes in TrapRepress and baseboard management's way of answering. */
static inline bool header_is_response(const struct umad_hdr *header)
{
	return method_is_response(header->method) || header->method == UMAD_METHOD_TRAP_REPRESS ||
	       (header->mgmt_class == UMAD_CLASS_BM && be32toh(header->attr_mod) & 1);
}
