#include "gsad/sa_client/resolver.h"

#include <stdlib.h>

#include "gsad/sa_client/address.h"

/* Every SA answers to this GUID, under the subnet's prefix. */
#define SA_WELL_KNOWN_GUID UINT64_C(0x0200000000000002)
/* A LID passes to another port with no event on ours. */
#define LIFETIME (60 * SECOND)

struct lookup {
	struct list link;
	struct resolver *resolver;
	uint64_t peer;
	uint64_t started;
	struct list held; /* of MADs, while the SA is being asked */
	struct sa_request request;
	uint8_t path[PATH_RECORD_SIZE];
};

static void forget(struct lookup *lookup)
{
	struct resolver *resolver = lookup->resolver;
	struct mad *mad;

	sa_cancel(&lookup->request);
	list_for_each_safe(mad, &lookup->held, link) {
		list_remove(&mad->link);
		resolver->resolved(resolver, mad, -EHOSTUNREACH);
	}
	map_remove(&resolver->by_peer, lookup->peer);
	list_remove(&lookup->link);
	free(lookup);
}

static void forget_until(struct resolver *resolver, uint64_t time)
{
	struct lookup *lookup;

	list_for_each_safe(lookup, &resolver->lookups, link) {
		if (lookup->started + LIFETIME > time)
			return;
		forget(lookup);
	}
}

static void release(struct lookup *lookup, struct mad *mad)
{
	address_set_path(&mad->peer, lookup->path, true);
	lookup->resolver->resolved(lookup->resolver, mad, 0);
}

static void answered(struct sa_request *request, const struct sa_answer *answer)
{
	struct lookup *lookup = container_of(request, struct lookup, request);
	struct mad *mad;

	if (answer->error) {
		forget(lookup);
		return;
	}
	memcpy(lookup->path, answer->records, PATH_RECORD_SIZE);
	list_for_each_safe(mad, &lookup->held, link) {
		list_remove(&mad->link);
		release(lookup, mad);
	}
}

static struct lookup *add_lookup(struct resolver *resolver, uint64_t peer)
{
	struct lookup *lookup = malloc(sizeof(*lookup));

	if (!lookup || map_put(&resolver->by_peer, peer, lookup)) {
		free(lookup);
		return NULL;
	}
	*lookup = (struct lookup){
		.resolver = resolver,
		.peer = peer,
		.started = port_now(resolver->client.port),
		.request.done = answered,
	};
	list_init(&lookup->held);
	list_append(&resolver->lookups, &lookup->link);
	return lookup;
}

static void start_lookup(struct resolver *resolver, uint64_t peer, struct mad *mad)
{
	struct lookup *lookup = add_lookup(resolver, peer);
	struct sa_query query;

	if (!lookup) {
		resolver->resolved(resolver, mad, -ENOMEM);
		return;
	}
	list_append(&lookup->held, &mad->link);
	sa_query_path(&query, mad->local, mad->peer.lid ? NULL : mad->peer.gid, mad->peer.lid);
	if (sa_send(&resolver->client, &lookup->request, &query))
		forget(lookup);
}

/* The GUID of a peer that takes no asking, or 0. */
static uint64_t known_guid(const struct mad *mad)
{
	if (!mad->peer.lid)
		return 0;
	/* Also where a redirection has led, since asking would be redirected there again. */
	if (mad->header->mgmt_class == UMAD_CLASS_SUBN_ADM)
		return SA_WELL_KNOWN_GUID;
	return port_owns_lid(mad->local, mad->peer.lid) ? mad->local->guid : 0;
}

void resolver_submit(struct resolver *resolver, struct mad *mad)
{
	uint64_t peer = mad->peer.lid ?: gid_guid(mad->peer.gid), guid = known_guid(mad);
	struct lookup *lookup = map_get(&resolver->by_peer, peer);

	if (guid) {
		mad->peer.global = true;
		gid_make(mad->peer.gid, port_info_gid_prefix(mad->local->info), guid);
		resolver->resolved(resolver, mad, 0);
	} else if (lookup && lookup->request.client) {
		list_append(&lookup->held, &mad->link);
	} else if (lookup && port_now(resolver->client.port) < lookup->started + LIFETIME) {
		release(lookup, mad);
	} else {
		forget_until(resolver, port_now(resolver->client.port));
		start_lookup(resolver, peer, mad);
	}
}

static void port_changed(struct port_listener *listener, struct node_port *local UNUSED,
			 enum port_event event UNUSED)
{
	struct resolver *resolver = container_of(listener, struct resolver, listener);
	struct lookup *lookup;

	list_for_each_safe(lookup, &resolver->lookups, link)
		if (!lookup->request.client)
			forget(lookup);
}

void resolver_start(struct resolver *resolver, struct port *port, struct node_port *local,
		    void (*resolved)(struct resolver *resolver, struct mad *mad, int error))
{
	*resolver = (struct resolver){ .resolved = resolved, .listener.event = port_changed };
	list_init(&resolver->lookups);
	list_append(&port->listeners, &resolver->listener.link);
	sa_client_init(&resolver->client, port, local);
	/* Those who wait for it may fill the port's window. */
	resolver->client.urgent = true;
}

void resolver_stop(struct resolver *resolver)
{
	forget_until(resolver, TIME_NEVER);
	map_clear(&resolver->by_peer);
	list_remove(&resolver->listener.link);
	sa_client_close(&resolver->client);
}
