#pragma once

#include <string.h>

#include "fuzz/fuzz.h"
#include "gsad/util/error.h"
#include "gsad/util/escape.h"

/* A message is one line that is safe to show, whatever it quotes. */
static inline void require_clean(const char *text)
{
	char escaped[ESCAPED_SIZE(sizeof(struct error))];

	require(*text && !strcmp(text, escape_text(escaped, sizeof(escaped), text, strlen(text))));
}
