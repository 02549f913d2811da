/* The client's standing registrations, and the Reports that its subscriptions bring. */
#include "registration.h"

#include <errno.h>

#define FIRST_PAUSE SECOND
#define LONGEST_PAUSE (60 * SECOND)
/* Merges a burst of events. */
#define REPEAT_SPREAD (100 * MILLISECOND)

static void submit(struct timer *timer);

static bool is_subscription(const struct sa_query *query)
{
	return query->attribute == UMAD_ATTR_INFORM_INFO;
}

static void submit_in(struct sa_registration *registration, uint64_t delay, uint64_t spread)
{
	struct core *core = registration->client->port->core;

	timer_start(core->timers, &registration->timer, delay + random_below(&core->random, spread),
		    submit);
}

static uint64_t turn_of(const struct sa_client *client)
{
	return client->takes_turns ? sa_client_turn(client) : 0;
}

static uint64_t renewal_delay(const struct sa_registration *registration)
{
	const struct sa_query *query = &registration->query;
	uint64_t refresh = registration->client->refresh ?: TIME_NEVER;
	uint32_t lease = service_record_lease(query->record);

	if (query->attribute != UMAD_SA_ATTR_SERVICE_REC || !lease ||
	    lease == SERVICE_LEASE_FOREVER)
		return refresh;
	return MIN(lease * SECOND / 2, refresh);
}

static void accept_record(struct sa_registration *registration, const uint8_t *record)
{
	struct sa_query *query = &registration->query;
	uint64_t delay = renewal_delay(registration);

	registration->ever_accepted = true;
	registration->pause = FIRST_PAUSE;
	if (query->attribute == UMAD_SA_ATTR_MCMEMBER_REC)
		member_record_set_mgid(query->record, member_record_mgid(record));
	if (delay != TIME_NEVER)
		submit_in(registration, delay, 0);
}

/*
 * A new manager may refuse what the last one took only because others have yet to register again,
 * as a group's creator must. Any other refusal stands until the port or its manager changes.
 */
static bool may_pass(const struct sa_registration *registration, const struct sa_answer *answer)
{
	if (answer->error == -EREMOTEIO)
		return registration->ever_accepted || answer->status & MAD_BUSY ||
		       answer->status == SA_NO_RESOURCES;
	return answer->error != -ENODEV;
}

static void take_answer(struct sa_request *request, const struct sa_answer *answer)
{
	struct sa_registration *registration =
		container_of(request, struct sa_registration, request);
	bool renewed = registration->accepted && !answer->error;

	registration->accepted = !answer->error;
	if (registration->accepted) {
		accept_record(registration, answer->records);
	} else if (may_pass(registration, answer)) {
		submit_in(registration, registration->pause, registration->pause / 2);
		registration->pause = MIN(2 * registration->pause, LONGEST_PAUSE);
	}
	if (registration->answered && !renewed)
		registration->answered(registration, answer);
}

/* The subnet's prefix may have changed since the query was made, or not have been set yet. */
static void refresh_gid(struct sa_query *query, const struct node_port *local)
{
	uint8_t gid[GID_SIZE];

	port_gid(local, gid);
	if (query->attribute == UMAD_SA_ATTR_MCMEMBER_REC &&
	    gid_guid(member_record_port_gid(query->record)) == gid_guid(gid))
		member_record_set_port_gid(query->record, gid);
	if (query->attribute == UMAD_SA_ATTR_SERVICE_REC &&
	    gid_guid(service_record_gid(query->record)) == gid_guid(gid))
		service_record_set_gid(query->record, gid);
}

static void submit(struct timer *timer)
{
	struct sa_registration *registration = container_of(timer, struct sa_registration, timer);
	struct sa_answer failure = { 0 };

	refresh_gid(&registration->query, registration->client->local);
	failure.error = sa_send(registration->client, &registration->request, &registration->query);
	if (failure.error)
		take_answer(&registration->request, &failure);
}

void registrations_repeat(struct sa_client *client)
{
	struct sa_registration *registration;

	list_for_each(registration, &client->registrations, link) {
		sa_cancel(&registration->request);
		registration->accepted = false;
		registration->pause = FIRST_PAUSE;
		submit_in(registration, turn_of(client), REPEAT_SPREAD);
	}
}

static enum mad_status serve_report(const struct exchange *exchange)
{
	struct sa_client *client = container_of(exchange->service, struct sa_client, reports);
	const struct mad *request = exchange->request;
	const uint8_t *notice = request->data + SA_HEADER_SIZE;
	struct sa_registration *registration;

	if (mad_attribute(request) != UMAD_ATTR_NOTICE)
		return MAD_BAD_ATTRIBUTE;
	/* Any host could otherwise declare any other gone. */
	if (request->peer.lid != port_info_sm_lid(client->local->info))
		return SA_DENIED;

	memcpy(exchange->reply->data + SA_HEADER_SIZE, notice, NOTICE_SIZE);
	list_for_each_safe(registration, &client->registrations, link)
		if (is_subscription(&registration->query) && registration->report &&
		    inform_info_covers(registration->query.record, notice))
			registration->report(registration, notice);
	return MAD_OK;
}

static const struct mad_class report_class = {
	.name = "sa-reports",
	.id = UMAD_CLASS_SUBN_ADM,
	.version = UMAD_SA_CLASS_VERSION,
	.methods = BIT(UMAD_METHOD_REPORT),
	.serve = serve_report,
};

int sa_register(struct sa_client *client, struct sa_registration *registration,
		const struct sa_query *query)
{
	if (is_subscription(query) && !client->reports.port) {
		int err =
			service_start(&client->reports, client->port, &report_class, client->local);

		if (err)
			return err;
	}
	sa_forget(registration);
	registration->client = client;
	registration->pause = FIRST_PAUSE;
	registration->query = *query;
	registration->request.done = take_answer;
	list_append(&client->registrations, &registration->link);
	submit_in(registration, turn_of(client), 0);
	return 0;
}

void sa_forget(struct sa_registration *registration)
{
	if (!registration->client)
		return;
	sa_cancel(&registration->request);
	timer_stop(registration->client->port->core->timers, &registration->timer);
	list_remove(&registration->link);
	registration->client = NULL;
	registration->accepted = false;
	registration->ever_accepted = false;
}

static bool is_wanted(struct sa_client *client, const struct sa_query *query)
{
	struct sa_registration *other;

	list_for_each(other, &client->registrations, link)
		if (other->query.attribute == query->attribute &&
		    !memcmp(other->query.record, query->record, SA_DATA_SIZE))
			return true;
	return false;
}

int sa_withdraw(struct sa_registration *registration, struct sa_request *request)
{
	struct sa_client *client = registration->client;
	struct sa_query query = registration->query;

	if (!client)
		return -ENOENT;
	sa_forget(registration);
	/* The SA keeps one entry for two that are alike; for the other's sake, that one stays. */
	if (!is_wanted(client, &query))
		sa_query_undo(&query);
	return sa_send(client, request, &query);
}
