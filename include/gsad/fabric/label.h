/* Nodes and ports as people are told of them. The text is not escaped. */
#pragma once

#include "gsad/fabric/fabric.h"

/* A value, so that `printf("%s", port_label(...).text)` needs no buffer. */
struct label {
	char text[160];
};

struct label label_of(const char *format, ...) PRINTF(1, 2);

/* "leaf1"; or the GUID, where the name would not find it. */
struct label node_label(const struct fabric_node *node);
/* "leaf1:3"; a switch's port 0 is the switch. */
struct label port_label(const struct fabric *fabric, const struct fabric_port *port);
/* "h5:1 - leaf2:2", with the host first; or the port alone if its peer is not known. */
struct label link_label(const struct fabric *fabric, const struct fabric_port *port);

/* Whether it has only the description that it left the factory with, or none. */
bool node_is_nameless(const struct fabric_node *node);

/* Whether two adapters' descriptions begin with one host's name. */
bool nodes_share_host(const struct fabric_node *a, const struct fabric_node *b);
