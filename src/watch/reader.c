#include "reader.h"

#include "gsad/sa_client/address.h"

static const uint16_t attributes[] = {
	/* A manager may have given the LID to another node, whose counts must not be taken. */
	[READ_IDENTITY] = UMAD_SM_ATTR_NODE_INFO,     [READ_MANAGER] = UMAD_SM_ATTR_SM_INFO,
	[READ_ABILITIES] = UMAD_ATTR_CLASS_PORT_INFO, [READ_COUNTERS] = PMA_PORT_COUNTERS,
	[READ_EXTENDED] = PMA_PORT_COUNTERS_EXTENDED, [READ_FEC] = PMA_EXTENDED_SPEEDS_COUNTERS,
};

const struct fabric_node *account_node(const struct watcher *watcher, const struct account *account)
{
	const struct fabric *fabric = &watcher->watch.fabric;
	const struct fabric_node *node = fabric_node_by_guid(fabric, account->guid);

	return node && ledger_account(&watcher->ledger, fabric, node) == account ? node : NULL;
}

void reader_init(struct reader *reader, struct watcher *watcher, struct account *account)
{
	*reader = (struct reader){ .watcher = watcher, .account = account, .port = 1 };
}

static const struct fabric_manager *manager_at(const struct fabric *fabric,
					       const struct fabric_port *end)
{
	for (uint32_t i = 0; i < fabric->manager_count; i++)
		if (fabric->managers[i].node == end->node &&
		    fabric->managers[i].port == end->number)
			return &fabric->managers[i];
	return NULL;
}

static bool is_needed(const struct reader *reader, const struct fabric_port *port)
{
	const struct fabric *fabric = &reader->watcher->watch.fabric;
	const struct account *account = reader->account;

	switch (reader->step) {
	case READ_MANAGER:
		return manager_at(fabric, fabric_end_port(fabric, port));
	case READ_ABILITIES:
		return !account->abilities_known;
	case READ_COUNTERS:
		return !pma_has_extended(account->abilities) ||
		       !(account->abilities.capabilities2 & PMA_CAP2_EXTENDED_ERRORS);
	case READ_EXTENDED:
		return pma_has_extended(account->abilities);
	case READ_FEC:
		return port->rate.speed >= SPEED_FDR && !account->lacks_fec && !reader->skips_fec;
	default:
		return true;
	}
}

/* Whether the port's link may not be as the record has it. */
static bool points_at_change(const struct fabric_port *port, const struct counts *reading,
			     const uint64_t *rises, uint32_t reset)
{
	if (rises[COUNTER_LINK_DOWNED] || rises[COUNTER_LINK_RECOVERIES] ||
	    (reset | reading->saturated) & BIT(COUNTER_LINK_DOWNED))
		return true;
	return port->state == PORT_DOWN && rises[COUNTER_RCV_PACKETS];
}

/* Either end may be the only one to show it, since a reboot resets the other's counter. */
static void note_bounce(struct watcher *watcher, const struct fabric_port *port, uint64_t times)
{
	const struct fabric *fabric = &watcher->watch.fabric;
	struct watch_port *far = ledger_port(&watcher->ledger, fabric, fabric_peer(fabric, port));

	if (far)
		far->seen_down = true;
	poller_note_bounce(watcher, fabric_node_of(fabric, port)->guid, port->number, times);
}

static void commit(struct reader *reader, const struct fabric_port *port)
{
	struct watcher *watcher = reader->watcher;
	struct watch_port *counted = ledger_port(&watcher->ledger, &watcher->watch.fabric, port);
	uint64_t rises[MAIN_COUNTERS];
	uint32_t reset = ledger_count(&watcher->ledger, counted, &reader->counts,
				      watcher_date(watcher), rises);

	if (points_at_change(port, &reader->counts, rises, reset))
		watch_suspect(&watcher->watch, counted->guid);
	if (rises[COUNTER_LINK_DOWNED] && !counted->seen_down && port->peer_port)
		note_bounce(watcher, port, rises[COUNTER_LINK_DOWNED]);
	counted->seen_down = false;
}

static void next_port(struct reader *reader, const struct fabric_node *node)
{
	reader->port++;
	reader->step = fabric_is_switch(node) && reader->lid ? READ_COUNTERS : READ_IDENTITY;
	reader->counts = (struct counts){ 0 };
}

static void make_request(struct reader *reader)
{
	struct transaction *request = &reader->transaction;
	struct watcher *watcher = reader->watcher;
	uint16_t attribute = attributes[reader->step];

	*request = (struct transaction){ .local = watcher->local,
					 .policy = WATCH_POLICY,
					 .pace = &watcher->poller.pace,
					 .unmetered = true };
	if (reader->step < READ_ABILITIES) {
		request->peer = (struct mad_address){ .lid = reader->lid, .qp = QP_SMI };
		header_init(&request->header, UMAD_CLASS_SUBN_LID_ROUTED, SMP_CLASS_VERSION,
			    UMAD_METHOD_GET, attribute, 0);
		request->smp.mkey = htobe64(watcher->watch.config->m_key);
		return;
	}
	request->peer = gsi_address(watcher->local, reader->lid);
	header_init(&request->header, UMAD_CLASS_PERF_MGMT, PMA_CLASS_VERSION, UMAD_METHOD_GET,
		    attribute, 0);
	if (reader->step != READ_ABILITIES)
		pma_select_set_port(request->request + PMA_DATA_OFFSET, (uint8_t)reader->port);
}

/* 0 if it cannot be asked by LID. */
static uint16_t lid_of(const struct fabric_node *node, const struct fabric_port *port)
{
	if (fabric_is_switch(node))
		return node->ports[0].lid;
	return port->state == PORT_ACTIVE ? port->lid : 0;
}

bool reader_prepare(struct reader *reader)
{
	const struct fabric_node *node = account_node(reader->watcher, reader->account);

	while (node && reader->port <= node->port_count) {
		const struct fabric_port *port = &node->ports[reader->port];

		if (reader->step == READ_IDENTITY)
			reader->lid = lid_of(node, port);
		if (reader->lid && reader->step != READ_DONE) {
			if (is_needed(reader, port)) {
				make_request(reader);
				return true;
			}
			reader->step++;
			continue;
		}
		if (reader->counts.present)
			commit(reader, port);
		next_port(reader, node);
	}
	return false;
}

static bool give_up(struct reader *reader, const struct fabric_node *node)
{
	reader->account->failed = true;
	reader->account->abilities_known = false; /* it may return with other firmware */
	reader->watcher->watch.stats.failed_reads++;
	survey_doubt(reader->watcher, node->guid);
	if (fabric_is_switch(node))
		return false;
	next_port(reader, node);
	return true;
}

static void check_manager(struct reader *reader, const struct fabric_node *node,
			  const uint8_t *info)
{
	const struct fabric *fabric = &reader->watcher->watch.fabric;
	const struct fabric_manager *known =
		manager_at(fabric, fabric_end_port(fabric, &node->ports[reader->port]));

	if (known && (!info || sm_info_state(info) != known->state ||
		      sm_info_priority(info) != known->priority))
		watch_suspect(&reader->watcher->watch, node->guid);
}

/* @data is NULL after a refusal. */
static void take_counts(struct reader *reader, const uint8_t *data)
{
	struct account *account = reader->account;

	if (reader->step == READ_ABILITIES) {
		account->abilities = data ? pma_abilities_of(data) : (struct pma_abilities){ 0 };
		account->abilities_known = true;
		account->lacks_fec = false;
	} else if (!data && reader->step == READ_FEC) {
		account->lacks_fec = true;
	} else if (!data) {
		/* The narrow counters alone would pass for a reset of the wide ones. */
		reader->counts.present = 0;
		reader->step = READ_FEC;
		account->failed = true;
	} else if (reader->step == READ_COUNTERS) {
		counts_take(&reader->counts, account->abilities, data);
	} else if (reader->step == READ_EXTENDED) {
		counts_take_extended(&reader->counts, account->abilities, data);
	} else {
		counts_take_fec(&reader->counts, data);
	}
}

bool reader_take(struct reader *reader, const struct mad *response)
{
	const struct fabric_node *node = account_node(reader->watcher, reader->account);
	bool silent = !response || header_status(response->header) & MAD_BUSY;
	bool good = response && !header_status(response->header);

	if (!node)
		return false;
	if (reader->step == READ_IDENTITY) {
		if (!good || node_info_node_guid(response->smp->data) != node->guid)
			return give_up(reader, node);
		reader->account->failed = false;
	} else if (reader->step == READ_MANAGER) {
		check_manager(reader, node, good ? response->smp->data : NULL);
	} else if (!silent) {
		take_counts(reader, good ? response->data : NULL);
	} else if (reader->step == READ_FEC) {
		reader->skips_fec = true;
	} else {
		return give_up(reader, node);
	}
	reader->step++;
	return true;
}
