#include "fuzz/record.h"

#include <string.h>

#include "fuzz/fuzz.h"
#include "fuzz/printed.h"
#include "gsad/formats/findings.h"
#include "gsad/formats/write.h"
#include "support/fabric_flaw.h"

/* A larger one would find no more, and take the time of many. */
#define MAX_NODES 40

void require_clean_reports(const struct fabric *fabric, const struct check_result *result)
{
	json_t *report = findings_json(fabric, result, 0);
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	require(out && (report || fuzz_starved));
	findings_print(out, report, true);
	findings_write_page(out, fabric, &result->findings, report);
	require(!fclose(out));
	for (size_t i = 0; i < size; i++)
		require((uint8_t)text[i] >= ' ' || text[i] == '\n');
	free(text);
	json_decref(report);
}

static void write_all(const struct fabric *fabric)
{
	printed_begin();
	topology_write(fabric);
	dot_write(fabric);
	cabling_write(fabric);
	slurm_write(fabric);
	printed_end(PRINTED_TEXT);
	printed_begin();
	json_write(fabric);
	printed_end(PRINTED_JSON);
}

void use_record(const struct fabric *fabric)
{
	struct check_result result;

	require(!fabric_flaw(fabric));
	/* Their allocations are failed by other targets, and would multiply the reader's here. */
	if (fabric->node_count > MAX_NODES || fuzz_starving)
		return;
	require(!check_fabric(&(struct check_input){ .fabric = fabric }, &result));
	require_clean_reports(fabric, &result);
	check_result_free(&result);
	write_all(fabric);
}
