#include "gsad/sma/trap.h"

#include <stdlib.h>

#include "gsad/wire/notice.h"

#define REPEAT_INTERVAL SECOND
/* All of trap 259's fields but the two GIDs. */
#define SWITCH_KEY_VALID 0xfc00

struct trap {
	struct list link;
	struct timer timer;
	struct traps *traps;
	struct node_port *sender;
	uint32_t tid; /* the trap's number is the low half, by which a repress finds it */
	uint8_t notice[NOTICE_SIZE];
};

void traps_init(struct traps *traps, struct port *port)
{
	*traps = (struct traps){ .port = port };
	list_init(&traps->pending);
}

static uint64_t key_of(const struct node_port *sender, uint16_t number)
{
	return (uint64_t)sender->node->index << 32 | (uint64_t)sender->number << 16 | number;
}

static void forget(struct trap *trap)
{
	struct traps *traps = trap->traps;

	timer_stop(traps->port->core->timers, &trap->timer);
	map_remove(&traps->by_sender, key_of(trap->sender, (uint16_t)trap->tid));
	list_remove(&trap->link);
	free(trap);
}

void traps_destroy(struct traps *traps)
{
	struct trap *trap;

	list_for_each_safe(trap, &traps->pending, link)
		forget(trap);
	map_clear(&traps->by_sender);
}

static void send_trap(struct timer *timer)
{
	struct trap *trap = container_of(timer, struct trap, timer);
	struct port *port = trap->traps->port;
	const uint8_t *info = trap->sender->info;
	struct mad *mad;

	if (!port_info_sm_lid(info)) { /* the node was reset */
		forget(trap);
		return;
	}
	timer_start(port->core->timers, timer, REPEAT_INTERVAL, send_trap);
	mad = port_send_buffer(port, trap->sender, QP_SMI);
	if (!mad)
		return;

	header_init(mad->header, UMAD_CLASS_SUBN_LID_ROUTED, SMP_CLASS_VERSION, UMAD_METHOD_TRAP,
		    UMAD_ATTR_NOTICE, 0);
	mad->header->tid = htobe64(trap->tid);
	notice_set_issuer_lid(trap->notice, port_info_lid(info));
	memcpy(mad->smp->data, trap->notice, SMP_DATA_SIZE);
	mad->peer =
		(struct mad_address){ .lid = port_info_sm_lid(info), .sl = port_info_sm_sl(info) };
	port_send(port, mad);
}

static struct trap *create(struct traps *traps, struct node_port *sender, uint16_t number)
{
	struct trap *trap = calloc(1, sizeof(*trap));

	if (!trap || map_put(&traps->by_sender, key_of(sender, number), trap)) {
		free(trap);
		return NULL;
	}
	trap->traps = traps;
	trap->sender = sender;
	list_append(&traps->pending, &trap->link);
	return trap;
}

/*
 * Returns the notice, for its details, or NULL if there is nothing to send. A change of state
 * replaces a pending trap. A violation does not, or a flood of bad keys would flood the manager.
 */
static uint8_t *raise_trap(struct traps *traps, struct node_port *port, uint16_t number,
			   enum notice_type type)
{
	struct node_port *sender = port_end_port(port);
	struct trap *trap = map_get(&traps->by_sender, key_of(sender, number));

	if (!port_info_sm_lid(sender->info) || (trap && type == NOTICE_SECURITY))
		return NULL;
	if (!trap)
		trap = create(traps, sender, number);
	if (!trap)
		return NULL;

	trap->tid = (uint32_t)++traps->sequence << 16 | number;
	memset(trap->notice, 0, sizeof(trap->notice));
	notice_set_is_generic(trap->notice, true);
	notice_set_type(trap->notice, (uint8_t)type);
	notice_set_producer(trap->notice, sender->node->type);
	notice_set_trap_number(trap->notice, number);
	timer_start(traps->port->core->timers, &trap->timer, 0, send_trap);
	return trap->notice;
}

static void trap_link_change(struct traps *traps, struct node_port *port)
{
	uint8_t *notice = raise_trap(traps, port, UMAD_SM_LINK_STATE_CHANGED_TRAP, NOTICE_URGENT);

	if (notice)
		notice_link_set_switch_lid(notice, port_lid(port));
}

static void trap_capability_change(struct traps *traps, struct node_port *port)
{
	uint8_t *notice = raise_trap(traps, port, UMAD_SM_LOCAL_CHANGES_TRAP, NOTICE_INFORMATIONAL);

	if (!notice)
		return;
	notice_change_set_lid(notice, port_lid(port));
	notice_change_set_capabilities(notice, port_info_capabilities(port->info));
	notice_change_set_capabilities2(notice, port_info_capabilities2(port->info));
}

void trap_event(struct traps *traps, struct node_port *port, enum port_event event)
{
	if (event == EVENT_CAPABILITY_CHANGE)
		trap_capability_change(traps, port);
	else if ((event == EVENT_LINK_DOWN || event == EVENT_LINK_UP) && node_is_switch(port->node))
		trap_link_change(traps, port);
}

/* It replaces no pending one: a link that loses the trap would raise the next at once. */
void trap_threshold(struct traps *traps, struct node_port *port, uint16_t number)
{
	uint8_t *notice = map_get(&traps->by_sender, key_of(port_end_port(port), number))
				  ? NULL
				  : raise_trap(traps, port, number, NOTICE_URGENT);

	if (!notice)
		return;
	notice_port_set_lid(notice, port_lid(port));
	notice_port_set_number(notice, port->number);
}

void trap_bad_mkey(struct traps *traps, struct node_port *port, const struct mad *mad)
{
	uint8_t *notice = raise_trap(traps, port, UMAD_SM_BAD_MKEY_TRAP, NOTICE_SECURITY);
	size_t path_room = notice_mkey_layout.fields[notice_mkey_index_return_path].width / 8U;
	const struct umad_smp *smp = mad->smp;

	if (!notice)
		return;
	notice_mkey_set_lid(notice, mad->peer.lid);
	notice_mkey_set_method(notice, smp->method);
	notice_mkey_set_attribute(notice, mad_attribute(mad));
	notice_mkey_set_modifier(notice, mad_modifier(mad));
	notice_mkey_set_key(notice, be64toh(smp->mkey));
	if (smp->mgmt_class != UMAD_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	notice_mkey_set_dr_slid(notice, be16toh(smp->dr_slid));
	notice_mkey_set_directed(notice, true);
	notice_mkey_set_truncated(notice, smp->hop_cnt >= path_room);
	notice_mkey_set_hop_count(notice, (uint8_t)MIN(smp->hop_cnt, path_room - 1));
	notice_mkey_set_return_path(notice, smp->return_path);
}

static void trap_bad_key(struct traps *traps, struct node_port *port, const struct mad *mad,
			 uint16_t number, uint32_t key)
{
	uint8_t *notice = raise_trap(traps, port, number, NOTICE_SECURITY);
	uint8_t source_gid[GID_SIZE];

	if (!notice)
		return;
	notice_key_set_source_lid(notice, mad->transit.slid);
	notice_key_set_destination_lid(notice, mad->transit.dlid);
	notice_key_set_key(notice, key);
	notice_key_set_sl(notice, mad->peer.sl);
	notice_key_set_source_qp(notice, mad->transit.source_qp ?: QP_GSI);
	notice_key_set_destination_qp(notice, mad->peer.qp);
	if (!mad->peer.global)
		return;
	port_gid(mad->transit.source, source_gid);
	notice_key_set_source_gid(notice, source_gid);
	notice_key_set_destination_gid(notice, mad->peer.gid);
}

static void trap_bad_switch_pkey(struct traps *traps, struct node_port *port, const struct mad *mad)
{
	uint8_t *notice = raise_trap(traps, port, UMAD_SM_BAD_SWITCH_PKEY_TRAP, NOTICE_SECURITY);

	if (!notice)
		return;
	notice_switch_key_set_valid(notice, SWITCH_KEY_VALID);
	notice_switch_key_set_source_lid(notice, mad->transit.slid);
	notice_switch_key_set_destination_lid(notice, mad->transit.dlid);
	notice_switch_key_set_key(notice, mad->transit.pkey);
	notice_switch_key_set_sl(notice, mad->peer.sl);
	notice_switch_key_set_source_qp(notice, mad->transit.source_qp ?: QP_GSI);
	notice_switch_key_set_destination_qp(notice, mad->peer.qp);
	notice_switch_key_set_switch_lid(notice, port_lid(port));
	notice_switch_key_set_port(notice, port->number);
}

void trap_bad_pkey(struct traps *traps, struct node_port *port, const struct mad *mad)
{
	if (port_is_end_port(port))
		trap_bad_key(traps, port, mad, UMAD_SM_BAD_PKEY_TRAP, mad->transit.pkey);
	else
		trap_bad_switch_pkey(traps, port, mad);
}

void trap_bad_qkey(struct traps *traps, struct node_port *port, const struct mad *mad)
{
	trap_bad_key(traps, port, mad, UMAD_SM_BAD_QKEY_TRAP, mad->peer.qkey);
}

void trap_repress(struct traps *traps, const struct mad *repress)
{
	uint32_t tid = (uint32_t)be64toh(repress->header->tid);
	struct trap *trap = map_get(&traps->by_sender, key_of(repress->local, (uint16_t)tid));

	if (trap && trap->tid == tid)
		forget(trap);
}
