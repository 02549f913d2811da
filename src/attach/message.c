#include "message.h"

#include <stdlib.h>

/* About 4 MB, and enough for a descriptor at the default depth. */
#define MAX_SPARES 8192

static struct message *take_spare(struct attach *attach)
{
	struct message *message;

	if (!attach->spare_count)
		return malloc(sizeof(*message));
	/* The last one freed is still in the cache. */
	message = container_of(attach->spare_messages.prev, struct message, link);
	list_remove(&message->link);
	attach->spare_count--;
	return message;
}

static size_t footprint(const struct slot_header *header)
{
	return sizeof(struct message) + (header->length > MAD_SIZE ? header->length : 0);
}

static bool may_hold(const struct client *client, size_t more)
{
	bool scarce = client->attach->bytes_held + more > ATTACH_MAX_BYTES;

	return client->bytes_held + more <= (scarce ? CLIENT_RESERVE_BYTES : CLIENT_MAX_BYTES);
}

struct message *message_create(struct client *client, const struct slot_header *header)
{
	struct message *message;

	if (!may_hold(client, footprint(header)))
		return NULL;
	message = take_spare(client->attach);
	if (!message)
		return NULL;
	message->data = header->length > MAD_SIZE ? malloc(header->length) : message->packet;
	if (!message->data) {
		free(message);
		return NULL;
	}
	if (header->length < MAD_SIZE)
		memset(message->packet, 0, MAD_SIZE);

	list_init(&message->link);
	message->client = client;
	message->timer = (struct timer){ 0 };
	message->progress = 0;
	message->attempts = 0;
	message->unheard = false;
	message->header = *header;
	client->bytes_held += footprint(header);
	client->attach->bytes_held += footprint(header);
	return message;
}

void message_destroy(struct message *message)
{
	struct attach *attach = message->client->attach;

	list_remove(&message->link);
	message->client->bytes_held -= footprint(&message->header);
	attach->bytes_held -= footprint(&message->header);
	if (message->data != message->packet)
		free(message->data);

	if (attach->spare_count == MAX_SPARES) {
		free(message);
		return;
	}
	list_append(&attach->spare_messages, &message->link);
	attach->spare_count++;
}

void message_free_spares(struct attach *attach)
{
	struct message *message;

	list_for_each_safe(message, &attach->spare_messages, link)
		free(message);
}
