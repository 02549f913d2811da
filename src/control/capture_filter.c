#include "gsad/control/capture_filter.h"

#include <strings.h>

#include "gsad/util/parse.h"

static bool class_is_called(uint8_t mgmt_class, const char *word)
{
	char name[CLASS_NAME_SIZE];
	uint64_t number;

	if (!parse_number(word, UINT8_MAX, &number))
		return mgmt_class == number;
	if (!strcasecmp(word, "smp"))
		return class_is_smp(mgmt_class);
	if (!strcasecmp(word, "vendor"))
		return class_has_oui(mgmt_class) || (mgmt_class >= UMAD_CLASS_VENDOR_RANGE1_START &&
						     mgmt_class <= UMAD_CLASS_VENDOR_RANGE1_END);
	return !strcasecmp(word, class_name(mgmt_class, name));
}

int capture_filter_add_class(struct capture_filter *filter, const char *word, struct error *error)
{
	bool known = false;

	for (unsigned int id = 0; id <= UINT8_MAX; id++)
		if (class_is_called((uint8_t)id, word))
			known = filter->classes[id] = true;
	if (known)
		return 0;
	return error_set(error, EINVAL,
			 "no class \"%s\"; say smp, smp_directed, sa, pma, cm, vendor or a number",
			 word);
}

bool port_is_called(const struct port *port, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(port->name, word, length) &&
	       (!port->name[length] || port->name[length] == '/');
}

static bool has_soft_port(const struct capture_filter *filter, const struct node_port *port)
{
	for (size_t i = 0; port && i < filter->node_count; i++)
		if (filter->nodes[i].node == port->node)
			return true;
	return port && !filter->node_count;
}

static bool has_port_or_peer(const struct capture_filter *filter, const struct port *port,
			     uint16_t peer_lid)
{
	for (const struct filter_node *n = filter->nodes; n < filter->nodes + filter->node_count;
	     n++)
		if (n->lid ? n->lid == peer_lid : port_is_called(port, n->port))
			return true;
	return !filter->node_count;
}

bool capture_filter_takes(const struct capture_filter *filter, const struct port *port,
			  const struct mad *mad, enum tap_point point)
{
	if (point == TAP_REFUSED || (point == TAP_DROPPED && !filter->drops) ||
	    !filter->classes[mad->header->mgmt_class])
		return false;
	if (!filter->soft)
		return has_port_or_peer(filter, port, mad->peer.lid);
	if (point == TAP_RECEIVED && has_soft_port(filter, mad->transit.source))
		return false;
	return has_soft_port(filter, mad->local) ||
	       (point == TAP_DROPPED && has_soft_port(filter, mad->transit.source));
}
