/* An answer to the health MAD: whatever it holds, its finding prints as escaped text. */
#include "fuzz/fuzz.h"
#include "fuzz/printed.h"
#include "gsad/health/answer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t answer[UMAD_LEN_VENDOR_DATA] = { 0 };
	json_t *finding;

	memcpy(answer, data, MIN(size, sizeof(answer)));
	finding = health_answer_json(answer);
	require(!finding == !health_answer_severity(answer) || fuzz_starved);
	printed_begin();
	if (finding)
		health_print_finding(finding);
	printed_end(PRINTED_TEXT);
	json_decref(finding);
	return 0;
}
