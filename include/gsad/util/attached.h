/* What the preload library's ports are like, where libibumad has no way to say it. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* As a virtual port may, they then refuse a send from QP1 that has no GRH. */
static inline bool attached_requires_grh(void)
{
	const char *value = getenv("GSAD_REQUIRE_GRH");

	return value && strcmp(value, "1") == 0;
}
