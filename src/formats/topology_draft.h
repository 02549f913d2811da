/* A topology while it is read from files, with the line that each part came from. */
#pragma once

#include "gsad/util/map.h"
#include "reader.h"

#define DRAFT_MAX_FILES 1024
#define NO_NODE UINT32_MAX

struct place {
	uint32_t file; /* an index in the draft's files */
	uint32_t line;
};

/* An identifier, which links may use before its node is described. */
struct name {
	struct name *next;
	uint32_t node;
	char text[];
};

/* A node's links follow each other. */
struct draft_node {
	struct place place;
	uint32_t first_link;
	uint32_t link_count;
};

/* One line, and so one end of a cable. */
struct draft_link {
	struct place place;
	const struct name *peer;
	uint64_t peer_guid;
	struct link_rate rate; /* zeroed unless it is stated */
	uint32_t node;
	uint8_t port;
	uint8_t peer_port;
	bool dumped;
};

struct draft {
	struct fabric *fabric;
	struct load *load;
	struct error *error;

	char *files[DRAFT_MAX_FILES];
	uint32_t file_count;
	struct place end; /* the last line */
	bool has_end_marker;
	bool ends_abruptly; /* it has no line ending, and may have been longer */

	struct name *names;
	struct map names_by_hash;
	struct draft_node *nodes; /* beside the record's */
	struct draft_link *links;
	uint32_t node_count, link_count;

	struct place origin_place; /* of "Initiated from"; line 0 if there is none */
	uint64_t origin_guid;
	uint64_t origin_port_guid;
};

/* "line 12" or "other.topo:12", to refer to @place in a message about @from. */
struct place_name {
	char text[256];
};

struct place_name draft_refer(const struct draft *draft, struct place from, struct place place);

/* Sets the error to "file:line: cause", and gives -EINVAL. */
#define draft_fail(draft, place, ...) \
	(error_format((draft)->error, __VA_ARGS__), draft_blame(draft, place), -EINVAL)

void draft_blame(struct draft *draft, struct place place);

#define draft_warn(draft, place, ...) \
	load_warn((draft)->load, (draft)->files[(place).file], (place).line, __VA_ARGS__)

/* Finds or adds. NULL if there is no memory. */
struct name *draft_name(struct draft *draft, const char *text);

/* The line that lists a port of a node, or NULL. */
const struct draft_link *draft_find_link(const struct draft *draft, uint32_t node, uint8_t port);

/* The line that lists the port, or else its node's. */
struct place draft_port_place(const struct draft *draft, uint32_t node, uint8_t port);

/* Frees all but the record. */
void draft_free(struct draft *draft);

/* The steps after reading, in their order. */
int draft_connect(struct draft *draft);
int draft_survey(struct draft *draft);
