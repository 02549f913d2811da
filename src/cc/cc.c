#include "gsad/cc/cc.h"

#include <stdlib.h>

#include "attribute.h"

#define CC_ROW(name) &(name),
static const struct cc_attribute *const attributes[] = { CC_ATTRIBUTES(CC_ROW) };

/* NULL until something is set on its node. */
static struct cc_port *settings_of(const struct node_port *end)
{
	struct node *node = end->node;

	return node->congestion ? &node->congestion[end - node_first_port(node)] : NULL;
}

static bool admit(const struct exchange *exchange)
{
	const struct mad *mad = exchange->request;
	struct port *port = exchange->service->port;
	struct cc_port *settings = settings_of(mad->local);

	if (!settings || cc_key_admits(&settings->key, mad->header->method,
				       cc_header_key(mad->data), port_now(port)))
		return true;
	port_count_drop(port, mad, DROP_BAD_CC_KEY);
	return false;
}

static const struct cc_attribute *find_attribute(const struct mad *mad)
{
	enum cc_nodes other = node_is_switch(mad->local->node) ? CC_ADAPTERS : CC_SWITCHES;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (attributes[i]->id == mad_attribute(mad) && attributes[i]->nodes != other)
			return attributes[i];
	return NULL;
}

static enum mad_status set(const struct cc_attribute *attribute, const struct cc_request *request,
			   const struct mad *mad)
{
	struct node *node = mad->local->node;

	if (!node->congestion)
		node->congestion = calloc(node_is_switch(node) ? 1 : node->port_count,
					  sizeof(*node->congestion));
	if (!node->congestion)
		return MAD_BUSY;
	return attribute->set(request, settings_of(mad->local), mad->data + CC_DATA_OFFSET);
}

static enum mad_status serve(const struct exchange *exchange)
{
	static const struct cc_port unset;
	const struct mad *mad = exchange->request;
	const struct cc_attribute *attribute = find_attribute(mad);
	bool is_set = mad->header->method == UMAD_METHOD_SET;
	const struct cc_request request = {
		.node = mad->local->node,
		.block = mad_modifier(mad),
		.time_stamp = (uint32_t)(port_now(exchange->service->port) / CC_TICK),
	};
	enum mad_status status;

	if (!attribute || (is_set && !attribute->set))
		return MAD_BAD_ATTRIBUTE;
	if (request.block >= (attribute->blocks ? attribute->blocks(request.node) : 1))
		return MAD_BAD_VALUE;
	status = is_set ? set(attribute, &request, mad) : MAD_OK;
	attribute->get(&request, settings_of(mad->local) ?: &unset,
		       exchange->reply->data +
			       (attribute == &cc_log ? CC_LOG_OFFSET : CC_DATA_OFFSET));
	return status;
}

const struct mad_class cc_class = {
	.name = "congestion control",
	.id = UMAD_CLASS_CONG_MGMT,
	.version = CC_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET),
	.admit = admit,
	.serve = serve,
};
