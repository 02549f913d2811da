#include "gsad/sa_client/client.h"

#include <errno.h>

#include "gsad/sa_client/address.h"
#include "registration.h"

#define TURN_LENGTH (2 * MILLISECOND)
#define TURN_JITTER SECOND

static const struct transaction_policy default_policy = {
	.attempts = 5,
	.timeout = 500 * MILLISECOND,
	.max_timeout = 4 * SECOND,
};

/* An SA works on every copy of a query, and OpenSM's queue may be ten seconds long. */
static const struct transaction_policy default_table_policy = {
	.attempts = 4,
	.timeout = 15 * SECOND,
};

const char *sa_answer_text(const struct sa_answer *answer)
{
	switch (-answer->error) {
	case 0:
	case EREMOTEIO:
		return sa_status_text(answer->status);
	case ETIMEDOUT:
		return "no answer from the SA";
	case EPROTO:
		return "a malformed answer from the SA";
	case ENETUNREACH:
		return "the port knows of no subnet manager";
	default:
		return strerror(-answer->error);
	}
}

static struct mad_address sa_address(const struct sa_client *client)
{
	struct mad_address address =
		gsi_address(client->local, port_info_sm_lid(client->local->info));

	if (client->pkey_index != SA_DEFAULT_PARTITION)
		address.pkey_index = (uint16_t)client->pkey_index;
	return address;
}

static int read_response(const struct umad_hdr *request, const struct mad *response,
			 struct sa_answer *answer)
{
	bool multi = request->method == UMAD_SA_METHOD_GET_MULTI;
	uint16_t attribute = multi ? UMAD_SA_ATTR_PATH_REC : be16toh(request->attr_id);
	const struct sa_record_type *type = sa_record_type_of(attribute);
	size_t stride = SA_WORD_SIZE * sa_header_stride(response->data);

	answer->status = header_status(response->header);
	if (answer->status)
		return -EREMOTEIO;
	if (response->length < SA_HEADER_SIZE || mad_attribute(response) != attribute)
		return -EPROTO;
	answer->records = response->data + SA_HEADER_SIZE;
	if (!multi && request->method != UMAD_SA_METHOD_GET_TABLE) {
		answer->count = 1;
		answer->stride = type ? type->size : SA_DATA_SIZE;
		return 0;
	}
	if (!stride || response->length == SA_HEADER_SIZE)
		return 0;
	if (type && stride < type->size)
		return -EPROTO;
	answer->stride = stride;
	answer->count = (response->length - SA_HEADER_SIZE) / stride;
	return 0;
}

static void finish(struct transaction *transaction, int error, const struct mad *response)
{
	struct sa_request *request = container_of(transaction, struct sa_request, transaction);
	struct sa_answer answer = { .error = error };

	list_remove(&request->link);
	request->client = NULL;
	if (error == -ECANCELED)
		return;
	if (!error)
		answer.error = read_response(&transaction->header, response, &answer);
	request->done(request, &answer);
}

/* By LID: that keeps to one rate on a subnet of any size, which no node knows. */
uint64_t sa_client_turn(const struct sa_client *client)
{
	unsigned int place = port_lid(client->local) / port_lid_count(client->local);

	return place * TURN_LENGTH + random_below(&client->port->core->random, TURN_JITTER);
}

int sa_send(struct sa_client *client, struct sa_request *request, const struct sa_query *query)
{
	struct transaction *transaction = &request->transaction;
	bool table = query->method == UMAD_SA_METHOD_GET_TABLE;
	int err;

	*transaction = (struct transaction){
		.local = client->local,
		.peer = sa_address(client),
		.policy = table ? client->table_policy : client->policy,
		.patient = table && !client->repeat_tables,
		.urgent = client->urgent,
		.done = finish,
	};
	if (!lid_is_unicast(transaction->peer.lid))
		return -ENETUNREACH;

	header_init(&transaction->header, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, query->method,
		    query->attribute, query->modifier);
	if (query->method == UMAD_SA_METHOD_GET_MULTI)
		sa_set_segmented(transaction->request);
	sa_header_set_sm_key(transaction->request, client->sm_key);
	sa_header_set_mask(transaction->request, query->mask);
	memcpy(transaction->request + SA_HEADER_SIZE, query->record, SA_DATA_SIZE);

	err = transaction_start(client->port, transaction);
	if (err)
		return err;
	request->client = client;
	list_append(&client->requests, &request->link);
	return 0;
}

void sa_cancel(struct sa_request *request)
{
	transaction_cancel(&request->transaction);
}

static void follow_port(struct port_listener *listener, struct node_port *local,
			enum port_event event)
{
	struct sa_client *client = container_of(listener, struct sa_client, listener);
	struct sa_request *request;
	struct mad_address manager;

	if (local != client->local || event == EVENT_LINK_DOWN || event == EVENT_LINK_UP ||
	    event == EVENT_CAPABILITY_CHANGE)
		return;
	/* What is left of their attempts goes to the new manager. */
	manager = sa_address(client);
	list_for_each(request, &client->requests, link)
		transaction_readdress(&request->transaction, &manager);
	registrations_repeat(client);
}

void sa_client_init(struct sa_client *client, struct port *port, struct node_port *local)
{
	*client = (struct sa_client){
		.policy = default_policy,
		.table_policy = default_table_policy,
		.pkey_index = SA_DEFAULT_PARTITION,
		.port = port,
		.local = local,
		.listener.event = follow_port,
	};
	list_init(&client->requests);
	list_init(&client->registrations);
	list_append(&port->listeners, &client->listener.link);
}

void sa_client_close(struct sa_client *client)
{
	if (!client->port)
		return;
	while (!list_empty(&client->registrations))
		sa_forget(list_first(&client->registrations, struct sa_registration, link));
	while (!list_empty(&client->requests))
		sa_cancel(list_first(&client->requests, struct sa_request, link));
	service_stop(&client->reports);
	list_remove(&client->listener.link);
	client->port = NULL;
}
