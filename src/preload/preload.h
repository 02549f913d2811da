/* What the files of libgsad-umad.so share. None of it is exported. */
#pragma once

#include <stdbool.h>

#include "gsad/attach/protocol.h"
#include "gsad/attach/ring.h"

#pragma GCC visibility push(hidden)

/*
 * Connects to gsad, sends @request and reads @reply. Stores the descriptor that came with the
 * reply in @passed, unless that is NULL. Returns the connection, or a negative errno after
 * saying on standard error what a person has to mend.
 */
int call_daemon(const struct attach_request *request, struct attach_reply *reply, int *passed);

/* On standard error, but only once until a call to gsad has succeeded again. */
void complain(const char *text);

/* One of the nodes that the environment gives this process, as it is now. */
struct adapter {
	unsigned int index;
	char name[UMAD_CA_NAME_LEN];
	struct attach_node_info node;
};

/* Fills in a request about adapter @index. Returns false if there are not that many. */
bool adapter_request(unsigned int index, enum attach_operation operation, unsigned int port,
		     struct attach_request *request);

/* Returns false past the last adapter, and if gsad cannot describe this one. */
bool adapter_get(unsigned int index, struct adapter *adapter);

/*
 * Makes libibumad's choice where @name is NULL or *@port is 0: an active port if there is one.
 * A port that the caller names is not checked. Returns false if nothing fits.
 */
bool adapter_choose(const char *name, int *port, struct adapter *adapter);

/* NULL if the adapter has no such port. */
const struct attach_port_info *adapter_port(const struct adapter *adapter, int port);

/*
 * The program's end of a ring. These are safe in any thread and on both sides of a fork, return
 * a negative errno on failure, and are not cancellation points.
 */
struct channel;

/* Ties the ring in @memory to the descriptor @fd. */
int channel_open(int fd, int memory);
void channel_close(int fd);

/* Holds the channel of @fd until channel_put(); NULL if it has none. */
struct channel *channel_get(int fd);
void channel_put(struct channel *channel);

/* Queues @header->length bytes of @data, and returns gsad's answer if one is needed. */
int channel_request(struct channel *channel, struct slot_header *header, const void *data);

/*
 * Takes the next message, which has room for @capacity bytes of MAD. Returns its length, or
 * -EAGAIN if none waits. With -ENOSPC, @umad has the header and the message stays queued.
 * A caller that is about to sleep sets @spin.
 */
int channel_receive(struct channel *channel, struct ib_user_mad *umad, size_t capacity, bool spin);

/* Says that poll() gave @events although nothing could be received. */
void channel_note_events(struct channel *channel, short events);

#pragma GCC visibility pop
