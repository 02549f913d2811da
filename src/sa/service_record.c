#include <stdlib.h>

#include "partition.h"
#include "server.h"

/* The ID, the GID and the P_Key, which come first, tell one service from another. */
#define IDENTITY_SIZE 26

struct registered_service {
	struct slot_entry entry;
	struct sa *sa;
	const struct node_port *registrar;
	struct timer lease;
	uint8_t record[SERVICE_RECORD_SIZE];
};

static struct registered_service *service_of(struct slot_entry *entry)
{
	return entry ? container_of(entry, struct registered_service, entry) : NULL;
}

static void destroy(struct slot_entry *entry)
{
	struct registered_service *service = service_of(entry);

	timer_stop(sa_timers(service->sa), &service->lease);
	tally_subtract(&service->sa->services_by_port, service->registrar->guid, 1);
	slot_table_remove(&service->sa->services, entry);
	free(service);
}

static void expire(struct timer *timer)
{
	destroy(&container_of(timer, struct registered_service, lease)->entry);
}

void services_clear(struct sa *sa)
{
	slot_table_clear(&sa->services, destroy);
	tally_clear(&sa->services_by_port);
}

static struct registered_service *create(struct sa *sa, const struct node_port *registrar,
					 const uint8_t *record)
{
	struct registered_service *service;

	if (!sa_take_one(&sa->services_by_port, registrar, SA_MAX_SERVICES))
		return NULL;
	service = calloc(1, sizeof(*service));
	if (!service ||
	    slot_table_add(&sa->services, &service->entry, record, IDENTITY_SIZE, SLOT_ANY)) {
		tally_subtract(&sa->services_by_port, registrar->guid, 1);
		free(service);
		return NULL;
	}
	service->sa = sa;
	service->registrar = registrar;
	return service;
}

static void add(struct search *search, const uint8_t *record)
{
	static const uint8_t no_key[SERVICE_KEY_SIZE];
	uint8_t shown[SERVICE_RECORD_SIZE];

	memcpy(shown, record, sizeof(shown));
	if (!search->trusted)
		service_record_set_key(shown, no_key);
	search_add(search, shown);
}

/* The requester, and the port that offers the service, must both be in its partition. */
static bool may_change(const struct search *search)
{
	const uint8_t *gid = service_record_gid(search->wanted);
	uint16_t pkey = service_record_pkey(search->wanted);
	const struct node_port *port;

	if (!port_in_partition(search->requester, pkey))
		return false;
	if (!search_has(search, service_record, pkey) || !search_has(search, service_record, gid) ||
	    gid_is_multicast(gid))
		return true;
	port = sa_port_by_guid(search->sa, gid_guid(gid));
	return port && port_in_partition(port, pkey);
}

static enum mad_status set(struct search *search)
{
	struct sa *sa = search->sa;
	uint8_t *record = search->wanted;
	struct registered_service *service;

	if (!may_change(search) || !search_has(search, service_record, id) ||
	    !search_has(search, service_record, gid))
		return SA_INVALID;
	service = service_of(slot_table_find(&sa->services, record, IDENTITY_SIZE));
	if (!service)
		service = create(sa, search->requester, record);
	if (!service)
		return SA_NO_RESOURCES;

	if (!search_has(search, service_record, lease))
		service_record_set_lease(record, SERVICE_LEASE_FOREVER);
	memcpy(service->record, record, SERVICE_RECORD_SIZE);
	if (service_record_lease(record) == SERVICE_LEASE_FOREVER)
		timer_stop(sa_timers(sa), &service->lease);
	else
		timer_start(sa_timers(sa), &service->lease, service_record_lease(record) * SECOND,
			    expire);

	if (!search_has(search, service_record, pkey))
		service_record_set_pkey(record, PKEY_DEFAULT);
	add(search, record);
	return MAD_OK;
}

static enum mad_status remove_service(struct search *search)
{
	struct slot_entry *entry;

	if (!may_change(search))
		return SA_INVALID;
	entry = slot_table_find(&search->sa->services, search->wanted, IDENTITY_SIZE);
	if (!entry)
		return SA_NO_RECORDS;
	add(search, service_of(entry)->record);
	destroy(entry);
	return MAD_OK;
}

static enum mad_status begin(struct search *search)
{
	search->end = search->sa->services.capacity;
	return MAD_OK;
}

static void visit(struct search *search, uint64_t slot)
{
	struct registered_service *service = service_of(slot_table_at(&search->sa->services, slot));

	if (service && search_matches(search, service->record) &&
	    port_in_partition(search->requester, service_record_pkey(service->record)))
		add(search, service->record);
}

const struct record_handler sa_service_record = {
	.attribute = UMAD_SA_ATTR_SERVICE_REC,
	.matched = ~SA_COMPONENT(service_record, lease),
	.begin = begin,
	.visit = visit,
	.set = set,
	.remove = remove_service,
};
