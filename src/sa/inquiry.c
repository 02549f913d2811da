/* Building a reply, a record at a time, and in slices if that takes long. */
#include <stdlib.h>

#include "partition.h"
#include "server.h"

/* Only the first few jobs grow past SHORT_TABLE, which bounds the memory of those in the making. */
#define ACTIVE_JOBS 4
#define SHORT_TABLE (1U << 20)
/* Some seconds. It ends a search of very many paths of which few match. */
#define MAX_WORK (UINT64_C(5000) * SLICE_WORK)

void inquiry_visit_only(struct inquiry *inquiry, const struct node_port *port)
{
	inquiry->next = port ? port_lid(port) : 0;
	inquiry->end = port ? inquiry->next + 1 : 0;
}

enum mad_status inquiry_begin_by_lid(struct inquiry *inquiry)
{
	const struct fabric *fabric = inquiry->sa->fabric;

	/* All such records begin as this one does. */
	if (inquiry_has(inquiry, node_record, lid))
		inquiry_visit_only(inquiry,
				   fabric_port_by_lid(fabric, node_record_lid(inquiry->wanted)));
	else
		inquiry->end = fabric->top_lid + 1U;
	return MAD_OK;
}

bool inquiry_sees(const struct inquiry *inquiry, const struct node_port *port)
{
	return ports_share_partition(inquiry->requester, port);
}

bool inquiry_selects_port(const struct inquiry *inquiry, const struct node_port *end_port,
			  const struct node_port *port, unsigned int component)
{
	const struct field *number = &inquiry->type->layout->fields[component];

	if (node_is_switch(port->node) && inquiry->mask & BIT(component) &&
	    field_get(number, inquiry->wanted) != port->number)
		return false;
	return port_end_port(port) == end_port && inquiry_sees(inquiry, port);
}

bool inquiry_matches(struct inquiry *inquiry, const uint8_t *record)
{
	inquiry->work++;
	return records_match(inquiry->type->layout, inquiry->mask & inquiry->handler->matched,
			     inquiry->wanted, record);
}

static bool wants_table(const struct inquiry *inquiry)
{
	return inquiry->method == UMAD_SA_METHOD_GET_TABLE ||
	       inquiry->method == UMAD_SA_METHOD_GET_MULTI;
}

static size_t record_size(const struct inquiry *inquiry)
{
	return inquiry->type ? inquiry->type->size : INFORM_INFO_SIZE;
}

void inquiry_add(struct inquiry *inquiry, const uint8_t *record)
{
	size_t size = record_size(inquiry);
	size_t offset = SA_HEADER_SIZE + inquiry->count * size;

	if (inquiry->status)
		return;
	if (!wants_table(inquiry) && inquiry->count) {
		inquiry->status = SA_TOO_MANY;
	} else if (wants_table(inquiry) && mad_resize(inquiry->reply, offset + size)) {
		inquiry->status = SA_NO_RESOURCES;
	} else {
		memcpy(inquiry->reply->data + offset, record, size);
		inquiry->count++;
	}
}

void inquiry_offer(struct inquiry *inquiry, const uint8_t *record)
{
	if (inquiry_matches(inquiry, record))
		inquiry_add(inquiry, record);
}

enum mad_status inquiry_finish(struct inquiry *inquiry, enum mad_status status)
{
	struct mad *reply = inquiry->reply;

	if (!status && !inquiry->count && !wants_table(inquiry))
		status = SA_NO_RECORDS;
	if (status) {
		mad_shrink(reply);
		memcpy(reply->data + SA_HEADER_SIZE, inquiry->wanted, SA_DATA_SIZE);
		return status;
	}
	if (wants_table(inquiry))
		sa_set_segmented(reply->data);
	if (inquiry->count)
		sa_header_set_stride(reply->data,
				     (uint16_t)DIV_ROUND_UP(record_size(inquiry), SA_WORD_SIZE));
	else
		reply->length = SA_HEADER_SIZE;
	return MAD_OK;
}

static void visit(struct inquiry *inquiry, uint64_t position)
{
	struct node_port *port;

	inquiry->work++;
	if (inquiry->handler->visit) {
		inquiry->handler->visit(inquiry, position);
		return;
	}
	port = fabric_port_by_lid(inquiry->sa->fabric, (uint16_t)position);
	if (port && port_lid(port) == position)
		inquiry->handler->visit_port(inquiry, port);
}

/* Returns whether the search has ended. */
static bool run_slice(struct inquiry *inquiry)
{
	uint64_t limit = inquiry->work + SLICE_WORK;

	if (inquiry->work > MAX_WORK)
		inquiry->status = SA_NO_RESOURCES;
	while (!inquiry->status && inquiry->next < inquiry->end) {
		uint32_t searches = inquiry->sa->fabric->plan->searches;

		if (inquiry->work >= limit)
			return false;
		visit(inquiry, inquiry->next++);
		inquiry->work += sa_route_work(inquiry->sa, searches);
	}
	return true;
}

static void end_job(struct inquiry *job, enum mad_status status)
{
	struct sa *sa = job->sa;

	dispatch_reply(sa->port, job->reply, inquiry_finish(job, status));
	list_remove(&job->link);
	sa->jobs.count--;
	free(job);
}

static void continue_job(struct inquiry *job)
{
	if (run_slice(job))
		end_job(job, job->status);
}

static void run_jobs(struct timer *timer)
{
	struct sa *sa = container_of(timer, struct sa, jobs.timer);
	struct inquiry *job, *least_served = NULL;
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

/* A requester that loses patience sends the same TID again. */
static bool is_under_way(const struct inquiry *inquiry)
{
	struct inquiry *job;

	list_for_each(job, &inquiry->sa->jobs.queue, link)
		if (job->requester == inquiry->requester && job->handler == inquiry->handler &&
		    job->reply->header->tid == inquiry->reply->header->tid)
			return true;
	return false;
}

static enum mad_status start_job(const struct inquiry *inquiry)
{
	struct sa *sa = inquiry->sa;
	struct inquiry *job;

	if (is_under_way(inquiry))
		return MAD_SILENT;
	if (!has_room_for_job(sa))
		return MAD_BUSY;
	job = malloc(sizeof(*job));
	if (!job)
		return SA_NO_RESOURCES;
	*job = *inquiry;
	job->request = NULL;
	list_append(&sa->jobs.queue, &job->link);
	if (!sa->jobs.count++)
		timer_start(sa_timers(sa), &sa->jobs.timer, 0, run_jobs);
	return MAD_DEFERRED;
}

enum mad_status inquiry_search(struct inquiry *inquiry)
{
	const struct record_handler *handler = inquiry->handler;
	enum mad_status status =
		handler->begin ? handler->begin(inquiry) : inquiry_begin_by_lid(inquiry);

	if (status)
		return status;
	return run_slice(inquiry) ? inquiry->status : start_job(inquiry);
}

/* Busy makes their requesters ask the next manager. */
void jobs_clear(struct sa *sa)
{
	struct inquiry *job;

	list_for_each_safe(job, &sa->jobs.queue, link)
		end_job(job, MAD_BUSY);
	timer_stop(sa_timers(sa), &sa->jobs.timer);
}
