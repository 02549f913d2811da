#include "gsad/fabric/label.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "gsad/node/name.h"

#define LONGEST_NAME NODE_DESCRIPTION_SIZE

bool node_is_nameless(const struct fabric_node *node)
{
	return name_is_factory(fabric_node_name(node));
}

bool nodes_share_host(const struct fabric_node *a, const struct fabric_node *b)
{
	size_t length = strcspn(a->description, " ");

	return length == strcspn(b->description, " ") &&
	       !strncmp(a->description, b->description, length) && !node_is_nameless(a) && !a->name;
}

struct label label_of(const char *format, ...)
{
	struct label label;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(label.text, sizeof(label.text), format, arguments);
	va_end(arguments);
	return label;
}

struct label node_label(const struct fabric_node *node)
{
	const char *name = fabric_node_name(node);
	int length = (int)strnlen(name, LONGEST_NAME);

	if (node_is_nameless(node) && node->guid)
		return label_of("0x%016" PRIx64, node->guid);
	while (length && name[length - 1] == ' ')
		length--;
	return label_of("%.*s", length, name);
}

struct label port_label(const struct fabric *fabric, const struct fabric_port *port)
{
	struct label node = node_label(fabric_node_of(fabric, port));

	return port->number ? label_of("%s:%u", node.text, port->number) : node;
}

struct label link_label(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(fabric, port);
	bool swap = peer && fabric_is_switch(fabric_node_of(fabric, port)) &&
		    !fabric_is_switch(fabric_node_of(fabric, peer));

	if (!peer)
		return port_label(fabric, port);
	return label_of("%s - %s", port_label(fabric, swap ? peer : port).text,
			port_label(fabric, swap ? port : peer).text);
}
