#include "file_kind.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "gsad/util/macros.h"

/* Enough for each pattern, and it bounds the time that a match takes. */
#define LINE_START 200

#define A_DUMP "give the output of `ibnetdiscover`, or a snapshot"
#define THE_DATABASE "give the db_csv or .lst file of the same run"
#define BESIDE "give the fabric's own file, and keep this one beside it"

static const struct file_kind kinds[] = {
	{ "*StartDevice*", "a cabling plan", "give it to `ibquery check --plan`" },
	{ "*dump_ucast_routes: Switch*", "an fdbs file, which has routes but no links", BESIDE },
	{ "Unicast lids *", "an lfts file, which has routes but no links", BESIDE },
	{ "*] ==(*)==>*", "the output of iblinkinfo", A_DUMP },
	{ "\"*\", *, 0x*, LID *", "ibdiagnet's net_dump", THE_DATABASE },
	{ "* lid=0x* guid=0x*", "ibdiagnet's pm file, of counters", THE_DATABASE },
	{ "*P[0-9]* -*> * *P[0-9]*", "an ibdm topology, for `ibdiagnet -t`", A_DUMP },
	{ "TOPSYSTEM *", "an ibnl file, which describes one kind of chassis", A_DUMP },
	{ "SYSTEM *", "an ibnl file, which describes one kind of chassis", A_DUMP },
	{ "[0HS][x-][0-9a-f]*[0-9a-f][ \t]*", "a node name map", "give it to --node-name-map" },
	{ "vendid=0x*", "the output of ibnetdiscover", NULL },
	{ "{ * Ports:*", "an .lst file", NULL },
	{ "START_NODES", "ibdiagnet's db_csv", NULL },
};

const struct file_kind *file_kind_of(const char *line)
{
	char start[LINE_START];

	snprintf(start, sizeof(start), "%s", line + strspn(line, " \t"));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!fnmatch(kinds[i].pattern, start, FNM_CASEFOLD))
			return &kinds[i];
	return NULL;
}
