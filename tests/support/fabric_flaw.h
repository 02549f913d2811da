#pragma once

#include "gsad/formats/load.h"

/* What would keep soft nodes from being built of @fabric, or NULL. */
const char *fabric_flaw(const struct fabric *fabric);
