/*
 * The names of a node, for all programs. From the best fit to the worst:
 *
 *	0x0002c90300000011	a port's GUID or the node's; sixteen digits need no 0x
 *	fe80::2:c903:0:11	a port's GID
 *	H-0002c90300000010	a topology file's identifier
 *	rack3-leaf		its name in a node name map
 *	stage97 mlx4_0		its description; \xNN stands for a byte
 *	17			a LID
 *	stage97			the first words of its description; ib5 for MF0;ib5:SX6036/U1
 *
 * Letter case counts only where it decides between nodes. NODE:NUMBER names a port.
 *
 * Whoever has the nodes starts a search, offers it each end port, and finishes it.
 */
#pragma once

#include <string.h>

#include "gsad/util/error.h"
#include "gsad/wire/smp.h"

#define NAME_SIZE 256
#define NAME_CANDIDATES_SHOWN 8

enum name_kind {
	NAME_NODE,
	NAME_PORT,
	NAME_NODE_OR_PORT,
};

/* An end port. What is not known is 0 or NULL. */
struct name_candidate {
	uint64_t node; /* any number that tells it from other nodes */
	uint64_t node_guid;
	uint64_t port_guid;
	const char *description; /* unterminated if it is full */
	const char *identifier;
	const char *name;
	uint16_t lid;
	uint8_t lmc;
	uint8_t port;
	uint8_t port_count;
};

/* One way to read the text: as a node, or as a node and a port. */
struct name_reading {
	const char *typed;
	size_t length;
	char text[NAME_SIZE]; /* with its escapes read */
	uint64_t guid;
	uint64_t lid;
};

struct name_search {
	/* The result. The candidate's strings last only as long as their owner keeps them. */
	struct name_candidate found;
	bool names_port; /* and not merely its node */
	uint32_t port;

	const char *text;
	enum name_kind kind;
	struct name_reading whole, before_colon;
	uint64_t number; /* after the colon */
	unsigned int fit;
	uint32_t count; /* of the nodes that fit so well */
	uint64_t last_node;
	struct error shown;
};

void name_search_start(struct name_search *search, const char *text, enum name_kind kind);

/* Returns true if @candidate is now the one that is found. */
bool name_search_offer(struct name_search *search, const struct name_candidate *candidate);

/* Returns 0, -ENOENT, -ENOTUNIQ, or -EINVAL for a node where only a port will do. */
int name_search_finish(const struct name_search *search, struct error *error);

/* The same where the candidates are only what could be seen of a fabric. */
int name_search_finish_on_fabric(const struct name_search *search, struct error *error);

/* Whether it is a description such as "MF0;ib5:SX6036/U1". */
bool is_managed_switch(const char *description);

/* What people call the node: its host's name, or that of a managed switch. Returns @name. */
char *node_short_name(const char *description, char name[static NODE_DESCRIPTION_SIZE + 1]);

/* Whether it is a description that a node leaves the factory with, or none. */
bool name_is_factory(const char *name);

/* A switch that can sum up data in flight has such an adapter inside it, which is no host. */
static inline bool is_aggregation_node(const char *description)
{
	return strstr(description, "Aggregation Node");
}
