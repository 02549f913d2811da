#include "gsad/core/transaction.h"

#include "redirect.h"

/*
 * The kernel owns the top half of a TID, and refuses one that is still pending. So each send has
 * its own low bits, and an answer to any of them will do.
 */
#define SEND_BITS 5
#define SEND_MASK ((1U << SEND_BITS) - 1)
#define ID_MASK (UINT32_MAX >> SEND_BITS)
#define MAX_REDIRECTIONS 3

static void expire(struct timer *timer);

static uint64_t least_timeout(const struct transaction_policy *policy, uint32_t attempt)
{
	uint64_t timeout = policy->timeout;

	for (uint32_t i = 1; i < attempt && timeout < policy->max_timeout; i++)
		timeout = MIN(2 * timeout, policy->max_timeout);
	return timeout;
}

/* Nodes that failed together must not all come back together. */
static uint64_t most_jitter(const struct transaction_policy *policy, uint64_t timeout)
{
	return policy->max_timeout > policy->timeout ? timeout / 4 : 0;
}

static void start_timer(struct transaction *transaction)
{
	struct core *core = transaction->port->core;
	uint64_t timeout = least_timeout(&transaction->policy, transaction->attempt);

	timeout += random_below(&core->random, most_jitter(&transaction->policy, timeout));
	timer_start(core->timers, &transaction->timer, timeout, expire);
}

/* The kernel drops an answer that comes after its request's timeout, so each gets all of this. */
static uint32_t lifetime_left_ms(const struct transaction *transaction)
{
	const struct transaction_policy *policy = &transaction->policy;
	uint32_t attempt = transaction->attempt;
	uint64_t left = 0;

	do
		left += least_timeout(policy, attempt);
	while (attempt++ < policy->attempts);
	left = DIV_ROUND_UP(left + most_jitter(policy, left), MILLISECOND);
	return (uint32_t)MIN(MAX(left, 1), INT32_MAX);
}

static void send_request(struct transaction *transaction)
{
	struct port *port = transaction->port;
	enum management_qp qp = class_queue_pair(transaction->header.mgmt_class);
	struct mad *mad = port_send_buffer(port, transaction->local, qp);
	uint32_t send = transaction->attempt + transaction->redirections;

	transaction->awaited = mad;
	if (!mad)
		return; /* as good as lost on the way */

	memcpy(mad->data, transaction->request, MAD_SIZE);
	mad->header->tid = htobe64(transaction->id << SEND_BITS | (send & SEND_MASK));
	mad->peer = transaction->peer;
	pace_charge(transaction->pace, port_now(port));
	mad->timeout_ms = lifetime_left_ms(transaction);
	/* Not port_send(): the transaction already counts towards the depth. */
	port->ops->send(port, mad);
}

static void next_attempt(struct transaction *transaction)
{
	transaction->attempt++;
	start_timer(transaction);
	if (!transaction->patient || !transaction->awaited)
		send_request(transaction);
}

static void launch(struct transaction *transaction)
{
	struct port *port = transaction->port;

	list_remove(&transaction->link);
	list_append(&port->transactions.in_flight, &transaction->link);
	port->transactions.in_flight_count += !transaction->unmetered;
	next_attempt(transaction);
}

static void fill_window(struct port *port)
{
	struct list *waiting = &port->transactions.waiting;

	while (!list_empty(waiting) && !port->transactions.closed &&
	       port->transactions.in_flight_count < port->transactions.window)
		launch(list_first(waiting, struct transaction, link));
}

static void complete(struct transaction *transaction, int error, const struct mad *response)
{
	struct port *port = transaction->port;

	timer_stop(port->core->timers, &transaction->timer);
	map_remove(&port->transactions.by_id, transaction->id);
	list_remove(&transaction->link);
	port->transactions.in_flight_count -= transaction->attempt && !transaction->unmetered;
	port->sending -= !transaction->unmetered;
	transaction->port = NULL;
	fill_window(port);
	transaction->done(transaction, error, response);
}

static bool has_attempts_left(const struct transaction *transaction)
{
	return transaction->attempt < transaction->policy.attempts;
}

static void expire(struct timer *timer)
{
	struct transaction *transaction = container_of(timer, struct transaction, timer);

	if (has_attempts_left(transaction)) {
		uint64_t delay = pace_delay(transaction->pace, port_now(transaction->port));

		if (delay)
			timer_start(transaction->port->core->timers, timer, delay, expire);
		else
			next_attempt(transaction);
		return;
	}
	transaction->port->stats.timeouts++;
	complete(transaction, -ETIMEDOUT, NULL);
}

int transaction_start(struct port *port, struct transaction *transaction)
{
	if (port->transactions.closed)
		return -ENODEV;
	if (port->sending >= port->send_depth && !transaction->unmetered) {
		port->stats.drops[DROP_SEND_QUEUE_FULL]++;
		return -EBUSY;
	}
	do
		transaction->id = ++port->transactions.last_id & ID_MASK;
	while (map_get(&port->transactions.by_id, transaction->id));
	if (map_put(&port->transactions.by_id, transaction->id, transaction))
		return -ENOMEM;

	transaction->port = port;
	transaction->attempt = 0;
	transaction->redirections = 0;
	transaction->awaited = false;
	transaction->timer = (struct timer){ 0 };
	port->sending += !transaction->unmetered;
	list_append(&port->transactions.waiting, &transaction->link);
	if (transaction->urgent || transaction->unmetered)
		launch(transaction);
	fill_window(port);
	return 0;
}

void transaction_cancel(struct transaction *transaction)
{
	if (transaction_running(transaction))
		complete(transaction, -ECANCELED, NULL);
}

void transaction_readdress(struct transaction *transaction, const struct mad_address *peer)
{
	transaction->peer = *peer;
	transaction->awaited = false;
}

static struct transaction *transaction_of(struct port *port, const struct mad *mad)
{
	uint32_t id = (uint32_t)be64toh(mad->header->tid) >> SEND_BITS;
	struct transaction *transaction = map_get(&port->transactions.by_id, id);

	if (!transaction || !transaction->attempt || transaction->local != mad->local ||
	    transaction->header.mgmt_class != mad->header->mgmt_class)
		return NULL;
	return transaction;
}

bool transactions_answer(struct port *port, const struct mad *response)
{
	struct transaction *transaction = transaction_of(port, response);

	if (!transaction)
		return false;
	if (header_status(response->header) & MAD_BUSY && has_attempts_left(transaction)) {
		transaction->awaited = false; /* the running timer is the back-off */
	} else if (transaction->redirections < MAX_REDIRECTIONS &&
		   redirect_follow(port, response, &transaction->peer)) {
		transaction->redirections++;
		start_timer(transaction);
		send_request(transaction);
	} else {
		complete(transaction, 0, response);
	}
	return true;
}

static void end_refused(struct timer *timer)
{
	struct transaction *transaction = container_of(timer, struct transaction, timer);

	complete(transaction, transaction->refusal, NULL);
}

void transactions_refuse(struct port *port, const struct mad *request, int error)
{
	struct transaction *transaction = transaction_of(port, request);

	if (!transaction || method_is_response(request->header->method))
		return;
	transaction->awaited = false;
	transaction->refusal = error;
	if (error != -ENOMEM && error != -EAGAIN && error != -EINTR)
		timer_start(port->core->timers, &transaction->timer, 0, end_refused);
}

static void abort_all(struct list *transactions)
{
	while (!list_empty(transactions))
		complete(list_first(transactions, struct transaction, link), -ENODEV, NULL);
}

void transactions_close(struct port *port)
{
	port->transactions.closed = true;
	abort_all(&port->transactions.in_flight);
	abort_all(&port->transactions.waiting);
	map_clear(&port->transactions.by_id);
}
