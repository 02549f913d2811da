#include "gsad/node/node_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/util/parse.h"

#define NAME_SIZE 256
#define CANDIDATES_SHOWN 8

/* Real descriptions often end in a space that nobody would type. */
static bool describes(const char *name, const struct node *node)
{
	size_t length = strlen(name);
	const char *rest;

	if (strncmp(node->description, name, length) != 0)
		return false;
	rest = node->description + length;
	return !rest[strspn(rest, " ")];
}

/* With 0x, or the sixteen bare digits that ibnetdiscover prints. 0 if @name is neither. */
static uint64_t parse_guid(const char *name)
{
	uint64_t guid;

	if (strlen(name) == 16 && strspn(name, "0123456789abcdefABCDEF") == 16)
		return strtoull(name, NULL, 16);
	if (name[0] == '0' && !parse_number(name, UINT64_MAX, &guid))
		return guid;
	return 0;
}

static struct node *find_by_guid(const struct node_set *nodes, uint64_t guid)
{
	const struct node_port *port = node_set_port_by_guid(nodes, guid);

	node_set_for_each(node, nodes)
		if (node->guid == guid)
			return node;
	return port ? port->node : NULL;
}

static int refuse_ambiguous(const struct node_set *nodes, const char *name, uint32_t count,
			    struct error *error)
{
	uint32_t shown = 0;

	error_format(error, "%" PRIu32 " nodes are called \"%s\"; name one by its GUID:", count,
		     name);
	node_set_for_each(node, nodes)
		if (describes(name, node) && shown++ < CANDIDATES_SHOWN)
			error_format(error, "%s 0x%016" PRIx64, error->text, node->guid);
	return error_set(error, ENOTUNIQ, "%s%s", error->text,
			 count > CANDIDATES_SHOWN ? " ..." : "");
}

int node_set_find_node(const struct node_set *nodes, const char *name, struct node **found,
		       struct error *error)
{
	uint64_t guid = parse_guid(name);
	uint32_t count = 0;

	*found = guid ? find_by_guid(nodes, guid) : NULL;
	if (*found)
		return 0;
	node_set_for_each(node, nodes) {
		if (node->identifier && !strcmp(node->identifier, name)) {
			*found = node;
			return 0;
		}
		if (*name && describes(name, node)) {
			*found = node;
			count++;
		}
	}
	if (!count)
		return error_set(error, ENOENT,
				 "no node is called \"%s\"; `gsactl nodes` lists them", name);
	return count == 1 ? 0 : refuse_ambiguous(nodes, name, count, error);
}

int node_set_find_port(const struct node_set *nodes, const char *name, struct node_port **port,
		       struct error *error)
{
	/* The last colon: descriptions may have their own. */
	const char *colon = strrchr(name, ':');
	char node_name[NAME_SIZE];
	struct node *node;
	uint64_t number;
	int err;

	if (!colon || parse_number(colon + 1, UINT32_MAX, &number))
		return error_set(error, EINVAL, "\"%s\" is not a port; write NODE:NUMBER", name);
	snprintf(node_name, sizeof(node_name), "%.*s", (int)(colon - name), name);
	err = node_set_find_node(nodes, node_name, &node, error);
	if (err)
		return err;
	*port = node_port_at(node, (uint32_t)number);
	if (!*port)
		return error_set(error, ENOENT, "\"%s\" has no port %" PRIu64 "; its last is %u",
				 node_name, number, node->port_count);
	return 0;
}
