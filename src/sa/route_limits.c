#include "route_limits.h"

#include "gsad/node/tables.h"
#include "gsad/wire/packet.h"
#include "lid_route.h"

struct bottleneck {
	uint8_t mtu;
	struct link_rate rate;
	uint32_t mbps;
};

static inline void narrow_to(struct bottleneck *least, const struct node_port *port)
{
	struct link_rate rate = port_rate(port);
	uint32_t mbps;

	least->mtu = MIN(least->mtu, port_info_mtu_cap(port->info));
	if (rate.width == least->rate.width && rate.speed == least->rate.speed)
		return;
	mbps = link_rate_data_mbps(rate);
	if (mbps < least->mbps) {
		least->mbps = mbps;
		least->rate = rate;
	}
}

/* An adapter's port is an end of a link; a switch's port 0 has limits of its own. */
static struct bottleneck bottleneck_of(const struct lid_route *route, const struct node_port *from,
				       const struct node_port *to)
{
	struct bottleneck least = { .mtu = MTU_4096, .mbps = UINT32_MAX };

	if (!from->number || !route->links)
		narrow_to(&least, from);
	if (!to->number)
		narrow_to(&least, to);
	for (unsigned int i = 0; i < route->links; i++) {
		narrow_to(&least, route->exits[i]);
		least.mtu = MIN(least.mtu, port_info_mtu_cap(route->exits[i]->peer->info));
	}
	return least;
}

/* Looking for the code would take a tenth of a query's time. */
static uint8_t code_of(struct sa *sa, struct link_rate rate)
{
	uint8_t *code = &sa->rate_codes[rate.width][rate.speed];

	if (!*code)
		*code = link_rate_code(rate);
	return *code;
}

static bool carries_sl(const struct lid_route *route, uint8_t sl)
{
	for (unsigned int i = 0; i < route->links; i++) {
		const struct node_port *exit = route->exits[i];

		if (exit->tables &&
		    port_vl(exit, i ? route->exits[i - 1]->peer->number : 0, sl) == VL_MANAGEMENT)
			return false;
	}
	return true;
}

static bool choose_sl(const struct sa *sa, const struct route_query *query,
		      const struct lid_route *route, uint8_t *sl)
{
	const uint8_t *replayed;

	if (query->sl != ANY_SL) {
		*sl = query->sl;
		return carries_sl(route, *sl);
	}
	replayed = map_get(&sa->nodes->path_sls, path_key(port_lid(query->from), query->dlid));
	for (*sl = replayed ? *replayed : 0; *sl < SL_COUNT; ++*sl)
		if (carries_sl(route, *sl))
			return true;
	return false;
}

static bool work_out(struct sa *sa, struct known_limits *known)
{
	const struct route_query *query = &known->query;
	struct lid_route route;
	bool routed = lid_route_trace(&route, sa, query->from, query->to, query->dlid);
	struct bottleneck least;

	known->links = route.links;
	if (!routed || !choose_sl(sa, query, &route, &known->limits.sl))
		return false;
	least = bottleneck_of(&route, query->from, query->to);
	known->limits.mtu = least.mtu;
	known->limits.rate = code_of(sa, least.rate);
	/* A link that comes up ends no epoch, so only what active links have settled is kept. */
	if (route.links)
		known->epoch = sa->nodes->epoch;
	return true;
}

static bool is_same(const struct route_query *a, const struct route_query *b)
{
	return a->from == b->from && a->to == b->to && a->dlid == b->dlid && a->sl == b->sl;
}

bool route_limits_find(struct search *search, const struct route_query *query,
		       struct route_limits *limits)
{
	struct sa *sa = search->sa;
	struct known_limits *known =
		&sa->known_limits[path_place(port_lid(query->from), query->dlid) % KNOWN_LIMITS];
	bool found = known->epoch == sa->nodes->epoch && is_same(&known->query, query);

	if (!found) {
		*known = (struct known_limits){ .query = *query };
		found = work_out(sa, known);
	}
	search->work += known->links + 1;
	*limits = known->limits;
	return found;
}
