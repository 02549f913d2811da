/* The SMA, forwarding, traps and the built-in SM. */
#include "fuzz/mads.h"
#include "gsad/util/macros.h"
#include "gsad/wire/mad.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzzed_class classes[] = {
		{ UMAD_CLASS_SUBN_LID_ROUTED, 1 },
		{ UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1 },
	};

	return fuzz_mads(classes, ARRAY_SIZE(classes), data, size);
}
