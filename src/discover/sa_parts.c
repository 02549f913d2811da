#include "sa_parts.h"

#include <stdlib.h>

#include "gsad/routes/credit.h"
#include "gsad/util/array.h"

/* The SA also serves every connection that is being made. */
#define SA_WINDOW 4
#define MAX_HOSTS_ASKED 1024
#define MAX_PATHS_ASKED (1 << 18) /* all pairs of 512 hosts */

#define JOIN_RECEIVES (UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER | UMAD_SA_MCM_JOIN_STATE_NON_MEMBER)

struct question {
	struct sa_request request;
	struct sa_parts *parts;
	uint32_t index;
};

struct host {
	const struct fabric_port *port;
	uint32_t trees; /* that its switch sends to it */
};

struct sa_parts {
	const struct discovery_request *request;
	struct fabric *fabric;
	uint64_t *requests;
	struct timer timer;

	const struct round *round;
	uint32_t asked, count, in_flight;
	struct question questions[SA_WINDOW];
	bool given_up;
	int error;

	bool members_hidden; /* the SA has groups, and names no members */
	struct host *hosts;
	uint32_t host_count;
	struct route_survey survey;
	struct credit_loop loop;
};

/* Questions of one kind. What returns an int gives 0 or -ENOMEM. */
struct round {
	enum fabric_part part;
	int (*plan)(struct sa_parts *parts); /* sets `count` */
	void (*ask)(const struct sa_parts *parts, uint32_t index, struct sa_query *query);
	/* Also gets "no records", as an answer without any. */
	int (*take)(struct sa_parts *parts, uint32_t index, const struct sa_answer *answer);
	void (*finish)(struct sa_parts *parts); /* optional; if all were answered */
};

static int plan_one(struct sa_parts *parts)
{
	parts->count = 1;
	return 0;
}

static void ask_class(const struct sa_parts *parts UNUSED, uint32_t index UNUSED,
		      struct sa_query *query)
{
	sa_query_class(query);
}

static int add_member(struct fabric *fabric, const uint8_t *record, const struct fabric_port *port)
{
	struct fabric_member *member;

	if (member_record_mlid(record) < LID_MULTICAST_BASE || !port->lid)
		return 0;
	member = array_append(fabric->members, fabric->member_count);
	if (!member)
		return -ENOMEM;
	*member = (struct fabric_member){ member_record_mlid(record), port->lid };
	return 0;
}

static void ask_groups(const struct sa_parts *parts UNUSED, uint32_t index UNUSED,
		       struct sa_query *query)
{
	sa_query_all(query, sa_record_type_of(UMAD_SA_ATTR_MCMEMBER_REC));
}

/* Only those who have the SM_Key are told the members. */
static int take_groups(struct sa_parts *parts, uint32_t index UNUSED,
		       const struct sa_answer *answer)
{
	parts->members_hidden = answer->count && !parts->request->sa->sm_key;
	for (size_t i = 0; i < answer->count; i++) {
		const uint8_t *record = sa_answer_record(answer, i);
		uint64_t guid = gid_guid(member_record_port_gid(record));
		const struct fabric_node *node =
			guid ? fabric_node_by_guid(parts->fabric, guid) : NULL;

		if (!node || !(member_record_join_state(record) & JOIN_RECEIVES))
			continue;
		parts->members_hidden = false;
		fabric_for_each_end_port(port, node)
			if (port->guid == guid && add_member(parts->fabric, record, port))
				return -ENOMEM;
	}
	return 0;
}

static uint32_t trees_through(const struct fabric *fabric, const struct fabric_port *port)
{
	const struct fabric_node *node = fabric_node_of(fabric, port);
	uint32_t count = 0;

	for (unsigned int i = 0; i < node->mft_size; i++)
		count += fabric_multicasts(node, (uint16_t)(LID_MULTICAST_BASE + i), port->number);
	return count;
}

static int compare_hosts(const void *first, const void *second)
{
	const struct host *a = first, *b = second;

	return (int)a->trees - (int)b->trees ?: a->port->lid - b->port->lid;
}

/* But anyone is told the groups of one port. Those that the fewest trees reach come first. */
static int plan_hosts(struct sa_parts *parts)
{
	fabric_for_each_node(node, parts->fabric) {
		fabric_for_each_end_port(port, node) {
			struct host *host;

			if (!parts->members_hidden || !port->peer_port || !port->info ||
			    port->state != PORT_ACTIVE)
				continue;
			host = array_append(parts->hosts, parts->host_count);
			if (!host)
				return -ENOMEM;
			*host = (struct host){
				port, trees_through(parts->fabric, fabric_peer(parts->fabric, port))
			};
		}
	}
	if (parts->hosts)
		qsort(parts->hosts, parts->host_count, sizeof(*parts->hosts), compare_hosts);
	parts->count = MIN(parts->host_count, MAX_HOSTS_ASKED);
	return 0;
}

static void ask_host(const struct sa_parts *parts, uint32_t index, struct sa_query *query)
{
	const struct fabric_port *port = parts->hosts[index].port;
	uint8_t gid[GID_SIZE];

	gid_make(gid, port_info_gid_prefix(port->info), port->guid);
	sa_query_all(query, sa_record_type_of(UMAD_SA_ATTR_MCMEMBER_REC));
	sa_query_set(query, member_record, port_gid, gid);
	sa_query_set(query, member_record, join_state, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
}

static int take_host(struct sa_parts *parts, uint32_t index, const struct sa_answer *answer)
{
	for (size_t i = 0; i < answer->count; i++)
		if (add_member(parts->fabric, sa_answer_record(answer, i),
			       parts->hosts[index].port))
			return -ENOMEM;
	return 0;
}

static void finish_hosts(struct sa_parts *parts)
{
	if (parts->host_count <= MAX_HOSTS_ASKED)
		parts->fabric->have |= PART_MEMBERS;
}

static int plan_paths(struct sa_parts *parts, enum credit_evidence evidence)
{
	struct fabric *fabric = parts->fabric;
	int err;

	fabric->path_count = 0;
	err = credit_loop_questions(&parts->survey, evidence, &fabric->paths, &fabric->path_count);
	parts->count = fabric->path_count;
	return err;
}

static int plan_one_loop(struct sa_parts *parts)
{
	parts->fabric->have |= PART_PATHS;
	return route_survey_make(&parts->survey, parts->fabric, NULL)
		       ?: plan_paths(parts, EVIDENCE_OF_ONE);
}

/* SLs break that loop, so it takes those of all routes on any. Part of them would prove nothing. */
static int plan_all_loops(struct sa_parts *parts)
{
	int err = parts->fabric->path_count ? credit_loop_find(&parts->survey, &parts->loop) : 0;

	if (err || parts->loop.verdict != CREDIT_LOOP_POSSIBLE ||
	    parts->loop.routes > MAX_PATHS_ASKED)
		return err;
	return plan_paths(parts, EVIDENCE_OF_ALL);
}

static void ask_path(const struct sa_parts *parts, uint32_t index, struct sa_query *query)
{
	const struct fabric_path *path = &parts->fabric->paths[index];

	*query = (struct sa_query){ .method = UMAD_METHOD_GET, .attribute = UMAD_SA_ATTR_PATH_REC };
	sa_query_set(query, path_record, slid, path->slid);
	sa_query_set(query, path_record, dlid, path->dlid);
	sa_query_set(query, path_record, path_count, 1);
}

static int take_path(struct sa_parts *parts, uint32_t index, const struct sa_answer *answer)
{
	if (answer->count)
		parts->fabric->paths[index].sl = path_record_sl(answer->records);
	return 0;
}

/* The first shows a dead SA, before a table is waited for much longer. */
static const struct round rounds[] = {
	{ PART_MEMBERS | PART_PATHS, plan_one, ask_class, NULL, NULL },
	{ PART_PATHS, plan_one_loop, ask_path, take_path, NULL },
	{ PART_PATHS, plan_all_loops, ask_path, take_path, NULL },
	{ PART_MEMBERS, plan_one, ask_groups, take_groups, NULL },
	{ PART_MEMBERS, plan_hosts, ask_host, take_host, finish_hosts },
};

static void go_on(struct sa_parts *parts);

static void answered(struct sa_request *request, const struct sa_answer *answer)
{
	struct question *question = container_of(request, struct question, request);
	struct sa_parts *parts = question->parts;

	parts->in_flight--;
	if (answer->error && answer->status != SA_NO_RECORDS)
		parts->given_up = true;
	else if (parts->round->take && !parts->error)
		parts->error = parts->round->take(parts, question->index, answer);
	go_on(parts);
}

static void ask_next(struct sa_parts *parts, struct question *question)
{
	const struct discovery_request *request = parts->request;
	struct sa_query query;

	*question = (struct question){ .request.done = answered,
				       .parts = parts,
				       .index = parts->asked++ };
	parts->round->ask(parts, question->index, &query);
	if ((request->budget && *parts->requests >= request->budget) ||
	    sa_send(request->sa, &question->request, &query)) {
		parts->given_up = true;
		return;
	}
	parts->in_flight++;
	++*parts->requests;
}

static bool has_stopped(const struct sa_parts *parts)
{
	return parts->error || parts->given_up;
}

static void next_round(struct timer *timer)
{
	struct sa_parts *parts = container_of(timer, struct sa_parts, timer);
	const struct discovery_request *request = parts->request;

	if (parts->round && parts->round->finish && parts->round->part & request->parts &&
	    !has_stopped(parts))
		parts->round->finish(parts);
	parts->round = parts->round ? parts->round + 1 : rounds;
	if (has_stopped(parts) || parts->round == rounds + ARRAY_SIZE(rounds)) {
		request->done(request->context, parts->error);
		return;
	}
	parts->asked = parts->count = 0;
	if (parts->round->part & request->parts)
		parts->error = parts->round->plan(parts);
	go_on(parts);
}

static struct timers *timers_of(const struct sa_parts *parts)
{
	return parts->request->port->core->timers;
}

static void go_on(struct sa_parts *parts)
{
	for (size_t i = 0; i < SA_WINDOW && parts->asked < parts->count && !has_stopped(parts); i++)
		if (!parts->questions[i].request.client)
			ask_next(parts, &parts->questions[i]);
	if (!parts->in_flight)
		timer_start(timers_of(parts), &parts->timer, 0, next_round);
}

struct sa_parts *sa_parts_start(struct fabric *fabric, const struct discovery_request *request,
				uint64_t *requests)
{
	struct sa_parts *parts = calloc(1, sizeof(*parts));

	if (!parts)
		return NULL;
	parts->request = request;
	parts->fabric = fabric;
	parts->requests = requests;
	go_on(parts);
	return parts;
}

void sa_parts_stop(struct sa_parts *parts)
{
	if (!parts)
		return;
	for (size_t i = 0; i < SA_WINDOW; i++)
		sa_cancel(&parts->questions[i].request);
	timer_stop(timers_of(parts), &parts->timer);
	route_survey_free(&parts->survey);
	free(parts->loop.hops);
	free(parts->hosts);
	free(parts);
}
