/* The SMA, forwarding, traps and the built-in SM. */
#include "fuzz/mads.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzzed_class *const classes[] = { &fuzzed_lid_routed,
							      &fuzzed_directed };

	return fuzz_mads(classes, ARRAY_SIZE(classes), data, size);
}
