#include "sa_ask.h"

#include <stdlib.h>

#include "gsad/hw/port.h"
#include "silence.h"

struct waiter {
	struct sa_request request;
	struct sa_answer answer;
	struct records *records;
	struct loop *loop;
	bool done;
};

static uint16_t manager_lid(const struct query *query)
{
	return port_info_sm_lid(query->local->info);
}

bool sa_is_known(const struct query *query)
{
	return port_state(query->local) == PORT_ACTIVE && lid_is_unicast(manager_lid(query));
}

int sa_explain(struct query *query, const struct sa_query *question, const struct sa_answer *answer)
{
	const struct sa_record_type *type = sa_record_type_of(question->attribute);
	const struct destination manager = { .lid = manager_lid(query) };

	switch (answer->error) {
	case -ENOMEM:
		return error_no_memory(&query->error);
	case -ENETUNREACH:
		return query_fail(query, ETIMEDOUT,
				  "no SA to ask: %s is %s, with SM LID %u; is a manager running?",
				  query->link->name, port_state_name(port_state(query->local)),
				  manager.lid);
	case -ETIMEDOUT:
		error_format(&query->error, "no answer from the SA at LID %u", manager.lid);
		diagnose_silence(query, &manager,
				 "its manager has stopped, or the SM_Key or P_Key is wrong");
		return -ETIMEDOUT;
	case -EREMOTEIO:
		return query_fail(query, EREMOTEIO, "the SA refused the %s: %s (status 0x%04x)",
				  type ? type->name : "request", sa_answer_text(answer),
				  answer->status);
	case -EPROTO:
	case -ENODEV:
		return query_fail(query, EIO, "cannot ask the SA: %s", sa_answer_text(answer));
	default:
		hw_port_explain_refusal(query->link, UMAD_CLASS_SUBN_ADM, answer->error,
					&query->error);
		return -EIO;
	}
}

static int keep_records(struct records *records, const struct sa_answer *answer)
{
	size_t size = answer->count * answer->stride;

	/* With room to spare, so that no field of the last record can lie outside. */
	records->data = calloc(1, size + MAD_SIZE);
	if (!records->data)
		return -ENOMEM;
	if (size)
		memcpy(records->data, answer->records, size);
	records->count = answer->count;
	records->stride = answer->stride;
	return 0;
}

static void answered(struct sa_request *request, const struct sa_answer *answer)
{
	struct waiter *waiter = container_of(request, struct waiter, request);

	waiter->answer = *answer;
	if (!answer->error)
		waiter->answer.error = keep_records(waiter->records, answer);
	waiter->done = true;
	loop_stop(waiter->loop);
}

/* Returns a failure of the wait alone. */
static int await_answer(struct query *query, const struct sa_query *question,
			struct records *records, struct sa_answer *answer)
{
	struct waiter waiter = { .request.done = answered,
				 .records = records,
				 .loop = &query->loop };
	int err;

	*records = (struct records){ 0 };
	waiter.answer.error =
		sa_is_known(query) ? sa_send(&query->sa, &waiter.request, question) : -ENETUNREACH;
	waiter.done = waiter.answer.error;
	err = query_wait(query, &waiter.done);
	sa_cancel(&waiter.request);
	*answer = waiter.answer;
	if (err) {
		free(records->data);
		*records = (struct records){ 0 };
	}
	return err;
}

static bool answers_other_queries(struct query *query)
{
	struct sa_answer answer;
	struct records records;
	struct sa_query probe;
	int err;

	sa_query_class(&probe);
	err = await_answer(query, &probe, &records, &answer);
	free(records.data);
	return !err && !answer.error;
}

int sa_ask(struct query *query, const struct sa_query *question, struct records *records)
{
	struct sa_answer answer;
	int err = await_answer(query, question, records, &answer);

	if (err)
		return err;
	records->status = answer.status;
	if (!answer.error || records->status == SA_NO_RECORDS)
		return 0;
	if (answer.error == -ETIMEDOUT && question->method == UMAD_SA_METHOD_GET_TABLE &&
	    answers_other_queries(query))
		return query_fail(query, ETIMEDOUT,
				  "the SA at LID %u answers, but sent no table: it needs more time "
				  "(-t), or its enhanced trust model wants a key (--smkey)",
				  manager_lid(query));
	return sa_explain(query, question, &answer);
}
