/* Copies of messages. Freed ones are kept for reuse, so that a MAD costs no allocation. */
#pragma once

#include "state.h"

/*
 * The most that gsad holds in unread messages and copies for retries: for one descriptor, and
 * for all. Past the second, each descriptor still gets its reserve.
 */
#define CLIENT_MAX_BYTES ((size_t)128 << 20)
#define ATTACH_MAX_BYTES ((size_t)1 << 30)
#define CLIENT_RESERVE_BYTES ((size_t)64 << 10)

/* With room for @header->length bytes; NULL past the limits, or without memory. */
struct message *message_create(struct client *client, const struct slot_header *header);
/* Also takes it off its list. */
void message_destroy(struct message *message);
void message_free_spares(struct attach *attach);
