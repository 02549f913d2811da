/* SwitchInfoRecord. As in OpenSM, only the LID selects. */
#include "gsad/node/switch.h"
#include "server.h"

#define SWITCH_INFO_SIZE 20

static void visit_port(struct search *search, struct node_port *port)
{
	uint8_t record[SA_ATTRIBUTE_OFFSET + SWITCH_INFO_SIZE] = { 0 };

	if (!node_is_switch(port->node) || !search_sees(search, port))
		return;
	switch_record_set_lid(record, port_lid(port));
	memcpy(record + SA_ATTRIBUTE_OFFSET, port->node->sw->info, SWITCH_INFO_SIZE);
	search_offer(search, record);
}

const struct record_handler sa_switch_record = {
	.attribute = UMAD_SA_ATTR_SWITCH_INFO_REC,
	.visit_port = visit_port,
};
