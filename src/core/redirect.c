#include "redirect.h"

#include "gsad/wire/pma.h"
#include "gsad/wire/sa.h"
#include "gsad/wire/segments.h"

#define ANY_HOPS UINT8_MAX

static const uint8_t *attribute_of(const struct mad *mad)
{
	uint8_t mgmt_class = mad->header->mgmt_class;

	if (mgmt_class == UMAD_CLASS_PERF_MGMT || mgmt_class == UMAD_CLASS_CONG_MGMT)
		return mad->data + PMA_DATA_OFFSET;
	return mad->data + segments_header_size(mgmt_class);
}

static struct mad_address address_in(const uint8_t *info, const struct mad_address *former)
{
	struct mad_address address = {
		.lid = class_port_info_redirect_lid(info),
		.pkey_index = former->pkey_index,
		.qp = class_port_info_redirect_qp(info),
		.qkey = class_port_info_redirect_qkey(info),
		.sl = class_port_info_redirect_sl(info),
		.global = !gid_is_zero(class_port_info_redirect_gid(info)),
		.hop_limit = ANY_HOPS,
		.traffic_class = class_port_info_redirect_traffic_class(info),
		.flow_label = class_port_info_redirect_flow_label(info),
	};

	memcpy(address.gid, class_port_info_redirect_gid(info), GID_SIZE);
	return address;
}

bool redirect_follow(const struct port *port, const struct mad *response, struct mad_address *peer)
{
	const uint8_t *info = attribute_of(response);
	struct mad_address address;
	int pkey_index = -1;

	if (header_status(response->header) != UMAD_STATUS_REDIRECT ||
	    class_is_smp(response->header->mgmt_class))
		return false;
	address = address_in(info, peer);
	if (address.qp == QP_SMI || !(address.lid ? lid_is_unicast(address.lid) : address.global))
		return false;
	if (port->ops->find_partition)
		pkey_index = port->ops->find_partition(response->local,
						       class_port_info_redirect_pkey(info));
	if (pkey_index >= 0)
		address.pkey_index = (uint16_t)pkey_index;
	*peer = address;
	return true;
}
