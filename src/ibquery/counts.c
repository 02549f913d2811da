#include "counts.h"

void pma_prepare(const struct query *query, struct transaction *request, uint16_t lid,
		 uint16_t attribute, uint8_t port)
{
	query_prepare_get(query, request, lid, UMAD_CLASS_PERF_MGMT, attribute);
	if (attribute != UMAD_ATTR_CLASS_PORT_INFO)
		pma_select_set_port(request->request + PMA_DATA_OFFSET, port);
}
