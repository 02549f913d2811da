#include "gsad/hw/sa_port.h"

#include <arpa/inet.h>

#include "gsad/hw/claim.h"
#include "gsad/io/log.h"

/* A Report comes again if our answer is lost. */
#define REPEAT_WINDOW (2 * SECOND)
/* A minute, by default. */
#define POLLS_PER_REFRESH 6

static struct sa_port *sa_port_of(struct sa_registration *registration)
{
	return container_of(registration, struct sa_port, subscription.registration);
}

static void describe_subject(const uint8_t *notice, char *text, size_t size)
{
	uint16_t trap = notice_trap_number(notice);

	if (trap >= UMAD_SM_GID_IN_SERVICE_TRAP && trap <= UMAD_SM_MGID_DESTROYED_TRAP)
		inet_ntop(AF_INET6, notice_gid_gid(notice), text, (socklen_t)size);
	else
		snprintf(text, size, "LID %u", notice_issuer_lid(notice));
}

static void log_report(struct sa_port *sa, const uint8_t *notice)
{
	uint64_t now = port_now(sa->client.port);
	char subject[INET6_ADDRSTRLEN];

	if (now - sa->last_notice_time < REPEAT_WINDOW &&
	    memcmp(notice, sa->last_notice, NOTICE_SIZE) == 0)
		return;
	memcpy(sa->last_notice, notice, NOTICE_SIZE);
	sa->last_notice_time = now;
	describe_subject(notice, subject, sizeof(subject));
	log_notice("%s: fabric report on %s: %s (trap %u)", sa->client.port->name, subject,
		   trap_text(notice_trap_number(notice)), notice_trap_number(notice));
}

static void take_report(struct sa_registration *registration, const uint8_t *notice)
{
	struct sa_port *sa = sa_port_of(registration);

	if (sa->paths.service && notice_trap_number(notice) == UMAD_SM_GID_OUT_OF_SERVICE_TRAP)
		path_cache_forget_peer(&sa->paths.cache, notice_gid_gid(notice));
	if (sa->logs_reports)
		log_report(sa, notice);
	if (sa->listener)
		sa->listener->hear(sa->listener, notice);
}

static void subscription_answered(struct sa_registration *registration,
				  const struct sa_answer *answer)
{
	struct sa_port *sa = sa_port_of(registration);

	if (answer->error == -EREMOTEIO)
		log_warning("%s: the SA refuses to send Reports: %s", sa->client.port->name,
			    sa_answer_text(answer));
	if (!answer->error && sa->listener)
		sa->listener->subscribed(sa->listener);
}

static int32_t trap_wanted(const struct sa_port *sa, const struct config_sa *config)
{
	if (config->log_reports || sa->listener)
		return INFORM_ANY;
	return config->cache_reports && sa->paths.service ? UMAD_SM_GID_OUT_OF_SERVICE_TRAP
							  : NO_REPORTS;
}

static void configure_cache(struct sa_port *sa, const struct config_sa *config)
{
	sa->paths.cache.lifetime = MIN(config->cache_lifetime, sa->client.refresh ?: TIME_NEVER);
	path_cache_set_prefetch(&sa->paths.cache, config->prefetch ? config->prefetch_limit : 0);
}

static void subscribe(struct sa_port *sa, int32_t trap)
{
	claim_note(&sa->report_refusal, sa_subscription_set(&sa->subscription, &sa->client, trap),
		   sa->client.port, "Reports");
}

void sa_port_configure(struct sa_port *sa, struct path_service *service, const struct hw_link *link,
		       const struct config_port *config)
{
	if (!sa->client.port) {
		sa_client_init(&sa->client, link->port, link->local);
		sa->client.takes_turns = true;
		sa->subscription.registration.report = take_report;
		sa->subscription.registration.answered = subscription_answered;
	}
	sa->client.sm_key = config->sa.client_key;
	/*
	 * Polling cannot see a manager restart with the same LID, so nothing is trusted for long.
	 */
	sa->client.refresh = link->verbs ? 0 : POLLS_PER_REFRESH * config->health.interval;
	sa->logs_reports = config->sa.log_reports;

	if (config->sa.cache && !sa->paths.service)
		path_service_add(service, &sa->paths, link, &sa->client, config->sa.cache_entries);
	if (sa->paths.service)
		configure_cache(sa, &config->sa);
	subscribe(sa, trap_wanted(sa, &config->sa));
}

void sa_port_listen(struct sa_port *sa, struct report_listener *listener)
{
	sa->listener = listener;
	subscribe(sa, INFORM_ANY);
}

void sa_port_unsubscribe(struct sa_port *sa)
{
	if (sa->client.port)
		sa_subscription_set(&sa->subscription, &sa->client, NO_REPORTS);
}

void sa_port_close(struct sa_port *sa)
{
	path_service_remove(&sa->paths);
	sa_port_unsubscribe(sa);
	sa_client_close(&sa->client);
}

const char *sa_port_why_no_reports(const struct sa_port *sa)
{
	if (sa->subscription.registration.accepted)
		return NULL;
	if (sa->report_refusal)
		return claim_refusal(sa->report_refusal);
	if (sa->subscription.wanted != NO_REPORTS)
		return "no SA has accepted the subscription yet";
	return "off; set LogReports = yes in [sa]";
}
