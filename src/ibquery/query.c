#include "query.h"

#include <signal.h>
#include <unistd.h>

#include "gsad/hw/port.h"
#include "gsad/sa_client/address.h"

#define SA_TIMEOUT (2 * SECOND)
/* With the default retries, that outlasts the ten seconds for which OpenSM lets a query queue. */
#define TABLE_TIMEOUT (4 * SECOND)

static const struct gsa_settings settings = {
	.send_depth = 8192,
	.recv_depth = 8192,
	.buffers_per_port = 64,
	.reserve_per_port = 8,
	.max_buffers = 8192,
};

int query_init(struct query *query, const struct cli_line *line)
{
	int err = loop_init(&query->loop, &query->error);

	if (err)
		return err;
	query->line = line;
	query->arguments = line->arguments;
	query->core.random.state = random_mix(query_now(query)) ^ (uint64_t)getpid();
	core_init(&query->core, &query->loop.timers, &settings);
	return 0;
}

void query_destroy(struct query *query)
{
	sa_client_close(&query->sa);
	if (query->link)
		hw_port_close(query->link);
	hw_link_close(query->link);
	for (size_t i = 0; i < ARRAY_SIZE(query->signals); i++)
		if (query->signals[i])
			event_free(query->signals[i]);
	pool_destroy(&query->core.pool);
	loop_destroy(&query->loop);
	name_map_free(&query->names);
}

struct transaction_policy query_policy(const struct query *query)
{
	return (struct transaction_policy){
		.attempts = (uint32_t)cli_number(query->line, &option_retries) + 1,
		.timeout = cli_number(query->line, &option_timeout) * MILLISECOND,
	};
}

static void start_sa_client(struct query *query)
{
	struct sa_client *sa = &query->sa;

	sa_client_init(sa, query->port, query->local);
	sa->policy = sa->table_policy = query_policy(query);
	if (!cli_given(query->line, &option_timeout)) {
		sa->policy.timeout = SA_TIMEOUT;
		sa->table_policy.timeout = TABLE_TIMEOUT;
	}
	sa->repeat_tables = cli_given(query->line, &option_retries);
	sa->refresh = query->link->verbs ? 0 : SA_CLIENT_REFRESH;
	sa->sm_key = cli_number(query->line, &option_sm_key);
	if (cli_given(query->line, &option_pkey_index))
		sa->pkey_index = (int)cli_number(query->line, &option_pkey_index);
}

static void link_lost(struct hw_link *link)
{
	loop_stop(link->loop);
}

static int open_port(struct query *query, bool any_link_layer)
{
	uint64_t pkey_index = cli_number(query->line, &option_pkey_index);
	struct hw_id id;

	if (query->port)
		return 0;
	/* Their errnos would be taken for ours. */
	if (hw_find(&id, cli_text(query->line, &option_ca),
		    (unsigned int)cli_number(query->line, &option_port), &query->error))
		return -ENODEV;
	if (id.link_layer != LINK_INFINIBAND && !any_link_layer)
		return query_fail(query, ENODEV, "%s/%u is %s, and this needs an InfiniBand port",
				  id.device, id.number, link_layer_name(id.link_layer));
	if (hw_link_open(&query->link, &query->loop, &id, &query->error) ||
	    hw_port_open(query->link, &query->core, &settings, &query->error))
		return -ENODEV;

	query->link->lost = link_lost;
	query->port = query->link->port;
	query->local = query->link->local;
	start_sa_client(query);
	if (pkey_index && pkey_index >= query->local->node->partition_cap)
		return query_fail(query, EINVAL,
				  "--pkey-index: the table of %s has only %u entries",
				  query->link->name, query->local->node->partition_cap);
	return 0;
}

int query_open(struct query *query)
{
	return open_port(query, false);
}

int query_open_any(struct query *query)
{
	return open_port(query, true);
}

static int run_until(struct query *query, const bool *done, const bool *or_else)
{
	for (;;) {
		if (query->link && query->link->gone)
			return query_fail(query, ENODEV, "%s has gone", query->link->name);
		if (*done || *or_else)
			return 0;
		if (loop_run(&query->loop))
			return query_fail(query, EIO, "the event loop failed");
	}
}

int query_wait(struct query *query, const bool *done)
{
	return run_until(query, done, done);
}

int query_wait_interruptibly(struct query *query, const bool *done)
{
	return run_until(query, done, &query->interrupted);
}

static void interrupt(evutil_socket_t number UNUSED, short what UNUSED, void *context)
{
	struct query *query = context;

	query->interrupted = true;
	loop_stop(&query->loop);
}

int query_catch_signals(struct query *query)
{
	static const int numbers[ARRAY_SIZE(query->signals)] = { SIGINT, SIGTERM, SIGHUP };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction old;

		if (numbers[i] == SIGHUP && !sigaction(SIGHUP, NULL, &old) &&
		    old.sa_handler == SIG_IGN)
			continue; /* as under nohup */
		query->signals[i] = evsignal_new(query->loop.base, numbers[i], interrupt, query);
		if (!query->signals[i] || evsignal_add(query->signals[i], NULL))
			return error_no_memory(&query->error);
	}
	return 0;
}

struct sleeper {
	struct timer timer;
	struct loop *loop;
	bool done;
};

static void wake(struct timer *timer)
{
	struct sleeper *sleeper = container_of(timer, struct sleeper, timer);

	sleeper->done = true;
	loop_stop(sleeper->loop);
}

int query_sleep(struct query *query, uint64_t duration)
{
	struct sleeper sleeper = { .loop = &query->loop };
	int err;

	timer_start(&query->loop.timers, &sleeper.timer, duration, wake);
	err = query_wait_interruptibly(query, &sleeper.done);
	timer_stop(&query->loop.timers, &sleeper.timer);
	return err;
}

struct waiter {
	struct transaction transaction;
	struct loop *loop;
	uint8_t *response;
	int error;
	bool done;
};

static void answered(struct transaction *transaction, int error, const struct mad *response)
{
	struct waiter *waiter = container_of(transaction, struct waiter, transaction);

	if (response)
		memcpy(waiter->response, response->data, MAD_SIZE);
	waiter->error = error;
	waiter->done = true;
	loop_stop(waiter->loop);
}

int query_exchange(struct query *query, const struct transaction *request,
		   uint8_t response[static MAD_SIZE])
{
	struct waiter waiter = { *request, &query->loop, response, 0, false };
	int err;

	waiter.transaction.done = answered;
	waiter.error = transaction_start(query->port, &waiter.transaction);
	waiter.done = waiter.error;
	err = query_wait(query, &waiter.done);
	transaction_cancel(&waiter.transaction);
	if (err)
		return err;
	if (!waiter.error || waiter.error == -ETIMEDOUT)
		return waiter.error;
	hw_port_explain_refusal(query->link, request->header.mgmt_class, waiter.error,
				&query->error);
	return waiter.error == -EHOSTUNREACH ? -ENOENT : -EIO;
}

void query_prepare_get(const struct query *query, struct transaction *request, uint16_t lid,
		       uint8_t mgmt_class, uint16_t attribute)
{
	*request = (struct transaction){
		.local = query->local,
		.peer = gsi_address(query->local, lid),
		.policy = query_policy(query),
	};
	if (cli_given(query->line, &option_pkey_index))
		request->peer.pkey_index = (uint16_t)cli_number(query->line, &option_pkey_index);
	header_init(&request->header, mgmt_class, 1, UMAD_METHOD_GET, attribute, 0);
}

json_t *query_name(const struct query *query, uint64_t node_guid)
{
	const char *name = name_map_name(&query->names, node_guid);

	return name ? json_text(name, SIZE_MAX) : NULL;
}

enum output_format query_format(const struct query *query)
{
	return cli_given(query->line, &option_json) ? OUTPUT_JSON : OUTPUT_TEXT;
}

int query_print(const struct query *query, json_t *result)
{
	output_result(query_format(query), result);
	return 0;
}

json_t *query_fields(const struct query *query, const struct layout *layout, const uint8_t *data)
{
	unsigned int style =
		cli_given(query->line, &option_show_keys) ? LAYOUT_KEYS : LAYOUT_DATA_KEYS;

	if (cli_given(query->line, &option_numeric))
		style |= LAYOUT_NUMERIC;
	return layout_json(layout, data, style);
}
