/* Requests to a performance agent. */
#pragma once

#include "gsad/io/json.h"
#include "query.h"

void pma_prepare(const struct query *query, struct transaction *request, uint16_t lid,
		 uint16_t attribute, uint8_t port);
