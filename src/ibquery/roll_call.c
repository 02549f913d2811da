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

static void answered(struct transaction *request, int error, const struct mad *response);

static void prepare_question(struct caller *caller)
{
	struct transaction *request = &caller->request;

	query_prepare_get(caller->roll->query, request, caller->node->lid, HEALTH_CLASS,
			  HEALTH_ATTRIBUTE);
	request->header.class_version = HEALTH_CLASS_VERSION;
	request->header.attr_mod = htobe32(caller->index);
	bits_set(request->request, 8 * offsetof(struct umad_vendor_packet, oui), OUI_BITS,
		 HEALTH_OUI);
}

/* Firmware answers this in any partition. The node has had its retries. */
static void prepare_sign_of_life(struct caller *caller)
{
	smp_prepare(caller->roll->query, &caller->request,
		    &(struct destination){ .lid = caller->node->lid }, UMAD_SM_ATTR_NODE_INFO, 0);
	caller->request.policy.attempts = 1;
}

static bool prepare_next_node(struct caller *caller)
{
	struct roll *roll = caller->roll;

	while (roll->next < roll->end && !roll->next->lid)
		roll->next++;
	if (roll->next == roll->end)
		return false;
	caller->node = roll->next++;
	caller->index = 0;
	prepare_question(caller);
	return true;
}

/* Sends the request if one is @prepared, or else turns to the next node. */
static void go_on(struct caller *caller, bool prepared)
{
	struct roll *roll = caller->roll;

	if (!roll->error && (prepared || prepare_next_node(caller))) {
		caller->request.done = answered;
		roll->error = transaction_start(roll->query->port, &caller->request);
		if (!roll->error)
			return;
	}
	roll->done = !--roll->busy;
	if (roll->done)
		loop_stop(&roll->query->loop);
}

/* This and the next return whether they have prepared another request for the node. */
static bool take_finding(struct caller *caller, const uint8_t *answer)
{
	struct called_node *node = caller->node;
	uint8_t count = health_answer_count(answer);
	json_t *finding = caller->index < count ? health_answer_json(answer) : NULL;

	node->status = STATUS_ANSWERED;
	node->host = health_answer_host(answer);
	if (!finding)
		return false;
	node->findings = node->findings ?: json_array();
	json_array_append_new(node->findings, finding);
	caller->index++;
	prepare_question(caller);
	return caller->index < count;
}

static bool take_answer(struct caller *caller, const struct mad *response)
{
	uint16_t status = response ? header_status(response->header) : 0;

	if (class_is_smp(caller->request.header.mgmt_class)) {
		caller->node->status = response ? STATUS_UNREACHABLE : STATUS_DEAD;
		return false;
	}
	if (response && !status)
		return take_finding(caller, response->data + HEALTH_DATA_OFFSET);
	/* The worst finding is known by then. */
	if (caller->index)
		return false;
	/* A kernel refuses a class that nobody serves. */
	if (response)
		caller->node->status = status & MAD_BUSY ? STATUS_UNREACHABLE : STATUS_NO_GSAD;
	else
		prepare_sign_of_life(caller);
	return !response;
}

static void answered(struct transaction *request, int error, const struct mad *response)
{
	struct caller *caller = container_of(request, struct caller, request);
	struct roll *roll = caller->roll;

	if (!roll->error && error != -ETIMEDOUT)
		roll->error = error;
	go_on(caller, !roll->error && take_answer(caller, response));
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
		go_on(&roll->callers[i], false);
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
