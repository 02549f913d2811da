/* Finds the ports that a cabling plan names. A plan has too many for a walk over all nodes each. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "gsad/fabric/cabling.h"
#include "gsad/fabric/tiers.h"
#include "gsad/node/name.h"
#include "gsad/util/array.h"
#include "gsad/util/parse.h"

/* Of a Quantum-2 whose ports are split, the one switch with four to a cage. One is SHARP's. */
#define SPLIT_PORT_COUNT 129

struct directory_entry {
	bool whole; /* all of the name, and not its host or chassis */
	char name[NODE_DESCRIPTION_SIZE + 1];
	const struct fabric_node *node;
};

struct namesakes {
	const struct directory_entry *first;
	size_t count;
};

static int compare_entries(const void *first, const void *second)
{
	const struct directory_entry *a = first, *b = second;

	return a->whole != b->whole ? a->whole - b->whole : strcasecmp(a->name, b->name);
}

static bool enter(struct directory *directory, const struct fabric_node *node, const char *name,
		  bool whole)
{
	struct directory_entry *entry = array_append(directory->entries, directory->count);
	size_t length = strnlen(name, NODE_DESCRIPTION_SIZE);

	if (!entry)
		return false;
	while (length && name[length - 1] == ' ')
		length--;
	*entry = (struct directory_entry){ .whole = whole, .node = node };
	memcpy(entry->name, name, length);
	return true;
}

/* A director's chip, "MF0;core1:MCS8500/L16/U2", is also entered as "core1/L16/U2". */
static bool enter_node(struct directory *directory, const struct fabric_node *node)
{
	const char *place = strchr(node->description, '/');
	char name[2 * NODE_DESCRIPTION_SIZE + 1];

	node_short_name(node->description, name);
	if (!enter(directory, node, node->description, true) ||
	    !enter(directory, node, name, false) ||
	    (node->name && strcasecmp(node->name, node->description) != 0 &&
	     !enter(directory, node, node->name, true)))
		return false;
	if (!place || !fabric_is_switch(node))
		return true;
	snprintf(name + strlen(name), NODE_DESCRIPTION_SIZE + 1, "%s", place);
	return enter(directory, node, name, false);
}

int directory_build(struct directory *directory, const struct fabric *fabric)
{
	*directory = (struct directory){ .fabric = fabric };
	fabric_for_each_node(node, fabric)
		if (!enter_node(directory, node))
			return -ENOMEM;
	if (directory->count)
		qsort(directory->entries, directory->count, sizeof(*directory->entries),
		      compare_entries);
	return 0;
}

void directory_free(struct directory *directory)
{
	free(directory->entries);
	*directory = (struct directory){ 0 };
}

/* The first entry that is above @key, or with @equal_too the first that is not below. */
static size_t bound(const struct directory *directory, const struct directory_entry *key,
		    bool equal_too)
{
	size_t low = 0, high = directory->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_entries(&directory->entries[middle], key) + equal_too > 0)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

static PRINTF(3, 4) struct namesakes
	called(const struct directory *directory, bool whole, const char *format, ...)
{
	struct directory_entry key = { .whole = whole };
	va_list arguments;
	size_t first;
	int length;

	va_start(arguments, format);
	length = vsnprintf(key.name, sizeof(key.name), format, arguments);
	va_end(arguments);
	if (length > NODE_DESCRIPTION_SIZE || !directory->count)
		return (struct namesakes){ 0 };
	first = bound(directory, &key, true);
	return (struct namesakes){ &directory->entries[first],
				   bound(directory, &key, false) - first };
}

/* Sheets number a host's adapters as if they were its ports. */
static struct namesakes numbered_adapter(const struct directory *directory,
					 const struct cable_end *end)
{
	struct namesakes found = called(directory, true, "%s mlx5_%d", end->device, end->port - 1);

	return found.count ? found : called(directory, true, "%s HCA-%u", end->device, end->port);
}

static struct namesakes find_nodes(const struct directory *directory, const struct cable_end *end,
				   unsigned int *port)
{
	struct namesakes found;

	*port = end->port;
	if (end->adapter)
		return called(directory, true, "%s %s", end->device, end->adapter);
	if (end->blade)
		return called(directory, false, "%s/L%02u/U%u", end->device, end->blade, end->chip);
	found = called(directory, true, "%s", end->device);
	if (found.count)
		return found;
	found = numbered_adapter(directory, end);
	if (!found.count)
		return called(directory, false, "%s", end->device);
	*port = 1;
	return found;
}

static const struct fabric_port *port_of(const struct fabric_node *node, uint8_t cage,
					 unsigned int number)
{
	unsigned int per_cage = node->port_count == SPLIT_PORT_COUNT ? 4 : 2;

	if (cage && number > per_cage)
		return NULL;
	number += cage ? (cage - 1U) * per_cage : 0;
	return number <= node->port_count ? &node->ports[number] : NULL;
}

static bool has_name(const struct fabric_node *node, const struct directory_entry *entry)
{
	char name[NODE_DESCRIPTION_SIZE + 1];

	if (!entry->whole)
		return !strcasecmp(node_short_name(node->description, name), entry->name);
	return !strcasecmp(node->description, entry->node->description) ||
	       (node->name && !strcasecmp(node->name, entry->name));
}

const struct fabric_port *directory_find(const struct directory *directory,
					 const struct cable_end *end,
					 const struct fabric_port *likely)
{
	const struct fabric_node *node = NULL;
	unsigned int number;
	struct namesakes found = find_nodes(directory, end, &number);
	uint64_t guid;

	if (found.count == 1)
		node = found.first->node;
	else if (found.count && likely &&
		 has_name(fabric_node_of(directory->fabric, likely), found.first))
		node = fabric_node_of(directory->fabric, likely);
	else if (!found.count && !parse_number(end->device, UINT64_MAX, &guid))
		node = fabric_node_by_guid(directory->fabric, guid);
	return node ? port_of(node, end->cage, number) : NULL;
}

bool link_is_internal(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *a = &fabric->nodes[port->node], *b = &fabric->nodes[port->peer];
	char first[NODE_DESCRIPTION_SIZE + 1], second[NODE_DESCRIPTION_SIZE + 1];

	if (a == b || fabric_is_host(a) || fabric_is_host(b))
		return false;
	if (!fabric_is_switch(a) || !fabric_is_switch(b) ||
	    (a->system_guid && a->system_guid == b->system_guid))
		return true;
	/* Only a managed switch's description has a slash, and its name is the chassis's. */
	return strchr(a->description, '/') && strcmp(a->description, b->description) != 0 &&
	       !strcmp(node_short_name(a->description, first),
		       node_short_name(b->description, second));
}
