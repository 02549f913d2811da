/*
 * sa_client [ADAPTER]: uses all of the SA client on a libibumad port, and prints what happens.
 * It looks up the path to the manager, joins the broadcast group, registers a service and
 * subscribes. At SIGTERM it withdraws the three and exits.
 */
#include <arpa/inet.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>

#include "gsad/hw/port.h"
#include "gsad/sa_client/client.h"

#define SERVICE_ID 0x1234
#define SERVICE_LEASE 600
#define SERVICE_DATA_OFFSET 112

struct errand {
	const char *name;
	struct sa_registration registration;
	struct sa_request withdrawal;
};

static const struct gsa_settings settings = {
	.send_depth = 256,
	.recv_depth = 256,
	.buffers_per_port = 64,
	.reserve_per_port = 8,
	.max_buffers = 256,
};
static struct errand errands[] = { { .name = "membership" },
				   { .name = "service" },
				   { .name = "subscription" } };
static struct loop loop;

static void print_path(struct sa_request *request UNUSED, const struct sa_answer *answer)
{
	if (answer->error)
		errx(1, "path: %s", sa_answer_text(answer));
	printf("path to LID %u at %u Mb/s\n", path_record_dlid(answer->records),
	       rate_code_mbps(path_record_rate(answer->records)));
	loop_stop(&loop);
}

static void print_answer(struct sa_registration *registration, const struct sa_answer *answer)
{
	printf("%s %s at LID %u\n", container_of(registration, struct errand, registration)->name,
	       answer->error ? sa_answer_text(answer) : "accepted",
	       port_info_sm_lid(registration->client->local->info));
}

static void print_report(struct sa_registration *registration UNUSED, const uint8_t *notice)
{
	char gid[INET6_ADDRSTRLEN];

	printf("trap %u from LID %u about %s\n", notice_trap_number(notice),
	       notice_issuer_lid(notice),
	       inet_ntop(AF_INET6, notice_gid_gid(notice), gid, sizeof(gid)));
}

static void print_withdrawal(struct sa_request *request, const struct sa_answer *answer)
{
	printf("%s %s\n", container_of(request, struct errand, withdrawal)->name,
	       answer->error ? sa_answer_text(answer) : "withdrawn");
	loop_stop(&loop);
}

static void interrupt(evutil_socket_t number UNUSED, short what UNUSED, void *context UNUSED)
{
	loop_stop(&loop);
}

static void run_after(int error)
{
	if (error || loop_run(&loop))
		errx(1, "%s", strerror(-error));
}

static void use_client(struct sa_client *client)
{
	static const uint8_t broadcast[GID_SIZE] = { 0xff, 0x12,	0x40, 0x1b, 0xff,
						     0xff, [12] = 0xff, 0xff, 0xff, 0xff };
	struct sa_request lookup = { .done = print_path };
	struct sa_query queries[ARRAY_SIZE(errands)];
	int error = 0;

	sa_query_path(queries, client->local, NULL, port_info_sm_lid(client->local->info));
	run_after(sa_send(client, &lookup, queries));

	sa_query_join(&queries[0], client->local, broadcast, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	sa_query_service(&queries[1], client->local, SERVICE_ID, "sa_client", SERVICE_LEASE);
	/* No two bytes of its data are alike, so that a reader's wrong offset shows. */
	for (uint8_t i = SERVICE_DATA_OFFSET; i < SERVICE_RECORD_SIZE; i++)
		queries[1].record[i] = i;
	sa_query_subscribe(&queries[2], INFORM_ANY);
	for (size_t i = 0; i < ARRAY_SIZE(errands) && !error; i++) {
		errands[i].registration.answered = print_answer;
		errands[i].registration.report = print_report;
		errands[i].withdrawal.done = print_withdrawal;
		error = sa_register(client, &errands[i].registration, &queries[i]);
	}
	run_after(error);

	for (size_t i = 0; i < ARRAY_SIZE(errands); i++)
		run_after(sa_withdraw(&errands[i].registration, &errands[i].withdrawal));
}

int main(int argc, char **argv)
{
	struct core core = { 0 };
	struct event *terminate;
	struct sa_client client;
	struct hw_link *link;
	struct error error;
	struct hw_id id;

	setlinebuf(stdout);
	core_init(&core, &loop.timers, &settings);
	if (loop_init(&loop, &error) ||
	    hw_find(&id, argc > 1 ? argv[1] : NULL, HW_ANY_PORT, &error) ||
	    hw_link_open(&link, &loop, &id, &error) || hw_port_open(link, &core, &settings, &error))
		errx(1, "%s", error.text);
	terminate = evsignal_new(loop.base, SIGTERM, interrupt, NULL);
	if (!terminate || evsignal_add(terminate, NULL))
		errx(1, "cannot catch SIGTERM");

	sa_client_init(&client, link->port, link->local);
	/* On a loaded machine, a repeated Delete would be refused. */
	client.policy.timeout = 10 * SECOND;
	use_client(&client);

	sa_client_close(&client);
	event_free(terminate);
	hw_port_close(link);
	hw_link_close(link);
	pool_destroy(&core.pool);
	loop_destroy(&loop);
	return 0;
}
