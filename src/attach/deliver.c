#include "deliver.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gsad/core/umad_address.h"
#include "message.h"
#include "schedule.h"

#define HAND_OVER_PATIENCE (50 * MILLISECOND)

/* The program's count is read only when ours say that it matters, to spare its cache. */
static bool has_room(struct client *client)
{
	if (client->deliveries_written - client->deliveries_read >= RING_SLOTS)
		client->deliveries_read = client->ring->deliveries_read;
	return client->deliveries_written - client->deliveries_read < RING_SLOTS;
}

/* A message counts as read once its first slot is. */
static uint32_t unread_at_most(const struct client *client)
{
	if (client->deliveries_read == client->deliveries_written)
		return client->messages_queued - client->messages_begun;
	return client->messages_queued - client->begun_before[client->deliveries_read % RING_SLOTS];
}

uint32_t deliver_unread_count(struct client *client)
{
	client->deliveries_read = client->ring->deliveries_read;
	return unread_at_most(client);
}

static struct ring_slot *next_slot(struct client *client, const struct slot_header *header,
				   bool first)
{
	uint32_t index = client->deliveries_written++ % RING_SLOTS;
	struct ring_slot *slot = &client->ring->deliveries[index];

	client->begun_before[index] = client->messages_begun;
	slot->header = *header;
	if (first)
		client->messages_begun++;
	else
		slot->header.kind = SLOT_CONTINUATION;
	return slot;
}

/*
 * Returns where the message's bytes go, or NULL if it has been dropped. There is room for
 * MAD_SIZE at least, in memory that the program may be able to write.
 */
static uint8_t *enqueue(struct client *client, const struct slot_header *header)
{
	struct message *message;

	if (unread_at_most(client) >= client->info.recv_depth &&
	    deliver_unread_count(client) >= client->info.recv_depth)
		return NULL;
	schedule_publishing(client);

	if (header->length <= MAD_SIZE && list_empty(&client->backlog) && has_room(client)) {
		client->messages_queued++;
		return next_slot(client, header, true)->data;
	}
	message = message_create(client, header);
	if (!message)
		return NULL;
	list_append(&client->backlog, &message->link);
	client->messages_queued++;
	return message->data;
}

bool deliver_mad(struct agent *agent, const struct mad *mad)
{
	struct client *client = agent->client;
	bool whole = segments_are_whole(mad->data, mad->length);
	struct slot_header header = {
		.kind = SLOT_MESSAGE,
		.agent = agent_number(agent),
		.length = whole && agent_has_rmpp(agent) ? mad->length : MAD_SIZE,
	};
	uint8_t *data;

	address_to_umad(&header.address, &mad->peer);
	/* Linux does not report it. */
	header.address.qkey = 0;
	data = enqueue(client, &header);
	if (!data) {
		client->info.recv_drops++;
		port_count_drop(&client->attach->subnet->port, mad, DROP_RECV_QUEUE_FULL);
		return false;
	}
	client->info.received++;
	memcpy(data, mad->data, MAX(header.length, MAD_SIZE));
	if (whole)
		segments_mark(data, mad->length, 0);
	return true;
}

bool deliver_timeout(struct client *client, const struct slot_header *send,
		     const struct umad_hdr *mad)
{
	struct slot_header header = *send;
	uint8_t *data;

	header.kind = SLOT_MESSAGE;
	header.status = ETIMEDOUT;
	header.length = MAD_HEADER_SIZE;
	data = enqueue(client, &header);
	if (data)
		memcpy(data, mad, MAD_HEADER_SIZE);
	return data;
}

static void write_backlog(struct client *client)
{
	while (!list_empty(&client->backlog) && has_room(client)) {
		struct message *message = list_first(&client->backlog, struct message, link);
		uint32_t size = MIN(message->header.length - message->progress, MAD_SIZE);
		struct ring_slot *slot = next_slot(client, &message->header, !message->progress);

		slot_copy(slot->data, message->data + message->progress, size);
		message->progress += size;
		if (message->progress == message->header.length)
			message_destroy(message);
	}
}

/* The program counts on this byte. Without it, a hang-up is better than a hang. */
static void write_signal(struct client *client)
{
	if (send(client->connection.fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL) != 1)
		shutdown(client->connection.fd, SHUT_RDWR);
}

/* The program that spun may have been killed, while a process that shares its descriptor is in
 * poll(). */
static void check_hand_over(struct timer *timer)
{
	struct client *client = container_of(timer, struct client, hand_over_check);
	uint64_t handed = (uint32_t)client->published_state | RING_HANDED;

	if (atomic_compare_exchange_strong(&client->ring->delivery_state, &handed,
					   client->published_state))
		write_signal(client);
}

static bool hand_to_spinner(struct client *client)
{
	uint64_t spinning = (uint32_t)(client->deliveries_written - 1) | RING_SPINNING;

	if (!list_empty(&client->backlog) ||
	    !atomic_compare_exchange_strong(&client->ring->delivery_state, &spinning,
					    client->deliveries_written | RING_HANDED))
		return false;
	/*
	 * A check that comes early costs only a byte, so the timer is not moved for each message.
	 */
	if (!timer_running(&client->hand_over_check))
		timer_start(client->attach->timers, &client->hand_over_check, HAND_OVER_PATIENCE,
			    check_hand_over);
	return true;
}

static void publish_deliveries(struct client *client)
{
	uint64_t state = client->deliveries_written | RING_SIGNALLED;

	if (!list_empty(&client->backlog))
		state |= RING_BACKLOG;
	if (state == (client->published_state | RING_SIGNALLED))
		return;
	client->published_state = state;
	if (!hand_to_spinner(client) &&
	    !(atomic_exchange(&client->ring->delivery_state, state) & RING_SIGNALLED))
		write_signal(client);
}

void deliver_publish(struct client *client)
{
	struct ring *ring = client->ring;

	atomic_store_explicit(&ring->sends_settled, client->sends_settled, memory_order_relaxed);
	ring->requests_read = client->requests_read;
	write_backlog(client);
	publish_deliveries(client);

	if (ring->program_waiting && atomic_exchange(&ring->program_waiting, false))
		syscall(SYS_futex, &ring->program_waiting, FUTEX_WAKE, INT_MAX);
}
