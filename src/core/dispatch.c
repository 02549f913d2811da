#include "gsad/core/dispatch.h"

#include "gsad/core/transaction.h"

#define NO_METHOD 0

int service_start(struct service *service, struct port *port, const struct mad_class *mad_class,
		  struct node_port *local)
{
	int err = port->ops->claim ? port->ops->claim(port, mad_class) : 0;

	if (err)
		return err;
	*service = (struct service){ .mad_class = mad_class, .local = local, .port = port };
	list_append(&port->services, &service->link);
	return 0;
}

void service_stop(struct service *service)
{
	struct port *port = service->port;

	if (!port)
		return;
	if (port->ops->release)
		port->ops->release(port, service->mad_class);
	list_remove(&service->link);
	service->port = NULL;
}

static bool is_for(const struct service *service, const struct mad *mad)
{
	const struct mad_class *mad_class = service->mad_class;

	return mad_class->id == mad->header->mgmt_class &&
	       (!service->local || service->local == mad->local) &&
	       (!class_has_oui(mad_class->id) || mad_class->oui == vendor_oui(mad->data));
}

static bool has_method(const struct mad_class *mad_class, uint8_t method)
{
	return method < 64 && mad_class->methods & BIT(method);
}

/* The service with the request's method, or else any of its class, or NULL. */
static struct service *find_service(struct port *port, const struct mad *request)
{
	struct service *service, *same_class = NULL;

	list_for_each(service, &port->services, link) {
		if (!is_for(service, request))
			continue;
		if (has_method(service->mad_class, request->header->method))
			return service;
		same_class = service;
	}
	return same_class;
}

static uint8_t response_method(uint8_t method)
{
	switch (method) {
	case UMAD_METHOD_SEND:
	case UMAD_METHOD_TRAP:
	case UMAD_METHOD_TRAP_REPRESS:
		return NO_METHOD;
	case UMAD_METHOD_SET:
		return UMAD_METHOD_GET_RESP;
	default:
		return method | UMAD_METHOD_RESP_MASK;
	}
}

/* Moves the request, with any heap data, to @request, and makes @mad its empty reply. */
static void turn_around(struct mad *mad, struct mad *request)
{
	uint8_t mgmt_class = mad->header->mgmt_class;

	*request = *mad;
	if (mad->data == mad->packet)
		request->data = request->packet;
	mad->data = mad->packet;
	mad_shrink(mad);

	if (class_is_smp(mgmt_class)) {
		/* The key and the route go back as they came. */
		memset(mad->smp->data, 0, sizeof(mad->smp->data));
	} else {
		memset(mad->data, 0, MAD_SIZE);
		*mad->header = *request->header;
		mad->peer.qkey = UMAD_QKEY;
	}
	if (class_has_oui(mgmt_class))
		memcpy(((struct umad_vendor_packet *)mad->data)->oui,
		       ((const struct umad_vendor_packet *)request->data)->oui, 3);
	mad->header->method = response_method(request->header->method);
	mad->timeout_ms = 0;
}

static struct answer_limit *limit_for(const struct port *port, const struct mad *mad)
{
	return &port->answer_limits[class_queue_pair(mad->header->mgmt_class)];
}

void dispatch_reply(struct port *port, struct mad *reply, enum mad_status status)
{
	uint16_t wire_status = (uint16_t)status;

	if (status == MAD_SILENT || reply->header->method == NO_METHOD) {
		mad_free(reply);
		return;
	}
	if (reply->header->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		wire_status |= UMAD_SMP_DIRECTION;
	reply->header->status = htobe16(wire_status);
	if (port->answer_limits)
		answer_limit_charge(limit_for(port, reply), &reply->peer, reply->length,
				    port_now(port));
	port_send(port, reply);
}

static enum mad_status serve(struct port *port, const struct exchange *exchange)
{
	const struct umad_hdr *header = exchange->request->header;
	const struct mad_class *mad_class;

	if (!exchange->service) {
		/* As the kernel does for a class that nobody has claimed. */
		if (header->method == UMAD_METHOD_GET || header->method == UMAD_METHOD_SET)
			return MAD_BAD_ATTRIBUTE;
		port_count_drop(port, exchange->request, DROP_UNCLAIMED);
		return MAD_SILENT;
	}

	mad_class = exchange->service->mad_class;
	if (header->base_version != UMAD_BASE_VERSION ||
	    header->class_version != mad_class->version)
		return MAD_BAD_VERSION;
	if (mad_class->admit && !mad_class->admit(exchange))
		return MAD_SILENT;
	if (!has_method(mad_class, header->method))
		return MAD_BAD_METHOD;
	return mad_class->serve(exchange);
}

static void dispatch_request(struct port *port, struct mad *mad)
{
	struct mad request;
	const struct exchange exchange = { find_service(port, mad), &request, mad };
	enum mad_status status;

	if (port->answer_limits &&
	    !answer_limit_admit(limit_for(port, mad), &mad->peer, port_now(port))) {
		port_drop(port, mad, DROP_RATE_LIMITED);
		return;
	}
	turn_around(mad, &request);
	status = serve(port, &exchange);
	if (status != MAD_OK && status < MAD_SILENT) {
		port->stats.refused++;
		port_show(port, &request, TAP_REFUSED, status_text((uint16_t)status));
	}
	if (status != MAD_DEFERRED)
		dispatch_reply(port, mad, status);
	mad_shrink(&request);
}

void dispatch_in_place(struct port *port, struct mad *mad)
{
	struct mad request;
	const struct exchange exchange = { find_service(port, mad), &request, mad };

	turn_around(mad, &request);
	mad->header->status = htobe16((uint16_t)serve(port, &exchange));
	mad_shrink(&request);
}

void dispatch(struct port *port, struct mad *mad)
{
	bool smp = class_is_smp(mad->header->mgmt_class);

	if (mad->length < MAD_HEADER_SIZE || (smp && mad->length != MAD_SIZE))
		port_drop(port, mad, DROP_MALFORMED);
	else if (smp != (mad->peer.qp == QP_SMI))
		port_drop(port, mad, DROP_WRONG_QP);
	else if (!method_is_response(mad->header->method))
		dispatch_request(port, mad);
	else if (transactions_answer(port, mad))
		mad_free(mad);
	else
		port_drop(port, mad, DROP_UNEXPECTED_RESPONSE);
}
