#include <stdio.h>

#include "gsad/hw/sysfs.h"
#include "gsad/sa_client/address.h"
#include "gsad/wire/counter.h"
#include "gsad/wire/dr_path.h"
#include "gsad/wire/pma.h"
#include "gsad/wire/segments.h"
#include "reading.h"
#include "trial.h"

#define LINE_SIZE 64
/* Locally administered, so the class that the loopback takes is nobody else's. */
#define LOOPBACK_OUI 0x026773
#define LOOPBACK_LENGTH 1000

static const struct transaction_policy policy = { .attempts = 3, .timeout = 2 * SECOND };

/* A request, and then its outcome. */
struct question {
	struct transaction transaction;
	struct sa_request request;
	struct loop *loop;
	bool done;
	int error;
	uint16_t status;
	size_t length;		/* of a response, or an SA's count of records */
	uint8_t data[MAD_SIZE]; /* its first packet, or the first record */
};

static void finish(struct question *question, int error, uint16_t status)
{
	question->error = error;
	question->status = status;
	question->done = true;
	loop_stop(question->loop);
}

static void answered(struct transaction *transaction, int error, const struct mad *response)
{
	struct question *question = container_of(transaction, struct question, transaction);

	if (response) {
		memcpy(question->data, response->data, MAD_SIZE);
		question->length = response->length;
	}
	finish(question, error, response ? header_status(response->header) : 0);
}

static void sa_answered(struct sa_request *request, const struct sa_answer *answer)
{
	struct question *question = container_of(request, struct question, request);

	if (answer->count)
		memcpy(question->data, answer->records, MIN(answer->stride, MAD_SIZE));
	question->length = answer->count;
	finish(question, answer->error, answer->status);
}

/* @err is what starting the request gave. */
static enum outcome await(struct subject *subject, struct question *question, int err)
{
	question->loop = subject->link->loop;
	while (!err && !question->done)
		err = loop_run(question->loop);
	transaction_cancel(&question->transaction);
	sa_cancel(&question->request);
	err = err ?: question->error;
	if (question->status)
		return fail(subject, "refused with status 0x%04x", question->status);
	if (err == -ETIMEDOUT)
		return fail(subject, "no answer");
	return err ? fail(subject, "%s", strerror(-err)) : PASSED;
}

static enum outcome ask(struct subject *subject, struct question *question)
{
	question->transaction.local = subject->link->local;
	question->transaction.policy = policy;
	question->transaction.done = answered;
	return await(subject, question,
		     transaction_start(subject->link->port, &question->transaction));
}

static enum outcome ask_sa(struct subject *subject, struct question *question,
			   const struct sa_query *query)
{
	*question = (struct question){ .request.done = sa_answered };
	subject->sa.policy = subject->sa.table_policy = policy;
	return await(subject, question, sa_send(&subject->sa, &question->request, query));
}

/* gsad does without SMPs where a port cannot send them, or an M_Key keeps them out. */
static enum outcome ask_sma(struct subject *subject, uint8_t hops, uint16_t attribute,
			    uint8_t data[static SMP_DATA_SIZE])
{
	const struct hw_id *id = &subject->link->id;
	const struct dr_path path = {
		.hops = hops, .ports = { id->smi.device[0] ? id->smi.number : id->number }
	};
	struct question question = { .transaction.peer.lid = LID_PERMISSIVE };
	enum outcome outcome;

	smp_init_directed(&question.transaction.smp, &path, attribute, 0);
	outcome = ask(subject, &question);
	memcpy(data, question.data + offsetof(struct umad_smp, data), SMP_DATA_SIZE);
	if (question.error == -EPROTONOSUPPORT)
		return skip(subject, "the port has no QP0, and no SMI device");
	if (question.error == -ETIMEDOUT)
		return skip(subject, "no answer, as under an M_Key or on a virtual port");
	if (question.error && (id->role == HW_ROLE_VIRTUAL || subject->link->requires_grh))
		return skip(subject, "this virtual port cannot send SMPs");
	return outcome;
}

static enum outcome try_state(struct subject *subject)
{
	const struct hw_link *link = subject->link;

	if (link->id.link_layer != LINK_INFINIBAND || port_state(link->local) != PORT_ACTIVE)
		return PASSED;
	if (!link->rate.width)
		return fail(subject, "the rate of an Active port cannot be read");
	if (!link->local->guid || !lid_is_unicast(port_lid(link->local)))
		return fail(subject, "an Active port has no GUID or no LID");
	return PASSED;
}

static enum outcome try_verbs(struct subject *subject)
{
	const struct hw_link *link = subject->link;
	struct hw_reading files = { 0 };

	if (!link->verbs)
		return skip(subject, "no verbs device can be opened, so gsad would poll");
	if (hw_read(&link->id, NULL, READ_LINK, &files) || files.state != link->last->state ||
	    files.lid != link->last->lid || files.sm_lid != link->last->sm_lid)
		return fail(subject, "libibverbs and sysfs disagree");
	return PASSED;
}

static enum outcome try_umad(struct subject *subject)
{
	if (subject->link->id.link_layer == LINK_IWARP)
		return skip(subject, "iWARP carries no MADs");
	if (subject->umad_error == -ENOENT)
		return fail(subject, "there is no umad device; run \"modprobe ib_umad\"");
	if (subject->umad_error)
		return fail(subject, "%s%s", strerror(-subject->umad_error),
			    subject->umad_error == -EACCES ? "; run this as root" : "");
	return PASSED;
}

static enum outcome try_counter_files(struct subject *subject)
{
	const struct hw_id *id = &subject->link->id;
	char name[LINE_SIZE], text[LINE_SIZE];

	if (!id->directory[0] || id->role == HW_ROLE_VIRTUAL)
		return skip(subject, "gsad reads none on this kind of port");
	for (enum counter counter = 0; counter <= COUNTER_BUFFER_OVERRUNS; counter++) {
		snprintf(name, sizeof(name), "counters/%s", counter_table[counter].file);
		if (!sysfs_read(id->directory, name, text, sizeof(text)))
			return fail(subject, "%s cannot be read", name);
	}
	return PASSED;
}

static enum outcome try_smp(struct subject *subject)
{
	const struct node_port *local = subject->link->local;
	uint8_t info[SMP_DATA_SIZE];
	enum outcome outcome = ask_sma(subject, 0, UMAD_SM_ATTR_PORT_INFO, info);

	if (outcome != PASSED)
		return outcome;
	if (port_info_state(info) != port_state(local) ||
	    (port_state(local) == PORT_ACTIVE && port_info_lid(info) != port_lid(local)))
		return fail(subject, "PortInfo and the kernel disagree on the state or the LID");
	return PASSED;
}

static enum outcome try_neighbor(struct subject *subject)
{
	uint8_t info[SMP_DATA_SIZE];
	enum outcome outcome = ask_sma(subject, 1, UMAD_SM_ATTR_NODE_INFO, info);

	if (outcome == PASSED && !node_info_node_guid(info))
		return fail(subject, "the far end's NodeInfo has no GUID");
	return outcome;
}

static struct question question_for_self(const struct subject *subject, uint8_t mgmt_class,
					 uint16_t attribute)
{
	const struct node_port *local = subject->link->local;
	struct question question = { .transaction.peer = gsi_address(local, port_lid(local)) };

	header_init(&question.transaction.header, mgmt_class, 1, UMAD_METHOD_GET, attribute, 0);
	return question;
}

static enum outcome try_pma(struct subject *subject)
{
	struct question question =
		question_for_self(subject, UMAD_CLASS_PERF_MGMT, PMA_PORT_COUNTERS);

	pma_select_set_port(question.transaction.request + PMA_DATA_OFFSET,
			    subject->link->id.number);
	return ask(subject, &question);
}

static enum mad_status serve_loopback(const struct exchange *exchange)
{
	if (mad_resize(exchange->reply, LOOPBACK_LENGTH))
		return MAD_BUSY;
	segments_mark(exchange->reply->data, LOOPBACK_LENGTH, 0);
	return MAD_OK;
}

/* Whether a vendor class reaches a program, and an answer of many segments comes back whole. */
static enum outcome try_loopback(struct subject *subject)
{
	static const struct mad_class loopback = {
		.id = UMAD_CLASS_VENDOR_RANGE2_END,
		.version = 1,
		.oui = LOOPBACK_OUI,
		.methods = BIT(UMAD_METHOD_GET),
		.rmpp = true,
		.serve = serve_loopback,
	};
	struct question question = question_for_self(subject, loopback.id, 0);
	struct service service;
	enum outcome outcome;
	int err = service_start(&service, subject->link->port, &loopback, NULL);

	if (err)
		return fail(subject, "cannot register: %s", strerror(-err));
	bits_set(question.transaction.request, 8 * offsetof(struct umad_vendor_packet, oui), 24,
		 loopback.oui);
	outcome = ask(subject, &question);
	service_stop(&service);
	if (outcome == PASSED && question.length != LOOPBACK_LENGTH)
		return fail(subject, "%zu bytes of %d came back", question.length, LOOPBACK_LENGTH);
	return outcome;
}

static enum outcome try_sa(struct subject *subject)
{
	struct question question;
	struct sa_query query;

	sa_query_class(&query);
	return ask_sa(subject, &question, &query);
}

/* With both ends given, a table costs the SA no more than a Get, and passes any trust model. */
static enum outcome ask_for_own_path(struct subject *subject, uint8_t method)
{
	const struct node_port *local = subject->link->local;
	struct question question;
	struct sa_query query;
	uint8_t gid[GID_SIZE];

	port_gid(local, gid);
	sa_query_path(&query, local, gid, 0);
	query.method = method;
	if (ask_sa(subject, &question, &query) != PASSED)
		return FAILED;
	if (!question.length || !port_owns_lid(local, path_record_dlid(question.data)))
		return fail(subject, "the SA's path to this port does not lead to its LID");
	return PASSED;
}

static enum outcome try_path(struct subject *subject)
{
	return ask_for_own_path(subject, UMAD_METHOD_GET);
}

static enum outcome try_table(struct subject *subject)
{
	return ask_for_own_path(subject, UMAD_SA_METHOD_GET_TABLE);
}

/* In the order of their needs. */
const struct trial trials[] = {
	{ "state", NEEDS_LINK, try_state },    { "verbs", NEEDS_LINK, try_verbs },
	{ "umad", NEEDS_LINK, try_umad },      { "counters", NEEDS_MADS, try_counter_files },
	{ "smp", NEEDS_MADS, try_smp },	       { "neighbor", NEEDS_CABLE, try_neighbor },
	{ "pma", NEEDS_MANAGER, try_pma },     { "loopback", NEEDS_MANAGER, try_loopback },
	{ "sa", NEEDS_MANAGER, try_sa },       { "path", NEEDS_MANAGER, try_path },
	{ "table", NEEDS_MANAGER, try_table }, { 0 },
};
