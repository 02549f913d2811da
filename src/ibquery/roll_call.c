#include "roll_call.h"

#include <stdlib.h>

#include "gsad/health/answer.h"
#include "gsad/hw/port.h"
#include "smp.h"

/* Each goes to another node, and all answers fit in the kernel's receive queue of 512. */
#define IN_FLIGHT 256
#define OUI_BITS 24

struct caller {
	struct transaction request;
	struct roll *roll;
	struct called_node *node;
	uint8_t index; /* of the finding that is asked for */
};

struct roll {
	struct query *query;
	struct called_node *next, *end;
	size_t busy;
	int error;
	bool done;
	struct caller callers[IN_FLIGHT];
};

static void call_next(struct caller *caller);
static void ask_finding(struct caller *caller);

static void start(struct caller *caller,
		  void (*done)(struct transaction *, int, const struct mad *))
{
	struct roll *roll = caller->roll;

	caller->request.done = done;
	roll->error = transaction_start(roll->query->port, &caller->request);
	if (roll->error)
		call_next(caller);
}

/* False if the whole roll call has failed. */
static bool goes_on(struct caller *caller, int error)
{
	if (error && error != -ETIMEDOUT && !caller->roll->error)
		caller->roll->error = error;
	return !caller->roll->error;
}

static void agent_answered(struct transaction *request, int error,
			   const struct mad *response UNUSED)
{
	struct caller *caller = container_of(request, struct caller, request);

	if (goes_on(caller, error) && !error)
		caller->node->status = STATUS_UNREACHABLE;
	call_next(caller);
}

/* Firmware answers this in any partition. The node has had its retries. */
static void ask_agent(struct caller *caller)
{
	smp_prepare(caller->roll->query, &caller->request,
		    &(struct destination){ .lid = caller->node->lid }, UMAD_SM_ATTR_NODE_INFO, 0);
	caller->request.policy.attempts = 1;
	start(caller, agent_answered);
}

/* Returns whether there are more. */
static bool take_finding(struct caller *caller, const uint8_t *answer)
{
	struct called_node *node = caller->node;
	json_t *finding =
		caller->index < health_answer_count(answer) ? health_answer_json(answer) : NULL;

	node->status = STATUS_ANSWERED;
	node->host = health_answer_host(answer);
	if (!finding)
		return false;
	node->findings = node->findings ?: json_array();
	json_array_append_new(node->findings, finding);
	return ++caller->index < health_answer_count(answer);
}

/* A kernel refuses a class that nobody serves. After the first, the worst finding is known. */
static void finding_answered(struct transaction *request, int error, const struct mad *response)
{
	struct caller *caller = container_of(request, struct caller, request);
	uint16_t status = error ? 0 : header_status(response->header);

	if (!goes_on(caller, error) || ((error || status) && caller->index)) {
		call_next(caller);
	} else if (error) {
		ask_agent(caller);
	} else if (status) {
		caller->node->status = status & MAD_BUSY ? STATUS_UNREACHABLE : STATUS_NO_GSAD;
		call_next(caller);
	} else if (take_finding(caller, response->data + HEALTH_DATA_OFFSET)) {
		ask_finding(caller);
	} else {
		call_next(caller);
	}
}

static void ask_finding(struct caller *caller)
{
	struct transaction *request = &caller->request;

	query_prepare_get(caller->roll->query, request, caller->node->lid, HEALTH_CLASS,
			  HEALTH_ATTRIBUTE);
	request->header.class_version = HEALTH_CLASS_VERSION;
	request->header.attr_mod = htobe32(caller->index);
	bits_set(request->request, 8 * offsetof(struct umad_vendor_packet, oui), OUI_BITS,
		 HEALTH_OUI);
	start(caller, finding_answered);
}

static void call_next(struct caller *caller)
{
	struct roll *roll = caller->roll;

	while (roll->next < roll->end && !roll->next->lid)
		roll->next++;
	if (!roll->error && roll->next < roll->end) {
		caller->node = roll->next++;
		caller->index = 0;
		ask_finding(caller);
	} else if (!--roll->busy) {
		roll->done = true;
		loop_stop(&roll->query->loop);
	}
}

int roll_call(struct query *query, struct called_node *nodes, size_t count)
{
	struct roll *roll = calloc(1, sizeof(*roll));
	int err;

	if (!roll)
		return error_no_memory(&query->error);
	roll->query = query;
	roll->next = nodes;
	roll->end = nodes + count;
	roll->busy = IN_FLIGHT;
	query->port->transactions.window = IN_FLIGHT;
	for (size_t i = 0; i < IN_FLIGHT; i++) {
		roll->callers[i].roll = roll;
		call_next(&roll->callers[i]);
	}
	err = query_wait(query, &roll->done);
	if (!err && roll->error) {
		hw_port_explain_refusal(query->link, HEALTH_CLASS, roll->error, &query->error);
		err = -EIO;
	}
	for (size_t i = 0; i < IN_FLIGHT; i++)
		transaction_cancel(&roll->callers[i].request);
	free(roll);
	return err;
}
