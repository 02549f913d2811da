#include "gsad/wire/static_rate.h"

#include <infiniband/verbs.h>
#include <strings.h>

#include "gsad/wire/rate.h"

#define ALL_STEPS 0xf
#define OLD_ARBEL_STEPS 0x3
#define FALLBACK_STEP 1

const struct rate_adapter rate_adapters[] = {
	{ "memfree", ADAPTER_MEMFREE, ALL_STEPS },
	{ "tavor", ADAPTER_TAVOR, ALL_STEPS },
	{ "old-arbel", ADAPTER_MEMFREE, OLD_ARBEL_STEPS },
	{ 0 },
};

const struct rate_adapter *rate_adapter_find(const char *name)
{
	for (const struct rate_adapter *adapter = rate_adapters; adapter->name; adapter++)
		if (strcasecmp(adapter->name, name) == 0)
			return adapter;
	return NULL;
}

/* In Mb/s, since FDR's rates are no multiples of 2.5 Gb/s; the other rates give the same. */
unsigned int static_rate_delay(uint8_t port, uint8_t path)
{
	uint32_t port_mbps = rate_code_mbps(port);
	uint32_t path_mbps = rate_code_mbps(path);

	if (!port_mbps || !path_mbps || rate_code_compare(path, port) >= 0)
		return 0;
	return (port_mbps - 1) / path_mbps;
}

static uint8_t memfree_step(unsigned int delay)
{
	if (delay == 1)
		return MEMFREE_HALF;
	return delay <= 3 ? MEMFREE_QUARTER : MEMFREE_EIGHTH;
}

static uint8_t tavor_step(uint8_t path)
{
	switch (path) {
	case IBV_RATE_2_5_GBPS:
		return TAVOR_2_5_GBPS;
	case IBV_RATE_5_GBPS:
		return TAVOR_5_GBPS;
	case IBV_RATE_10_GBPS:
		return TAVOR_10_GBPS;
	default:
		return TAVOR_FULL;
	}
}

uint8_t static_rate_step(const struct rate_adapter *adapter, uint8_t port, uint8_t path)
{
	unsigned int delay = static_rate_delay(port, path);
	uint8_t step;

	if (!delay)
		return 0;
	step = adapter->family == ADAPTER_TAVOR ? tavor_step(path) : memfree_step(delay);
	return adapter->support & (1U << step) ? step : FALLBACK_STEP;
}

static uint8_t fraction_of(uint8_t port, unsigned int divisor)
{
	uint32_t limit = rate_code_mbps(port) / divisor;
	uint8_t best = IBV_RATE_2_5_GBPS;

	for (uint8_t code = RATE_CODE_MIN; code <= RATE_CODE_MAX; code++)
		if (rate_code_mbps(code) <= limit && rate_code_mbps(code) > rate_code_mbps(best))
			best = code;
	return best;
}

uint8_t static_rate_of_step(const struct rate_adapter *adapter, uint8_t port, uint8_t step)
{
	static const uint8_t tavor_rates[] = {
		[TAVOR_2_5_GBPS] = IBV_RATE_2_5_GBPS,
		[TAVOR_5_GBPS] = IBV_RATE_5_GBPS,
		[TAVOR_10_GBPS] = IBV_RATE_10_GBPS,
	};
	static const uint8_t memfree_divisors[] = {
		[MEMFREE_HALF] = 2,
		[MEMFREE_QUARTER] = 4,
		[MEMFREE_EIGHTH] = 8,
	};

	if (step == 0 || step >= sizeof(tavor_rates))
		return port;
	if (adapter->family == ADAPTER_TAVOR)
		return tavor_rates[step];
	if (adapter->support == OLD_ARBEL_STEPS)
		return IBV_RATE_2_5_GBPS;
	return fraction_of(port, memfree_divisors[step]);
}
