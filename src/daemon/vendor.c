/* Answers ibping and ibsysstat on every port, as this machine or as the nodes of a soft subnet. */
#include <stdlib.h>

#include "gsad/daemon/hardware.h"
#include "gsad/hw/machine.h"
#include "gsad/io/log.h"

struct vendor_claim {
	struct vendor_service vendor;
	int refusal;
};

struct vendor_port {
	struct vendor_claim ping, sysstat;
};

struct vendor_state {
	struct daemon *daemon;
	struct machine machine;
	struct map ports;
};

static void update_claim(struct vendor_claim *claim, struct port *port,
			 const struct mad_class *mad_class, struct vendor_host *host, bool wanted)
{
	int err = 0;

	if (!wanted)
		service_stop(&claim->vendor.service);
	else if (!claim->vendor.service.port)
		err = vendor_start(&claim->vendor, port, mad_class, host);
	if (err && err != claim->refusal)
		log_message(err == -EPROTONOSUPPORT ? LOG_INFO : LOG_WARNING,
			    "%s: not answering %s: %s", port->name, mad_class->name,
			    claim_refusal(err));
	claim->refusal = err;
}

static void update_port(struct vendor_state *vendor, struct port *port)
{
	struct vendor_host *host = vendor->daemon->subnet ? NULL : &vendor->machine.host;
	struct vendor_port *claims = map_get(&vendor->ports, (uintptr_t)port);
	struct config_port config;

	if (!claims)
		return;
	port_config(vendor->daemon, port, &config);
	update_claim(&claims->ping, port, &ping_class, host, config.vendor.ping);
	update_claim(&claims->sysstat, port, &sysstat_class, host, config.vendor.sysstat);
}

static void port_added(void *state, struct port *port)
{
	struct vendor_state *vendor = state;
	struct vendor_port *claims = calloc(1, sizeof(*claims));

	if (!claims || map_put(&vendor->ports, (uintptr_t)port, claims)) {
		log_error("%s: not answering ibping and ibsysstat: out of memory", port->name);
		free(claims);
	}
	update_port(vendor, port);
}

static void port_removed(void *state, struct port *port)
{
	struct vendor_state *vendor = state;
	struct vendor_port *claims = map_get(&vendor->ports, (uintptr_t)port);

	if (!claims)
		return;
	service_stop(&claims->ping.vendor.service);
	service_stop(&claims->sysstat.vendor.service);
	map_remove(&vendor->ports, (uintptr_t)port);
	free(claims);
}

static void add_claim_status(json_t *status, const struct mad_class *mad_class,
			     const struct vendor_claim *claim, const char *if_off)
{
	bool served = claim->vendor.service.port;
	const char *reason = claim->refusal ? claim_refusal(claim->refusal) : if_off;

	status_add_class(status, mad_class->name, served, served ? "" : reason);
}

static void port_status(void *state, const struct port *port, json_t *status)
{
	struct vendor_state *vendor = state;
	const struct vendor_port *claims = map_get(&vendor->ports, (uintptr_t)port);

	if (!claims)
		return;
	add_claim_status(status, &ping_class, &claims->ping, "off; set Ping = yes in [vendor]");
	add_claim_status(status, &sysstat_class, &claims->sysstat,
			 "off; set Sysstat = yes in [vendor]");
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct vendor_state *vendor = state;

	vendor->daemon = daemon;
	machine_init(&vendor->machine);
	return 0;
}

static void stop(void *state)
{
	struct vendor_state *vendor = state;

	map_clear(&vendor->ports);
	machine_destroy(&vendor->machine);
}

static void reload(void *state)
{
	struct vendor_state *vendor = state;
	struct port *port;

	list_for_each(port, &vendor->daemon->ports, link)
		update_port(vendor, port);
}

const struct daemon_part vendor_part = {
	.name = "vendor",
	.modes = MODE_ANY,
	.state_size = sizeof(struct vendor_state),
	.start = start,
	.stop = stop,
	.reload = reload,
	.port_added = port_added,
	.port_removed = port_removed,
	.port_status = port_status,
};
