/*
 * `ibnetdiscover -p`, a port on each line:
 *
 *	CA 139 1 0x0002c903004e26b1 4x QDR - SW 142 36 0x0008f10500108c9e ( 'host HCA-1' - 'leaf' )
 *	SW 142 35 0x0008f10500108c9e 4x ???                                  'leaf'
 */
#include <stdio.h>

#include "listing.h"
#include "scan.h"

struct end {
	enum node_type type;
	uint64_t lid, port, guid;
	const char *description;
};

static bool take_end(char **text, struct end *end)
{
	if (take_word(text, "sw"))
		end->type = NODE_SWITCH;
	else if (take_word(text, "ca"))
		end->type = NODE_ADAPTER;
	else if (take_word(text, "rt"))
		end->type = NODE_ROUTER;
	else
		return false;
	return take_number(text, 10, &end->lid) && take_number(text, 10, &end->port) &&
	       take_number(text, 16, &end->guid);
}

/* The rate of a port that is down means nothing, and an old tool shows a new one as "???". */
static struct link_rate take_rate(char **text)
{
	char width[8], speed[8], name[sizeof(width) + sizeof(speed)];
	struct link_rate rate;
	int length = 0;

	if (sscanf(*text, "%7s %7s%n", width, speed, &length) != 2)
		return (struct link_rate){ 0 };
	*text += length;
	snprintf(name, sizeof(name), "%s%s", width, speed);
	return link_rate_parse(name, &rate) ? (struct link_rate){ 0 } : rate;
}

/* From a quote up to the last @close, since a description may have quotes of its own. */
static bool take_description(char **text, const char *close, bool last, struct end *end)
{
	char *at = take_char(text, '\'') ? strstr(*text, close) : NULL;

	while (last && at && strstr(at + 1, close))
		at = strstr(at + 1, close);
	if (!at)
		return false;
	*at = '\0';
	end->description = *text;
	*text = at + strlen(close);
	return true;
}

/* There are no node GUIDs. Those of an adapter's ports count up, which ties them together. */
static uint64_t key_of(const struct end *end)
{
	return end->type == NODE_SWITCH ? end->guid : ~(end->guid - end->port);
}

static int add_end(struct listing *listing, const struct end *end, bool up)
{
	struct fabric_node *node;
	int err = listing_node(listing, key_of(end), end->type, end->port, &node);

	if (err)
		return err;
	if (!node->guid || end->guid < node->guid)
		node->guid = end->guid;
	listing_describe(node, end->description);
	listing_address(node, (uint8_t)end->port, end->guid, end->lid);
	if (!up)
		node->ports[end->port].state = PORT_DOWN;
	return 0;
}

static struct fabric_port *port_of(const struct listing *listing, const struct end *end)
{
	return &listing_find(listing, key_of(end))->ports[end->port];
}

static bool claims_port_list(char *text)
{
	struct end end;

	return take_end(&text, &end);
}

static int read_port(struct listing *listing, char *text)
{
	struct end near = { 0 }, far;
	struct link_rate rate;
	bool whole = take_end(&text, &near);
	int err;

	if (!near.type && !strstr(text, "' - '"))
		return 0;
	rate = take_rate(&text);
	if (whole && near.guid && take_description(&text, "'", true, &near))
		return add_end(listing, &near, false);
	if (!whole || !take_char(&text, '-') || !take_end(&text, &far) || !near.guid || !far.guid ||
	    !take_char(&text, '(') || !take_description(&text, "' - ", false, &near) ||
	    !take_description(&text, "' )", true, &far))
		return load_fail(listing->load, "this is not a whole line of `ibnetdiscover -p`");
	err = add_end(listing, &near, true);
	if (!err)
		err = add_end(listing, &far, true);
	return err ? err
		   : listing_link(listing, port_of(listing, &near), port_of(listing, &far), rate);
}

static int read_port_list(struct load *load)
{
	return listing_read(load, read_port);
}

const struct format port_list_format = {
	.claims = claims_port_list,
	.read = read_port_list,
	.takes_routes = true,
};
