/*
 * Static rates: how a port is slowed to the rate of a path. Every rate here is a code from
 * wire/rate.h, and 0 is the port's own rate.
 */
#pragma once

#include <stdint.h>

/* The inter-packet delay: how many packet times @port must idle after each packet. */
unsigned int static_rate_delay(uint8_t port, uint8_t path);

/* Adapters that take a step in place of a delay. The values are the hardware's. */
enum memfree_step {
	MEMFREE_FULL,
	MEMFREE_QUARTER,
	MEMFREE_EIGHTH,
	MEMFREE_HALF,
};

enum tavor_step {
	TAVOR_FULL,
	TAVOR_2_5_GBPS,
	TAVOR_10_GBPS,
	TAVOR_5_GBPS,
};

struct rate_adapter {
	const char *name;
	enum {
		ADAPTER_MEMFREE,
		ADAPTER_TAVOR
	} family;
	uint8_t support; /* a bit for each step that the firmware has */
};

/* "memfree", "tavor" and "old-arbel". A NULL name ends the table. */
extern const struct rate_adapter rate_adapters[];

/* By name in any case, or NULL. */
const struct rate_adapter *rate_adapter_find(const char *name);

/* The step that @adapter takes for @path. One that it lacks becomes step 1. */
uint8_t static_rate_step(const struct rate_adapter *adapter, uint8_t port, uint8_t path);

/* The reverse: the rate that @step leaves of @port, rounded down to a code but not below 2.5. */
uint8_t static_rate_of_step(const struct rate_adapter *adapter, uint8_t port, uint8_t step);
