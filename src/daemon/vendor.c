/* Answers ibping and ibsysstat on every port, as this machine or as the nodes of a soft subnet. */
#include "gsad/hw/host_info.h"
#include "gsad/io/log.h"
#include "port_keeper.h"

struct vendor_claim {
	struct vendor_service vendor;
	int refusal;
};

struct vendor_port {
	struct vendor_claim ping, sysstat;
};

struct vendor_state {
	struct port_keeper keeper;
	struct host_info host_info;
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

static void configure(struct port_keeper *keeper, struct port *port, void *state,
		      const struct config_port *config)
{
	struct vendor_state *vendor = container_of(keeper, struct vendor_state, keeper);
	struct vendor_host *host = keeper->daemon->subnet ? NULL : &vendor->host_info.host;
	struct vendor_port *claims = state;

	update_claim(&claims->ping, port, &ping_class, host, config->vendor.ping);
	update_claim(&claims->sysstat, port, &sysstat_class, host, config->vendor.sysstat);
}

static void close_port(void *state)
{
	struct vendor_port *claims = state;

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

static void add_status(const struct port *port UNUSED, const void *state, json_t *status)
{
	const struct vendor_port *claims = state;

	add_claim_status(status, &ping_class, &claims->ping, "off; set Ping = yes in [vendor]");
	add_claim_status(status, &sysstat_class, &claims->sysstat,
			 "off; set Sysstat = yes in [vendor]");
}

static const struct port_keeper_ops ops = {
	.state_size = sizeof(struct vendor_port),
	.configure = configure,
	.close = close_port,
	.status = add_status,
};

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	struct vendor_state *vendor = state;

	vendor->keeper = (struct port_keeper){ .daemon = daemon, .ops = &ops };
	host_info_init(&vendor->host_info);
	return 0;
}

static void stop(void *state)
{
	struct vendor_state *vendor = state;

	host_info_destroy(&vendor->host_info);
}

const struct daemon_part vendor_part = {
	.name = "vendor",
	.modes = MODE_ANY,
	.state_size = sizeof(struct vendor_state),
	.start = start,
	.stop = stop,
	PORT_KEEPER_CALLS,
};
