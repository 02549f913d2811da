#include "report.h"

#include <stdlib.h>

#include "partition.h"

#define FIRST_PAUSE SECOND
#define LONGEST_PAUSE (30 * SECOND)
#define REPORTS_PER_TURN 128

/* A few tries, and then a pause. */
static const struct transaction_policy report_policy = {
	.attempts = 3,
	.timeout = 250 * MILLISECOND,
	.max_timeout = SECOND,
};

struct logged_notice {
	uint8_t notice[NOTICE_SIZE];
	const struct node_port *port; /* the one that it is about, or else NULL and */
	uint16_t pkey;		      /* its group's partition */
};

static void send_reports(struct timer *timer);

static void send_soon(struct sa *sa)
{
	if (!timer_running(&sa->reports.timer) && !list_empty(&sa->reports.ready))
		timer_start(sa_timers(sa), &sa->reports.timer, 0, send_reports);
}

static void make_ready(struct subscription *subscription)
{
	list_remove(&subscription->link);
	list_append(&subscription->sa->reports.ready, &subscription->link);
	send_soon(subscription->sa);
}

static void end_pause(struct timer *timer)
{
	make_ready(container_of(timer, struct subscription, timer));
}

static void start_pause(struct subscription *subscription)
{
	subscription->pause = MIN(MAX(2 * subscription->pause, FIRST_PAUSE), LONGEST_PAUSE);
	timer_start(sa_timers(subscription->sa), &subscription->timer, subscription->pause,
		    end_pause);
}

static void take_response(struct transaction *transaction, int error, const struct mad *response)
{
	struct subscription *subscription =
		container_of(transaction, struct subscription, transaction);

	if (error == -ENODEV || error == -ECANCELED)
		return;
	if (error || header_status(response->header) & MAD_BUSY) {
		start_pause(subscription);
		return;
	}
	subscription->pause = 0;
	subscription->next++;
	make_ready(subscription);
}

static void send_report(struct subscription *subscription, const uint8_t *notice)
{
	struct transaction *transaction = &subscription->transaction;
	struct sa *sa = subscription->sa;

	/* The subscriber may have been given another LID. */
	if (!port_owns_lid(subscription->subscriber, transaction->peer.lid))
		transaction->peer.lid = port_lid(subscription->subscriber);
	memcpy(transaction->request + SA_HEADER_SIZE, notice, NOTICE_SIZE);
	if (!subscription->subscriber->in_service || transaction_start(sa->port, transaction))
		start_pause(subscription);
}

static bool is_owed(const struct subscription *subscription, const struct logged_notice *logged)
{
	if (!inform_info_covers(subscription->info, logged->notice) ||
	    (trap_shows_keys(notice_trap_number(logged->notice)) && !subscription->trusted))
		return false;
	return logged->port ? ports_share_partition(subscription->subscriber, logged->port)
			    : port_in_partition(subscription->subscriber, logged->pkey);
}

/* Moves it on by one notice: past it, or to a Report of it, which gives true. */
static bool advance(struct subscription *subscription)
{
	struct sa *sa = subscription->sa;
	const struct logged_notice *logged;

	if (sa->reports.logged - subscription->next > SA_MAX_NOTICES)
		subscription->next = sa->reports.logged - SA_MAX_NOTICES;
	logged = &sa->reports.log[subscription->next % SA_MAX_NOTICES];

	if (subscription->next == sa->reports.logged) {
		list_remove(&subscription->link);
		list_append(&sa->reports.idle, &subscription->link);
	} else if (is_owed(subscription, logged)) {
		list_remove(&subscription->link);
		send_report(subscription, logged->notice);
		return true;
	} else {
		subscription->next++;
	}
	return false;
}

static void send_reports(struct timer *timer)
{
	struct sa *sa = container_of(timer, struct sa, reports.timer);
	/* Each has a buffer until it leaves, and most of those are for the port's other work. */
	uint32_t left = MIN(REPORTS_PER_TURN, sa->port->core->pool.settings->max_buffers / 4 + 1);

	for (unsigned int work = 0; left && work < SLICE_WORK && !list_empty(&sa->reports.ready);
	     work++)
		left -= advance(list_first(&sa->reports.ready, struct subscription, link));
	send_soon(sa);
}

struct subscription *subscription_create(struct sa *sa, struct node_port *subscriber,
					 const void *key, size_t size)
{
	struct subscription *subscription;

	if (!sa->reports.log)
		sa->reports.log = calloc(SA_MAX_NOTICES, sizeof(*sa->reports.log));
	if (!sa->reports.log ||
	    !sa_take_one(&sa->subscriptions_by_port, subscriber, SA_MAX_SUBSCRIPTIONS))
		return NULL;
	subscription = calloc(1, sizeof(*subscription));
	if (!subscription ||
	    slot_table_add(&sa->subscriptions, &subscription->entry, key, size, SLOT_ANY)) {
		tally_subtract(&sa->subscriptions_by_port, subscriber->guid, 1);
		free(subscription);
		return NULL;
	}
	subscription->sa = sa;
	subscription->subscriber = subscriber;
	subscription->next = sa->reports.logged;
	subscription->transaction.local = sa->sm->port;
	subscription->transaction.policy = report_policy;
	/* Or subscribers that have died would hold all the places until they timed out. */
	subscription->transaction.unmetered = true;
	subscription->transaction.done = take_response;
	header_init(&subscription->transaction.header, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
		    UMAD_METHOD_REPORT, UMAD_ATTR_NOTICE, 0);
	list_append(&sa->reports.idle, &subscription->link);
	return subscription;
}

static void stop_reporting(struct subscription *subscription)
{
	transaction_cancel(&subscription->transaction);
	timer_stop(sa_timers(subscription->sa), &subscription->timer);
	list_remove(&subscription->link);
}

void subscription_renew(struct subscription *subscription, const struct mad *reply)
{
	uint32_t program = (uint32_t)(be64toh(reply->header->tid) >> 32);
	bool replaced = program != subscription->program;

	subscription->program = program;
	subscription->transaction.peer = reply->peer;
	if (!subscription->pause)
		return;
	stop_reporting(subscription);
	subscription->pause = 0;
	/* A new program should not get the news of one that has stopped answering. */
	if (replaced)
		subscription->next = subscription->sa->reports.logged;
	make_ready(subscription);
}

void subscription_destroy(struct slot_entry *entry)
{
	struct subscription *subscription = subscription_of(entry);

	stop_reporting(subscription);
	tally_subtract(&subscription->sa->subscriptions_by_port, subscription->subscriber->guid, 1);
	slot_table_remove(&subscription->sa->subscriptions, entry);
	free(subscription);
}

void subscriptions_clear(struct sa *sa)
{
	slot_table_clear(&sa->subscriptions, subscription_destroy);
	tally_clear(&sa->subscriptions_by_port);
	timer_stop(sa_timers(sa), &sa->reports.timer);
	free(sa->reports.log);
	sa->reports.log = NULL;
}

static void log_notice(struct sa *sa, const struct logged_notice *logged)
{
	struct subscription *subscription;

	if (!sa->subscriptions.count)
		return;
	sa->reports.log[sa->reports.logged++ % SA_MAX_NOTICES] = *logged;
	list_for_each_safe(subscription, &sa->reports.idle, link)
		make_ready(subscription);
}

static void report_gid(struct sa *sa, uint16_t trap_number, const uint8_t *gid,
		       struct logged_notice logged)
{
	uint8_t issuer[GID_SIZE];

	port_gid(sa->sm->port, issuer);
	notice_set_is_generic(logged.notice, true);
	notice_set_type(logged.notice, NOTICE_SUBNET_MANAGEMENT);
	notice_set_producer(logged.notice, NOTICE_PRODUCER_MANAGER);
	notice_set_trap_number(logged.notice, trap_number);
	notice_set_issuer_lid(logged.notice, port_lid(sa->sm->port));
	notice_set_issuer_gid(logged.notice, issuer);
	notice_gid_set_gid(logged.notice, gid);
	log_notice(sa, &logged);
}

void report_port(struct sa *sa, uint16_t trap_number, const struct node_port *port)
{
	uint8_t gid[GID_SIZE];

	/* A port that has rebooted no longer knows the prefix. */
	gid_make(gid, sa_prefix(sa), port->guid);
	report_gid(sa, trap_number, gid, (struct logged_notice){ .port = port });
}

void report_group(struct sa *sa, uint16_t trap_number, const uint8_t *group)
{
	report_gid(sa, trap_number, member_record_mgid(group),
		   (struct logged_notice){ .pkey = member_record_pkey(group) });
}

void report_trap(struct sa *sa, const uint8_t trap[static SMP_DATA_SIZE])
{
	struct logged_notice logged = {
		.port = sm_port_by_lid(sa->sm, notice_issuer_lid(trap)),
	};
	uint8_t issuer[GID_SIZE];

	if (!logged.port)
		return;
	memcpy(logged.notice, trap, SMP_DATA_SIZE);
	port_gid(logged.port, issuer);
	notice_set_issuer_gid(logged.notice, issuer);
	log_notice(sa, &logged);
}
