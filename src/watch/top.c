#include "gsad/watch/top.h"

#include <math.h>

#include "gsad/fabric/label.h"
#include "gsad/io/json.h"
#include "reading.h"

#define BYTES_PER_MEGABIT 125000

/* What leaves by one port. */
struct flow {
	const struct fabric_port *port;
	struct watch_rates rates;
};

struct ranking {
	bool (*beats)(const struct watch_rates *a, const struct watch_rates *b);
	size_t count;
	struct flow flows[TOP_MAX_LINKS + 1];
};

static bool is_busier(const struct watch_rates *a, const struct watch_rates *b)
{
	return a->xmit_bytes > b->xmit_bytes;
}

/* A link that loses packets is worse off than any that only delays them. */
static bool is_more_congested(const struct watch_rates *a, const struct watch_rates *b)
{
	return a->xmit_discards != b->xmit_discards ? a->xmit_discards > b->xmit_discards
						    : a->xmit_wait > b->xmit_wait;
}

static void rank(struct ranking *ranking, size_t limit, const struct flow *flow)
{
	size_t place = ranking->count;

	if (!ranking->beats(&flow->rates, &(struct watch_rates){ 0 }))
		return;
	for (; place && ranking->beats(&flow->rates, &ranking->flows[place - 1].rates); place--)
		ranking->flows[place] = ranking->flows[place - 1];
	ranking->flows[place] = *flow;
	ranking->count = MIN(ranking->count + 1, limit);
}

/* Either end can tell how much goes over the link. */
static struct flow flow_from(const struct watch *watch, const struct fabric_port *port,
			     uint64_t now)
{
	const struct watch_port *near = watch_port(watch, port),
				*far = watch_port(watch, fabric_peer(&watch->fabric, port));
	struct flow flow = { .port = port };

	if (reading_is_fresh(watch, near, now))
		flow.rates = near->rates;
	if (reading_is_fresh(watch, far, now))
		flow.rates.xmit_bytes = MAX(flow.rates.xmit_bytes, far->rates.rcv_bytes);
	return flow;
}

static json_t *whole(double value)
{
	return json_count((uint64_t)ceil(MIN(value, (double)INT64_MAX)));
}

static json_t *flow_json(const struct fabric *fabric, const struct flow *flow)
{
	const struct fabric_port *port = flow->port;
	struct link_rate rate = fabric_link_rate(fabric, port);
	double capacity = (double)link_rate_data_mbps(rate) * BYTES_PER_MEGABIT;

	return json_of(
		{ "from", json_text(port_label(fabric, port).text, SIZE_MAX) },
		{ "to", json_text(port_label(fabric, fabric_peer(fabric, port)).text, SIZE_MAX) },
		{ "guid", json_identifier(fabric_node_of(fabric, port)->guid) },
		{ "port", json_count(port->number) }, { "rate", json_link_rate(rate) },
		{ "bytes_per_second", whole(flow->rates.xmit_bytes) },
		{ "percent", capacity ? whole(round(100.0 * flow->rates.xmit_bytes / capacity))
				      : json_null() },
		{ "wait_per_second", whole(flow->rates.xmit_wait) },
		{ "discards_per_second", whole(flow->rates.xmit_discards) });
}

static json_t *ranking_json(const struct fabric *fabric, const struct ranking *ranking)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ranking->count; i++)
		json_array_append_new(list, flow_json(fabric, &ranking->flows[i]));
	return list;
}

json_t *watch_top(const struct watch *watch, size_t count, uint64_t now)
{
	struct ranking busiest = { .beats = is_busier }, congested = { .beats = is_more_congested };

	count = MIN(count, TOP_MAX_LINKS);
	fabric_for_each_node(node, &watch->fabric) {
		fabric_for_each_port(port, node) {
			struct flow flow;

			if (!port->peer_port)
				continue;
			flow = flow_from(watch, port, now);
			rank(&busiest, count, &flow);
			rank(&congested, count, &flow);
		}
	}
	return json_of({ "time", json_time(now) }, { "rounds", json_count(watch->stats.rounds) },
		       { "busiest", ranking_json(&watch->fabric, &busiest) },
		       { "congested", ranking_json(&watch->fabric, &congested) });
}
