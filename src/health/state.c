#include "gsad/health/state.h"

#include <stdlib.h>

#include "gsad/hw/sysfs.h"
#include "gsad/io/clock.h"
#include "gsad/io/state_file.h"
#include "gsad/util/escape.h"
#include "gsad/util/parse.h"
#include "ports.h"

static const struct state_format format = { "gsad-health", 1 };
static const char *const end_names[LINK_ENDS] = { [END_OWN] = "own", [END_PEER] = "peer" };

void health_state_path(const char *socket_path, char path[static PATH_MAX])
{
	state_path(socket_path, HEALTH_STATE_NAME, path);
}

static json_t *time_json(const struct health_clock *clock, uint64_t time)
{
	return json_count((clock->wall - MIN(clock->now - time, clock->wall)) / MILLISECOND);
}

/* The oldest first. */
static json_t *rises_json(const struct health *health, const struct health_counter *counter,
			  const struct health_clock *clock)
{
	json_t *rises = json_array();

	for (size_t i = 1; i <= ARRAY_SIZE(counter->rises); i++) {
		const struct health_rise *rise =
			&counter->rises[(counter->newest + i) % ARRAY_SIZE(counter->rises)];

		/* A port that has not come yet does not have its own window. */
		if (rise->amount &&
		    (health->gone || clock->now - rise->last < health->limits.error_window))
			json_array_append_new(rises,
					      json_pack("[ooo]", time_json(clock, rise->first),
							time_json(clock, rise->last),
							json_count(rise->amount)));
	}
	return rises;
}

/* LinkDownedCounter is left out: what happens to a link while gsad is stopped was planned. */
static json_t *end_json(const struct health *health, const struct health_end *end,
			const struct health_clock *clock)
{
	json_t *values = json_object(), *rises = json_object();

	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		json_t *list = rises_json(health, &end->counters[counter], clock);

		if (end->latest.present & BIT(counter) && counter != COUNTER_LINK_DOWNED)
			json_object_set_new(values, counter_name(counter),
					    json_count(end->latest.values[counter]));
		if (json_array_size(list))
			json_object_set(rises, counter_name(counter), list);
		json_decref(list);
	}
	return json_pack("{s:o, s:o, s:o}", "read_at", time_json(clock, end->read_at), "counters",
			 values, "rises", rises);
}

static json_t *port_json(const struct monitor *monitor, const struct health_clock *clock)
{
	const struct health *health = &monitor->health;
	const struct health_peer *peer = &health->peer;
	json_t *downs = json_array();
	const struct json_member members[] = {
		{ "name", json_text(health->name, sizeof(health->name)) },
		{ "guid", json_identifier(monitor->node_guid) },
		{ "number", json_integer(monitor->number) },
		{ "link_layer", json_string(link_layer_name(health->link_layer)) },
		{ "was_up", json_boolean(health->was_up) },
		{ "fell", json_boolean(health->down_count && health->state &&
				       health->state != PORT_ACTIVE) },
		{ "best_reached", json_link_rate(health->best_reached) },
		{ "best_common", json_link_rate(health->best_common) },
		{ "peer_guid", json_identifier(peer->guid) },
		{ "peer_port", json_integer(peer->port) },
		{ "peer_description", json_text(peer->description, NODE_DESCRIPTION_SIZE) },
		{ "uplink", json_integer(peer->uplink) },
		{ "downs", downs },
		{ end_names[END_OWN], end_json(health, &health->ends[END_OWN], clock) },
		{ end_names[END_PEER], end_json(health, &health->ends[END_PEER], clock) },
	};

	for (size_t i = 0; i < health->down_count; i++)
		json_array_append_new(downs, time_json(clock, health->down_times[i]));
	return json_from(members);
}

json_t *health_state_json(const struct node_health *node, const struct health_clock *clock)
{
	const struct monitor *monitor;
	json_t *ports = json_array();

	for_each_judged(monitor, node) if (json_array_size(ports) < MAX_REMEMBERED_PORTS)
		json_array_append_new(ports, port_json(monitor, clock));
	return json_pack("{s:s, s:o}", "boot", clock->boot, "ports", ports);
}

/* Whatever is wrong with a value reads as 0, and is remembered. */
struct reader {
	const struct health_clock *clock;
	bool same_boot;
	const char *bad; /* the first member that makes no sense */
};

static bool require(struct reader *reader, bool sound, const char *name)
{
	if (!sound && !reader->bad)
		reader->bad = name;
	return sound;
}

static uint64_t read_number(struct reader *reader, const json_t *value, uint64_t max,
			    const char *name)
{
	json_int_t number = json_integer_value(value);

	return require(reader, json_is_integer(value) && number >= 0 && (uint64_t)number <= max,
		       name)
		       ? (uint64_t)number
		       : 0;
}

static uint8_t read_byte(struct reader *reader, const json_t *object, const char *name)
{
	return (uint8_t)read_number(reader, json_object_get(object, name), UINT8_MAX, name);
}

/* A time in the future, after the clock was set back, counts as now. */
static uint64_t read_time(struct reader *reader, const json_t *value, const char *name)
{
	const struct health_clock *clock = reader->clock;
	uint64_t wall = read_number(reader, value, UINT64_MAX / MILLISECOND, name) * MILLISECOND;

	return clock->now - (clock->wall - MIN(wall, clock->wall));
}

static uint64_t read_guid(struct reader *reader, const json_t *object, const char *name)
{
	uint64_t guid = 0;

	require(reader, !parse_number(json_string_at(object, name), UINT64_MAX, &guid), name);
	return guid;
}

static struct link_rate read_rate(struct reader *reader, const json_t *object, const char *name)
{
	struct link_rate rate = { 0 };

	if (!json_is_null(json_object_get(object, name)))
		require(reader, !link_rate_parse(json_string_at(object, name), &rate), name);
	return rate;
}

static void read_text(const json_t *object, const char *name, char *text, size_t size)
{
	char escaped[ESCAPED_SIZE(PORT_NAME_SIZE)];

	snprintf(escaped, sizeof(escaped), "%s", json_string_at(object, name));
	snprintf(text, size, "%s", unescape_text(escaped));
}

static enum link_layer read_link_layer(struct reader *reader, const json_t *port)
{
	for (enum link_layer layer = LINK_INFINIBAND; layer <= LINK_IWARP; layer++)
		if (!strcmp(json_string_at(port, "link_layer"), link_layer_name(layer)))
			return layer;
	require(reader, false, "link_layer");
	return LINK_INFINIBAND;
}

static void read_rises(struct reader *reader, const json_t *rises, struct health_counter *counter)
{
	const json_t *rise;
	size_t i;

	if (!require(reader,
		     !rises || (json_is_array(rises) &&
				json_array_size(rises) <= ARRAY_SIZE(counter->rises)),
		     "rises"))
		return;
	json_array_foreach(rises, i, rise) {
		counter->newest = (uint8_t)i;
		counter->rises[i] = (struct health_rise){
			.first = read_time(reader, json_array_get(rise, 0), "rises"),
			.last = read_time(reader, json_array_get(rise, 1), "rises"),
			.amount = read_number(reader, json_array_get(rise, 2), INT64_MAX, "rises"),
		};
	}
}

/* A reboot resets our counters, and makes the switch count errors that are nobody's fault. */
static void read_end(struct reader *reader, const json_t *object, struct health_end *end)
{
	const json_t *values = json_object_get(object, "counters");

	end->read_at = read_time(reader, json_object_get(object, "read_at"), "read_at");
	for (enum counter counter = 0; counter < ERROR_COUNTERS; counter++) {
		const char *name = counter_name(counter);
		const json_t *value = json_object_get(values, name);

		if (value && reader->same_boot)
			counts_set(&end->latest, counter,
				   read_number(reader, value, INT64_MAX, "counters"), UINT64_MAX);
		read_rises(reader, json_object_get(json_object_get(object, "rises"), name),
			   &end->counters[counter]);
	}
}

/* A link that fell and stayed down until the next boot went down for that boot. */
static void read_downs(struct reader *reader, const json_t *port, struct health *health)
{
	const json_t *downs = json_object_get(port, "downs");
	size_t count = json_array_size(downs);

	if (!require(reader, json_is_array(downs) && count <= HEALTH_MAX_FLAPS, "downs"))
		return;
	for (size_t i = !reader->same_boot && json_true_at(port, "fell"); i < count; i++)
		health->down_times[health->down_count++] =
			read_time(reader, json_array_get(downs, i), "downs");
}

static void read_port(struct reader *reader, const json_t *port, struct monitor *monitor)
{
	struct health *health = &monitor->health;

	read_text(port, "name", health->name, sizeof(health->name));
	require(reader, *health->name, "name");
	monitor->node_guid = read_guid(reader, port, "guid");
	monitor->number = read_byte(reader, port, "number");
	health->link_layer = read_link_layer(reader, port);
	health->was_up = json_true_at(port, "was_up");
	health->best_reached = read_rate(reader, port, "best_reached");
	health->best_common = read_rate(reader, port, "best_common");
	health->peer.guid = read_guid(reader, port, "peer_guid");
	health->peer.port = read_byte(reader, port, "peer_port");
	health->peer.uplink = read_byte(reader, port, "uplink");
	read_text(port, "peer_description", health->peer.description,
		  sizeof(health->peer.description));
	read_downs(reader, port, health);
	for (enum link_end end = 0; end < LINK_ENDS; end++)
		read_end(reader, json_object_get(port, end_names[end]), &health->ends[end]);
}

int health_state_take(struct node_health *node, json_t *state, const struct health_clock *clock,
		      struct error *error)
{
	struct reader reader = { clock, !strcmp(json_string_at(state, "boot"), clock->boot), NULL };
	const json_t *ports = json_object_get(state, "ports");
	struct monitor *monitor;
	int err = 0;

	require(&reader, json_is_array(ports) && json_array_size(ports) <= MAX_REMEMBERED_PORTS,
		"ports");
	for (size_t i = 0; i < json_array_size(ports) && !reader.bad && !err; i++) {
		monitor = monitor_create(node);
		if (monitor)
			read_port(&reader, json_array_get(ports, i), monitor);
		else
			err = error_no_memory(error);
	}
	if (reader.bad)
		err = error_set(error, EINVAL, "\"%s\" is missing or makes no sense", reader.bad);
	if (err)
		list_for_each_safe(monitor, &node->monitors, link)
			monitor_destroy(monitor);
	return err;
}

static struct health_clock read_clocks(const struct node_health *node)
{
	struct health_clock clock = { .now = timers_now(node->core->timers), .wall = wall_clock() };

	sysfs_read("/proc/sys/kernel/random", "boot_id", clock.boot, sizeof(clock.boot));
	return clock;
}

static int take(json_t *state, void *node, struct error *error)
{
	const struct health_clock clock = read_clocks(node);

	return health_state_take(node, state, &clock, error);
}

void health_state_load(struct node_health *node)
{
	state_file_load(node->state_path, &format, take, node);
}

int health_state_save(const struct node_health *node, struct error *error)
{
	const struct health_clock clock = read_clocks(node);

	return state_file_save(node->state_path, &format, health_state_json(node, &clock), error);
}
