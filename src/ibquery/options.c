#include "options.h"

#include <getopt.h>
#include <inttypes.h>
#include <string.h>

#include "gsad/util/parse.h"
#include "gsad/util/time.h"
#include "gsad/wire/smp.h"

/* What getopt_long() returns for an option without a letter, plus its id. */
#define FIRST_LONG_CODE 256

enum option_kind {
	FLAG,
	TEXT,
	NUMBER,
	DURATION,
};

static const struct option_row {
	const char *name;
	char letter;
	enum option_kind kind;
	const char *argument;
	const char *help;
	uint64_t min, max, initial;
} rows[OPTION_END] = {
	/* clang-format off */
	[OPTION_ADAPTER_NAME] = { "Ca", 'C', TEXT, "NAME", "the local adapter" },
	[OPTION_PORT] = { "Port", 'P', NUMBER, "NUMBER",
		"the local port (default: the first active InfiniBand port)", 0, NODE_MAX_PORTS },
	[OPTION_DIRECTED] = { "Direct", 'D', FLAG, NULL, "DEST is a directed route" },
	[OPTION_GUID] = { "Guid", 'G', FLAG, NULL, "DEST is a GUID" },
	[OPTION_NAME] = { "name", 'N', FLAG, NULL, "DEST is a description" },
	[OPTION_TIMEOUT] = { "timeout", 't', NUMBER, "MS",
		"how long each attempt waits (default: 500, and 2000 for the SA)", 1, 3600000, 500 },
	[OPTION_RETRIES] = { "retries", 0, NUMBER, "NUMBER",
		"attempts after the first (default: 2)", 0, 15, 2 },
	[OPTION_M_KEY] = { "m_key", 'y', NUMBER, "KEY", "the M_Key for SMPs", 0, UINT64_MAX },
	[OPTION_SM_KEY] = { "smkey", 0, NUMBER, "KEY", "the SM_Key for the SA", 0, UINT64_MAX },
	[OPTION_PKEY_INDEX] = { "pkey-index", 0, NUMBER, "INDEX",
		"the local P_Key to send with (default: 0)", 0, UINT16_MAX },
	[OPTION_JSON] = { "json", 0, FLAG, NULL, "print JSON" },
	[OPTION_NUMERIC] = { "numeric", 'n', FLAG, NULL, "print fields as codes, and not in words" },
	[OPTION_SHOW_KEYS] = { "show_keys", 'K', FLAG, NULL, "print M_Keys, SM_Keys and ServiceKeys" },
	[OPTION_HELP] = { "help", 'h', FLAG, NULL, "print this help" },
	[OPTION_VERSION] = { "version", 'V', FLAG, NULL, "print the version" },

	[OPTION_RATE_ADAPTER] = { "adapter", 0, TEXT, "KIND",
		"path: round the static rate for memfree, tavor or old-arbel" },
	[OPTION_COUNT] = { "count", 'c', NUMBER, "NUMBER",
		"ping, watch: stop after so many", 1, UINT32_MAX },
	[OPTION_INTERVAL] = { "interval", 'i', DURATION, "TIME",
		"ping: the pause between pings (default: 1s)", .initial = SECOND },
	[OPTION_SERVICE] = { "service", 0, TEXT, "ID",
		"connect: a service ID or tcp:PORT (default: gsad's echo)" },
	[OPTION_RAW_CM] = { "raw-cm", 0, FLAG, NULL, "connect: speak CM itself, even on hardware" },
	[OPTION_WINDOW] = { "window", 'w', NUMBER, "NUMBER",
		"discover: requests in flight (default: 8)", 1, 1024, 8 },
	[OPTION_COUNTERS] = { "counters", 0, FLAG, NULL, "discover: read each link's counters too" },
	[OPTION_DOT] = { "dot", 0, FLAG, NULL, "discover: draw the fabric for Graphviz" },
	/* clang-format on */
};

const char *option_name(enum option_id id)
{
	return rows[id].name;
}

static int option_code(enum option_id id)
{
	return rows[id].letter ? rows[id].letter : FIRST_LONG_CODE + (int)id;
}

static int option_set(const struct option_row *row, struct option_value *value, const char *text,
		      struct error *error)
{
	value->given = true;
	value->text = text;
	if (row->kind == DURATION && parse_duration(text, &value->number))
		return error_set(error, EINVAL, "--%s takes a time such as 200ms or 2s, not \"%s\"",
				 row->name, text);
	if (row->kind != NUMBER ||
	    (!parse_number(text, row->max, &value->number) && value->number >= row->min))
		return 0;
	/* A mistyped key is still mostly the key. */
	if (row->max == UINT64_MAX)
		return error_set(error, EINVAL, "--%s takes a number of 64 bits", row->name);
	return error_set(error, EINVAL,
			 "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not \"%s\"",
			 row->name, row->min, row->max, text);
}

static int refuse_option(int code, const char *word, struct error *error)
{
	if (code == ':')
		return error_set(error, EINVAL, "%s needs a value", word);
	if (optopt && strncmp(word, "--", 2) != 0)
		return error_set(error, EINVAL, "there is no option -%c", optopt);
	return error_set(error, EINVAL, "%.*s %s", (int)strcspn(word, "="), word,
			 optopt ? "takes no value" : "is not an option, or is short for several");
}

int options_parse(struct option_value values[static OPTION_END], int argc, char **argv,
		  struct error *error)
{
	struct option longs[OPTION_END + 1] = { 0 };
	char letters[2 * OPTION_END + 2] = ":";
	char *end = letters + 1;
	int code;

	for (enum option_id id = 0; id < OPTION_END; id++) {
		const struct option_row *row = &rows[id];

		values[id] = (struct option_value){ .number = row->initial };
		longs[id] = (struct option){ row->name, row->kind != FLAG, NULL, option_code(id) };
		if (row->letter)
			*end++ = row->letter;
		if (row->letter && row->kind != FLAG)
			*end++ = ':';
	}

	while ((code = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		enum option_id id = 0;

		while (id < OPTION_END && option_code(id) != code)
			id++;
		if (id == OPTION_END)
			return refuse_option(code, argv[optind - 1], error);
		if (option_set(&rows[id], &values[id], optarg, error))
			return -EINVAL;
	}
	return optind;
}

void options_print_help(FILE *out)
{
	for (const struct option_row *row = rows; row < rows + OPTION_END; row++) {
		char usage[32];

		snprintf(usage, sizeof(usage), "--%s %s", row->name,
			 row->argument ? row->argument : "");
		if (row->letter)
			fprintf(out, "  -%c, ", row->letter);
		else
			fputs("      ", out);
		fprintf(out, "%-20s%s\n", usage, row->help);
	}
}
