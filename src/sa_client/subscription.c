#include "gsad/sa_client/subscription.h"

static int follow_wish(struct sa_subscription *subscription)
{
	struct sa_query query;

	/* A port has one taker of Reports, and another program may want to be that. */
	if (subscription->wanted == NO_REPORTS) {
		service_stop(&subscription->client->reports);
		return 0;
	}
	sa_query_subscribe(&query, (uint16_t)subscription->wanted);
	return sa_register(subscription->client, &subscription->registration, &query);
}

static void withdrawal_done(struct sa_request *request, const struct sa_answer *answer UNUSED)
{
	struct sa_subscription *subscription =
		container_of(request, struct sa_subscription, withdrawal);

	follow_wish(subscription); /* cannot fail, since the client still takes Reports */
	if (subscription->withdrawn)
		subscription->withdrawn(subscription);
}

int sa_subscription_set(struct sa_subscription *subscription, struct sa_client *client,
			int32_t trap)
{
	if (subscription->registration.client && subscription->wanted == trap)
		return 0;
	subscription->client = client;
	subscription->wanted = trap;
	subscription->withdrawal.done = withdrawal_done;
	sa_withdraw(&subscription->registration, &subscription->withdrawal);
	return sa_subscription_is_withdrawing(subscription) ? 0 : follow_wish(subscription);
}
