/* Times and durations are uint64_t nanoseconds. */
#pragma once

#include <stdint.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define TIME_NEVER UINT64_MAX

/* InfiniBand's five-bit timeouts mean 4.096 us * 2^code. */
static inline uint64_t time_from_exponent(uint8_t code)
{
	return UINT64_C(4096) << (code & 0x1f);
}
