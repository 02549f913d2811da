#include "hardware_status.h"

void status_add_link(json_t *status, const struct hw_link *link)
{
	const struct node_port *local = link->local;
	char rate[LINK_RATE_NAME_SIZE];

	json_object_set_new(status, "link_layer",
			    json_string(link_layer_name(link->id.link_layer)));
	json_object_set_new(status, "state", json_string(port_state_name(port_state(local))));
	json_object_set_new(status, "rate",
			    link->rate.width ? json_string(link_rate_name(link->rate, rate))
					     : json_null());
	json_object_set_new(status, "events", json_string(link->verbs ? "verbs" : "polling"));
	if (link->id.link_layer != LINK_INFINIBAND)
		return;
	json_object_set_new(status, "guid", json_identifier(local->guid));
	json_object_set_new(status, "lid", json_integer(port_lid(local)));
	json_object_set_new(status, "sm_lid", json_integer(port_info_sm_lid(local->info)));
}

void status_add_class(json_t *port_status, const char *name, bool served, const char *reason)
{
	if (!json_object_get(port_status, "classes"))
		json_object_set_new(port_status, "classes", json_array());
	json_array_append_new(json_object_get(port_status, "classes"),
			      json_pack("{s:s, s:b, s:o}", "class", name, "served", served,
					"reason", json_text(reason, strlen(reason))));
}

const char *claim_refusal(int err)
{
	switch (err) {
	case -EADDRINUSE:
		return "another program has registered for it; stop that one and reload gsad";
	case -EPROTONOSUPPORT:
		return "this port lacks the queue pair for it, as on RoCE and on split SMI and GSI "
		       "devices";
	default:
		return strerror(-err);
	}
}
