/* The request that a job stands for, and the gap that its failure leaves. */
#include "gsad/sa_client/address.h"
#include "gsad/wire/mellanox.h"
#include "steps.h"

/* An adapter's port answers only what arrives by its own cable. */
static bool find_path(const struct discovery *discovery, const struct fabric_port *port,
		      struct dr_path *path)
{
	const struct fabric *fabric = discovery->fabric;

	if (fabric_is_switch(fabric_node_of(fabric, port)) || port == fabric_origin(fabric)) {
		*path = discovery->visits[port->node]->path;
		return true;
	}
	*path = discovery->visits[port->peer]->path;
	return port->peer_port && dr_path_extend(path, port->peer_port);
}

static bool address_smp(const struct discovery *discovery, struct job job,
			struct transaction *request)
{
	struct dr_path path;

	if (!find_path(discovery, job_port(discovery, job), &path) ||
	    (job.step->flags & STEP_BEYOND && !dr_path_extend(&path, job.port)))
		return false;
	request->peer = (struct mad_address){ .lid = LID_PERMISSIVE, .qp = QP_SMI };
	smp_init_directed(&request->smp, &path, job.step->attribute, 0);
	request->smp.mkey = htobe64(discovery->request.m_key);
	return true;
}

static void address_gmp(const struct discovery *discovery, struct job job,
			struct transaction *request)
{
	const struct fabric_port *end =
		fabric_end_port(discovery->fabric, job_port(discovery, job));

	_Static_assert(MELLANOX_CLASS_VERSION == PMA_CLASS_VERSION, "one version serves both");
	request->peer = gsi_address(request->local, end->lid);
	header_init(&request->header, job.step->mgmt_class, PMA_CLASS_VERSION, UMAD_METHOD_GET,
		    job.step->attribute, 0);
}

bool job_prepare(struct discovery *discovery, struct job job, struct transaction *request)
{
	*request = (struct transaction){ .local = discovery->request.local,
					 .policy = discovery->request.policy,
					 .pace = discovery->request.pace,
					 .unmetered = discovery->request.pace };
	if (job.step->mgmt_class)
		address_gmp(discovery, job, request);
	else if (!address_smp(discovery, job, request))
		return false;
	if (discovery->request.pkey_index >= 0)
		request->peer.pkey_index = (uint16_t)discovery->request.pkey_index;
	return !job.step->prepare || job.step->prepare(discovery, job, request);
}

bool select_port(struct discovery *discovery UNUSED, struct job job, struct transaction *request)
{
	if (job.step->mgmt_class)
		pma_select_set_port(request->request + PMA_DATA_OFFSET, job.port);
	else
		request->header.attr_mod = htobe32(job.port);
	return true;
}

int job_fail(struct discovery *discovery, struct job job, enum gap_reason reason, uint16_t status)
{
	const struct fabric_gap gap = {
		.node = job.node,
		.port = job.step->flags & STEP_OF_NODE ? 0 : job.port,
		.part = job.step->part,
		.reason = reason,
		.status = status,
	};

	if (job.step->fail)
		return job.step->fail(discovery, job, gap);
	if (reason == GAP_REFUSED && job.step->flags & STEP_OPTIONAL)
		return 0;
	return fabric_add_gap(discovery->fabric, gap);
}
