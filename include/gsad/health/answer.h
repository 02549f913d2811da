/* Findings as wire/health.h carries them. */
#pragma once

#include "gsad/check/finding.h"
#include "gsad/io/json.h"
#include "gsad/wire/health.h"

/* Fills in a zeroed answer. Text that does not fit is cut. */
void health_answer_write(uint8_t *answer, uint64_t host, const struct findings *findings,
			 uint8_t index);

/* Its finding, with the members of `gsactl health --json`; NULL if it has none. */
json_t *health_answer_json(const uint8_t *answer);

/* Prints such a finding as a line. All but a local error end with their blame and severity. */
void health_print_finding(const json_t *finding);
