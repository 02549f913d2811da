/* What the files of libgsad-umad.so share. None of it is exported. */
#pragma once

#include <stdbool.h>

#include "gsad/attach/protocol.h"
#include "gsad/attach/ring.h"

#define OUI_MASK 0xffffff

#pragma GCC visibility push(hidden)

/*
 * Connects to gsad, sends @request and reads @reply. Stores the descriptor that came with the
 * reply in @passed, unless that is NULL. Returns the connection, or a negative errno after
 * saying on standard error what a person has to mend.
 */
int call_daemon(const struct attach_request *request, struct attach_reply *reply, int *passed);

/* The same, for a request that needs the connection no longer. Returns 0 or a negative errno. */
int ask_daemon(const struct attach_request *request, struct attach_reply *reply);

/* On standard error, but only once until a call to gsad has succeeded again. */
void complain(const char *text);

/* Sets errno to -@error, and gives @result. */
static inline int fail(int error, int result)
{
	errno = -error;
	return result;
}

/* One of the adapters that the environment gives this process, as it is now. */
struct adapter {
	unsigned int index;
	unsigned int item;	 /* in the list of nodes */
	unsigned int member;	 /* of the host that this item names */
	unsigned int first_umad; /* the number of its first port's umad and issm devices */
	char name[UMAD_CA_NAME_LEN];
	struct attach_node_info node;
};

/* These return false past the last adapter, and if gsad cannot describe this one. */
bool adapter_first(struct adapter *adapter);
bool adapter_next(struct adapter *adapter);

#define adapter_for_each(adapter) \
	for (bool more_ = adapter_first(adapter); more_; more_ = adapter_next(adapter))

/* Fills in a request about the adapter. Returns false if the list of nodes has no such item. */
bool adapter_request(const struct adapter *adapter, enum attach_operation operation,
		     unsigned int port, struct attach_request *request);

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

/* Gives @copy the channel of @fd, if that has one. */
int channel_share(int fd, int copy);

/* Whether @fd has a channel, and has not been closed since and come to mean another file. */
bool channel_is_at(int fd);

/* Holds the channel of @fd until channel_put(); NULL if it has none. */
struct channel *channel_get(int fd);
void channel_put(struct channel *channel);

/* Queues @header->length bytes of @data, and returns gsad's answer if one is needed. */
int channel_request(struct channel *channel, struct slot_header *header, const void *data);

/* Where a message is to go. */
struct receipt {
	struct ib_user_mad *header;
	uint8_t *data;
	size_t capacity;
};

/*
 * Takes the next message. Returns its length, or -EAGAIN if none waits. With -ENOSPC, the header
 * is filled in and the message stays queued. A caller that is about to sleep sets @spin.
 */
int channel_receive(struct channel *channel, const struct receipt *receipt, bool spin);

/* Says that poll() gave @events although nothing could be received. */
void channel_note_events(struct channel *channel, short events);

/* Which header read() and write() use. The first agent settles it, for all copies of @fd. */
enum header_form {
	HEADER_WITH_PKEY = 1 << 0,
	HEADER_SETTLED = 1 << 1,
};

enum header_form channel_header_form(int fd);

/* Adds @bits. Returns -EINVAL, and adds none, if the form has been settled. */
int channel_choose_header(int fd, enum header_form bits);

/* What libibumad's calls and the device file's have in common. Errors are negative errnos. */
int descriptor_open(const struct adapter *adapter, int port, int flags);
int descriptor_register(int fd, const struct umad_reg_attr *attr, enum header_form form);
int descriptor_unregister(int fd, uint32_t agent);
int descriptor_send(int fd, const struct ib_user_mad *header, const void *data, size_t length);
int descriptor_receive(int fd, const struct receipt *receipt, int timeout_ms);

int device_file_read(int fd, void *buffer, size_t size);
int device_file_write(int fd, const void *buffer, size_t size);
int device_file_ioctl(int fd, unsigned int request, void *argument);

#pragma GCC visibility pop
