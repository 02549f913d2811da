/*
 * Narrows a search by name to the few nodes that may fit, so that a scenario's cost is its steps
 * and not steps times nodes. It decides nothing: node/name.h judges whatever it gives.
 */
#pragma once

#include "gsad/node/name.h"
#include "gsad/node/node_set.h"

/* For each way to read a name, its first word and its GUID. */
#define NAME_KEYS 4

struct name_cursor {
	const struct node_set *nodes;
	bool all;		    /* a LID or an escape may fit any node */
	uint32_t next;		    /* the index of the first node that is left */
	uint32_t chains[NAME_KEYS]; /* the next entry of each; 0 at its end */
};

/* An empty one, which fills itself when it is needed. NULL without memory. */
struct name_index *name_index_create(void);
void name_index_destroy(struct name_index *index);
/* After a change of any name or GUID. */
void name_index_forget(struct name_index *index);

struct name_cursor name_cursor_for_search(const struct node_set *nodes,
					  const struct name_search *search);
/* For the nodes whose descriptions begin with the first word of @text. */
struct name_cursor name_cursor_for_word(const struct node_set *nodes, const char *text);

/* In the order of the set, and then NULL. */
struct node *name_cursor_next(struct name_cursor *cursor);
