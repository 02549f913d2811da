/*
 * A request that is repeated until it is answered. A transaction is embedded in its caller, who
 * fills in the first group of members and starts it. Once started, it completes exactly once,
 * and never from inside transaction_start().
 */
#pragma once

#include "gsad/core/pace.h"
#include "gsad/core/port.h"

struct transaction_policy {
	uint32_t attempts;
	uint64_t timeout;     /* of the first attempt */
	uint64_t max_timeout; /* if larger, the timeout doubles up to here, with jitter */
};

struct transaction {
	struct node_port *local;
	struct mad_address peer;
	struct transaction_policy policy;
	struct pace *pace; /* optional: is charged, and repeats wait for it; the first does not */
	bool patient;	   /* only Busy makes it send again; after silence it just waits on */
	bool urgent;	   /* does not wait for the port's window */
	bool unmetered; /* counts towards neither the window nor SendQDepth: the caller bounds these
			 */
	union {
		uint8_t request[MAD_SIZE]; /* all but the TID */
		struct umad_hdr header;
		struct umad_smp smp;
	};
	/*
	 * @error is 0 with a @response of any status, which lasts for the call. Busy counts as no
	 * answer until the last attempt, and a redirection is followed, which changes @peer.
	 * Otherwise it is -ETIMEDOUT, -ECANCELED, -ENODEV when the port closes, or the reason why
	 * the request could not be sent. The transaction may be freed or started again here.
	 */
	void (*done)(struct transaction *transaction, int error, const struct mad *response);

	struct port *port; /* NULL while idle */
	struct list link;
	struct timer timer;
	uint32_t id;
	uint32_t attempt; /* 0 while it waits for the window */
	uint8_t redirections;
	bool awaited; /* @peer has the request, for all that we know */
	int refusal;
};

/* Returns 0, -EBUSY past SendQDepth, -ENODEV on a closing port, or -ENOMEM. */
int transaction_start(struct port *port, struct transaction *transaction);

/* Completes it with -ECANCELED, at once. Does nothing to an idle one. */
void transaction_cancel(struct transaction *transaction);

/* Sends what is left of its attempts to another peer. */
void transaction_readdress(struct transaction *transaction, const struct mad_address *peer);

static inline bool transaction_running(const struct transaction *transaction)
{
	return transaction->port;
}

/* For the dispatcher: false if no transaction waits for @response. */
bool transactions_answer(struct port *port, const struct mad *response);

/* For transports: @request cannot be sent. Unless @error may pass, its transaction ends soon. */
void transactions_refuse(struct port *port, const struct mad *request, int error);

/* Completes all with -ENODEV, and refuses new ones. */
void transactions_close(struct port *port);
