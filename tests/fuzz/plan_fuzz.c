/* Cabling plans: read, and laid over a small fat tree. */
#include "fuzz/message.h"
#include "fuzz/record.h"
#include "gsad/formats/cabling.h"
#include "gsad/formats/load.h"
#include "support/scratch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cabling plan = { 0 };
	struct check_result result;
	struct fabric fabric;
	struct error error;

	if (cabling_read(&plan, scratch_file(data, size), &error)) {
		require_clean(error.text);
	} else if (!fabric_load(&fabric, "fat-tree:2,4", NULL, &error)) {
		const struct check_input input = { .fabric = &fabric, .plan = &plan };

		if (!check_fabric(&input, &result))
			require_clean_reports(&fabric, &result);
		check_result_free(&result);
		fabric_free(&fabric);
	}
	cabling_free(&plan);
	return 0;
}
