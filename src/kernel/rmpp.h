/*
 * A message of many segments crosses the subnet whole, but a kernel sends and expects segments
 * and acknowledgements. So RMPP is spoken here, between each adapter and its own port.
 */
#pragma once

#include "state.h"

/* Takes a segment or an acknowledgement from the kernel. Returns a message that is now whole. */
struct mad *rmpp_hear(struct kernel_adapter *adapter, struct mad *segment);

/* Begins to give the kernel a whole message. An error is a drop for the caller to count. */
int rmpp_write(struct kernel_adapter *adapter, const struct mad *mad);

void rmpp_forget_all(struct kernel_adapter *adapter);
