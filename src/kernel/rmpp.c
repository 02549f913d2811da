#include "rmpp.h"

#include <stdlib.h>

#include "gsad/wire/segments.h"
#include "mads.h"

#define WINDOW 64
#define PATIENCE SECOND
#define MAX_TRIES 8
/* For each adapter. */
#define MAX_MESSAGES 256
#define MAX_BYTES (2 * (size_t)MAD_MAX_LENGTH)

struct long_message {
	struct list link;
	struct timer timer;
	struct kernel_adapter *adapter;
	struct mad *mad; /* set aside; `peer` is the far end, in either direction */
	bool for_kernel;
	/* Segments count from 1. */
	uint32_t acknowledged, sent, window_end;
	uint8_t tries;
};

static struct umad_rmpp_hdr *rmpp_header(uint8_t *mad)
{
	return &((struct umad_rmpp_packet *)mad)->rmpp_hdr;
}

/* Returns its MAD. */
static struct mad *finish(struct long_message *message)
{
	struct mad *mad = message->mad;

	timer_stop(timers_of(message->adapter), &message->timer);
	list_remove(&message->link);
	message->adapter->long_message_count--;
	free(message);
	return mad;
}

static void give_up(struct long_message *message, enum drop_reason reason)
{
	struct port *port = &subnet_of(message->adapter)->port;

	port_drop(port, finish(message), reason);
}

static bool has_room(const struct kernel_adapter *adapter, size_t bytes)
{
	const struct long_message *message;

	list_for_each(message, &adapter->long_messages, link)
		bytes += message->mad->length;
	return bytes <= MAX_BYTES;
}

/* Takes @mad, which leaves the pool: the rest of the subnet needs that meanwhile. */
static struct long_message *begin(struct kernel_adapter *adapter, struct mad *mad, bool for_kernel)
{
	struct long_message *message = NULL;
	struct mad *kept = NULL;

	if (adapter->long_message_count < MAX_MESSAGES && has_room(adapter, mad->length))
		message = malloc(sizeof(*message));
	if (message)
		kept = mad_set_aside(mad);
	if (!kept) {
		port_drop(&subnet_of(adapter)->port, mad, DROP_NO_BUFFER);
		free(message);
		return NULL;
	}
	*message = (struct long_message){
		.adapter = adapter,
		.mad = kept,
		.for_kernel = for_kernel,
		.window_end = 1,
	};
	list_append(&adapter->long_messages, &message->link);
	adapter->long_message_count++;
	return message;
}

static struct long_message *find(const struct kernel_adapter *adapter, const struct mad *mad,
				 bool for_kernel)
{
	struct long_message *message;

	list_for_each(message, &adapter->long_messages, link)
		if (message->for_kernel == for_kernel && message->mad->local == mad->local &&
		    message->mad->peer.lid == mad->peer.lid &&
		    message->mad->header->tid == mad->header->tid &&
		    message->mad->header->mgmt_class == mad->header->mgmt_class)
			return message;
	return NULL;
}

static uint32_t segment_count(const struct mad *mad)
{
	return segments_count(mad->header->mgmt_class, mad->length);
}

static int write_segment(struct kernel_adapter *adapter, const struct mad *mad, uint32_t index)
{
	alignas(8) uint8_t segment[MAD_SIZE];

	segments_cut(segment, mad->data, mad->length, index);
	segments_mark(segment, mad->length, index);
	return mads_write(adapter, mad, segment);
}

static void try_again(struct timer *timer);

/* A kernel that has no buffer gets the rest when it acknowledges, or with the next try. */
static void fill_window(struct long_message *message)
{
	uint32_t last = MIN(MIN(message->window_end, message->acknowledged + WINDOW),
			    segment_count(message->mad));

	while (message->sent < last &&
	       !write_segment(message->adapter, message->mad, message->sent))
		message->sent++;
	timer_start(timers_of(message->adapter), &message->timer, PATIENCE, try_again);
}

static void try_again(struct timer *timer)
{
	struct long_message *message = container_of(timer, struct long_message, timer);

	message->sent = message->acknowledged;
	if (++message->tries < MAX_TRIES)
		fill_window(message);
	else
		give_up(message, DROP_UNCLAIMED);
}

int rmpp_write(struct kernel_adapter *adapter, const struct mad *mad)
{
	struct long_message *message = find(adapter, mad, true);
	struct mad *copy;

	if (segment_count(mad) == 1)
		return write_segment(adapter, mad, 0);
	/* The answer to a retry, while the first is still on its way in. */
	if (message)
		return -EALREADY;

	copy = port_receive_buffer(&subnet_of(adapter)->port, mad->local, QP_GSI);
	if (!copy)
		return 0;
	if (mad_resize(copy, mad->length)) {
		mad_free(copy);
		return -ENOBUFS;
	}
	memcpy(copy->data, mad->data, mad->length);
	copy->peer = mad->peer;
	message = begin(adapter, copy, true);
	if (message)
		fill_window(message);
	return 0;
}

static void hear_acknowledgement(struct long_message *message, const struct umad_rmpp_hdr *header)
{
	uint32_t number = be32toh(header->seg_num);

	if (number < message->acknowledged || number > segment_count(message->mad))
		return;
	if (number == segment_count(message->mad)) {
		mad_free(finish(message));
		return;
	}
	if (number > message->acknowledged)
		message->tries = 0;
	message->acknowledged = number;
	message->sent = MAX(message->sent, number);
	message->window_end = MAX(message->window_end, be32toh(header->paylen_newwin));
	fill_window(message);
}

static void acknowledge(struct long_message *message)
{
	const struct mad *mad = message->mad;
	union {
		uint8_t bytes[MAD_SIZE];
		struct umad_rmpp_packet packet;
	} ack = { 0 };

	message->window_end = message->acknowledged + WINDOW;
	memcpy(ack.bytes, mad->data, segments_header_size(mad->header->mgmt_class));
	ack.packet.mad_hdr.method ^= UMAD_METHOD_RESP_MASK;
	ack.packet.rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_ACK,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE,
		.seg_num = htobe32(message->acknowledged),
		.paylen_newwin = htobe32(message->window_end),
	};
	mads_write(message->adapter, mad, ack.bytes);
}

static void sender_is_gone(struct timer *timer)
{
	give_up(container_of(timer, struct long_message, timer), DROP_MALFORMED);
}

/* The last segment's payload length counts its class's header too. */
static uint32_t data_size(struct mad *segment)
{
	const struct umad_rmpp_hdr *header = rmpp_header(segment->data);
	uint32_t header_size = segments_header_size(segment->header->mgmt_class);
	uint64_t end =
		offsetof(struct umad_rmpp_packet, data) + (uint64_t)be32toh(header->paylen_newwin);

	if (!(header->rmpp_rtime_flags & RMPP_FLAG_LAST) || end > MAD_SIZE)
		return MAD_SIZE - header_size;
	return end > header_size ? (uint32_t)end - header_size : 0;
}

static bool append(struct long_message *message, struct mad *segment)
{
	uint32_t start = message->mad->length, size = data_size(segment);

	if (mad_resize(message->mad, (size_t)start + size))
		return false;
	memcpy(message->mad->data + start,
	       segment->data + segments_header_size(segment->header->mgmt_class), size);
	return true;
}

/* The message has one more segment. */
static struct mad *advance(struct long_message *message, bool is_last)
{
	if (++message->acknowledged == message->window_end || is_last) {
		if (!has_room(message->adapter, 0)) {
			give_up(message, DROP_NO_BUFFER);
			return NULL;
		}
		acknowledge(message);
	}
	if (!is_last) {
		timer_start(timers_of(message->adapter), &message->timer, MAX_TRIES * PATIENCE,
			    sender_is_gone);
		return NULL;
	}
	segments_mark(message->mad->data, message->mad->length, 0);
	return finish(message);
}

static struct mad *hear_data(struct kernel_adapter *adapter, struct mad *segment)
{
	struct long_message *message = find(adapter, segment, false);
	const struct umad_rmpp_hdr header = *rmpp_header(segment->data);
	bool is_last = header.rmpp_rtime_flags & RMPP_FLAG_LAST, is_next;

	if (!message && be32toh(header.seg_num) == 1) {
		segment->length =
			segments_header_size(segment->header->mgmt_class) + data_size(segment);
		message = begin(adapter, segment, false);
		return message ? advance(message, is_last) : NULL;
	}
	is_next = message && be32toh(header.seg_num) == message->acknowledged + 1 &&
		  append(message, segment);
	mad_free(segment);
	if (is_next)
		return advance(message, is_last);
	if (message)
		acknowledge(message);
	return NULL;
}

struct mad *rmpp_hear(struct kernel_adapter *adapter, struct mad *segment)
{
	const struct umad_rmpp_hdr *header = rmpp_header(segment->data);
	struct long_message *message;

	if (header->rmpp_type == RMPP_TYPE_DATA)
		return hear_data(adapter, segment);
	message = find(adapter, segment, true);
	if (message && header->rmpp_type == RMPP_TYPE_ACK)
		hear_acknowledgement(message, header);
	else if (message)
		give_up(message, DROP_UNCLAIMED);
	mad_free(segment);
	return NULL;
}

void rmpp_forget_all(struct kernel_adapter *adapter)
{
	struct long_message *message;

	list_for_each_safe(message, &adapter->long_messages, link)
		mad_free(finish(message));
}
