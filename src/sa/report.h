/*
 * Subscriptions, and the Reports that they are owed. Notices go into one log, and each subscription
 * reads on through it with one Report in flight. So Reports arrive in order, an event costs the
 * same however many subscribe, and a subscriber that is gone holds up nobody else.
 */
#pragma once

#include "gsad/core/transaction.h"
#include "server.h"

struct subscription {
	struct slot_entry entry;
	struct sa *sa;
	struct node_port *subscriber;
	uint8_t info[INFORM_INFO_SIZE];
	bool trusted;
	uint32_t program; /* the top half of its TIDs, which tells a port's programs apart */

	uint64_t next;	/* the notice that it has got to */
	uint64_t pause; /* after the last try; 0 while it answers */
	struct list link;
	struct timer timer;
	struct transaction transaction;
};

static inline struct subscription *subscription_of(struct slot_entry *entry)
{
	return entry ? container_of(entry, struct subscription, entry) : NULL;
}

/* NULL past the limit, or without memory. */
struct subscription *subscription_create(struct sa *sa, struct node_port *subscriber,
					 const void *key, size_t size);
/* Takes the subscriber's address from the @reply to it, and ends any pause. */
void subscription_renew(struct subscription *subscription, const struct mad *reply);
void subscription_destroy(struct slot_entry *entry);
void subscriptions_clear(struct sa *sa);

static inline bool trap_shows_keys(uint16_t trap_number)
{
	return trap_number >= UMAD_SM_BAD_MKEY_TRAP && trap_number <= UMAD_SM_BAD_SWITCH_PKEY_TRAP;
}

/* Traps 64 and 65; 66 and 67, of a group's MCMemberRecord; and those that nodes send. */
void report_port(struct sa *sa, uint16_t trap_number, const struct node_port *port);
void report_group(struct sa *sa, uint16_t trap_number, const uint8_t *group);
void report_trap(struct sa *sa, const uint8_t trap[static SMP_DATA_SIZE]);
