/* The lines of a snapshot, for its reader and its writer. docs/snapshots.md describes them. */
#pragma once

#include "gsad/fabric/fabric.h"

#define SNAPSHOT_MAGIC "gsad-snapshot"
#define SNAPSHOT_VERSION 1
#define SNAPSHOT_LINE_BYTES 1024 /* of a forwarding table, on a line that we write */

enum member_kind {
	MEMBER_DECIMAL,
	MEMBER_HEX,
	MEMBER_TEXT,
	MEMBER_RATE,
	MEMBER_PARTS,
	MEMBER_REASON,
};

/* A `name=value`. It is written if the object has its part, or without a part if it is not 0. */
struct member {
	const char *name;
	uint16_t offset;
	uint8_t size;
	enum member_kind kind;
	uint64_t max; /* 0 for all that the size holds */
	uint16_t part;
};

/* A line that holds the members of one struct. */
struct object {
	const char *word;
	const struct member *members;
	size_t count;
};

extern const struct object fabric_object, node_object, port_object, manager_object, gap_object,
	member_object, path_object;

#define PART_WORDS 15
extern const char *const part_words[PART_WORDS]; /* by bit */
extern const char *const reason_words[GAP_REASONS];

uint64_t member_get(const struct member *member, const void *object);
void member_set(const struct member *member, void *object, uint64_t value);
