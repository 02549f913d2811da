/*
 * A port's one subscription to Reports. An SA sends a Report for each event and subscription, and
 * keeps a subscription whose port has stopped answering. So the old one is withdrawn, and the SA's
 * word on that awaited, before another is made.
 */
#pragma once

#include "gsad/sa_client/client.h"

#define NO_REPORTS (-1)

struct sa_subscription {
	struct sa_registration registration; /* the caller fills in its callbacks */
	/* Optional. When a withdrawal has been answered or given up. */
	void (*withdrawn)(struct sa_subscription *subscription);

	struct sa_client *client;
	int32_t wanted;
	struct sa_request withdrawal;
};

/* @trap is a trap number, INFORM_ANY or NO_REPORTS. Returns as sa_register(). */
int sa_subscription_set(struct sa_subscription *subscription, struct sa_client *client,
			int32_t trap);

static inline bool sa_subscription_is_withdrawing(const struct sa_subscription *subscription)
{
	return subscription->withdrawal.client;
}
