#include "gsad/health/probe.h"

#include "gsad/sa_client/address.h"
#include "gsad/wire/dr_path.h"

/* A switch's LID may change with no event at this port. */
#define SURVEY_INTERVAL (600 * SECOND)
#define FIRST_PAUSE (60 * SECOND)
#define LONGEST_PAUSE (6 * 3600 * SECOND)
#define PAUSE_GROWTH 4
#define ROUNDS_PER_VAIN_SEARCH 6

typedef void take_fn(struct probe *probe, const uint8_t *data);

static const struct transaction_policy policy = {
	.attempts = 2,
	.timeout = 500 * MILLISECOND,
};

static bool is_due(const struct probe *probe, const struct retry *retry)
{
	return port_now(probe->port) >= retry->due;
}

static void put_off(struct probe *probe, struct retry *retry, uint64_t delay)
{
	retry->due =
		port_now(probe->port) + delay + random_below(&probe->port->core->random, delay);
}

static void back_off(struct probe *probe, struct retry *retry)
{
	retry->pause = MIN(MAX(retry->pause * PAUSE_GROWTH, FIRST_PAUSE), LONGEST_PAUSE);
	put_off(probe, retry, retry->pause);
}

/* take() gets NULL after silence or a refusal. The round ends when it asks nothing more. */
static void answered(struct transaction *request, int error, const struct mad *response)
{
	struct probe *probe = container_of(request, struct probe, request);
	const uint8_t *data = NULL;

	if (error == -ECANCELED || error == -ENODEV)
		return;
	if (!error && !header_status(response->header))
		data = class_is_smp(request->header.mgmt_class) ? response->smp->data
								: response->data;
	probe->take(probe, data);
	if (!probe_is_busy(probe))
		probe->done(probe);
}

static void ask(struct probe *probe, take_fn *take)
{
	probe->take = take;
	probe->request.done = answered;
	transaction_start(probe->port, &probe->request);
}

/* Of our own node, of the neighbour, or with two @hops of what is behind its candidate port. */
static void ask_agent(struct probe *probe, uint8_t hops, uint16_t attribute, uint32_t modifier,
		      take_fn *take)
{
	const struct dr_path path = { hops, { probe->first_hop, probe->candidate } };

	probe->request = (struct transaction){
		.local = probe->local,
		.peer = { .lid = LID_PERMISSIVE, .qp = QP_SMI },
		.policy = policy,
	};
	smp_init_directed(&probe->request.smp, &path, attribute, modifier);
	ask(probe, take);
}

void prepare_port_counters(struct transaction *request, struct node_port *local, uint16_t lid,
			   uint8_t number)
{
	*request = (struct transaction){
		.local = local,
		.peer = gsi_address(local, lid),
		.policy = policy,
	};
	header_init(&request->header, UMAD_CLASS_PERF_MGMT, PMA_CLASS_VERSION, UMAD_METHOD_GET,
		    PMA_PORT_COUNTERS, 0);
	pma_select_set_port(request->request + PMA_DATA_OFFSET, number);
}

static void give_up(struct probe *probe)
{
	probe->surveyed = probe->health->cut_off = false;
	back_off(probe, &probe->survey);
}

static bool peer_is_switch(const struct probe *probe)
{
	return node_info_node_type(probe->node_info) == NODE_SWITCH;
}

/*
 * One uplink is enough, so one is remembered and watched. Only when it fails are the switch's
 * other ports tried, from the next one on, since uplinks lie side by side.
 */
static take_fn take_candidate;

static void try_candidate(struct probe *probe)
{
	ask_agent(probe, 1, UMAD_SM_ATTR_PORT_INFO, probe->candidate, take_candidate);
}

static void try_next(struct probe *probe)
{
	probe->candidate = probe->candidate % node_info_port_count(probe->node_info) + 1;
	if (!probe->had_some)
		return;
	if (--probe->untried)
		try_candidate(probe);
	else
		probe->health->cut_off = true;
}

static void remember_uplink(struct probe *probe)
{
	probe->health->unsaved |= probe->health->peer.uplink != probe->candidate;
	probe->health->peer.uplink = probe->candidate;
}

static void take_beyond(struct probe *probe, const uint8_t *info)
{
	if (!info || node_info_node_type(info) != NODE_SWITCH) {
		try_next(probe);
		return;
	}
	remember_uplink(probe);
	probe->trusted = true;
	probe->health->cut_off = false;
}

static void take_candidate(struct probe *probe, const uint8_t *info)
{
	if (!info) {
		give_up(probe);
	} else if (port_info_state(info) <= PORT_DOWN || probe->candidate == probe->peer.port) {
		probe->trusted = false;
		try_next(probe);
	} else if (!probe->trusted) {
		ask_agent(probe, 2, UMAD_SM_ATTR_NODE_INFO, 0, take_beyond);
	}
}

static void search_from(struct probe *probe, uint8_t port, bool had_some)
{
	probe->candidate = port;
	probe->untried = node_info_port_count(probe->node_info);
	probe->had_some = had_some;
	try_candidate(probe);
}

/* A port that is down, and by which the routes to several hosts leave, was an uplink. */
static void take_busiest(struct probe *probe, const uint8_t *info)
{
	if (info && port_info_state(info) <= PORT_DOWN) {
		remember_uplink(probe);
		probe->had_some = true;
	}
	take_candidate(probe, info);
}

/* The routes to the manager and the LIDs around it show where an uplink is, or was. */
static void take_routes(struct probe *probe, const uint8_t *ports)
{
	uint8_t lids[UINT8_MAX + 1] = { 0 }, count = node_info_port_count(probe->node_info);
	uint8_t busiest;

	if (!ports)
		return;
	busiest = ports[probe->health->sm_lid % LFT_PER_BLOCK];
	if (busiest == LFT_NO_PORT) {
		search_from(probe, 1, true);
		return;
	}
	probe->health->cut_off = false;
	for (size_t i = 0; i < LFT_PER_BLOCK; i++)
		if (ports[i] && ports[i] <= count && ++lids[ports[i]] > lids[busiest])
			busiest = ports[i];
	if (!lids[busiest])
		return;
	search_from(probe, busiest, false);
	if (lids[busiest] > port_lid_count(probe->local))
		probe->take = take_busiest;
}

static void check_uplinks(struct probe *probe)
{
	const struct health *health = probe->health;
	bool is_first = !probe->rounds++;

	if (!peer_is_switch(probe) ||
	    (health->cut_off && !probe->thorough && probe->rounds % ROUNDS_PER_VAIN_SEARCH))
		return;
	if (health->peer.uplink && health->peer.uplink <= node_info_port_count(probe->node_info))
		search_from(probe, health->peer.uplink, true);
	else if ((is_first || health->cut_off) && health->state == PORT_ACTIVE)
		ask_agent(probe, 1, UMAD_SM_ATTR_LINEAR_FT, health->sm_lid / LFT_PER_BLOCK,
			  take_routes);
}

static void take_counters(struct probe *probe, const uint8_t *response)
{
	struct counts counts = { 0 };

	if (response) {
		counts_take(&counts, (struct pma_abilities){ 0 }, response);
		health_note_counts(probe->health, END_PEER, &counts, port_now(probe->port));
		probe->counters.pause = 0;
	} else {
		back_off(probe, &probe->counters);
		probe->survey.due = MIN(probe->survey.due, probe->counters.due);
	}
	check_uplinks(probe);
}

static void watch_peer(struct probe *probe)
{
	uint16_t lid = port_info_lid(probe->end_port);

	if (probe->health->state != PORT_ACTIVE || !lid_is_unicast(lid) ||
	    !is_due(probe, &probe->counters)) {
		check_uplinks(probe);
		return;
	}
	prepare_port_counters(&probe->request, probe->local, lid, probe->peer.port);
	ask(probe, take_counters);
}

/* The survey: one step after another, from take_own_port() upwards to here. */
static void finish_survey(struct probe *probe)
{
	health_note_peer(probe->health, &probe->peer,
			 rate_best(probe->support[END_OWN], probe->support[END_PEER]));
	probe->surveyed = true;
	probe->trusted = false;
	probe->rounds = 0;
	probe->survey.pause = 0;
	put_off(probe, &probe->survey, SURVEY_INTERVAL);
	watch_peer(probe);
}

static void take_peer_fdr10(struct probe *probe, const uint8_t *info)
{
	if (info)
		probe->support[END_PEER].speeds.mellanox = mellanox_port_info_speed_supported(info);
	finish_survey(probe);
}

static void take_own_fdr10(struct probe *probe, const uint8_t *info)
{
	if (!info) {
		finish_survey(probe);
		return;
	}
	probe->support[END_OWN].speeds.mellanox = mellanox_port_info_speed_supported(info);
	if (mellanox_port_info_speed_active(info) & speed_table[SPEED_FDR10].bit.mellanox)
		probe->rate.speed = SPEED_FDR10;
	ask_agent(probe, 1, UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, probe->peer.port, take_peer_fdr10);
}

static void take_peer_port(struct probe *probe, const uint8_t *info)
{
	uint8_t own[NODE_INFO_SIZE];

	if (!info) {
		give_up(probe);
		return;
	}
	if (!peer_is_switch(probe))
		memcpy(probe->end_port, info, SMP_DATA_SIZE);
	probe->support[END_PEER] = port_info_abilities(info, probe->end_port);
	node_read_info(probe->local, own);
	if (rate_may_be_fdr10(probe->node_info, probe->rate) &&
	    (!node_info_vendor_id(own) || rate_may_be_fdr10(own, probe->rate)))
		ask_agent(probe, 0, UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, probe->first_hop,
			  take_own_fdr10);
	else
		finish_survey(probe);
}

static void take_end_port(struct probe *probe, const uint8_t *info)
{
	if (!info) {
		give_up(probe);
		return;
	}
	memcpy(probe->end_port, info, SMP_DATA_SIZE);
	ask_agent(probe, 1, UMAD_SM_ATTR_PORT_INFO, probe->peer.port, take_peer_port);
}

static void take_peer_description(struct probe *probe, const uint8_t *text)
{
	if (text)
		memcpy(probe->peer.description, text, NODE_DESCRIPTION_SIZE);
	if (peer_is_switch(probe))
		ask_agent(probe, 1, UMAD_SM_ATTR_PORT_INFO, 0, take_end_port);
	else
		ask_agent(probe, 1, UMAD_SM_ATTR_PORT_INFO, probe->peer.port, take_peer_port);
}

static void take_peer_node(struct probe *probe, const uint8_t *info)
{
	if (!info || !node_info_port_count(info) || node_info_port_count(info) > NODE_MAX_PORTS) {
		give_up(probe);
		return;
	}
	memcpy(probe->node_info, info, NODE_INFO_SIZE);
	probe->peer = (struct health_peer){ .guid = node_info_node_guid(info),
					    .port = node_info_local_port(info) };
	ask_agent(probe, 1, UMAD_SM_ATTR_NODE_DESC, 0, take_peer_description);
}

static void take_own_description(struct probe *probe, const uint8_t *text)
{
	if (text)
		memcpy(probe->description, text, NODE_DESCRIPTION_SIZE);
	if (probe->health->state > PORT_DOWN && probe->health->limits.read_switch)
		ask_agent(probe, 1, UMAD_SM_ATTR_NODE_INFO, 0, take_peer_node);
	else
		put_off(probe, &probe->survey, SURVEY_INTERVAL);
}

/* If our own port has a key, the switch is spared the violation. */
static void take_own_port(struct probe *probe, const uint8_t *info)
{
	if (!info) {
		give_up(probe);
		return;
	}
	probe->support[END_OWN] = port_info_abilities(info, info);
	probe->health->widths = probe->support[END_OWN].widths;
	probe->rate = port_info_rate(info, info, 0);
	if (probe->local->node->description[0])
		take_own_description(probe, NULL);
	else
		ask_agent(probe, 0, UMAD_SM_ATTR_NODE_DESC, 0, take_own_description);
}

void probe_poll(struct probe *probe, bool thorough)
{
	if (probe_is_busy(probe))
		return;
	probe->thorough = thorough;
	if (is_due(probe, &probe->survey))
		ask_agent(probe, 0, UMAD_SM_ATTR_PORT_INFO, probe->first_hop, take_own_port);
	else if (probe->surveyed)
		watch_peer(probe);
}

void probe_reset(struct probe *probe, bool ends_pauses)
{
	transaction_cancel(&probe->request);
	if (ends_pauses || !probe->survey.pause)
		probe->survey.due = 0;
	if (ends_pauses)
		probe->counters.due = 0;
	probe->surveyed = probe->health->cut_off = false;
}
