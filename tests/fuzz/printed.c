#include "fuzz/printed.h"

#include <jansson.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "gsad/io/log.h"
#include "gsad/util/escape.h"

#define LONGEST_WORD 1024

static FILE *real_stdout;
static char *text;
static size_t size;

void printed_begin(void)
{
	log_set_priority(LOG_EMERG);
	real_stdout = stdout;
	stdout = open_memstream(&text, &size);
	require(stdout);
}

static void require_json(void)
{
	json_error_t error;

	for (size_t at = 0; !fuzz_starved && (at += strspn(text + at, "\n")) < size;
	     at += error.position) {
		json_t *value = json_loadb(text + at, size - at,
					   JSON_DISABLE_EOF_CHECK | JSON_REJECT_DUPLICATES, &error);

		require(json_is_object(value) || fuzz_starved);
		json_decref(value);
	}
}

static void require_harmless(void)
{
	char escaped[ESCAPED_SIZE(LONGEST_WORD)], *rest = text;

	require(strlen(text) == size);
	for (char *word; (word = strsep(&rest, " \t\n"));)
		require(!strcmp(escape_text(escaped, sizeof(escaped), word, LONGEST_WORD), word));
}

void printed_end(enum printed_form form)
{
	fclose(stdout);
	stdout = real_stdout;
	if (form == PRINTED_JSON)
		require_json();
	if (form != PRINTED_ANYHOW)
		require_harmless();
	free(text);
}
