/* Puts soft nodes in the state that a record shows. Each returns 0 or -ENOMEM. */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/node/node_set.h"

/* What the devices knew by themselves: firmware and counters. */
int replay_devices(struct node_set *nodes, const struct fabric *fabric);

/* What a manager had set, and the managers. The links must be up, and the nodes untouched. */
int replay_configuration(struct node_set *nodes, const struct fabric *fabric);
