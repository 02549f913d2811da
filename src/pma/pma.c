#include "gsad/pma/pma.h"

#include "attribute.h"

#define RESPONSE_TIME 18 /* 1.07 s */

#define PMA_ROW(name) &(name),
static const struct pma_attribute *const attributes[] = { PMA_ATTRIBUTES(PMA_ROW) };

struct pma_request {
	const struct pma_attribute *attribute;
	struct node_port *first, *last; /* the ports that it selects */
	uint64_t now;
};

#define for_each_run(run, attribute)                            \
	for (const struct counter_run *run = (attribute)->runs; \
	     run < (attribute)->runs + PMA_MAX_RUNS; run++)

static void get_class_port_info(const struct node *node, uint8_t *out)
{
	class_port_info_set_base_version(out, UMAD_BASE_VERSION);
	class_port_info_set_class_version(out, PMA_CLASS_VERSION);
	class_port_info_set_capabilities(out, PMA_CAP_ALL_PORTS | PMA_CAP_EXTENDED |
						      PMA_CAP_XMIT_WAIT | PMA_CAP_RS_FEC |
						      PMA_CAP_QP1_DROPPED);
	class_port_info_set_capabilities2(out, node->narrow_errors ? 0 : PMA_CAP2_EXTENDED_ERRORS);
	class_port_info_set_response_time(out, RESPONSE_TIME);
}

static bool select_ports(struct pma_request *request, struct node_port *local, uint8_t number)
{
	struct node *node = local->node;

	if (number == PMA_ALL_PORTS) {
		request->first = node_first_port(node);
		request->last = &node->ports[node->port_count];
	} else {
		request->first = request->last = number ? node_port_at(node, number) : local;
	}
	return request->first;
}

/* Returns the request's select mask, and echoes it. */
static uint64_t take_select(const struct pma_attribute *attribute, const uint8_t *in, uint8_t *out)
{
	const struct field *wide = &attribute->layout->fields[attribute->wide_select];
	uint64_t select = 0;

	if (attribute->has_wide_select) {
		field_set(wide, out, field_get(wide, in));
		select = field_get(wide, in) << attribute->wide_select_bit;
		if (!attribute->wide_select_bit)
			return select;
	}
	pma_select_set_counters(out, pma_select_counters(in));
	return select | pma_select_counters(in);
}

static enum mad_status reset_counters(const struct pma_request *request, uint64_t select)
{
	const struct pma_attribute *attribute = request->attribute;

	for (struct node_port *port = request->first; port <= request->last; port++)
		if (port_prepare_counter(port, attribute->runs[0].first))
			return MAD_BUSY;
	for (struct node_port *port = request->first; port <= request->last; port++)
		for_each_run(run, attribute)
			for (unsigned int i = 0; i < run->count; i++)
				if (select & BIT(run->select_bit + i))
					counter_write(port, run->first + i, attribute->view, 0,
						      request->now);
	return MAD_OK;
}

/* Over the selected ports, up to the most that @field holds. */
static uint64_t sum(const struct pma_request *request, enum counter counter,
		    const struct field *field)
{
	uint64_t most = UINT64_MAX >> (64 - field->width);
	uint64_t total = 0;

	for (const struct node_port *port = request->first; port <= request->last; port++) {
		uint64_t value =
			counter_read(port, counter, request->attribute->view, request->now);

		total += MIN(value, most - total);
	}
	return total;
}

static void read_counters(const struct pma_request *request, uint8_t *out)
{
	for_each_run(run, request->attribute) {
		const struct field *fields = &request->attribute->layout->fields[run->field];

		for (unsigned int i = 0; i < run->count; i++)
			field_set(&fields[i], out, sum(request, run->first + i, &fields[i]));
	}
}

static enum mad_status serve_counters(const struct pma_request *request, bool is_set,
				      const uint8_t *in, uint8_t *out)
{
	uint64_t select = take_select(request->attribute, in, out);
	enum mad_status status = is_set ? reset_counters(request, select) : MAD_OK;

	read_counters(request, out);
	return status;
}

static const struct pma_attribute *find_attribute(uint16_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (attributes[i]->id == id)
			return attributes[i];
	return NULL;
}

static enum mad_status serve(const struct exchange *exchange)
{
	const struct mad *mad = exchange->request;
	const uint8_t *in = mad->data + PMA_DATA_OFFSET;
	uint8_t *out = exchange->reply->data + PMA_DATA_OFFSET;
	bool is_set = mad->header->method == UMAD_METHOD_SET;
	struct pma_request request = {
		.attribute = find_attribute(mad_attribute(mad)),
		.now = port_now(exchange->service->port),
	};

	if (!request.attribute && (mad_attribute(mad) != UMAD_ATTR_CLASS_PORT_INFO || is_set))
		return MAD_BAD_ATTRIBUTE;
	if (is_set && request.attribute->describe)
		return MAD_BAD_ATTRIBUTE;
	if (mad_modifier(mad))
		return MAD_BAD_VALUE;
	if (!request.attribute) {
		get_class_port_info(mad->local->node, out);
		return MAD_OK;
	}
	if (!select_ports(&request, mad->local, pma_select_port(in)))
		return MAD_BAD_VALUE;

	pma_select_set_port(out, pma_select_port(in));
	if (!request.attribute->describe)
		return serve_counters(&request, is_set, in, out);
	request.attribute->describe(out);
	return MAD_OK;
}

const struct mad_class pma_class = {
	.name = "PMA",
	.id = UMAD_CLASS_PERF_MGMT,
	.version = PMA_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET),
	.serve = serve,
};
