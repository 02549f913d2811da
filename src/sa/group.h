/* Multicast groups and their members. */
#pragma once

#include "server.h"
#include "tree.h"

#define JOIN_FULL \
	(UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER | UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER)

/* In an MGID's second sixteen bits. */
#define SIGNATURE_IPV4 0x401b
#define SIGNATURE_IPV6 0x601b
#define SIGNATURE_SA 0xa01b

struct member {
	struct node_port *port;
	uint8_t join_state;
	bool proxy; /* another port joined it */
};

struct group {
	struct slot_entry entry;
	struct sa *sa;
	uint8_t record[MEMBER_RECORD_SIZE]; /* with no port in it */
	bool permanent;
	bool stale;  /* a member may have gone, or be missing from the tree */
	bool broken; /* a link between the tree's switches has gone down */
	uint32_t member_count, full_members;
	struct member *members; /* by GUID; they move when one joins or leaves */
	struct tree tree;
};

static inline uint8_t mgid_scope(const uint8_t mgid[static GID_SIZE])
{
	return mgid[1] & 0xf;
}

static inline uint16_t mgid_signature(const uint8_t mgid[static GID_SIZE])
{
	return (uint16_t)bits_get(mgid, 16, 16);
}

/* A transient group's MGID: ff1<scope>:<signature>, 32 more bits, and then the last 64. */
static inline void mgid_make(uint8_t mgid[static GID_SIZE], uint8_t scope, uint16_t signature,
			     uint32_t middle, uint64_t last)
{
	gid_make(mgid, (UINT64_C(0xff10) | scope) << 48 | (uint64_t)signature << 32 | middle, last);
}

/* Of IPoIB's broadcast group in a partition. */
static inline void mgid_make_broadcast(uint8_t mgid[static GID_SIZE], uint8_t scope, uint16_t pkey)
{
	mgid_make(mgid, scope, SIGNATURE_IPV4, (uint32_t)pkey << 16, UINT32_MAX);
}

/* Creates the broadcast group. Returns 0 or -ENOMEM. */
int groups_start(struct sa *sa);
void groups_clear(struct sa *sa);
/* Takes a switch's port, if not NULL, out of all trees, and marks their groups for an update. */
void groups_cut(struct sa *sa, const struct node_port *port);
/* Drops the members that are gone, and repairs the tree. It may end the group. Returns the work. */
uint32_t group_update(struct group *group);

struct group *group_find(const struct sa *sa, const uint8_t mgid[static GID_SIZE]);
/* By MLID - LID_MULTICAST_BASE. */
struct group *group_at(const struct sa *sa, uint64_t slot);

/* It gets the record's MLID if that is free. NULL past the limit, or without memory. */
struct group *group_create(struct sa *sa, const uint8_t *record);

struct member *group_find_member(const struct group *group, uint64_t guid);

/* Adds to the port's join state. NULL if that fails; a group that is still empty is then gone. */
struct member *group_join(struct group *group, struct node_port *port, uint8_t join_state,
			  bool proxy);

/* Takes away from it, and returns what is left. With its last full member, the group goes. */
uint8_t group_leave(struct group *group, struct member *member, uint8_t join_state);
