/* A port's counters, merged from PortCounters and PortCountersExtended. */
#pragma once

#include "gsad/io/json.h"
#include "gsad/wire/pma.h"
#include "query.h"

#define COUNT_KINDS 22

/* What a node's performance agent has, from its ClassPortInfo. */
struct pma_abilities {
	uint16_t capabilities;
	uint32_t capabilities2;
};

/* A zeroed one has nothing. The masks have a bit for each kind. */
struct counts {
	uint64_t values[COUNT_KINDS]; /* data in bytes */
	uint32_t present;
	uint32_t saturated;
};

void pma_prepare(const struct query *query, struct transaction *request, uint16_t lid,
		 uint16_t attribute, uint8_t port);

/* These take whole responses. The extended counters come last, and replace the others. */
struct pma_abilities pma_abilities_of(const uint8_t *response);
void counts_take(struct counts *counts, struct pma_abilities abilities, const uint8_t *response);
void counts_take_extended(struct counts *counts, struct pma_abilities abilities,
			  const uint8_t *response);

bool pma_has_extended(struct pma_abilities abilities);

void counts_add(struct counts *sum, const struct counts *counts);

const char *count_name(unsigned int kind);

/* Whether a rise in it blames the cable or a transceiver. */
bool count_is_link_error(unsigned int kind);

/* Every kind, as null if the agent lacks it, and "saturated". */
json_t *counts_json(const struct counts *counts);
