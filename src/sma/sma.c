#include "gsad/sma/sma.h"

#include "attribute.h"
#include "gsad/node/keys.h"
#include "gsad/node/node_set.h"

#define SMA_METHODS (BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET) | BIT(UMAD_METHOD_TRAP_REPRESS))

#define SMA_ROW(name) &(name),
static const struct sma_attribute *const attributes[] = { SMA_ATTRIBUTES(SMA_ROW) };

static struct sma *sma_of(const struct exchange *exchange)
{
	struct service *service = exchange->service;

	if (service->mad_class->id == UMAD_CLASS_SUBN_LID_ROUTED)
		return container_of(service, struct sma, lid_routed);
	return container_of(service, struct sma, directed);
}

static bool check_mkey(struct sma *sma, struct node_port *end_port, const struct mad *mad)
{
	struct port *port = sma->traps.port;
	uint8_t method = mad->header->method;

	if (!port_info_m_key(end_port->info) || method >= 64 || !(SMA_METHODS & BIT(method)) ||
	    port_check_mkey(end_port, method, be64toh(mad->smp->mkey), port_now(port)))
		return true;
	port_count_drop(port, mad, DROP_BAD_MKEY);
	trap_bad_mkey(&sma->traps, end_port, mad);
	return false;
}

bool sma_admit(struct sma *sma, const struct mad *mad)
{
	return check_mkey(sma, mad->local, mad);
}

static bool admit(const struct exchange *exchange)
{
	return sma_admit(sma_of(exchange), exchange->request);
}

static const struct sma_attribute *find_attribute(const struct mad *mad)
{
	const struct node *node = mad->local->node;
	bool is_set = mad->header->method == UMAD_METHOD_SET;

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct sma_attribute *attribute = attributes[i];

		if (attribute->id != mad_attribute(mad))
			continue;
		if (attribute->switches_only && !node_is_switch(node))
			return NULL;
		return is_set && (!attribute->set || !node->nodes) ? NULL : attribute;
	}
	return NULL;
}

/* NULL if the modifier names a port that the node lacks. */
static struct node_port *select_port(enum port_selector selector, struct node_port *local,
				     uint32_t modifier)
{
	struct node *node = local->node;
	uint8_t low_byte = (uint8_t)modifier;

	if (selector == SELECT_NO_PORT)
		return local;
	if (node_is_switch(node))
		return node_port_at(node, selector == SELECT_SWITCH_PORT_BY_TOP ? modifier >> 16
										: low_byte);
	return selector == SELECT_ANY_PORT && low_byte ? node_port_at(node, low_byte) : local;
}

static enum mad_status serve_attribute(const struct sma_attribute *attribute,
				       const struct exchange *exchange)
{
	const struct mad *mad = exchange->request;
	struct node *node = mad->local->node;
	const struct sma_request request = {
		.node = node,
		.arrival = node_is_switch(node) ? &node->ports[mad->transit.in_port] : mad->local,
		.port = select_port(attribute->selector, mad->local, mad_modifier(mad)),
		.sm = sma_of(exchange)->sm,
		.clock = sma_of(exchange)->traps.port,
		.modifier = mad_modifier(mad),
		.shows_m_key = port_reveals_mkey(mad->local, be64toh(mad->smp->mkey)),
	};
	enum mad_status set_status = MAD_OK, get_status;

	if (request.modifier & ~attribute->modifier_bits || !request.port ||
	    (attribute->in_range && !attribute->in_range(&request)))
		return MAD_BAD_VALUE;
	/* An adapter's other port has a key of its own. */
	if (port_end_port(request.port) != mad->local &&
	    !check_mkey(sma_of(exchange), request.port, mad))
		return MAD_SILENT;

	if (mad->header->method == UMAD_METHOD_SET) {
		node_set_forget_routes(node->nodes);
		set_status = attribute->set(&request, mad->smp->data);
	}
	get_status = attribute->get(&request, exchange->reply->smp->data);
	return set_status ? set_status : get_status;
}

static enum mad_status serve(const struct exchange *exchange)
{
	const struct sma_attribute *attribute;

	if (exchange->request->header->method == UMAD_METHOD_TRAP_REPRESS) {
		trap_repress(&sma_of(exchange)->traps, exchange->request);
		return MAD_SILENT;
	}
	attribute = find_attribute(exchange->request);
	return attribute ? serve_attribute(attribute, exchange) : MAD_BAD_ATTRIBUTE;
}

static const struct mad_class lid_routed_class = {
	.name = "SMA",
	.id = UMAD_CLASS_SUBN_LID_ROUTED,
	.version = SMP_CLASS_VERSION,
	.methods = SMA_METHODS,
	.admit = admit,
	.serve = serve,
};

static const struct mad_class directed_class = {
	.name = "SMA",
	.id = UMAD_CLASS_SUBN_DIRECTED_ROUTE,
	.version = SMP_CLASS_VERSION,
	.methods = SMA_METHODS,
	.admit = admit,
	.serve = serve,
};

int sma_start(struct sma *sma, struct port *port)
{
	int err;

	*sma = (struct sma){ 0 };
	traps_init(&sma->traps, port);
	err = service_start(&sma->lid_routed, port, &lid_routed_class, NULL);
	if (!err)
		err = service_start(&sma->directed, port, &directed_class, NULL);
	if (err)
		sma_stop(sma);
	return err;
}

void sma_stop(struct sma *sma)
{
	service_stop(&sma->lid_routed);
	service_stop(&sma->directed);
	if (sma->traps.port)
		traps_destroy(&sma->traps);
}
