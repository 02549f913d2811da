/* The MTU and the number of VLs, which a manager must set alike at both ends of a link. */
#include "checker.h"
#include "gsad/check/link.h"

#define CODES 16

struct setting {
	const char *name;
	uint8_t (*active)(const uint8_t *info);
	uint8_t (*limit)(const uint8_t *info);
	unsigned int values[CODES]; /* by code */
};

static const struct setting mtu = {
	"the MTU",
	port_info_neighbor_mtu,
	port_info_mtu_cap,
	{ 0, 256, 512, 1024, 2048, 4096 },
};

static const struct setting vls = {
	"the number of VLs",
	port_info_operational_vls,
	port_info_vl_cap,
	{ 0, 1, 2, 4, 8, 15 },
};

/* Until a link is Active, its ends may still have their defaults. */
static bool is_configured(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_port *peer = fabric_peer(fabric, port);

	return port->info && peer->info && port->state == PORT_ACTIVE && peer->state == PORT_ACTIVE;
}

/* @usual is by whether the link joins switches. */
static void find_usual(const struct fabric *fabric, const struct setting *setting, uint8_t usual[2])
{
	size_t counts[2][CODES] = { 0 };

	fabric_for_each_link(port, fabric) {
		bool kind = link_joins_switches(fabric, port);
		uint8_t code;

		if (!is_configured(fabric, port))
			continue;
		code = setting->active(port->info);
		if (++counts[kind][code] > counts[kind][usual[kind]])
			usual[kind] = code;
	}
}

static void report_mismatch(struct checker *checker, const struct setting *setting,
			    const struct fabric_port *port, const struct fabric_port *peer)
{
	finding_advise(checker_report_link(checker, port, SEVERITY_ERROR, NULL,
					   "%s is %u at %s, but %u at the other end", setting->name,
					   setting->values[setting->active(port->info)],
					   port_label(checker->fabric, port).text,
					   setting->values[setting->active(peer->info)]),
		       "make the subnet manager sweep, or reset the port with ibportstate");
}

static void judge_setting(struct checker *checker, const struct setting *setting)
{
	struct finding *low = NULL;
	uint8_t usual[2] = { 0 };

	find_usual(checker->fabric, setting, usual);
	fabric_for_each_link(port, checker->fabric) {
		const struct fabric_port *peer = fabric_peer(checker->fabric, port);
		uint8_t right = usual[link_joins_switches(checker->fabric, port)];

		if (!is_configured(checker->fabric, port))
			continue;
		if (setting->active(port->info) != setting->active(peer->info))
			report_mismatch(checker, setting, port, peer);
		else if (setting->active(port->info) < right &&
			 setting->limit(port->info) >= right && setting->limit(peer->info) >= right)
			checker_gather_link(checker, &low, SEVERITY_WARNING, "low", port);
	}
	checker_conclude(checker, low, "%s is lower than on similar links, and need not be",
			 setting->name);
	finding_advise(low, "make the subnet manager sweep, and check its options for these ports");
}

static void judge_mtu(struct checker *checker)
{
	judge_setting(checker, &mtu);
}

static void judge_vls(struct checker *checker)
{
	judge_setting(checker, &vls);
}

const struct check check_mtu = {
	.name = "mtu",
	.needs = PART_PORT_INFO,
	.run = judge_mtu,
};

const struct check check_vl = {
	.name = "vl",
	.needs = PART_PORT_INFO,
	.run = judge_vls,
};
