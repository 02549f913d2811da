#include "lids.h"

/* Empty if no port may have them. */
static struct lid_range range_of(uint16_t lid, uint8_t lmc)
{
	uint16_t count = (uint16_t)(1U << lmc), first = lid & (uint16_t)-count;

	if (!first || lid > LID_UNICAST_MAX)
		return (struct lid_range){ 0, 0 };
	return (struct lid_range){ first, (uint16_t)(first + count) };
}

struct lid_range lids_known(const struct node_port *port)
{
	return range_of(port->known_lid, port->known_lmc);
}

void lids_begin(struct lids *lids, bool trusting)
{
	lids->trusting = trusting;
	lids->next = 1;
	if (trusting)
		memset(lids->reserved, 0, sizeof(lids->reserved));
}

void lids_release(struct lids *lids, const struct node_port *port)
{
	struct lid_range known = lids_known(port);
	struct sm_view *sm = lids->sm;

	if (!lids_held(lids, port))
		return;
	for (uint16_t lid = known.first; lid < known.end; lid++)
		sm->by_lid[lid] = NULL;
	while (sm->top_lid && !sm->by_lid[sm->top_lid])
		sm->top_lid--;
}

static bool are_free(const struct lids *lids, struct lid_range wanted, struct lid_range own)
{
	for (uint16_t lid = wanted.first; lid < wanted.end; lid++)
		if (lids->sm->by_lid[lid] ||
		    (lids->reserved[lid] && !lids->trusting && (lid < own.first || lid >= own.end)))
			return false;
	return true;
}

/* Gives the port these LIDs, if they are free for it. */
static bool try_lids(struct lids *lids, struct node_port *port, uint16_t base, uint8_t lmc)
{
	struct lid_range wanted = range_of(base, lmc), own = lids_known(port);
	struct sm_view *sm = lids->sm;

	if (!wanted.first || !are_free(lids, wanted, own))
		return false;
	for (uint16_t lid = own.first; lid < own.end; lid++)
		lids->reserved[lid] = sm->by_lid[lid] != NULL;
	for (uint16_t lid = wanted.first; lid < wanted.end; lid++) {
		sm->by_lid[lid] = port;
		lids->reserved[lid] = true;
	}
	sm->top_lid = MAX(sm->top_lid, wanted.end - 1);
	port->known_lid = base;
	port->known_lmc = lmc;
	if (!lids_unchanged(port)) {
		port_info_set_lid(port->info, base);
		port_info_set_lmc(port->info, lmc);
		port_raise(port, EVENT_LID_CHANGE);
	}
	return true;
}

void lids_keep(struct lids *lids, struct node_port *port, bool in_reach)
{
	uint16_t shown = port_info_lid(port->info);
	struct lid_range known;

	if (shown && !lids_held(lids, port)) {
		if (in_reach) {
			try_lids(lids, port, shown, port_info_lmc(port->info));
		} else if (lids->trusting) {
			port->known_lid = shown;
			port->known_lmc = port_info_lmc(port->info);
		}
	}
	known = lids_known(port);
	for (uint16_t lid = known.first; lid < known.end; lid++)
		lids->reserved[lid] = true;
}

void lids_give(struct lids *lids, struct node_port *port)
{
	if (port->known_lid && try_lids(lids, port, port->known_lid, port->known_lmc))
		return;
	while (lids->next <= LID_UNICAST_MAX && lids->reserved[lids->next])
		lids->next++;
	try_lids(lids, port, lids->next, 0);
}
