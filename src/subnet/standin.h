/*
 * The stand-in does the least that a subnet manager would: LIDs, routes, active links, traps,
 * SMInfo and the SA. It leaves LIDs, keys and working routes as it finds them.
 */
#pragma once

#include "gsad/subnet/subnet.h"

/* It is in charge, and has swept, on return. NULL without memory. */
struct standin *standin_create(struct subnet *subnet, uint64_t sm_key);
void standin_destroy(struct standin *standin);

void standin_step_aside(struct standin *standin);
void standin_take_over(struct standin *standin);

/* The number of the sweep that will have dealt with all changes so far, and of the last one. */
uint64_t standin_next_sweep(const struct standin *standin);
uint64_t standin_last_sweep(const struct standin *standin);
