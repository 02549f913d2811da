/*
 * The echo service on gsad's own CM. A REP or SIDR reply gives back the request's private data,
 * less an IP header. Where there are queue pairs, each message comes back too.
 */
#pragma once

#include "gsad/cm/cm.h"

#define ECHO_DEFAULT_PORT 18507
#define ECHO_BACKLOG 256
/* Then the service disconnects, since a client that dies does not. */
#define ECHO_IDLE_TIME (60 * SECOND)

struct echo;

struct echo_session {
	struct cm_owner owner;
	struct echo *echo;
	struct list link;
	struct timer idle;
	struct cm_endpoint endpoint; /* made up, unless open() sets it */
	bool has_pair;
};

/* Gives sessions their queue pairs. */
struct echo_pairs {
	size_t session_size; /* of a struct that begins with the session */
	/* Sets has_pair if it makes one. On failure the peer is sent the words of @error. */
	int (*open)(struct echo_session *session, struct error *error);
	void (*close)(struct echo_session *session);
};

struct echo {
	struct cm_listener listener;
	const struct echo_pairs *pairs; /* may be NULL */
	struct timers *timers;
	struct random *random;
	struct list sessions;
	uint32_t session_count;
	uint32_t last_qpn;
	uint64_t accepted;
};

/* Listens on every end port. Returns 0 or -EADDRINUSE. */
int echo_start(struct echo *echo, struct cm *cm, uint64_t service_id,
	       const struct echo_pairs *pairs);

/* Ends its connections. Does nothing to a zeroed or stopped one. */
void echo_stop(struct echo *echo);

/* For the pairs: a message has arrived. */
void echo_session_active(struct echo_session *session);

/* Disconnects and frees it. */
void echo_session_end(struct echo_session *session);

/* For an end with no queue pair: a number from the top of the range, where real ones are rare. */
static inline uint32_t made_up_qpn(uint64_t seed)
{
	return 0xf00000 + (uint32_t)(seed % 0x0fffff);
}
