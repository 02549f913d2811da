/* Pieces of text that several commands print. gsad has escaped all that it sends. */
#pragma once

#include "gsad/io/json.h"

void print_pool(const json_t *pool);
void print_queues(const json_t *port);

/* "h0:1", or "h0" where no port is named. */
void print_place(const json_t *place);
