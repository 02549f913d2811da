/* The SA, while SMPs change the subnet under it. */
#include "fuzz/mads.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzzed_class *const classes[] = { &fuzzed_sa, &fuzzed_lid_routed };

	return fuzz_mads(classes, ARRAY_SIZE(classes), data, size);
}
