/* The PMA, congestion control, the vendor classes, and a class that gsad lacks. */
#include "fuzz/mads.h"
#include "gsad/util/macros.h"
#include "gsad/wire/mellanox.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct fuzzed_class classes[] = {
		{ UMAD_CLASS_PERF_MGMT, 1 },
		{ UMAD_CLASS_VENDOR_RANGE2_START + 2, 1 }, /* ibping */
		{ UMAD_CLASS_VENDOR_RANGE2_START + 3, 1 }, /* ibsysstat */
		{ UMAD_CLASS_CONG_MGMT, 2 },
		{ MELLANOX_CLASS, 1 },
		{ UMAD_CLASS_BM, 1 },
	};

	return fuzz_mads(classes, ARRAY_SIZE(classes), data, size);
}
