/* The PMA, congestion control, the vendor classes, and a class that gsad lacks. */
#include "fuzz/mads.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzzed_class *const classes[] = {
		&fuzzed_pma,	  &fuzzed_ping,	    &fuzzed_sysstat, &fuzzed_cc,
		&fuzzed_mellanox, &fuzzed_unserved, &fuzzed_health,
	};

	return fuzz_mads(classes, ARRAY_SIZE(classes), data, size);
}
