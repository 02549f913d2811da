/* Answers ibping and ibsysstat on every port, as this machine or as the nodes of a soft subnet. */
#include "gsad/daemon/hardware.h"
#include "gsad/hw/host_info.h"

struct vendor_claim {
	struct vendor_service vendor;
	int refusal;
};

struct vendor_port {
	struct vendor_claim ping, sysstat;
};

static void update_claim(struct vendor_claim *claim, struct port *port,
			 const struct mad_class *mad_class, struct vendor_host *host, bool wanted)
{
	int err = 0;

	if (!wanted)
		service_stop(&claim->vendor.service);
	else if (!claim->vendor.service.port)
		err = vendor_start(&claim->vendor, port, mad_class, host);
	claim_note(&claim->refusal, err, port, mad_class->name);
}

static void configure_port(void *state, const struct daemon_port *port, void *own)
{
	struct vendor_host *host = port->hw ? &((struct host_info *)state)->host : NULL;
	const struct config_vendor *config = &port->config.vendor;
	struct vendor_port *claims = own;

	update_claim(&claims->ping, port->mads, &ping_class, host, config->ping);
	update_claim(&claims->sysstat, port->mads, &sysstat_class, host, config->sysstat);
}

static void close_port(void *state UNUSED, void *own)
{
	struct vendor_port *claims = own;

	service_stop(&claims->ping.vendor.service);
	service_stop(&claims->sysstat.vendor.service);
}

static void add_claim_status(json_t *status, const struct mad_class *mad_class,
			     const struct vendor_claim *claim, const char *if_off)
{
	bool served = claim->vendor.service.port;
	const char *reason = claim->refusal ? claim_refusal(claim->refusal) : if_off;

	status_add_class(status, mad_class->name, served, served ? "" : reason);
}

static void add_port_status(const struct daemon_port *port UNUSED, const void *own, json_t *status)
{
	const struct vendor_port *claims = own;

	add_claim_status(status, &ping_class, &claims->ping, "off; set Ping = yes in [vendor]");
	add_claim_status(status, &sysstat_class, &claims->sysstat,
			 "off; set Sysstat = yes in [vendor]");
}

static int start(void *state, struct daemon *daemon UNUSED, struct error *error UNUSED)
{
	host_info_init(state);
	return 0;
}

static void stop(void *state)
{
	host_info_destroy(state);
}

const struct daemon_part vendor_part = {
	.name = "vendor",
	.modes = MODE_ANY,
	.state_size = sizeof(struct host_info),
	.start = start,
	.stop = stop,
	.port = {
		.state_size = sizeof(struct vendor_port),
		.configure = configure_port,
		.close = close_port,
		.status = add_port_status,
	},
};
