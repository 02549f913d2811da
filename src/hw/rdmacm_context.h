/*
 * A request makes librdmacm open a verbs context, even if it is refused. No call closes that, and
 * the removal of a soft device waits for it. So they are noted here, and released by force.
 */
#pragma once

#include <infiniband/verbs.h>

#include "gsad/util/list.h"

void contexts_note(struct list *contexts, const struct ibv_context *verbs);

/* Releases those whose device is being removed, after end_users() has ended what uses each. */
void contexts_release_removed(struct list *contexts,
			      void (*end_users)(struct list *contexts, int command_fd));

/* Leaves them open. */
void contexts_forget(struct list *contexts);
