#include "agent.h"

#include "connection.h"
#include "send.h"

/* Linux's tables end here. */
#define CLASS_LIMIT (UMAD_CLASS_VENDOR_RANGE2_END + 1)
#define CLASS_VERSION_LIMIT 0x83
#define METHODS_PER_WORD 64

static bool makes_sense(const struct umad_reg_attr *registration)
{
	uint8_t mgmt_class = registration->mgmt_class;

	if (registration->flags & ~UMAD_USER_RMPP || registration->rmpp_version > UMAD_RMPP_VERSION)
		return false;
	/* Class 0 gives an agent that only sends. */
	if (!mgmt_class)
		return !registration->flags;
	return (mgmt_class < CLASS_LIMIT || mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE) &&
	       registration->mgmt_class_version < CLASS_VERSION_LIMIT &&
	       (registration->oui || !class_has_oui(mgmt_class)) &&
	       (!registration->rmpp_version || class_has_rmpp(mgmt_class));
}

/* An agent on @point that takes any of the requests that @wanted describes. */
static struct agent *find_server(struct attach_point *point, const struct umad_reg_attr *wanted)
{
	struct agent *agent;

	list_for_each(agent, &point->servers, link) {
		const struct umad_reg_attr *taken = &agent->registration;

		if (taken->mgmt_class == wanted->mgmt_class &&
		    taken->mgmt_class_version == wanted->mgmt_class_version &&
		    (taken->oui == wanted->oui || !class_has_oui(wanted->mgmt_class)) &&
		    (taken->method_mask[0] & wanted->method_mask[0] ||
		     taken->method_mask[1] & wanted->method_mask[1]))
			return agent;
	}
	return NULL;
}

static bool is_taken(struct attach_point *point, const struct umad_reg_attr *wanted)
{
	struct agent *rival;

	/* A descriptor that has been closed holds nothing, even if the news is still on its way. */
	while ((rival = find_server(point, wanted)) &&
	       connection_has_hung_up(&rival->client->connection))
		list_remove(&rival->link);
	return rival;
}

/* 0 is gsad's own. */
static uint32_t unused_tid_top(struct attach *attach)
{
	do
		attach->last_tid_top++;
	while (!attach->last_tid_top || map_get(&attach->agents, attach->last_tid_top));
	return attach->last_tid_top;
}

int agent_register(struct client *client, const struct umad_reg_attr *registration)
{
	struct agent *agent = client->agents;

	while (agent->client)
		if (++agent == client->agents + UMAD_CA_MAX_AGENTS)
			return -ENOMEM;
	if (!makes_sense(registration) || is_taken(client->point, registration))
		return -EINVAL;

	agent->tid_top = unused_tid_top(client->attach);
	if (map_put(&client->attach->agents, agent->tid_top, agent))
		return -ENOMEM;
	agent->client = client;
	agent->registration = *registration;
	list_init(&agent->link);
	if (registration->mgmt_class && registration->method_mask[0] | registration->method_mask[1])
		list_append(&client->point->servers, &agent->link);

	client->info.agents++;
	client->ring->agents |= UINT32_C(1) << agent_number(agent);
	return (int)agent_number(agent);
}

int agent_unregister(struct client *client, uint32_t number)
{
	struct agent *agent;

	if (number >= UMAD_CA_MAX_AGENTS || !client->agents[number].client)
		return -EINVAL;
	agent = &client->agents[number];
	send_cancel_all(agent);
	list_remove(&agent->link);
	map_remove(&client->attach->agents, agent->tid_top);
	agent->client = NULL;

	client->info.agents--;
	client->ring->agents &= ~(UINT32_C(1) << number);
	return 0;
}

struct agent *agent_find(struct attach *attach, const struct mad *mad)
{
	const struct umad_hdr *header = mad->header;
	struct umad_reg_attr request;

	if (header_is_response(header)) {
		struct agent *agent = map_get(&attach->agents, be64toh(header->tid) >> 32);

		return agent && agent->client->point == mad->local->attached ? agent : NULL;
	}

	request = (struct umad_reg_attr){
		.mgmt_class = header->mgmt_class,
		.mgmt_class_version = header->class_version,
		.oui = vendor_oui(mad->data),
	};
	request.method_mask[header->method / METHODS_PER_WORD] =
		BIT(header->method % METHODS_PER_WORD);
	return find_server(mad->local->attached, &request);
}
