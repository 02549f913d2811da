#include "send.h"

#include "deliver.h"
#include "gsad/core/umad_address.h"
#include "message.h"
#include "schedule.h"

/* How often a timeout is offered again to a descriptor that is full. */
#define FULL_RETRY (100 * MILLISECOND)

/* An agent's TIDs differ in their lower half. Its responses may share one, if their LIDs differ. */
static uint64_t pending_key(uint32_t agent, const struct umad_hdr *mad, uint16_t response_lid)
{
	return (uint64_t)response_lid << 48 | (uint64_t)agent << 40 |
	       (uint64_t)mad->mgmt_class << 32 | (uint32_t)be64toh(mad->tid);
}

static struct agent *sender(const struct message *message)
{
	return &message->client->agents[message->header.agent];
}

static bool travels_whole(const struct message *message)
{
	return agent_has_rmpp(sender(message)) && segments_active(message->data);
}

/* The answer may come from inside, so @message may be gone when this returns. */
static void transmit(struct message *message)
{
	struct client *client = message->client;
	struct subnet *subnet = client->attach->subnet;
	uint32_t length = travels_whole(message) ? message->header.length : MAD_SIZE;
	struct mad *mad = port_receive_buffer(&subnet->port, client->info.port,
					      class_queue_pair(message->mad->mgmt_class));

	message->attempts++;
	client->info.sent++;
	if (!mad)
		return;
	if (length != MAD_SIZE && mad_resize(mad, length)) {
		port_drop(&subnet->port, mad, DROP_NO_BUFFER);
		return;
	}
	memcpy(mad->data, message->data, length);
	address_from_umad(&mad->peer, &message->header.address);
	mad->timeout_ms = message->header.timeout_ms;
	subnet_inject(subnet, mad);
}

void send_settle(struct client *client, const struct slot_header *header,
		 const struct umad_hdr *mad)
{
	_Atomic uint16_t *settled = &client->ring->tids_settled[ring_tid_bucket(mad)];

	if (!header->timeout_ms)
		return;
	atomic_store_explicit(settled, (uint16_t)(*settled + 1), memory_order_relaxed);
	client->sends_settled++;
	schedule_publishing(client);
}

static void finish(struct message *message)
{
	struct client *client = message->client;

	if (message == client->leaving) {
		client->leaving = NULL;
	} else if (!list_empty(&message->link)) {
		timer_stop(client->attach->timers, &message->timer);
		map_remove(&client->pending_by_key, message->key);
		client->info.sending--;
	}
	send_settle(client, &message->header, message->mad);
	message_destroy(message);
}

static void timed_out(struct timer *timer);

static void mark_unheard(struct message *message)
{
	message->unheard = true;
	if (message == message->client->leaving)
		return;
	list_remove(&message->link);
	list_append(message->client->pending.next, &message->link);
}

static void give_up(struct message *message)
{
	struct client *client = message->client;

	if (deliver_timeout(client, &message->header, message->mad)) {
		client->info.timeouts++;
		finish(message);
		return;
	}
	mark_unheard(message);
	timer_start(client->attach->timers, &message->timer, FULL_RETRY, timed_out);
}

/* Ends a send that never got to wait. */
static void bounce(struct message *message)
{
	deliver_timeout(message->client, &message->header, message->mad);
	finish(message);
}

static void start_timer(struct message *message)
{
	timer_start(message->client->attach->timers, &message->timer,
		    message->header.timeout_ms * MILLISECOND, timed_out);
}

static void timed_out(struct timer *timer)
{
	struct message *message = container_of(timer, struct message, timer);

	if (message->attempts > message->header.retries) {
		give_up(message);
		return;
	}
	start_timer(message);
	transmit(message);
}

static void await_answer(struct message *message)
{
	struct client *client = message->client;

	if (map_put(&client->pending_by_key, message->key, message)) {
		bounce(message);
		return;
	}
	list_append(message->unheard ? client->pending.next : &client->pending, &message->link);
	client->info.sending++;
	start_timer(message);
}

static int check_message(const struct message *message)
{
	const struct slot_header *header = &message->header;
	uint8_t mgmt_class = message->mad->mgmt_class;

	if (header->agent >= UMAD_CA_MAX_AGENTS)
		return -EINVAL;
	if (!sender(message)->client)
		return -EIO;
	if (travels_whole(message) ? header->length < segments_header_size(mgmt_class)
				   : header->length > MAD_SIZE)
		return -EINVAL;
	if (mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE &&
	    !subnet_can_send(message->client->info.port, (const void *)message->data))
		return -EINVAL;
	return 0;
}

/* Linux forgets a send whose answer it drops, so such a send must not be in the way of another. */
static int check_queue(struct message *message)
{
	struct client *client = message->client;
	struct message *twin = map_get(&client->pending_by_key, message->key);

	if (twin) {
		/* All the segments of a program's own RMPP have one TID. */
		if (!twin->unheard &&
		    (agent_has_rmpp(sender(message)) || !segments_active(message->data)))
			return -EINVAL;
		finish(twin);
	}
	while (client->info.sending >= client->info.send_depth &&
	       list_first(&client->pending, struct message, link)->unheard)
		finish(list_first(&client->pending, struct message, link));
	if (client->info.sending >= client->info.send_depth) {
		client->info.send_drops++;
		client->attach->subnet->port.stats.drops[DROP_SEND_QUEUE_FULL]++;
		return -ENOMEM;
	}
	return 0;
}

int send_submit(struct message *message)
{
	struct client *client = message->client;
	struct umad_hdr *mad = message->mad;
	bool response = header_is_response(mad);
	int result = check_message(message);

	if (!result) {
		message->key = pending_key(message->header.agent, mad,
					   response ? message->header.address.lid : 0);
		result = check_queue(message);
	}
	if (result) {
		/* A reload may have lowered the depth since the program was told all is well. */
		if (result == -ENOMEM && message->header.kind == SLOT_MESSAGE &&
		    message->header.timeout_ms)
			bounce(message);
		else
			finish(message);
		return result;
	}

	if (!response)
		mad->tid = htobe64((uint64_t)sender(message)->tid_top << 32 |
				   (uint32_t)be64toh(mad->tid));
	if (travels_whole(message))
		segments_mark(message->data, message->header.length, 0);

	/* Most requests are answered from inside, and never need a timer or a place in the map. */
	client->leaving = message;
	transmit(message);
	client->answered_at_once = !client->leaving;
	if (client->answered_at_once)
		return 0;
	client->leaving = NULL;
	if (message->header.timeout_ms)
		await_answer(message);
	else
		finish(message);
	return 0;
}

bool send_answer(struct agent *agent, const struct mad *response)
{
	struct client *client = agent->client;
	uint64_t key = pending_key(agent_number(agent), response->header, 0);
	struct message *message = client->leaving;

	if (!message || message->key != key)
		message = map_get(&client->pending_by_key, key);
	if (!message || !message->header.timeout_ms || header_is_response(message->mad))
		return false;
	if (deliver_mad(agent, response))
		finish(message);
	else
		mark_unheard(message); /* as if it were lost on the way: the timeout stands */
	return true;
}

void send_cancel_all(struct agent *agent)
{
	struct message *message;

	list_for_each_safe(message, &agent->client->pending, link)
		if (sender(message) == agent)
			finish(message);
}
