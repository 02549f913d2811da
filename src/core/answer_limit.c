#include "gsad/core/answer_limit.h"

#include "gsad/util/random.h"

/* A GID is whatever its sender writes, so it counts only on RoCE, which has no LIDs. */
static uint64_t sender_of(const struct mad_address *peer)
{
	return peer->lid ?: random_mix(bits_get(peer->gid, 0, 64)) ^ bits_get(peer->gid, 64, 64);
}

/* A new sender takes the place of the one that owes least. */
static struct answer_account *account_of(struct answer_limit *limit, const struct mad_address *peer)
{
	struct answer_account *least = limit->senders;
	uint64_t sender = sender_of(peer);

	for (size_t i = 0; i < ARRAY_SIZE(limit->senders); i++) {
		if (limit->senders[i].sender == sender)
			return &limit->senders[i];
		if (limit->senders[i].earned_by < least->earned_by)
			least = &limit->senders[i];
	}
	*least = (struct answer_account){ .sender = sender };
	return least;
}

static uint64_t time_to_earn(uint64_t amount, uint32_t per_second)
{
	return per_second ? amount * SECOND / per_second : 0;
}

static uint64_t cost_of(const struct answer_limit *limit, size_t length)
{
	return MAX(time_to_earn(1, limit->answers_per_second),
		   time_to_earn(length, limit->bytes_per_second));
}

static void charge(uint64_t *earned_by, uint64_t cost, uint64_t now)
{
	*earned_by = MAX(*earned_by, now) + cost;
}

bool answer_limit_admit(struct answer_limit *limit, const struct mad_address *sender, uint64_t now)
{
	struct answer_account *account = account_of(limit, sender);
	uint64_t cost = cost_of(limit, MAD_SIZE);
	/* Half of the burst is kept for those who owe nothing, while others flood. */
	uint64_t burst = account->earned_by > now ? ANSWER_BURST / 2 : ANSWER_BURST;

	if (account->earned_by >= now + ANSWER_BURST)
		return false;
	/* Even if it gets no answer, or flooding would make a sender look quiet. */
	charge(&account->earned_by, cost * ANSWER_SHARES, now);
	if (limit->total >= now + burst)
		return false;
	charge(&limit->total, cost, now);
	return true;
}

void answer_limit_charge(struct answer_limit *limit, const struct mad_address *sender,
			 size_t length, uint64_t now)
{
	uint64_t cost;

	if (length <= MAD_SIZE)
		return;
	cost = cost_of(limit, length) - cost_of(limit, MAD_SIZE);
	charge(&account_of(limit, sender)->earned_by, cost * ANSWER_SHARES, now);
	charge(&limit->total, cost, now);
}
