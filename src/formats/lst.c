/* ibdiagnet's .lst and opensm-subnet.lst: `{ END } { END } PHY=4x LOG=ACT SPD=25` on each line. */
#include <stdio.h>
#include <strings.h>

#include "listing.h"
#include "scan.h"

#define MOST_ADAPTER_PORTS 8

struct end {
	enum node_type type;
	bool has_manager;
	uint64_t port_count, system_guid, guid, port_guid, vendor_id, device_id, lid, port;
	const char *description;
};

static bool take_value(char **text, const char *name, uint64_t *value)
{
	return take_word(text, name) && take_char(text, ':') && take_number(text, 16, value);
}

static bool take_type(char **text, struct end *end)
{
	if (!take_char(text, '{'))
		return false;
	if (take_word(text, "sw"))
		end->type = NODE_SWITCH;
	else if (take_word(text, "ca"))
		end->type = NODE_ADAPTER;
	else if (take_word(text, "rt") || take_word(text, "rtr"))
		end->type = NODE_ROUTER;
	else
		return false;
	end->has_manager = take_char(text, '-') && take_word(text, "sm");
	return take_value(text, "ports", &end->port_count);
}

/* A description may have braces of its own. */
static bool take_description(char **text, struct end *end)
{
	char *close = take_char(text, '{') ? strstr(*text, "} LID:") : NULL;

	if (!close)
		return false;
	*close = '\0';
	end->description = *text;
	*text = close + 1;
	return true;
}

static bool take_end(char **text, struct end *end)
{
	uint64_t revision;

	if (!take_type(text, end) || !take_value(text, "systemguid", &end->system_guid) ||
	    !take_value(text, "nodeguid", &end->guid) ||
	    !take_value(text, "portguid", &end->port_guid) ||
	    !take_value(text, "venid", &end->vendor_id) ||
	    !take_value(text, "devid", &end->device_id) || !take_value(text, "rev", &revision) ||
	    !take_description(text, end) || !take_value(text, "lid", &end->lid) ||
	    !take_value(text, "pn", &end->port))
		return false;
	/* OpenSM pads some IDs on the right. */
	if (end->device_id > UINT16_MAX)
		end->device_id >>= 16;
	/* Files of simulated fabrics call every node an adapter. */
	if (end->port_count > MOST_ADAPTER_PORTS && end->port_guid == end->guid)
		end->type = NODE_SWITCH;
	return take_char(text, '}') && end->guid;
}

/* The value in " NAME=VALUE", or NULL. Ends it in place. */
static const char *take_setting(char **text, const char *name)
{
	char *value;

	if (!take_word(text, name) || !take_char(text, '='))
		return NULL;
	value = strsep(text, BLANKS);
	*text = *text ? *text : value + strlen(value);
	return value;
}

/* @speed is a lane's in Gb/s, or a name. Files from before DDR have none. */
static bool read_rate(const char *width, const char *speed, struct link_rate *rate)
{
	char text[32];

	for (unsigned int each = 0; speed && each < SPEED_COUNT; each++) {
		snprintf(text, sizeof(text), "%g", speed_table[each].lane_mbps / 1000.0);
		if (!strcmp(speed, text))
			speed = speed_table[each].name;
	}
	snprintf(text, sizeof(text), "%s%s", width, speed ? speed : "SDR");
	return !link_rate_parse(text, rate);
}

static enum port_state state_named(const char *name)
{
	static const char *const names[] = { [PORT_DOWN] = "DWN",
					     [PORT_INIT] = "INI",
					     [PORT_ARMED] = "ARM",
					     [PORT_ACTIVE] = "ACT" };

	for (enum port_state state = PORT_DOWN; state <= PORT_ACTIVE; state++)
		if (!strcasecmp(name, names[state]))
			return state;
	return PORT_UNCHANGED;
}

static int add_end(struct listing *listing, const struct end *end, enum port_state state)
{
	struct fabric_node *node;
	struct fabric_port *port;
	int err = listing_node(listing, end->guid, end->type, end->port_count, &node);

	if (err)
		return err;
	node->guid = end->guid;
	node->system_guid = end->system_guid;
	node->vendor_id = end->vendor_id & 0xffffff;
	if (end->device_id)
		node->device_id = (uint16_t)end->device_id;
	listing_describe(node, end->description);
	err = listing_port(listing, node, end->port, &port);
	if (err)
		return err;
	listing_address(node, port->number, end->port_guid, end->lid);
	port->state = state;
	port->physical_state = PHYSICAL_LINK_UP;
	return 0;
}

static struct fabric_port *port_of(const struct listing *listing, const struct end *end)
{
	return &listing_find(listing, end->guid)->ports[end->port];
}

static bool claims_lst(char *text)
{
	struct end end;

	return take_type(&text, &end);
}

static int read_link(struct listing *listing, char *text)
{
	const char *width, *state;
	struct link_rate rate;
	struct end ends[2];
	int err = 0;

	if (!strstr(text, "GUID:") && *text != '{')
		return 0;
	if (!take_end(&text, &ends[0]) || !take_end(&text, &ends[1]))
		return load_fail(listing->load,
				 "this is not a whole link: expected two ends in braces");
	width = take_setting(&text, "phy");
	state = take_setting(&text, "log");
	if (!width || !state || !state_named(state) ||
	    !read_rate(width, take_setting(&text, "spd"), &rate))
		return load_fail(
			listing->load,
			"expected a width, a state and a speed, such as PHY=4x LOG=ACT SPD=25");
	for (size_t i = 0; !err && i < 2; i++)
		err = add_end(listing, &ends[i], state_named(state));
	if (!err)
		err = listing_link(listing, port_of(listing, &ends[0]), port_of(listing, &ends[1]),
				   rate);
	for (size_t i = 0; !err && i < 2; i++)
		if (ends[i].has_manager && !listing->load->has_origin)
			load_set_origin(listing->load, listing_find(listing, ends[i].guid),
					ends[i].port_guid);
	return err;
}

static int read_lst(struct load *load)
{
	return listing_read(load, read_link);
}

const struct format lst_format = { .claims = claims_lst, .read = read_lst, .takes_routes = true };
