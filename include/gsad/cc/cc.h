/*
 * The congestion control agent of soft nodes.
 * It keeps a manager's settings, and marks no packet.
 */
#pragma once

#include "gsad/core/dispatch.h"

extern const struct mad_class cc_class;
