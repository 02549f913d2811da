/* The performance agent of soft nodes. */
#pragma once

#include "gsad/core/dispatch.h"

extern const struct mad_class pma_class;
