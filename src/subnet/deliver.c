#include "forward.h"
#include "gsad/node/keys.h"
#include "gsad/subnet/fault.h"

/* Linux ignores the Q_Key that a program gives, so many give none; these mean QP1's own. */
#define QKEY_UNSET 0
#define QKEY_OF_QP 0x80000000U

static enum drop_reason check_general_keys(struct subnet *subnet, struct mad *mad)
{
	int pkey_index = port_check_pkey(mad->local, mad->transit.pkey);

	if (pkey_index < 0) {
		trap_bad_pkey(&subnet->sma.traps, mad->local, mad);
		return DROP_BAD_PKEY;
	}
	if (mad->peer.qkey != QKEY_UNSET && mad->peer.qkey != QKEY_OF_QP &&
	    !port_check_qkey(mad->local, mad->peer.qkey)) {
		trap_bad_qkey(&subnet->sma.traps, mad->local, mad);
		return DROP_BAD_QKEY;
	}
	mad->peer.pkey_index = (uint16_t)pkey_index;
	mad->peer.qkey = UMAD_QKEY;
	return NO_DROP;
}

static enum drop_reason check_arrival(struct subnet *subnet, struct mad *mad)
{
	enum management_qp qp = class_queue_pair(mad->header->mgmt_class);

	if (mad->local->node->muted || (subnet->faults.lossy_nodes && fault_loses(subnet, mad)))
		return DROP_NODE_MUTED;
	if (mad->peer.qp != qp)
		return DROP_WRONG_QP;
	if (qp == QP_GSI)
		return check_general_keys(subnet, mad);
	mad->peer.pkey_index = 0;
	return NO_DROP;
}

/* Turns the address that it was sent to into the one that it came from. */
static void readdress(struct mad *mad)
{
	const struct mad_transit *transit = &mad->transit;

	mad->peer.lid = transit->slid;
	mad->peer.path_bits = transit->dlid == LID_PERMISSIVE
				      ? 0
				      : (uint8_t)(transit->dlid & (port_lid_count(mad->local) - 1));
	mad->peer.gid_index = 0;
	if (mad->peer.global)
		port_gid(transit->source, mad->peer.gid);
}

/* What firmware keeps to itself, so that no program ever sees it. */
static bool is_for_firmware(const struct mad *mad)
{
	uint8_t mgmt_class = mad->header->mgmt_class;
	uint8_t method = mad->header->method;

	if (method != UMAD_METHOD_GET && method != UMAD_METHOD_SET)
		return class_is_smp(mgmt_class) && method == UMAD_METHOD_TRAP_REPRESS;
	if (class_is_smp(mgmt_class))
		return mad_attribute(mad) != UMAD_SM_ATTR_SM_INFO;
	return mgmt_class == UMAD_CLASS_PERF_MGMT || mgmt_class == UMAD_CLASS_CONG_MGMT;
}

/* Returns whether that was the end of it. */
static bool offer_to_programs(struct subnet *subnet, const struct mad *mad)
{
	if (!subnet->programs || !mad->local->attached || is_for_firmware(mad))
		return false;
	if (class_is_smp(mad->header->mgmt_class) && !sma_admit(&subnet->sma, mad))
		return true;
	return subnet->programs->offer(subnet->programs, mad);
}

static bool answers_a_program(const struct mad *mad)
{
	return method_is_response(mad->header->method) && be64toh(mad->header->tid) >> 32;
}

/* gsad cannot know which agents a kernel has, so it keeps only what is surely its own. */
static bool is_for_gsad(const struct subnet *subnet, const struct mad *mad)
{
	uint8_t mgmt_class = mad->header->mgmt_class;
	bool has_built_in_sm =
		!subnet->managers && port_info_capabilities(mad->local->info) & CAP_IS_SM;

	if (method_is_response(mad->header->method))
		return !answers_a_program(mad);
	if (is_for_firmware(mad))
		return !class_is_smp(mgmt_class) || !mad->local->node->driver->takes_smps;
	if (class_is_smp(mgmt_class))
		return has_built_in_sm;
	if (mgmt_class == UMAD_CLASS_SUBN_ADM)
		return has_built_in_sm && mad->header->method != UMAD_METHOD_REPORT;
	return mgmt_class == MELLANOX_CLASS;
}

static void deliver_with_driver(struct subnet *subnet, struct node_driver *driver, struct mad *mad)
{
	bool smp = class_is_smp(mad->header->mgmt_class);

	if (is_for_gsad(subnet, mad)) {
		dispatch(&subnet->port, mad);
		if (smp)
			driver->look_again(driver);
		return;
	}
	if (!smp || sma_admit(&subnet->sma, mad))
		driver->receive(driver, mad);
	mad_free(mad);
}

void deliver(struct subnet *subnet, struct mad *mad)
{
	enum drop_reason drop = check_arrival(subnet, mad);

	if (drop != NO_DROP) {
		node_tell_driver(mad->local->node); /* of a key violation */
		port_drop(&subnet->port, mad, drop);
		return;
	}
	readdress(mad);
	port_count_received(&subnet->port, mad);

	if (mad->local->node->driver)
		deliver_with_driver(subnet, mad->local->node->driver, mad);
	else if (offer_to_programs(subnet, mad))
		mad_free(mad);
	else if (answers_a_program(mad))
		port_drop(&subnet->port, mad, DROP_UNEXPECTED_RESPONSE);
	else
		dispatch(&subnet->port, mad);
}
