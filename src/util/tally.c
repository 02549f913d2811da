#include "gsad/util/tally.h"

#include <errno.h>

/* The amount stands in the place of the map's pointer. A holder of nothing has no entry. */
size_t tally_of(const struct tally *tally, uint64_t holder)
{
	return (uintptr_t)map_get(&tally->held, holder);
}

static int set(struct tally *tally, uint64_t holder, uintptr_t amount)
{
	if (amount)
		return map_put(&tally->held, holder, (void *)amount); /* NOLINT(*-no-int-to-ptr) */
	map_remove(&tally->held, holder);
	return 0;
}

int tally_add(struct tally *tally, uint64_t holder, size_t amount)
{
	int err = set(tally, holder, tally_of(tally, holder) + amount);

	if (!err)
		tally->total += amount;
	return err;
}

void tally_subtract(struct tally *tally, uint64_t holder, size_t amount)
{
	set(tally, holder, tally_of(tally, holder) - amount);
	tally->total -= amount;
}

void tally_clear(struct tally *tally)
{
	map_clear(&tally->held);
	tally->total = 0;
}

int tally_take(struct tally *tally, uint64_t holder, size_t amount, struct quota quota)
{
	if (tally->total + amount > quota.limit && tally_of(tally, holder) + amount > quota.reserve)
		return -ENOSPC;
	return tally_add(tally, holder, amount);
}
