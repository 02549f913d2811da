#include "smp.h"

#include "silence.h"

char *destination_text(const struct destination *to, char text[static DESTINATION_TEXT_SIZE])
{
	char route[DR_PATH_TEXT_SIZE];

	if (to->lid)
		snprintf(text, DESTINATION_TEXT_SIZE, "LID %u", to->lid);
	else
		snprintf(text, DESTINATION_TEXT_SIZE, "route %s", dr_path_text(&to->route, route));
	return text;
}

const char *smp_attribute_name(uint16_t attribute)
{
	static const char *const names[] = {
		[UMAD_SM_ATTR_NODE_DESC] = "NodeDescription",
		[UMAD_SM_ATTR_NODE_INFO] = "NodeInfo",
		[UMAD_SM_ATTR_SWITCH_INFO] = "SwitchInfo",
		[UMAD_SM_ATTR_GUID_INFO] = "GUIDInfo",
		[UMAD_SM_ATTR_PORT_INFO] = "PortInfo",
		[UMAD_SM_ATTR_PKEY_TABLE] = "P_KeyTable",
		[UMAD_SM_ATTR_SLVL_TABLE] = "SLtoVLMappingTable",
		[UMAD_SM_ATTR_VL_ARB_TABLE] = "VLArbitrationTable",
		[UMAD_SM_ATTR_LINEAR_FT] = "LinearForwardingTable",
	};

	if (attribute == UMAD_SM_ATTR_MLNX_EXT_PORT_INFO)
		return "MellanoxPortInfo";
	return NAME_IN(names, attribute, "the attribute");
}

void smp_prepare(const struct query *query, struct transaction *request,
		 const struct destination *to, uint16_t attribute, uint32_t modifier)
{
	struct umad_smp *smp = &request->smp;

	*request = (struct transaction){
		.local = query->local,
		.peer.lid = to->lid ? to->lid : LID_PERMISSIVE,
		.peer.qp = QP_SMI,
		.peer.pkey_index = (uint16_t)cli_number(query->line, &option_pkey_index),
		.policy = query_policy(query),
	};
	if (!to->lid) {
		smp_init_directed(smp, &to->route, attribute, modifier);
	} else if (to->exit_port) {
		smp_init_directed(smp, &(struct dr_path){ .hops = 1, .ports = { to->exit_port } },
				  attribute, modifier);
		smp->dr_slid = htobe16(port_lid(query->local));
	} else {
		header_init(&request->header, UMAD_CLASS_SUBN_LID_ROUTED, SMP_CLASS_VERSION,
			    UMAD_METHOD_GET, attribute, modifier);
	}
	smp->mkey = htobe64(cli_number(query->line, &option_m_key));
}

/* The kernel would refuse such a route, and diagnose_silence() says better what is wrong. */
static bool starts_at_another_port(const struct query *query, const struct destination *to)
{
	const struct hw_id *id = &query->link->id;
	uint8_t own = id->smi.device[0] ? id->smi.number : id->number;

	return !to->lid && to->route.hops && own && to->route.ports[0] != own;
}

int smp_try(struct query *query, const struct destination *to, uint16_t attribute,
	    uint32_t modifier, uint8_t data[static SMP_DATA_SIZE])
{
	char text[DESTINATION_TEXT_SIZE];
	struct transaction request;
	uint8_t response[MAD_SIZE];
	uint16_t status;
	int err;

	smp_prepare(query, &request, to, attribute, modifier);
	err = starts_at_another_port(query, to) ? -ETIMEDOUT
						: query_exchange(query, &request, response);
	if (err == -ETIMEDOUT)
		return query_fail(query, ETIMEDOUT, "no answer from %s to Get(%s)",
				  destination_text(to, text), smp_attribute_name(attribute));
	if (err)
		return err;

	status = response_status(response);
	if (status)
		return query_fail(query, EREMOTEIO, "%s refused Get(%s): %s (status 0x%04x)",
				  destination_text(to, text), smp_attribute_name(attribute),
				  status_text(status), status);
	memcpy(data, response + offsetof(struct umad_smp, data), SMP_DATA_SIZE);
	return 0;
}

int smp_get(struct query *query, const struct destination *to, uint16_t attribute,
	    uint32_t modifier, uint8_t data[static SMP_DATA_SIZE])
{
	int err = smp_try(query, to, attribute, modifier, data);

	if (err == -ETIMEDOUT)
		diagnose_silence(query, to, NULL);
	return err;
}

int smp_get_rate(struct query *query, const struct destination *to, const uint8_t *node_info,
		 uint8_t port, const uint8_t *info, struct link_rate *rate)
{
	uint8_t end_port[SMP_DATA_SIZE], mellanox[SMP_DATA_SIZE];

	*rate = (struct link_rate){ 0 };
	if (port_info_state(info) <= PORT_DOWN)
		return 0;

	memcpy(end_port, info, sizeof(end_port));
	if (node_info_node_type(node_info) == NODE_SWITCH && port) {
		int err = smp_get(query, to, UMAD_SM_ATTR_PORT_INFO, 0, end_port);

		if (err)
			return err;
	}
	*rate = port_info_rate(info, end_port, 0);
	if (rate_may_be_fdr10(node_info, *rate) &&
	    !smp_try(query, to, UMAD_SM_ATTR_MLNX_EXT_PORT_INFO, port, mellanox))
		*rate = port_info_rate(info, end_port, mellanox_port_info_speed_active(mellanox));
	return 0;
}
