/*
 * A switch's forwarding tables. Flat ones would take 187 MB on the largest subnet, so a block
 * exists only once it is written; until then the built-in SM's routing stands for it.
 * Block numbers and positions must be in range. Writes return 0 or -ENOMEM.
 */
#pragma once

#include "gsad/node/node_set.h"

#define LFT_CAP (LID_UNICAST_MAX + 1)
#define LFT_BLOCKS (LFT_CAP / LFT_PER_BLOCK)
#define MFT_CAP 4096
#define MFT_BLOCKS (MFT_CAP / MFT_PER_BLOCK)

#define SWITCH_ENFORCEMENT_CAP 32

/* Routes that are worked out on demand, for the blocks that nobody has written. */
struct route_source {
	uint8_t (*route)(struct route_source *source, const struct node *node, uint16_t lid);
	uint32_t searches;	      /* of all switches, which a route may cost; it wraps */
	bool forgets;		      /* it cannot keep a search for each switch */
	bool overwritten[LFT_BLOCKS]; /* on some switch, since the SM last looked */
};

struct switch_state {
	uint8_t info[SMP_DATA_SIZE];
	struct route_source *routes; /* NULL after power-on, when unwritten blocks route nothing */
	uint8_t **lft;
	uint8_t **mft;
};

/* NULL if nobody has written it. */
static inline uint8_t *switch_written_block(const struct node *node, uint32_t block)
{
	return node->sw->lft ? node->sw->lft[block] : NULL;
}

static inline uint8_t switch_lft_entry(const struct node *node, uint16_t lid)
{
	const uint8_t *block = switch_written_block(node, lid / LFT_PER_BLOCK);

	if (block)
		return block[lid % LFT_PER_BLOCK];
	if (node->sw->routes)
		return node->sw->routes->route(node->sw->routes, node, lid);
	return LFT_NO_PORT;
}

/* The switch port by which packets reach an end port, or NULL. */
static inline const struct node_port *port_outlet(const struct node_port *end)
{
	const struct node_port *outlet = end->number ? end->peer : end;

	return outlet && node_is_switch(outlet->node) ? outlet : NULL;
}

/* The port that @lid leaves by, or LFT_NO_PORT. */
static inline uint8_t switch_route(const struct node *node, uint16_t lid)
{
	if (!lid || lid > switch_info_linear_top(node->sw->info))
		return LFT_NO_PORT;
	return switch_lft_entry(node, lid);
}

int switch_set_route(struct node *node, uint16_t lid, uint8_t port);
void switch_read_lft(const struct node *node, uint16_t block, uint8_t *out);
int switch_write_lft(struct node *node, uint16_t block, const uint8_t *in);

/* Each position covers sixteen ports. */
static inline uint8_t switch_mft_positions(const struct node *node)
{
	return (uint8_t)(node->port_count / PORTS_PER_MFT_MASK + 1);
}

void switch_read_mft(const struct node *node, uint16_t block, uint8_t position, uint8_t *out);
int switch_write_mft(struct node *node, uint16_t block, uint8_t position, const uint8_t *in);
/* The ports of one position that a multicast LID leaves by, the lowest in bit 0. */
uint16_t switch_multicast_mask(const struct node *node, uint16_t mlid, uint8_t position);
/* Adds or removes one port for a multicast LID. */
int switch_set_multicast(struct node *node, uint16_t mlid, uint8_t port, bool member);
/* Removes all ports for it. */
void switch_clear_multicast(struct node *node, uint16_t mlid);

/* Frees both tables, and sets SwitchInfo as after power-on. */
void switch_reset(struct node *node);
