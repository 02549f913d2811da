#include <stdlib.h>

#include "group.h"
#include "lid_route.h"
#include "report.h"
#include "route_limits.h"
#include "server.h"

static const struct record_handler *const handlers[] = {
	&sa_path_record,     &sa_member_record,	   &sa_node_record,  &sa_port_record,
	&sa_link_record,     &sa_switch_record,	   &sa_lft_record,   &sa_mft_record,
	&sa_guid_record,     &sa_pkey_record,	   &sa_sl2vl_record, &sa_vlarb_record,
	&sa_sm_record,	     &sa_service_record,   &sa_inform_info,  &sa_inform_record,
	&sa_class_port_info, &sa_multipath_record,
};

static const struct record_handler *find_handler(uint16_t attribute)
{
	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (handlers[i]->attribute == attribute)
			return handlers[i];
	return NULL;
}

/* A wrong key gets no answer, so that it cannot be guessed at speed. */
static bool admit(const struct exchange *exchange)
{
	struct sa *sa = container_of(exchange->service, struct sa, service);
	uint64_t key = sa_header_sm_key(exchange->request->data);

	if (!key || key == sa->sm_key)
		return true;
	port_count_drop(sa->port, exchange->request, DROP_BAD_SM_KEY);
	return false;
}

static enum mad_status handle(struct search *search)
{
	const struct record_handler *handler = search->handler;

	if (!handler)
		return MAD_BAD_ATTRIBUTE;
	if (!search->requester || search->request->length < SA_HEADER_SIZE)
		return SA_INVALID;
	if (search->method == UMAD_METHOD_SET)
		return handler->set ? handler->set(search) : MAD_BAD_ATTRIBUTE;
	if (search->method == UMAD_SA_METHOD_DELETE)
		return handler->remove ? handler->remove(search) : MAD_BAD_ATTRIBUTE;
	if ((!handler->visit && !handler->visit_port) ||
	    (search->method == UMAD_SA_METHOD_GET_MULTI) != (handler == &sa_multipath_record))
		return MAD_BAD_ATTRIBUTE;
	return search_run(search);
}

static enum mad_status serve(const struct exchange *exchange)
{
	struct sa *sa = container_of(exchange->service, struct sa, service);
	const struct mad *request = exchange->request;
	struct search search = {
		.sa = sa,
		.handler = find_handler(mad_attribute(request)),
		.request = request,
		.reply = exchange->reply,
		.requester = sm_port_by_lid(sa->sm, request->peer.lid),
		.trusted = sa_header_sm_key(request->data) == sa->sm_key,
		.method = request->header->method,
		.modifier = mad_modifier(request),
		.mask = sa_header_mask(request->data),
	};
	enum mad_status status;

	if (search.handler == &sa_multipath_record)
		exchange->reply->header->attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
	search.type = sa_record_type_of(mad_attribute(exchange->reply));
	memcpy(search.wanted, request->data + SA_HEADER_SIZE, SA_DATA_SIZE);
	sa_header_set_mask(exchange->reply->data, search.mask);

	status = handle(&search);
	return status < MAD_SILENT ? search_finish(&search, status) : status;
}

static const struct mad_class sa_class = {
	.name = "sa",
	.id = UMAD_CLASS_SUBN_ADM,
	.version = UMAD_SA_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_GET) | BIT(UMAD_METHOD_SET) | BIT(UMAD_SA_METHOD_GET_TABLE) |
		   BIT(UMAD_SA_METHOD_GET_MULTI) | BIT(UMAD_SA_METHOD_DELETE),
	.rmpp = true,
	.admit = admit,
	.serve = serve,
};

struct sa *sa_create(struct port *port, struct node_set *nodes, const struct sm_view *sm,
		     uint64_t sm_key)
{
	struct sa *sa = malloc(sizeof(*sa));

	if (!sa)
		return NULL;
	*sa = (struct sa){ .port = port, .nodes = nodes, .sm = sm, .sm_key = sm_key };
	sa->exits = calloc(lid_route_capacity(nodes), sizeof(*sa->exits));
	sa->known_limits = calloc(KNOWN_LIMITS, sizeof(*sa->known_limits));
	if (!sa->exits || !sa->known_limits) {
		sa_destroy(sa);
		return NULL;
	}
	list_init(&sa->jobs.queue);
	list_init(&sa->reports.idle);
	list_init(&sa->reports.ready);
	return sa;
}

void sa_destroy(struct sa *sa)
{
	if (!sa)
		return;
	sa_stop(sa);
	free(sa->ends.ports);
	free(sa->exits);
	free(sa->known_limits);
	free(sa);
}

static bool is_running(const struct sa *sa)
{
	return sa->service.port;
}

int sa_start(struct sa *sa)
{
	int err;

	sa_stop(sa);
	err = service_start(&sa->service, sa->port, &sa_class, sa->sm->port);
	if (!err)
		err = groups_start(sa);
	if (err)
		sa_stop(sa);
	return err;
}

void sa_stop(struct sa *sa)
{
	if (!is_running(sa))
		return;
	service_stop(&sa->service);
	jobs_clear(sa);
	subscriptions_clear(sa);
	services_clear(sa);
	groups_clear(sa);
}

void sa_link_down(struct sa *sa, const struct node_port *port)
{
	if (is_running(sa))
		groups_cut(sa, port);
}

uint32_t sa_update_group(struct sa *sa, uint32_t *next)
{
	struct group *group;

	if (!is_running(sa) || *next >= sa->multicast.groups.capacity)
		return 0;
	group = group_at(sa, (*next)++);
	return 1 + (group ? group_update(group) : 0);
}

void sa_port_changed(struct sa *sa, struct node_port *port, bool in_service)
{
	if (!is_running(sa))
		return;
	if (!in_service)
		groups_cut(sa, port_outlet(port));
	report_port(sa, in_service ? UMAD_SM_GID_IN_SERVICE_TRAP : UMAD_SM_GID_OUT_OF_SERVICE_TRAP,
		    port);
}

void sa_notice(struct sa *sa, const uint8_t notice[static SMP_DATA_SIZE])
{
	if (is_running(sa))
		report_trap(sa, notice);
}
