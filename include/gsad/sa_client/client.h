/*
 * The SA client of one end port, hardware or soft. It asks whichever SA is at the port's SM LID,
 * and backs off on Busy or silence. Requests and registrations are embedded in their callers,
 * zeroed, with their callbacks filled in. No callback runs from inside a call here.
 *
 * Reports go to one client of a port, so those who subscribe must share it.
 */
#pragma once

#include "gsad/core/dispatch.h"
#include "gsad/core/transaction.h"
#include "gsad/sa_client/query.h"

#define SA_DEFAULT_PARTITION (-1)
#define SA_CLIENT_REFRESH (5 * SECOND)

struct sa_client {
	/* These may be changed after sa_client_init(). */
	struct transaction_policy policy;
	struct transaction_policy table_policy;
	bool repeat_tables; /* after silence too, though the SA may be working on the first copy */
	bool urgent;	    /* its requests do not wait for the port's window */
	bool takes_turns;   /* it is one of a subnet's many, which must not all register at once */
	uint64_t sm_key;    /* 0: not trusted. An SA ignores requests with a wrong key. */
	int pkey_index;	    /* or SA_DEFAULT_PARTITION */
	/* For a port that cannot see ClientReregister: how often to repeat registrations, or 0. */
	uint64_t refresh;

	struct port *port;
	struct node_port *local;
	struct port_listener listener;
	struct service reports;
	struct list requests;
	struct list registrations;
};

/* Lasts for the callback. */
struct sa_answer {
	/*
	 * 0; -EREMOTEIO if the SA refused, with a @status; -ETIMEDOUT; -EPROTO if the response
	 * makes no sense; -ENODEV if the port has closed; the reason why the request could not be
	 * sent; and for a registration, whatever sa_send() returns.
	 */
	int error;
	uint16_t status;
	size_t count; /* a table may be empty; any other success has one record */
	size_t stride;
	const uint8_t *records;
};

static inline const uint8_t *sa_answer_record(const struct sa_answer *answer, size_t index)
{
	return answer->records + index * answer->stride;
}

/* Why it failed, in words. */
const char *sa_answer_text(const struct sa_answer *answer);

struct sa_request {
	/* Called once, unless it is cancelled. The request may be freed or sent again here. */
	void (*done)(struct sa_request *request, const struct sa_answer *answer);

	struct sa_client *client; /* NULL while idle */
	struct list link;
	struct transaction transaction;
};

/*
 * A membership, service or subscription that is kept up: it is repeated until an SA answers, made
 * again after a manager change or ClientReregister, and renewed halfway through its lease.
 * A refusal is final only if no SA has ever accepted it.
 */
struct sa_registration {
	/* Optional: each outcome but a renewal that succeeds. It may be forgotten here. */
	void (*answered)(struct sa_registration *registration, const struct sa_answer *answer);
	/*
	 * For a subscription: each notice that it covers, NOTICE_SIZE long. One may come twice.
	 * This registration may be withdrawn or forgotten here, and no other.
	 */
	void (*report)(struct sa_registration *registration, const uint8_t *notice);

	struct sa_client *client; /* NULL while idle */
	bool accepted;		  /* by the manager of the moment */
	bool ever_accepted;
	uint64_t pause; /* before the next try */
	struct list link;
	struct timer timer;
	struct sa_query query;
	struct sa_request request;
};

void sa_client_init(struct sa_client *client, struct port *port, struct node_port *local);
/* Cancels all requests and forgets all registrations. Does nothing to a zeroed or closed one. */
void sa_client_close(struct sa_client *client);

/* How long to wait before work that every node finds to do at the same moment. */
uint64_t sa_client_turn(const struct sa_client *client);

/* Returns 0, -ENETUNREACH if the port knows of no manager, or an error of transaction_start(). */
int sa_send(struct sa_client *client, struct sa_request *request, const struct sa_query *query);
/* Without a callback. Does nothing to an idle one. */
void sa_cancel(struct sa_request *request);

/*
 * Takes a query from sa_query_join(), _service() or _subscribe(). Returns 0, or for a subscription
 * the transport's reason for not handing over Reports.
 */
int sa_register(struct sa_client *client, struct sa_registration *registration,
		const struct sa_query *query);

/* Stops keeping it up, and does not tell the SA. Does nothing to an idle one. */
void sa_forget(struct sa_registration *registration);

/* Forgets it, and tells the SA with @request. Returns as sa_send(), or -ENOENT if it was idle. */
int sa_withdraw(struct sa_registration *registration, struct sa_request *request);
