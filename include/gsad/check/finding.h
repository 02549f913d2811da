/*
 * Something that is wrong with a port or a fabric.
 *
 * Running out of memory is remembered, for findings_complete() to tell at the end. Until then
 * findings_add() may return NULL, which every function here that changes a finding accepts.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gsad/util/macros.h"

/* The worst last. */
enum severity {
	SEVERITY_NONE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

enum blame {
	BLAME_FABRIC,
	BLAME_LOCAL, /* a host or its cable: an error means that no job should start there */
};

const char *severity_name(enum severity severity);
const char *blame_name(enum blame blame);

#define WHOLE_NODE (-1)

struct finding_subject {
	uint64_t guid; /* the node's; 0 if it is not known */
	int port;      /* or WHOLE_NODE */
	char *name;    /* not escaped */
};

struct finding_subjects {
	struct finding_subject *items;
	size_t count;
};

/* The first strings are constants, and the finding owns the rest. */
struct finding {
	const char *check;
	const char *kind;    /* tells apart one check's findings on one subject; may be NULL */
	const char *counter; /* the one that shows it, or NULL */
	enum severity severity;
	enum blame blame;

	char *text;			  /* not escaped */
	char *advice;			  /* what to try, or NULL */
	struct finding_subjects subjects; /* where to go */
	struct finding_subjects affected; /* the hosts that suffer from it */
	bool incomplete;
};

/* A zeroed one is empty. A finding keeps its address until the list is freed. */
struct findings {
	struct finding **items;
	size_t count;
	bool incomplete;
};

/* Takes the constants, the severity and the blame from @like. */
struct finding *findings_add(struct findings *findings, const struct finding *like,
			     const char *format, ...) PRINTF(3, 4);
void findings_free(struct findings *findings);
/* For one that was taken out of its list. */
void finding_free(struct finding *finding);
bool findings_complete(const struct findings *findings);

/* Continues the text. */
void finding_append(struct finding *finding, const char *format, ...) PRINTF(2, 3);
void finding_advise(struct finding *finding, const char *format, ...) PRINTF(2, 3);
/* These copy @name. */
void finding_add_subject(struct finding *finding, uint64_t guid, int port, const char *name);
void finding_add_affected(struct finding *finding, uint64_t guid, int port, const char *name);

#define FINDING_KEY_SIZE 192

/*
 * What stays the same while the fault lasts, whatever its figures and the LIDs are: the check, the
 * kind, the counter and the first subject, as in "errors/symbol_errors/0x0002c90300000010:1". A
 * subject without a GUID gives its name. Returns @key.
 */
char *finding_key(const struct finding *finding, char key[static FINDING_KEY_SIZE]);
