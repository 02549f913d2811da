/* What the files that stand in for libibverbs share. */
#pragma once

#include <infiniband/verbs.h>

#include "preload.h"

#pragma GCC visibility push(hidden)

/* Asks gsad how the context's node is now. Returns 0 or a positive errno, and sets errno. */
int verbs_describe(struct ibv_context *context, struct attach_node_info *node);

/* Each of these files fills in the calls that libibverbs' header makes through a context. */
void verbs_offer_queries(struct verbs_context *verbs);
void verbs_offer_queues(struct verbs_context *verbs);

#pragma GCC visibility pop
