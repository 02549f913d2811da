#include "destination.h"

#include <arpa/inet.h>
#include <stdlib.h>

#include "gsad/node/name.h"
#include "gsad/util/parse.h"
#include "node_lookup.h"
#include "sa_ask.h"

#define GUID_DIGITS 16

/* DEST as it was typed. */
struct dest {
	enum {
		DEST_ADDRESS,
		DEST_GID,
		DEST_NODE
	} form;
	struct destination address;
	uint8_t gid[GID_SIZE];
	struct wanted_node node;
};

static int parse_port_argument(struct query *query, const char *text, int *port)
{
	uint64_t number;

	*port = NO_PORT;
	if (!text)
		return 0;
	if (parse_number(text, NODE_MAX_PORTS, &number))
		return query_fail(query, EINVAL, "PORT is a number from 0 to %u, not \"%s\"",
				  NODE_MAX_PORTS, text);
	*port = (int)number;
	return 0;
}

static int read_route(struct query *query, const char *text, struct dest *dest)
{
	int err = dr_path_parse(text, &dest->address.route);

	if (err == -E2BIG)
		return query_fail(query, EINVAL, "a directed route has at most %u hops",
				  DR_PATH_MAX_HOPS);
	if (err)
		return query_fail(query, EINVAL,
				  "\"%s\" is no directed route: that is 0, and then the port of "
				  "each hop, as in 0,1,5",
				  text);
	return 0;
}

static int read_guid(struct query *query, const char *text, struct dest *dest)
{
	dest->form = DEST_NODE;
	if (parse_guid(text, &dest->node.guid) || !dest->node.guid)
		return query_fail(query, EINVAL, "\"%s\" is no GUID", text);
	return 0;
}

static int read_description(struct query *query, const char *text, struct dest *dest)
{
	dest->form = DEST_NODE;
	dest->node.description = text;
	return *text ? 0 : query_fail(query, EINVAL, "DEST is empty");
}

static int read_dest(struct query *query, const char *text, struct dest *dest)
{
	bool directed = cli_given(query->line, &option_directed);
	bool guid = cli_given(query->line, &option_guid);
	bool name = cli_given(query->line, &option_name);
	uint64_t number;

	if (directed + guid + name > 1)
		return query_fail(query, EINVAL, "-D, -G and -N exclude one another");
	if (guid)
		return read_guid(query, text, dest);
	if (name)
		return read_description(query, text, dest);
	if (directed || !strcmp(text, "0") ||
	    (strchr(text, ',') && !text[strspn(text, "0123456789,")]))
		return read_route(query, text, dest);

	if (inet_pton(AF_INET6, text, dest->gid) == 1) {
		dest->form = DEST_GID;
		return 0;
	}
	if (parse_guid(text, &number))
		return read_description(query, text, dest);
	if (number > UINT16_MAX || strlen(text) >= GUID_DIGITS)
		return read_guid(query, text, dest);
	dest->address.lid = (uint16_t)number;
	if (!lid_is_unicast(dest->address.lid))
		return query_fail(query, EINVAL, "a unicast LID is from 1 to %u, not %s",
				  LID_UNICAST_MAX, text);
	return 0;
}

/* Leaves a GID as it is, and makes anything else an address. */
static int find_dest(struct query *query, const char *text, int port, struct dest *dest)
{
	int err;

	*dest = (struct dest){ .node.port = port };
	err = read_dest(query, text, dest);
	if (!err)
		err = query_open(query);
	if (!err && dest->form == DEST_NODE)
		err = lookup_node(query, &dest->node, &dest->address);
	return err;
}

static int ask_path(struct query *query, const char *text, const struct dest *dest,
		    uint64_t service_id, uint8_t path[static PATH_RECORD_SIZE])
{
	struct sa_query question;
	struct records records;
	int err;

	sa_query_path(&question, query->local, dest->form == DEST_GID ? dest->gid : NULL,
		      dest->address.lid);
	if (service_id) {
		path_record_set_service_id(question.record, service_id);
		question.mask |= PATH_SERVICE_ID;
	}
	err = sa_ask(query, &question, &records);
	if (err)
		return err;
	if (records.count)
		memcpy(path, records.data, PATH_RECORD_SIZE);
	else
		err = query_fail(query, ENOENT,
				 "the SA has no path to %s: it is absent, cut off or in another "
				 "partition",
				 text);
	free(records.data);
	return err;
}

int resolve_destination(struct query *query, const char *text, int port, struct destination *to)
{
	uint8_t path[PATH_RECORD_SIZE];
	struct dest dest;
	int err = find_dest(query, text, port, &dest);

	*to = dest.address;
	if (err || dest.form != DEST_GID)
		return err;
	err = ask_path(query, text, &dest, 0, path);
	if (!err)
		to->lid = path_record_dlid(path);
	return err;
}

/* Whole descriptions may have a colon, so they come first. An address has none. */
static int resolve_with_colon(struct query *query, const char *text, const char *colon,
			      struct destination *to, int *port)
{
	size_t length = (size_t)(colon - text);
	bool address = strspn(text, "0123456789,") == length;
	char node[NAME_SIZE];
	int err = address ? -ENOENT : resolve_destination(query, text, NO_PORT, to);

	if (err != -ENOENT || length >= sizeof(node))
		return err;
	snprintf(node, sizeof(node), "%.*s", (int)length, text);
	return parse_port_argument(query, colon + 1, port)
		       ?: resolve_destination(query, node, *port, to);
}

int resolve_port(struct query *query, struct destination *to, int *port)
{
	const char *text = query->arguments[0], *colon = strrchr(text, ':');
	int err = parse_port_argument(query, query->arguments[1], port);
	uint8_t gid[GID_SIZE];
	uint64_t number;

	if (err)
		return err;
	if (*port == NO_PORT && colon && !parse_number(colon + 1, NODE_MAX_PORTS, &number) &&
	    inet_pton(AF_INET6, text, gid) != 1 && parse_guid(text, &number))
		return resolve_with_colon(query, text, colon, to, port);
	return resolve_destination(query, text, *port, to);
}

int resolve_lid(struct query *query, struct destination *to)
{
	char text[DESTINATION_TEXT_SIZE];
	uint8_t info[SMP_DATA_SIZE];
	int err;

	if (to->lid)
		return 0;
	err = smp_get(query, to, UMAD_SM_ATTR_PORT_INFO, 0, info);
	if (err)
		return err;
	if (!lid_is_unicast(port_info_lid(info)))
		return query_fail(query, ENOENT, "the port at %s has no LID; is a manager running?",
				  destination_text(to, text));
	to->lid = port_info_lid(info);
	return 0;
}

int resolve_path(struct query *query, const char *text, uint64_t service_id,
		 uint8_t path[static PATH_RECORD_SIZE])
{
	struct dest dest;
	int err = find_dest(query, text, NO_PORT, &dest);

	if (!err && dest.form != DEST_GID)
		err = resolve_lid(query, &dest.address);
	return err ? err : ask_path(query, text, &dest, service_id, path);
}
