/* What the files of the CM share. */
#pragma once

#include "gsad/cm/cm.h"

extern const struct mad_class cm_class;

/* Tells senders apart: by LID, or on RoCE by GID. */
uint64_t peer_key(const struct mad_address *peer);

/* Returns 0, -ENOSPC, -ENODEV or -ENOMEM. The connection is idle, and needs an input. */
int connection_create(struct cm *cm, struct node_port *local, const struct mad_address *peer,
		      struct cm_connection **connection);
void connection_destroy(struct cm_connection *connection);

/* Records who the far end is, so that duplicates and stale connections are found. 0 or -ENOMEM. */
int connection_set_remote(struct cm_connection *connection, uint32_t id, uint64_t ca_guid,
			  struct cm_endpoint endpoint);

/* Among the connections of @local's node. */
struct cm_connection *connection_by_remote_id(const struct cm *cm, const struct node_port *local,
					      uint64_t ca_guid, uint32_t id);
struct cm_connection *connection_by_remote_qpn(const struct cm *cm, const struct node_port *local,
					       uint64_t ca_guid, uint32_t qpn);

/* Sets the timers. The path must be known. */
void connection_set_timing(struct cm_connection *connection, uint8_t response_time,
			   uint8_t retries);

/* Takes one step. @mad is the input's cause, or NULL. The connection may be gone afterwards. */
void connection_feed(struct cm_connection *connection, enum cm_input input, const struct mad *mad);

/* Starts the message that CM_SEND_KEPT sends, with the IDs. */
uint8_t *connection_keep(struct cm_connection *connection, uint16_t attribute);

/* A REJ's reason, with the information that goes with it. */
void rej_write(uint8_t *rej, const struct node_port *local, enum cm_subject subject,
	       enum cm_reason reason);

void connection_send(struct cm_connection *connection, enum cm_output output,
		     const struct mad *cause);

static inline uint8_t *message_of(const struct mad *mad)
{
	return mad->data + MAD_HEADER_SIZE;
}

/* The peer's message that an MRA or REJ from this end answers. */
static inline enum cm_subject connection_subject(const struct cm_connection *connection)
{
	return connection->active ? CM_SUBJECT_REP : CM_SUBJECT_REQ;
}

/* The code of the time that an owner has to accept or reject: 17 s. An MRA asks for it. */
#define DECISION_TIME 22
