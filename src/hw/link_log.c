#include "gsad/hw/link_log.h"

#include "gsad/io/log.h"

static void log_event(struct port_listener *listener, struct node_port *local,
		      enum port_event event)
{
	struct link_log *log = container_of(listener, struct link_log, listener);
	uint16_t lid = port_lid(local), sm_lid = port_info_sm_lid(local->info);
	const char *name = log->name;

	if (event == EVENT_LINK_DOWN && !log->down)
		log_notice("%s: the link is down", name);
	if (lid != log->lid)
		log_info("%s: the LID is now %u", name, lid);
	if (sm_lid != log->sm_lid)
		log_info("%s: the manager's LID is now %u", name, sm_lid);
	if (event == EVENT_PKEY_CHANGE)
		log_info("%s: the partitions have changed", name);
	if (event == EVENT_ACTIVE && !log->active)
		log_notice("%s: the port is Active", name);

	log->lid = lid;
	log->sm_lid = sm_lid;
	if (event == EVENT_LINK_DOWN || event == EVENT_LINK_UP || event == EVENT_ACTIVE) {
		log->down = event == EVENT_LINK_DOWN;
		log->active = event == EVENT_ACTIVE;
	}
}

void link_log_start(struct link_log *log, struct hw_link *link)
{
	*log = (struct link_log){
		.listener.event = log_event,
		.name = link->name,
		.lid = port_lid(link->local),
		.sm_lid = port_info_sm_lid(link->local->info),
	};
	list_append(&link->listeners, &log->listener.link);
}
