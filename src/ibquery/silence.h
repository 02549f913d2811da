#pragma once

#include "smp.h"

/*
 * Follows the way to a silent destination by directed routes, through the forwarding tables if it
 * is a LID, and adds to query->error at which hop it ends and why. @hint is NULL for an SMP. For
 * a request to QP1 it says what may be wrong if the node is there after all.
 */
void diagnose_silence(struct query *query, const struct destination *to, const char *hint);
