#include "capture_filter.h"

#include <strings.h>

#include "gsad/subnet/subnet.h"
#include "gsad/util/parse.h"

static const char *word_at(const json_t *list, size_t index)
{
	return json_string_value(json_array_get(list, index)) ?: "";
}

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

static int add_class(struct capture_filter *filter, const char *word, struct error *error)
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

/* "mlx5_0" stands for "mlx5_0/1" too. */
static bool port_is_called(const struct port *port, const char *word)
{
	size_t length = strlen(word);

	return !strncmp(port->name, word, length) &&
	       (!port->name[length] || port->name[length] == '/');
}

static int find_on_hardware(struct filter_node *found, const struct daemon *daemon,
			    const char *word, struct error *error)
{
	const struct daemon_port *port;
	uint64_t lid;

	if (!parse_number(word, LID_UNICAST_MAX, &lid) && lid) {
		found->lid = (uint16_t)lid;
		return 0;
	}
	list_for_each(port, &daemon->ports, link) {
		if (port->mads && port_is_called(port->mads, word)) {
			snprintf(found->port, sizeof(found->port), "%s", word);
			return 0;
		}
	}
	return error_set(error, ENOENT,
			 "\"%s\" is neither a peer's LID nor a port in `gsactl status`", word);
}

static int add_node(struct capture_filter *filter, const struct daemon *daemon, const char *word,
		    struct error *error)
{
	struct node *node = NULL;
	int err;

	if (filter->node_count == FILTER_MAX_NODES)
		return error_set(error, E2BIG, "a capture may name %d nodes", FILTER_MAX_NODES);
	if (!daemon->subnet)
		return find_on_hardware(&filter->nodes[filter->node_count++], daemon, word, error);
	err = node_set_find_node(&daemon->subnet->nodes, word, &node, error);
	filter->nodes[filter->node_count++].node = node;
	return err;
}

int capture_filter_init(struct capture_filter *filter, const struct daemon *daemon,
			struct call *call)
{
	const json_t *classes = json_object_get(call->request, "classes");
	const json_t *nodes = json_object_get(call->request, "nodes");
	int err = 0;

	*filter = (struct capture_filter){ .soft = daemon->subnet,
					   .drops = json_true_at(call->request, "drops") };
	memset(filter->classes, !json_array_size(classes), sizeof(filter->classes));
	for (size_t i = 0; !err && i < json_array_size(classes); i++)
		err = add_class(filter, word_at(classes, i), &call->error);
	for (size_t i = 0; !err && i < json_array_size(nodes); i++)
		err = add_node(filter, daemon, word_at(nodes, i), &call->error);
	return err;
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
