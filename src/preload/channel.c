/*
 * The program's end of the ring. System calls go through syscall(), because libc's wrappers
 * are cancellation points and a lock is held.
 */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"

/* Time for a gsad that sleeps to wake up and answer. */
#define SPIN_LIMIT (50 * MICROSECOND)
/* How often to try for a byte that gsad is in the middle of writing, before sleeping for it. */
#define SIGNAL_TRIES 8

/* A futex cannot tell that gsad has died, so a wait looks at the socket this often. */
static const struct timespec liveness_interval = { .tv_nsec = 100000000 };

static int channel_status(const struct channel *channel)
{
	if (channel->fd < 0)
		return -EBADF;
	return channel->ring->closed ? -EIO : 0;
}

/* Waits for @events for at most @timeout, and notes it if gsad has gone. */
static int poll_socket(struct channel *channel, short events, struct timespec timeout)
{
	struct pollfd descriptor = { .fd = channel->fd, .events = events };

	syscall(SYS_ppoll, &descriptor, 1, &timeout, NULL, 0);
	if (descriptor.revents & (POLLERR | POLLHUP))
		channel->ring->closed = true;
	return descriptor.revents & POLLNVAL ? -EBADF : channel_status(channel);
}

int channel_ring_doorbell(struct channel *channel)
{
	if (syscall(SYS_sendto, channel->fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL, NULL, 0) >= 0)
		return 0;
	/* Another process that shares the ring has to ring for itself. */
	channel->ring->daemon_asleep = true;
	return poll_socket(channel, 0, (struct timespec){ 0 });
}

/* A forked process that is killed in mid-message loses that message and no other. */
static void lock(struct channel *channel, pthread_mutex_t *mutex)
{
	if (pthread_mutex_lock(mutex) != EOWNERDEAD)
		return;
	if (mutex == &channel->cursors->receive_lock)
		channel->ring->delivery_state &= ~RING_SPINNING;
	channel_ring_doorbell(channel);
	pthread_mutex_consistent(mutex);
}

/* Under either lock, so that a death between the flag and the doorbell is noticed. */
static int wake_daemon(struct channel *channel)
{
	struct ring *ring = channel->ring;

	if (ring->daemon_asleep && atomic_exchange(&ring->daemon_asleep, false))
		return channel_ring_doorbell(channel);
	return 0;
}

/* Gives gsad turns until @done. */
static int await_daemon(struct channel *channel, bool (*done)(struct channel *))
{
	struct ring *ring = channel->ring;
	int result = 0;

	while (!result && !done(channel)) {
		ring->program_waiting = true;
		result = wake_daemon(channel);
		if (result || done(channel))
			break;
		syscall(SYS_futex, &ring->program_waiting, FUTEX_WAIT, true, &liveness_interval);
		if (!done(channel))
			result = poll_socket(channel, 0, (struct timespec){ 0 });
	}
	return result;
}

static bool has_room(struct channel *channel)
{
	struct channel_cursors *cursors = channel->cursors;

	if (cursors->requests_written - cursors->requests_read >= RING_SLOTS)
		cursors->requests_read = channel->ring->requests_read;
	return cursors->requests_written - cursors->requests_read < RING_SLOTS;
}

static bool is_answered(struct channel *channel)
{
	return channel->ring->requests_read == channel->cursors->requests_written;
}

static bool below_send_depth(struct channel *channel)
{
	struct channel_cursors *cursors = channel->cursors;
	struct ring *ring = channel->ring;

	if (cursors->sends_timed - cursors->sends_settled >= ring->send_depth)
		cursors->sends_settled = ring->sends_settled;
	return cursors->sends_timed - cursors->sends_settled < ring->send_depth;
}

/*
 * One packet that holds the headers of any class, as most answers of an SA are; and all of an SMP.
 */
static bool is_plain_length(const struct ring_slot *slot)
{
	uint32_t least = class_is_smp(slot->mad.mgmt_class) ? MAD_SIZE
							    : offsetof(struct umad_dm_packet, data);

	return slot->header.length >= least && slot->header.length <= MAD_SIZE;
}

/* A wholly directed request at its start, which leaves by the right port; or no such route. */
static bool is_plain_route(const struct umad_smp *smp, uint32_t port)
{
	if (smp->mgmt_class != UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return true;
	return !smp->status && !smp->hop_ptr && smp->hop_cnt < UMAD_SMP_MAX_HOPS &&
	       smp->dr_slid == LID_PERMISSIVE && smp->dr_dlid == LID_PERMISSIVE &&
	       (!smp->hop_cnt || !port || smp->initial_path[1] == port);
}

/* Whether gsad is sure to accept the send whose first slot this is. */
static bool is_plainly_good(struct channel *channel, const struct ring_slot *slot)
{
	const struct slot_header *header = &slot->header;
	uint32_t bucket = ring_tid_bucket(&slot->mad);
	struct ring *ring = channel->ring;

	return header->agent < UMAD_CA_MAX_AGENTS && (ring->agents >> header->agent & 1) &&
	       is_plain_length(slot) && ring->tids_sent[bucket] == ring->tids_settled[bucket] &&
	       is_plain_route(&slot->smp, ring->port) && below_send_depth(channel);
}

static void prepare_send(struct channel *channel, struct ring_slot *slot)
{
	if (!is_plainly_good(channel, slot))
		slot->header.kind = SLOT_CHECKED_SEND;
	if (slot->header.timeout_ms) {
		channel->cursors->sends_timed++;
		channel->ring->tids_sent[ring_tid_bucket(&slot->mad)]++;
	}
}

/* Leaves in @header->kind whether an answer will come. */
static int write_request(struct channel *channel, struct slot_header *header, const uint8_t *data)
{
	struct channel_cursors *cursors = channel->cursors;
	struct ring *ring = channel->ring;
	size_t offset = 0;

	do {
		struct ring_slot *slot = &ring->requests[cursors->requests_written % RING_SLOTS];
		size_t size = MIN(header->length - offset, MAD_SIZE);
		int result = await_daemon(channel, has_room);

		if (result)
			return result;
		slot_copy(slot->data, data + offset, size);
		if (offset) {
			slot->header.kind = SLOT_CONTINUATION;
		} else {
			slot->header = *header;
			if (header->kind == SLOT_MESSAGE)
				prepare_send(channel, slot);
			header->kind = slot->header.kind;
		}
		ring->requests_written = ++cursors->requests_written;
		offset += size;
	} while (offset < header->length);
	return 0;
}

int channel_request(struct channel *channel, struct slot_header *header, const void *data)
{
	int result = channel_status(channel);

	if (result)
		return result;
	lock(channel, &channel->cursors->send_lock);
	atomic_store_explicit(&channel->cursors->last_sender, pthread_self(), memory_order_relaxed);
	result = write_request(channel, header, data);
	if (!result && header->kind != SLOT_MESSAGE)
		result = await_daemon(channel, is_answered) ?: channel->ring->answer;
	else if (!result)
		result = wake_daemon(channel);
	pthread_mutex_unlock(&channel->cursors->send_lock);
	return result;
}

static bool has_delivery(struct channel *channel)
{
	return (uint32_t)channel->ring->delivery_state != channel->cursors->deliveries_read;
}

/* Finds the next slot, waiting for it only if gsad holds it back for lack of room. */
static int next_delivery(struct channel *channel, const struct ring_slot **slot)
{
	uint64_t state = channel->ring->delivery_state;
	uint32_t position = channel->cursors->deliveries_read;

	*slot = &channel->ring->deliveries[position % RING_SLOTS];
	if ((uint32_t)state != position)
		return 0;
	return state & RING_BACKLOG ? await_daemon(channel, has_delivery) : -EAGAIN;
}

static void finish_slot(struct channel *channel)
{
	atomic_store_explicit(&channel->ring->deliveries_read, ++channel->cursors->deliveries_read,
			      memory_order_release);
}

static bool read_signal(struct channel *channel)
{
	char byte;

	return syscall(SYS_recvfrom, channel->fd, &byte, 1, MSG_DONTWAIT, NULL, NULL) >= 0 ||
	       errno != EAGAIN;
}

/* Makes the descriptor unreadable if nothing waits. gsad's byte may still be on its way. */
static void clear_signal(struct channel *channel)
{
	_Atomic uint64_t *state = &channel->ring->delivery_state;
	uint64_t position = channel->cursors->deliveries_read;
	uint64_t seen = *state;

	if (seen == (position | RING_HANDED) &&
	    atomic_compare_exchange_strong(state, &seen, position))
		return;
	if (seen != (position | RING_SIGNALLED) ||
	    !atomic_compare_exchange_strong(state, &seen, position))
		return;
	for (unsigned int tries = 1; !read_signal(channel); tries++)
		if (tries >= SIGNAL_TRIES && poll_socket(channel, POLLIN, liveness_interval))
			return;
}

static int read_message(struct channel *channel, const struct receipt *receipt)
{
	const size_t capacity = receipt->capacity;
	const struct ring_slot *slot;
	size_t length, first_size;
	int result;

	while (!(result = next_delivery(channel, &slot)) && slot->header.kind != SLOT_MESSAGE)
		finish_slot(channel);
	if (result)
		return result;

	length = slot->header.length;
	first_size = MIN(length, MAD_SIZE);
	if (capacity < first_size)
		return -EINVAL;
	*receipt->header = (struct ib_user_mad){
		.agent_id = slot->header.agent,
		.status = slot->header.status,
		.timeout_ms = slot->header.timeout_ms,
		.retries = slot->header.retries,
		.length = (uint32_t)(sizeof(struct ib_user_mad) + length),
		.addr = slot->header.address,
	};
	slot_copy(receipt->data, slot->data, first_size);
	if (capacity < length)
		return -ENOSPC;

	finish_slot(channel);
	for (size_t offset = first_size; offset < length; offset += MAD_SIZE) {
		if (next_delivery(channel, &slot))
			return -EIO;
		slot_copy(receipt->data + offset, slot->data, MIN(length - offset, MAD_SIZE));
		finish_slot(channel);
	}
	return (int)length;
}

static bool spin_is_over(const void *ring)
{
	return !(((const struct ring *)ring)->delivery_state & RING_SPINNING);
}

/* Only for a caller that then takes any message of one slot. */
static void spin_on_ring(struct channel *channel)
{
	_Atomic uint64_t *state = &channel->ring->delivery_state;
	uint64_t empty = channel->cursors->deliveries_read;

	if (*state != empty ||
	    !atomic_compare_exchange_strong(state, &empty, empty | RING_SPINNING))
		return;
	spin_until(&channel->cursors->spin, channel->ring->daemon_processor, SPIN_LIMIT,
		   spin_is_over, channel->ring);
	if (!spin_is_over(channel->ring))
		*state &= ~RING_SPINNING;
}

int channel_receive(struct channel *channel, const struct receipt *receipt, bool spin)
{
	int result = channel_status(channel);

	if (result)
		return result;
	lock(channel, &channel->cursors->receive_lock);
	spin_show(&channel->cursors->spin, &channel->ring->program_processor,
		  pthread_equal(channel->cursors->last_sender, pthread_self()));
	if (spin && receipt->capacity >= MAD_SIZE)
		spin_on_ring(channel);
	result = read_message(channel, receipt);
	clear_signal(channel);
	pthread_mutex_unlock(&channel->cursors->receive_lock);
	return result;
}

void channel_note_events(struct channel *channel, short events)
{
	int unread = 0;

	if (events & (POLLERR | POLLHUP)) {
		channel->ring->closed = true;
		return;
	}

	/* Mostly another thread was quicker. But a killed process may have left its byte. */
	lock(channel, &channel->cursors->receive_lock);
	syscall(SYS_ioctl, channel->fd, FIONREAD, &unread);
	if (unread && !(channel->ring->delivery_state & RING_SIGNALLED))
		read_signal(channel);
	pthread_mutex_unlock(&channel->cursors->receive_lock);
}
