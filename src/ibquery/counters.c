#include "commands.h"
#include "destination.h"
#include "silence.h"

static int pma_get(struct query *query, const struct destination *to, uint16_t attribute,
		   uint8_t port, uint8_t response[static MAD_SIZE])
{
	struct transaction request;
	int err;

	query_prepare_get(query, &request, to->lid, UMAD_CLASS_PERF_MGMT, attribute);
	if (attribute != UMAD_ATTR_CLASS_PORT_INFO)
		pma_select_set_port(request.request + PMA_DATA_OFFSET, port);
	err = query_exchange(query, &request, response);
	if (err == -ETIMEDOUT) {
		error_format(&query->error, "no answer from the performance agent at LID %u",
			     to->lid);
		diagnose_silence(query, to, "it may be in another partition (--pkey-index)");
	}
	if (err || !response_status(response))
		return err;
	return query_fail(query, EREMOTEIO,
			  "LID %u refused the counters of port %u: %s (status 0x%04x)", to->lid,
			  port, status_text(response_status(response)), response_status(response));
}

static int add_port(struct query *query, const struct destination *to,
		    struct pma_abilities abilities, uint8_t port, struct counts *sum)
{
	uint8_t response[MAD_SIZE];
	struct counts counts = { 0 };
	int err = pma_get(query, to, PMA_PORT_COUNTERS, port, response);

	if (err)
		return err;
	counts_take(&counts, abilities, response);
	if (pma_has_extended(abilities)) {
		err = pma_get(query, to, PMA_PORT_COUNTERS_EXTENDED, port, response);
		if (err)
			return err;
		counts_take_extended(&counts, abilities, response);
	}
	counts_add(sum, &counts);
	return 0;
}

/* Only ports of FDR and later have these. Returns whether the agent answered at all. */
static bool add_fec(struct query *query, const struct destination *to, uint8_t port,
		    struct counts *sum)
{
	uint8_t response[MAD_SIZE];
	struct transaction request;
	struct counts counts = { 0 };

	query_prepare_get(query, &request, to->lid, UMAD_CLASS_PERF_MGMT,
			  PMA_EXTENDED_SPEEDS_COUNTERS);
	pma_select_set_port(request.request + PMA_DATA_OFFSET, port);
	if (query_exchange(query, &request, response))
		return false;
	if (!response_status(response))
		counts_take_fec(&counts, response);
	counts_add(sum, &counts);
	return true;
}

/* An adapter's port that DEST names, or all of a switch's. */
static int default_ports(struct query *query, const struct destination *to, int *port,
			 uint8_t *first, uint8_t *last)
{
	uint8_t info[SMP_DATA_SIZE];
	int err = smp_get(query, to, UMAD_SM_ATTR_NODE_INFO, 0, info);

	if (err)
		return err;
	if (node_info_node_type(info) == NODE_SWITCH) {
		*port = PMA_ALL_PORTS;
		*first = 1;
		*last = node_info_port_count(info);
	} else {
		*port = *first = *last = node_info_local_port(info);
	}
	return 0;
}

static int run(struct query *query)
{
	uint8_t response[MAD_SIZE];
	struct counts counts = { 0 };
	struct destination to;
	int port, err = resolve_port(query, &to, &port);
	uint8_t first = (uint8_t)port, last = first;

	if (!err)
		err = resolve_lid(query, &to);
	if (!err && port == NO_PORT)
		err = default_ports(query, &to, &port, &first, &last);
	if (!err)
		err = pma_get(query, &to, UMAD_ATTR_CLASS_PORT_INFO, first, response);
	for (unsigned int number = first; !err && number <= last; number++)
		err = add_port(query, &to, pma_abilities_of(response), (uint8_t)number, &counts);
	if (err)
		return err;
	for (unsigned int number = first; number <= last; number++)
		if (!add_fec(query, &to, (uint8_t)number, &counts))
			break;
	return query_print(query, json_merge(json_of({ "lid", json_count(to.lid) },
						     { "port", json_integer(port) }),
					     counts_json(&counts)));
}

const struct query_command ibquery_counters = {
	.cli = {
		.name = "counters",
		.arguments = "DEST [PORT]",
		.summary = "show traffic and error counters",
		.details = "Counters are read at 64 bits where the port has them, and data is in "
			"bytes. For a switch without PORT, all ports are summed.",
		.example = "ibquery counters leaf0 3\n"
			"ibquery --json counters node17 | jq .xmit_bytes",
	},
	.run = run,
};
