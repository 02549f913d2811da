/* Works out, a slice at a time, what each link carries of the flows, and tells its counters. */
#pragma once

#include "gsad/subnet/traffic.h"

#define SHARING_GOES_ON 1

/*
 * The list must stay as it is while this lasts; links and routes may change.
 * NULL without memory.
 */
struct sharing *sharing_create(struct node_set *nodes, struct list *flows);
/* Takes NULL. */
void sharing_destroy(struct sharing *sharing);

/* About a millisecond of work. Returns SHARING_GOES_ON, 0 at the end, or -ENOMEM. */
int sharing_continue(struct sharing *sharing, uint64_t now);
