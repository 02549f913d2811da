/*
 * The built-in SM of a soft subnet does the least that a subnet manager would: LIDs, routes, active
 * links, traps, SMInfo and the SA. It leaves LIDs, keys and working routes as it finds them, and
 * steps aside while a program holds issm.
 */
#pragma once

#include "gsad/node/sm_view.h"
#include "gsad/subnet/subnet.h"

struct sm;

/*
 * It is in charge, and has swept, on return. If the nodes were built as configured, it adopts them
 * as they are, faults and all, until the first change. @key is its SA's SM_Key. NULL without
 * memory.
 */
struct sm *sm_create(struct subnet *subnet, uint64_t key);
/* Before the subnet goes. Takes NULL. */
void sm_destroy(struct sm *sm);

const struct sm_view *sm_view(const struct sm *sm);

/*
 * Has it look at every node and route, though nothing has changed.
 * False if it has stepped aside.
 */
bool sm_sweep_all(struct sm *sm);

/* The number of the sweep that will have dealt with all changes so far, and of the last one. */
uint64_t sm_next_sweep(const struct sm *sm);
uint64_t sm_last_sweep(const struct sm *sm);

/* The work of all sweeps so far, in about the time that a look at one port takes. */
uint64_t sm_work(const struct sm *sm);
