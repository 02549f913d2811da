#include "gsad/core/transaction.h"

/*
 * The kernel owns the top half of a TID, and refuses one that is still pending. So each attempt
 * has its own low bits, and an answer to any of them will do.
 */
#define ATTEMPT_BITS 4
#define ATTEMPT_MASK ((1U << ATTEMPT_BITS) - 1)
#define ID_MASK (UINT32_MAX >> ATTEMPT_BITS)

static void expire(struct timer *timer);

static uint64_t next_timeout(const struct transaction *transaction)
{
	const struct transaction_policy *policy = &transaction->policy;
	uint64_t timeout = policy->timeout;

	if (policy->max_timeout <= timeout)
		return timeout;
	for (uint32_t i = 1; i < transaction->attempt && timeout < policy->max_timeout; i++)
		timeout = MIN(2 * timeout, policy->max_timeout);
	/* Nodes that failed together must not all come back together. */
	return timeout + random_below(&transaction->port->core->random, timeout / 4);
}

static void send_attempt(struct transaction *transaction)
{
	struct port *port = transaction->port;
	enum management_qp qp = class_queue_pair(transaction->header.mgmt_class);
	struct mad *mad = port_send_buffer(port, transaction->local, qp);
	uint64_t timeout;

	transaction->attempt++;
	timeout = next_timeout(transaction);
	timer_start(port->core->timers, &transaction->timer, timeout, expire);
	if (!mad)
		return; /* as good as lost on the way */

	memcpy(mad->data, transaction->request, MAD_SIZE);
	mad->header->tid =
		htobe64(transaction->id << ATTEMPT_BITS | (transaction->attempt & ATTEMPT_MASK));
	mad->peer = transaction->peer;
	mad->timeout_ms = (uint32_t)MAX(DIV_ROUND_UP(timeout, MILLISECOND), 1);
	/* Not port_send(): the transaction already counts towards the depth. */
	port->ops->send(port, mad);
}

static void fill_window(struct port *port)
{
	struct list *waiting = &port->transactions.waiting;

	while (!list_empty(waiting) && !port->transactions.closed &&
	       port->transactions.in_flight_count < port->transactions.window) {
		struct transaction *next = list_first(waiting, struct transaction, link);

		list_remove(&next->link);
		list_append(&port->transactions.in_flight, &next->link);
		port->transactions.in_flight_count++;
		send_attempt(next);
	}
}

static void complete(struct transaction *transaction, int error, const struct mad *response)
{
	struct port *port = transaction->port;

	timer_stop(port->core->timers, &transaction->timer);
	map_remove(&port->transactions.by_id, transaction->id);
	list_remove(&transaction->link);
	port->transactions.in_flight_count -= transaction->attempt > 0;
	port->sending--;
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
		send_attempt(transaction);
		return;
	}
	transaction->port->stats.timeouts++;
	complete(transaction, -ETIMEDOUT, NULL);
}

int transaction_start(struct port *port, struct transaction *transaction)
{
	if (port->transactions.closed)
		return -ENODEV;
	if (port->sending >= port->send_depth) {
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
	transaction->timer = (struct timer){ 0 };
	port->sending++;
	list_append(&port->transactions.waiting, &transaction->link);
	fill_window(port);
	return 0;
}

void transaction_cancel(struct transaction *transaction)
{
	if (transaction_running(transaction))
		complete(transaction, -ECANCELED, NULL);
}

bool transactions_answer(struct port *port, const struct mad *response)
{
	uint32_t id = (uint32_t)be64toh(response->header->tid) >> ATTEMPT_BITS;
	struct transaction *transaction = map_get(&port->transactions.by_id, id);

	if (!transaction || !transaction->attempt || transaction->local != response->local ||
	    transaction->header.mgmt_class != response->header->mgmt_class)
		return false;
	/* After Busy, the running timer is the back-off. */
	if (!(header_status(response->header) & MAD_BUSY) || !has_attempts_left(transaction))
		complete(transaction, 0, response);
	return true;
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
