/*
 * The built-in SM of a soft subnet does the least that a subnet manager would: LIDs, routes, active
 * links, traps, SMInfo and the SA. It leaves LIDs, keys and working routes as it finds them, and
 * steps aside while a program holds issm.
 */
#pragma once

#include "gsad/node/sm_view.h"
#include "gsad/subnet/subnet.h"

struct sm;

/* It is in charge, and has swept, on return. @key is its SA's SM_Key. NULL without memory. */
struct sm *sm_create(struct subnet *subnet, uint64_t key);
/* Before the subnet goes. Takes NULL. */
void sm_destroy(struct sm *sm);

const struct sm_view *sm_view(const struct sm *sm);

/* The number of the sweep that will have dealt with all changes so far, and of the last one. */
uint64_t sm_next_sweep(const struct sm *sm);
uint64_t sm_last_sweep(const struct sm *sm);
