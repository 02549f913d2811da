#include "gsad/node/link.h"

#include "gsad/node/counters.h"
#include "gsad/node/switch.h"

static struct speed_bits enabled_speeds(const struct node_port *port)
{
	return (struct speed_bits){
		.base = port_info_speed_enabled(port->info),
		.extended = port_info_speed_ext_enabled(port->info),
		.extended2 = port_info_speed_ext2_enabled(port->info),
		.mellanox = port->mellanox_speed.enabled,
	};
}

static void enable(struct node_port *port, struct link_abilities enabled)
{
	port_info_set_width_enabled(port->info, enabled.widths);
	port_info_set_speed_enabled(port->info, enabled.speeds.base);
	port_info_set_speed_ext_enabled(port->info, enabled.speeds.extended);
	port_info_set_speed_ext2_enabled(port->info, enabled.speeds.extended2);
	port->mellanox_speed.enabled = enabled.speeds.mellanox;
}

/* Each field that cannot name the speed shows its own fastest, as hardware does. */
static void show_rate(struct node_port *port, struct link_rate rate)
{
	uint8_t *info = port->info;

	port->rate = rate;
	port_info_set_width_active(info, (uint8_t)rate.width);
	port_info_set_speed_active(info, speed_table[MIN(rate.speed, SPEED_QDR)].bit.base);
	port_info_set_speed_ext_active(info, speed_table[MIN(rate.speed, SPEED_NDR)].bit.extended);
	port_info_set_speed_ext2_active(info, speed_table[rate.speed].bit.extended2);
	port->mellanox_speed.active = speed_table[rate.speed].bit.mellanox;
}

/* A switch's port 0 has no cable: it is always up, and as fast as it can be. */
static void raise_port0(struct node_port *port)
{
	bool enhanced = switch_info_enhanced_port0(port->node->sw->info);

	port_info_set_state(port->info, enhanced ? PORT_INIT : PORT_ACTIVE);
	port_info_set_physical_state(port->info, PHYSICAL_LINK_UP);
	show_rate(port, (struct link_rate){ WIDTH_4X, speed_fastest(enabled_speeds(port)) });
}

void link_power_on(struct node_port *port)
{
	enable(port, link_abilities(port));
	if (!port->number) {
		raise_port0(port);
		return;
	}
	port_info_set_state(port->info, PORT_DOWN);
	port_info_set_physical_state(port->info, PHYSICAL_POLLING);
	show_rate(port, (struct link_rate){ WIDTH_4X, SPEED_SDR });
}

/* Tools trust the newer widths and speeds only where the end port announces them. */
static void announce(struct node_port *end, uint8_t widths, enum link_speed speed)
{
	uint16_t capabilities2 = port_info_capabilities2(end->info);

	if (speed >= SPEED_FDR)
		port_info_set_capabilities(end->info,
					   port_info_capabilities(end->info) | CAP_EXTENDED_SPEEDS);
	if (widths & WIDTH_2X)
		capabilities2 |= CAP2_WIDTH_2X;
	if (speed >= SPEED_HDR)
		capabilities2 |= CAP2_HDR;
	if (speed >= SPEED_NDR)
		capabilities2 |= CAP2_NDR;
	if (speed >= SPEED_XDR)
		capabilities2 |= CAP2_EXTENDED_SPEEDS2 | CAP2_XDR;
	port_info_set_capabilities2(end->info, capabilities2);
}

struct link_abilities link_abilities(const struct node_port *port)
{
	return (struct link_abilities){
		.widths = port_info_width_supported(port->info),
		.speeds.base = port_info_speed_supported(port->info),
		.speeds.extended = port_info_speed_ext_supported(port->info),
		.speeds.extended2 = port_info_speed_ext2_supported(port->info),
		.speeds.mellanox = port->mellanox_speed.supported,
	};
}

static struct link_abilities enabled_abilities(const struct node_port *port)
{
	return (struct link_abilities){ port_info_width_enabled(port->info), enabled_speeds(port) };
}

static struct link_abilities with_rate(struct link_abilities set, struct link_rate rate)
{
	set.widths |= (uint8_t)rate.width;
	set.speeds = speeds_union(set.speeds, speed_table[rate.speed].bit);
	return set;
}

static uint8_t carry_over(uint8_t enabled, uint8_t was_supported, uint8_t supported)
{
	return (uint8_t)((enabled | ~was_supported) & supported);
}

void link_set_abilities(struct node_port *port, struct link_abilities abilities)
{
	struct link_abilities old = link_abilities(port), on = enabled_abilities(port);
	struct speed_bits speeds = abilities.speeds;

	on.widths = carry_over(on.widths, old.widths, abilities.widths);
	on.speeds.base = carry_over(on.speeds.base, old.speeds.base, speeds.base);
	on.speeds.extended = carry_over(on.speeds.extended, old.speeds.extended, speeds.extended);
	on.speeds.extended2 =
		carry_over(on.speeds.extended2, old.speeds.extended2, speeds.extended2);
	on.speeds.mellanox = carry_over(on.speeds.mellanox, old.speeds.mellanox, speeds.mellanox);
	enable(port, on);

	port_info_set_width_supported(port->info, abilities.widths);
	port_info_set_speed_supported(port->info, speeds.base);
	port_info_set_speed_ext_supported(port->info, speeds.extended);
	port_info_set_speed_ext2_supported(port->info, speeds.extended2);
	port->mellanox_speed.supported = speeds.mellanox;
}

void link_support(struct node_port *port, struct link_rate rate)
{
	struct link_abilities abilities = link_abilities(port);

	abilities.widths |= widths_up_to(rate);
	abilities.speeds = speeds_union(abilities.speeds, speeds_up_to(rate.speed));
	link_set_abilities(port, abilities);
	enable(port, with_rate(enabled_abilities(port), rate));
	announce(port_end_port(port), abilities.widths, rate.speed);
}

/* The best rate that the cable and both ends allow; its width is none if there is no such rate. */
static struct link_rate negotiate(const struct node_port *a, const struct node_port *b,
				  struct link_rate cable)
{
	uint8_t widths = port_info_width_enabled(a->info) & port_info_width_enabled(b->info);
	struct link_rate rate = { width_widest(widths), cable.speed };

	while (width_lanes(rate.width) > width_lanes(cable.width)) {
		widths &= (uint8_t)~rate.width;
		rate.width = width_widest(widths);
	}
	while (!speed_in(enabled_speeds(a), rate.speed) ||
	       !speed_in(enabled_speeds(b), rate.speed)) {
		if (rate.speed == SPEED_SDR)
			return (struct link_rate){ WIDTH_NONE, SPEED_SDR };
		rate.speed--;
	}
	return rate;
}

struct link_rate link_common_rate(const struct node_port *a, const struct node_port *b)
{
	struct link_rate rate = negotiate(a, b, (struct link_rate){ WIDTH_12X, SPEED_COUNT - 1 });

	return rate.width ? rate : (struct link_rate){ WIDTH_4X, SPEED_SDR };
}

static void announce_change(struct node_port *port, enum port_event event)
{
	if (port->node->sw)
		switch_info_set_port_state_change(port->node->sw->info, true);
	port_raise(port, event);
}

static void take_down(struct node_port *port)
{
	struct node_port *const ends[] = { port, port->peer };

	node_set_forget_routes(port->node->nodes);
	if (!link_is_up(port))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		port_info_set_state(ends[i]->info, PORT_DOWN);
		port_info_set_physical_state(ends[i]->info,
					     port_info_link_down_default(ends[i]->info));
		counter_add(ends[i], COUNTER_LINK_DOWNED, 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		announce_change(ends[i], EVENT_LINK_DOWN);
}

/* One end must poll, and the other poll or sleep. */
static bool hear_each_other(const struct node_port *a, const struct node_port *b)
{
	enum physical_state ours = port_info_physical_state(a->info);
	enum physical_state theirs = port_info_physical_state(b->info);

	return !a->cut && !a->node->powered_off && !b->node->powered_off &&
	       MAX(ours, theirs) == PHYSICAL_POLLING;
}

static void train(struct node_port *port)
{
	struct node_port *const ends[] = { port, port->peer };
	struct link_rate rate;

	if (!port->peer || !hear_each_other(port, port->peer))
		return;
	rate = negotiate(port, port->peer, port->cable);
	if (!rate.width)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		port_info_set_state(ends[i]->info, PORT_INIT);
		port_info_set_physical_state(ends[i]->info, PHYSICAL_LINK_UP);
		show_rate(ends[i], rate);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++)
		announce_change(ends[i], EVENT_LINK_UP);
}

void link_connect(struct node_port *a, struct node_port *b, struct link_rate rate)
{
	a->peer = b;
	b->peer = a;
	link_set_cable(a, rate);
}

void link_disconnect(struct node_port *port)
{
	struct node_port *peer = port->peer;

	take_down(port);
	port->cut = peer->cut = false;
	port->peer = peer->peer = NULL;
}

void link_set_cable(struct node_port *port, struct link_rate rate)
{
	take_down(port);
	port->cable = port->peer->cable = rate;
	link_support(port, rate);
	link_support(port->peer, rate);
	train(port);
}

void link_set_cut(struct node_port *port, bool cut)
{
	port->cut = port->peer->cut = cut;
	if (cut)
		take_down(port);
	else
		train(port);
}

void link_restart(struct node_port *port, enum physical_state state)
{
	if (!port->number) {
		raise_port0(port);
		announce_change(port, EVENT_LINK_UP);
		return;
	}
	take_down(port);
	if (state != PHYSICAL_UNCHANGED)
		port_info_set_physical_state(port->info, (uint8_t)state);
	train(port);
}

void link_advance(struct node_port *port, enum port_state state)
{
	if (port_state(port) == state)
		return;
	port_info_set_state(port->info, (uint8_t)state);
	if (state == PORT_ACTIVE)
		port_raise(port, EVENT_ACTIVE);
}

void node_set_power(struct node *node, bool on)
{
	node->powered_off = !on;
	node_for_each_physical_port(port, node) {
		if (on)
			train(port);
		else
			take_down(port);
	}
	if (!on)
		node_reset(node);
}
