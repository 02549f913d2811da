/* Building a reply, a record at a time, and in slices if that takes long. */
#include <stdlib.h>

#include "partition.h"
#include "server.h"

/* Only the first few jobs grow past SHORT_TABLE, which bounds the memory of those in the making. */
#define ACTIVE_JOBS 4
#define SHORT_TABLE (1U << 20)

void search_visit_only(struct search *search, const struct node_port *port)
{
	search->next = port ? port_lid(port) : 0;
	search->end = port ? search->next + 1 : 0;
}

enum mad_status search_begin_by_lid(struct search *search)
{
	const struct sm_view *sm = search->sa->sm;

	/* All such records begin as this one does. */
	if (search_has(search, node_record, lid))
		search_visit_only(search, sm_port_by_lid(sm, node_record_lid(search->wanted)));
	else
		search->end = sm->top_lid + 1U;
	return MAD_OK;
}

bool search_sees(const struct search *search, const struct node_port *port)
{
	return ports_share_partition(search->requester, port);
}

bool search_selects_port(const struct search *search, const struct node_port *end_port,
			 const struct node_port *port, unsigned int component)
{
	const struct field *number = &search->type->layout->fields[component];

	if (node_is_switch(port->node) && search->mask & BIT(component) &&
	    field_get(number, search->wanted) != port->number)
		return false;
	return port_end_port(port) == end_port && search_sees(search, port);
}

bool search_matches(struct search *search, const uint8_t *record)
{
	search->work++;
	return records_match(search->type->layout, search->mask & search->handler->matched,
			     search->wanted, record);
}

static bool wants_table(const struct search *search)
{
	return search->method == UMAD_SA_METHOD_GET_TABLE ||
	       search->method == UMAD_SA_METHOD_GET_MULTI;
}

static size_t record_size(const struct search *search)
{
	return search->type ? search->type->size : INFORM_INFO_SIZE;
}

void search_add(struct search *search, const uint8_t *record)
{
	size_t size = record_size(search);
	size_t offset = SA_HEADER_SIZE + search->count * size;

	if (search->status)
		return;
	if (!wants_table(search) && search->count) {
		search->status = SA_TOO_MANY;
	} else if (wants_table(search) && mad_resize(search->reply, offset + size)) {
		search->status = SA_NO_RESOURCES;
	} else {
		memcpy(search->reply->data + offset, record, size);
		search->count++;
		search->found_at = search->work;
	}
}

void search_offer(struct search *search, const uint8_t *record)
{
	if (search_matches(search, record))
		search_add(search, record);
}

enum mad_status search_finish(struct search *search, enum mad_status status)
{
	struct mad *reply = search->reply;

	if (!status && !search->count && !wants_table(search))
		status = SA_NO_RECORDS;
	if (status) {
		mad_shrink(reply);
		memcpy(reply->data + SA_HEADER_SIZE, search->wanted, SA_DATA_SIZE);
		return status;
	}
	if (wants_table(search))
		sa_set_segmented(reply->data);
	if (search->count)
		sa_header_set_stride(reply->data,
				     (uint16_t)DIV_ROUND_UP(record_size(search), SA_WORD_SIZE));
	else
		reply->length = SA_HEADER_SIZE;
	return MAD_OK;
}

static void visit(struct search *search, uint64_t position)
{
	struct node_port *port;

	search->work++;
	if (search->handler->visit) {
		search->handler->visit(search, position);
		return;
	}
	port = sm_port_by_lid(search->sa->sm, (uint16_t)position);
	if (port && port_lid(port) == position)
		search->handler->visit_port(search, port);
}

/* Returns whether the search has ended. */
static bool run_slice(struct search *search)
{
	uint64_t limit = search->work + SLICE_WORK;

	if (search->work - search->found_at > search->patience)
		search->status = SA_NO_RESOURCES;
	while (!search->status && search->next < search->end) {
		uint32_t searches = search->sa->sm->routes->searches;

		if (search->work >= limit)
			return false;
		visit(search, search->next++);
		search->work += sa_route_work(search->sa, searches);
	}
	return true;
}

static void end_job(struct search *job, enum mad_status status)
{
	struct sa *sa = job->sa;

	dispatch_reply(sa->port, job->reply, search_finish(job, status));
	list_remove(&job->link);
	sa->jobs.count--;
	free(job);
}

static void continue_job(struct search *job)
{
	if (run_slice(job))
		end_job(job, job->status);
}

static void run_jobs(struct timer *timer)
{
	struct sa *sa = container_of(timer, struct sa, jobs.timer);
	struct search *job, *least_served = NULL;
	unsigned int place = 0;

	list_for_each_safe(job, &sa->jobs.queue, link) {
		if (place++ < ACTIVE_JOBS)
			continue_job(job);
		else if (job->reply->length < SHORT_TABLE &&
			 (!least_served || job->work < least_served->work))
			least_served = job;
	}
	/* So that a search of a large subnet for one record does not wait for whole tables. */
	if (least_served)
		continue_job(least_served);
	if (sa->jobs.count)
		timer_start(sa_timers(sa), timer, 0, run_jobs);
}

/* A job holds its buffer, and others must be left to take requests and answer Busy. */
static bool has_room_for_job(const struct sa *sa)
{
	uint32_t buffers = MIN(sa->port->recv_depth, sa->port->core->pool.settings->max_buffers);

	return !sa->jobs.count || sa->jobs.count < MIN(SA_MAX_JOBS, buffers / 4);
}

/* How many jobs of @requester stand before @end in the queue. */
static unsigned int jobs_before(const struct sa *sa, const struct node_port *requester,
				const struct list *end)
{
	unsigned int count = 0;

	for (struct list *link = sa->jobs.queue.next; link != end; link = link->next)
		count += container_of(link, struct search, link)->requester == requester;
	return count;
}

/*
 * The first job, past the active ones, whose port has had more turns by then than @search's has.
 * A new job goes before that one, so that the ports take turns.
 */
static struct search *first_to_yield(const struct search *search)
{
	struct sa *sa = search->sa;
	unsigned int own = jobs_before(sa, search->requester, &sa->jobs.queue), place = 0;
	struct search *job;

	list_for_each(job, &sa->jobs.queue, link)
		if (place++ >= ACTIVE_JOBS && jobs_before(sa, job->requester, &job->link) > own)
			return job;
	return NULL;
}

/* The last job of the port that has most, if that port can spare it for @search's. */
static struct search *find_surplus(const struct search *search)
{
	struct sa *sa = search->sa;
	unsigned int most = jobs_before(sa, search->requester, &sa->jobs.queue);
	struct search *job, *surplus = NULL;

	list_for_each(job, &sa->jobs.queue, link) {
		unsigned int earlier = jobs_before(sa, job->requester, &job->link);

		if (earlier > most) {
			most = earlier;
			surplus = job;
		}
	}
	return surplus;
}

/* A requester that loses patience sends the same TID again. */
static bool is_under_way(const struct search *search)
{
	struct search *job;

	list_for_each(job, &search->sa->jobs.queue, link)
		if (job->requester == search->requester && job->handler == search->handler &&
		    job->reply->header->tid == search->reply->header->tid)
			return true;
	return false;
}

static enum mad_status start_job(const struct search *search)
{
	struct sa *sa = search->sa;
	struct search *job, *next, *surplus = NULL;

	if (is_under_way(search))
		return MAD_SILENT;
	if (!has_room_for_job(sa)) {
		surplus = find_surplus(search);
		if (!surplus)
			return MAD_BUSY;
	}
	job = malloc(sizeof(*job));
	if (!job)
		return SA_NO_RESOURCES;
	*job = *search;
	job->request = NULL;
	next = first_to_yield(search);
	list_append(next ? &next->link : &sa->jobs.queue, &job->link);
	if (!sa->jobs.count++)
		timer_start(sa_timers(sa), &sa->jobs.timer, 0, run_jobs);
	if (surplus)
		end_job(surplus, MAD_BUSY);
	return MAD_DEFERRED;
}

enum mad_status search_run(struct search *search)
{
	const struct record_handler *handler = search->handler;
	enum mad_status status;

	search->patience = MAX_WORK;
	status = handler->begin ? handler->begin(search) : search_begin_by_lid(search);
	if (status)
		return status;
	return run_slice(search) ? search->status : start_job(search);
}

/* Busy makes their requesters ask the next manager. */
void jobs_clear(struct sa *sa)
{
	struct search *job;

	list_for_each_safe(job, &sa->jobs.queue, link)
		end_job(job, MAD_BUSY);
	timer_stop(sa_timers(sa), &sa->jobs.timer);
}
