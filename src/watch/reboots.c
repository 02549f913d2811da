#include "reboots.h"

#include <stdlib.h>

#include "gsad/watch/event.h"

/* A director switch takes ten minutes. */
#define LONGEST_REBOOT (900 * SECOND)

struct suspect_port {
	bool cut;     /* it went down on its own, and is still down */
	bool lost;    /* with the switch, or for a moment */
	bool awaited; /* news of its return would be old news */
	uint64_t lost_at;
};

/* A switch that has lately lost a link. */
struct suspect {
	struct list link;
	struct reboots *reboots;
	struct timer expiry;
	uint64_t guid;
	bool gone;
	uint64_t gone_at, back_at;
	struct suspect_port ports[UINT8_MAX + 1];
};

static uint64_t now_of(const struct reboots *reboots)
{
	return timers_now(reboots->timers);
}

static void forget(struct timer *expiry)
{
	struct suspect *suspect = container_of(expiry, struct suspect, expiry);

	timer_stop(suspect->reboots->timers, expiry);
	map_remove(&suspect->reboots->by_guid, suspect->guid);
	list_remove(&suspect->link);
	free(suspect);
}

void reboots_start(struct reboots *reboots, struct timers *timers,
		   const struct config_fabric *config)
{
	*reboots = (struct reboots){ .timers = timers, .config = config };
	list_init(&reboots->switches);
}

void reboots_stop(struct reboots *reboots)
{
	struct suspect *suspect;

	list_for_each_safe(suspect, &reboots->switches, link)
		forget(&suspect->expiry);
	map_clear(&reboots->by_guid);
}

static struct suspect *suspect_for(struct reboots *reboots, uint64_t guid)
{
	struct suspect *suspect = map_get(&reboots->by_guid, guid);

	if (!suspect) {
		suspect = calloc(1, sizeof(*suspect));
		if (!suspect || map_put(&reboots->by_guid, guid, suspect)) {
			free(suspect);
			return NULL;
		}
		suspect->reboots = reboots;
		suspect->guid = guid;
		list_append(&reboots->switches, &suspect->link);
	}
	timer_start(reboots->timers, &suspect->expiry, LONGEST_REBOOT, forget);
	return suspect;
}

static void lose(struct suspect *suspect, uint8_t port)
{
	suspect->ports[port] =
		(struct suspect_port){ .lost = true, .lost_at = now_of(suspect->reboots) };
}

/* A link's bounce is found when its counters are next read. */
static uint64_t patience_of(const struct reboots *reboots)
{
	return EVENT_REBOOT_GRACE + reboots->config->interval;
}

static bool lost_lately(const struct suspect *suspect, const struct suspect_port *port)
{
	return port->lost &&
	       port->lost_at + patience_of(suspect->reboots) >= now_of(suspect->reboots);
}

void reboots_note_cut(struct reboots *reboots, const struct fabric_node *node, uint8_t port)
{
	struct suspect *suspect = suspect_for(reboots, node->guid);

	if (suspect)
		suspect->ports[port] = (struct suspect_port){ .cut = true };
}

/* One that loses its links to other switches one by one is cut off, and has not rebooted. */
void reboots_note_gone(struct reboots *reboots, const struct fabric *fabric,
		       const struct fabric_node *node)
{
	struct suspect *suspect = suspect_for(reboots, node->guid);
	unsigned int uplinks = 0, cut = 0;

	if (!suspect)
		return;
	fabric_for_each_port(port, node) {
		cut += suspect->ports[port->number].cut;
		uplinks += port->peer_port && fabric_is_switch(&fabric->nodes[port->peer]);
		if (port->peer_port)
			lose(suspect, port->number);
	}
	suspect->gone = uplinks > 1 || !cut;
	suspect->gone_at = now_of(reboots);
}

bool reboots_note_back(struct reboots *reboots, const struct fabric_node *node, uint64_t *age)
{
	struct suspect *suspect = map_get(&reboots->by_guid, node->guid);

	if (!suspect || !suspect->gone)
		return false;
	suspect->gone = false;
	suspect->back_at = now_of(reboots);
	timer_start(reboots->timers, &suspect->expiry, LONGEST_REBOOT, forget);
	fabric_for_each_port(port, node) {
		struct suspect_port *own = &suspect->ports[port->number];

		*own = (struct suspect_port){ .awaited = !port->peer_port && own->lost };
	}
	*age = suspect->back_at - suspect->gone_at;
	return true;
}

/* Hosts reboot together, and so do not prove it; but a host may also be too dead to tell. */
static bool has_rebooted(const struct suspect *suspect, const struct fabric *fabric,
			 const struct fabric_node *node, uint64_t *age)
{
	uint64_t now = now_of(suspect->reboots);
	unsigned int links = 0, lost = 0, uplinks = 0;

	*age = 0;
	fabric_for_each_port(port, node) {
		const struct suspect_port *own = &suspect->ports[port->number];
		bool uplink = port->peer_port && fabric_is_switch(&fabric->nodes[port->peer]);

		links += !!port->peer_port;
		uplinks += uplink;
		if (port->peer_port && lost_lately(suspect, own)) {
			lost++;
			*age = MAX(*age, now - own->lost_at);
		} else if (uplink) {
			return false;
		}
	}
	return lost >= 2 && (uplinks ? 2 * lost > links : lost == links);
}

bool reboots_note_bounce(struct reboots *reboots, const struct fabric *fabric,
			 const struct fabric_port *port, uint64_t *age)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);
	struct suspect *suspect = suspect_for(reboots, node->guid);

	if (!suspect)
		return false;
	lose(suspect, port->number);
	if (!has_rebooted(suspect, fabric, node, age))
		return false;
	suspect->back_at = now_of(reboots);
	fabric_for_each_port(each, node) {
		struct suspect_port *own = &suspect->ports[each->number];

		*own = (struct suspect_port){ .awaited = each->peer_port &&
							 !lost_lately(suspect, own) };
	}
	return true;
}

bool reboots_note_up(struct reboots *reboots, uint64_t guid, uint8_t port)
{
	struct suspect *suspect = map_get(&reboots->by_guid, guid);
	bool awaited = suspect && suspect->ports[port].awaited;

	if (suspect)
		suspect->ports[port] = (struct suspect_port){ 0 };
	return awaited && now_of(reboots) <= suspect->back_at + patience_of(reboots);
}
