#include "gsad/sa_client/address.h"

#include "gsad/node/tables.h"
#include "gsad/wire/sa.h"

struct mad_address gsi_address(const struct node_port *local, uint16_t lid)
{
	int pkey_index = port_find_partition(local, PKEY_DEFAULT);

	return (struct mad_address){
		.lid = lid,
		.sl = port_info_sm_sl(local->info),
		.pkey_index = (uint16_t)MAX(pkey_index, 0),
		.qp = QP_GSI,
		.qkey = UMAD_QKEY,
	};
}

void address_set_path(struct mad_address *address, const uint8_t *path, bool global)
{
	address->lid = path_record_dlid(path);
	address->sl = path_record_sl(path);
	address->global = global;
	address->hop_limit = path_record_hop_limit(path);
	address->traffic_class = path_record_traffic_class(path);
	address->flow_label = path_record_flow_label(path);
	memcpy(address->gid, path_record_dgid(path), GID_SIZE);
}
