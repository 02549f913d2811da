/*
 * The connection manager of a port, active and passive. On a soft subnet one serves all nodes.
 * It exchanges the messages; queue pairs are the business of a connection's owner.
 */
#pragma once

#include "gsad/cm/machine.h"
#include "gsad/core/dispatch.h"
#include "gsad/util/tally.h"
#include "gsad/wire/cm.h"
#include "gsad/wire/smp.h"

#define CM_MAX_CONNECTIONS 65536

/* For the queue pairs of both ends. Seven RNR retries would mean for ever. */
#define CM_TRANSPORT_RETRIES 7
#define CM_RNR_RETRIES 6

struct cm_connection;

/* As seen from this end. The codes are a PathRecord's. */
struct cm_path {
	uint8_t local_gid[GID_SIZE];
	uint8_t remote_gid[GID_SIZE];
	uint16_t local_lid;
	uint16_t remote_lid;
	uint16_t pkey;
	uint32_t flow_label;
	uint8_t traffic_class;
	uint8_t hop_limit;
	uint8_t sl;
	uint8_t mtu;
	uint8_t rate;
	uint8_t packet_life;
};

/* 0 for a code that names no MTU. */
static inline unsigned int path_mtu_bytes(uint8_t code)
{
	return code >= MTU_256 && code <= MTU_4096 ? 256U << (code - MTU_256) : 0;
}

/* A queue pair, and the sequence number that it expects first. */
struct cm_endpoint {
	uint32_t qpn;
	uint32_t psn;
};

/* Private data. What does not fit in the message is left out. */
struct cm_private {
	const void *data;
	size_t size;
};

/* Embedded in whoever owns a connection. */
struct cm_owner {
	struct cm_connection *connection; /* NULL by the time of the last event */
	/*
	 * @message is the peer's that caused the event, or NULL. The owner may make any call
	 * from here, and may be freed once it has no connection.
	 */
	void (*event)(struct cm_owner *owner, enum cm_event event, const uint8_t *message);
};

/* Embedded in whoever offers a service. It fills in the first group of members. */
struct cm_listener {
	uint64_t service_id;
	struct node_port *local; /* NULL for all */
	uint32_t backlog; /* most half-open connections of one peer; its further REQs are dropped */
	/* Must call cm_reject(), or else cm_adopt() and, now or later, cm_accept(). */
	void (*request)(struct cm_listener *listener, struct cm_connection *connection,
			const uint8_t *req);
	/* Optional. Adds the queue pair and private data to a SIDR reply. */
	enum cm_sidr_status (*resolve)(struct cm_listener *listener, const uint8_t *sidr_req,
				       uint8_t *sidr_rep);

	struct cm *cm; /* NULL while it does not listen */
	struct list link;
	struct tally half_open; /* by peer */
};

struct cm_request {
	struct node_port *local;
	struct mad_address peer; /* see cm_path_address() */
	struct cm_path path;
	uint64_t service_id;
	struct cm_endpoint endpoint;
	struct cm_private private;
	uint8_t response_time; /* the code of the time that either side may take to answer */
	uint8_t retries;       /* up to CM_MAX_RETRIES */
	uint64_t max_wait;     /* if set, no wait is longer, whatever the path or an MRA says */
};

struct cm_connection {
	/* The owner may read these. */
	enum cm_state state;
	struct node_port *local;
	struct mad_address peer;
	struct cm_path path;
	struct cm_endpoint local_endpoint;
	struct cm_endpoint remote_endpoint; /* from the REQ or REP */

	struct cm *cm;
	struct cm_owner *owner;
	struct cm_listener *listener; /* while it counts towards the backlog */
	struct list link;
	bool active;
	bool remote_known;
	bool offers_alternate;
	uint32_t local_id;
	uint32_t remote_id;
	uint64_t remote_guid;
	uint64_t tid;

	struct timer timer;
	uint64_t response_wait;
	uint64_t max_wait;
	uint8_t max_retries;
	uint8_t retries_left;

	uint16_t kept_attribute;
	uint8_t kept[CM_MESSAGE_SIZE];
};

struct cm {
	struct service service;
	uint32_t max_connections;
	/* Optional, for RoCE, where a port has GIDs that its node does not show. */
	bool (*has_gid)(struct cm *cm, uint8_t gid_index, const uint8_t *gid);

	struct list listeners;
	struct list connections;
	struct list timewait;	       /* oldest first: they make way for new ones at the cap */
	struct tally by_peer, by_port; /* at the cap, whoever has most makes way */
	struct map by_local_id;
	struct map by_remote_id;
	struct map by_remote_qpn;
	bool stopping;
};

/* Claims the class. Returns 0, or the transport's reason for refusing. */
int cm_start(struct cm *cm, struct port *port, uint32_t max_connections);

/* Aborts every connection, and tells each peer once. Does nothing to a zeroed or stopped CM. */
void cm_stop(struct cm *cm);

/* Including those in timewait. */
static inline size_t cm_connection_count(const struct cm *cm)
{
	return cm->by_local_id.count;
}

/* Returns 0 or -EADDRINUSE. */
int cm_listen(struct cm *cm, struct cm_listener *listener);

/* Its connections live on. Does nothing to one that does not listen. */
void cm_unlisten(struct cm_listener *listener);

/* Where messages for @path go. Returns 0, or -ENOKEY if @local is not in its partition. */
int cm_path_address(const struct node_port *local, const struct cm_path *path,
		    struct mad_address *address);

/* Send a REQ, or a SIDR request. They return 0, -ENOSPC at the cap, -ENODEV or -ENOMEM. */
int cm_connect(struct cm *cm, const struct cm_request *request, struct cm_owner *owner);
int cm_resolve(struct cm *cm, const struct cm_request *request, struct cm_owner *owner);

void cm_adopt(struct cm_connection *connection, struct cm_owner *owner);

/* None of the rest calls back. Each does nothing in a state where it has no meaning. */

/* Answers a REQ with a REP. */
void cm_accept(struct cm_connection *connection, struct cm_endpoint endpoint,
	       struct cm_private private);

/* Answers a REP with an RTU, which establishes the connection. */
void cm_confirm(struct cm_connection *connection);

/* Refuses a REQ or REP, and parts the connection from its owner. */
void cm_reject(struct cm_connection *connection, enum cm_reason reason, struct cm_private private);

/* Says that data has arrived, which is as good as an RTU. */
void cm_establish(struct cm_connection *connection);

/* The last event follows when the peer has answered, or has failed to. */
void cm_disconnect(struct cm_connection *connection);

/* Parts @owner from its connection, if it has one. The CM ends it properly. */
void cm_abandon(struct cm_owner *owner);
