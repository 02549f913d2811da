/*
 * Sends the waiting jobs, a few at a time. A request that is overdue gives up its place while it
 * waits on, so that dead nodes cost their timeouts side by side.
 */
#include <stdlib.h>

#include "gsad/util/array.h"
#include "steps.h"

#define NODE_WINDOW 2
/* Past this many overdue requests, new ones wait. */
#define MAX_OVERDUE 2048
/* After so many in a row, a node is asked nothing more in this phase. */
#define MAX_SILENCES 4
/*
 * For how long a first request to a node keeps its place. Later ones keep it for a whole timeout:
 * a node that has answered once is more likely busy than dead.
 */
#define FIRST_CONTACT_PATIENCE (20 * MILLISECOND)
#define FULL_QUEUE_PAUSE (10 * MILLISECOND)

struct slot {
	struct list link;
	struct discovery *discovery;
	struct job job;
	bool charged;	       /* to its node's window */
	struct timer patience; /* runs while it has its place */
	struct transaction transaction;
};

static void fill(struct discovery *discovery);

static struct timers *timers_of(const struct discovery *discovery)
{
	return discovery->request.port->core->timers;
}

static bool can_send(const struct visit *visit)
{
	return visit->next < visit->job_count && visit->in_flight < NODE_WINDOW;
}

int window_add(struct discovery *discovery, struct job job)
{
	struct visit *visit = discovery->visits[job.node];
	struct job *added = array_append(visit->jobs, visit->job_count);

	if (!added)
		return -ENOMEM;
	*added = job;
	if (can_send(visit) && list_empty(&visit->link))
		list_append(&discovery->ready, &visit->link);
	return 0;
}

/* A node that has begun goes on before others begin, which keeps the walk breadth first. */
static void discharge(struct slot *slot)
{
	struct visit *visit = slot->discovery->visits[slot->job.node];

	visit->in_flight -= slot->charged;
	slot->charged = false;
	list_remove(&visit->link);
	list_append(slot->discovery->ready.next, &visit->link);
}

static void move_slot(struct slot *slot, struct list *list)
{
	list_remove(&slot->link);
	list_append(list, &slot->link);
}

static void lose_patience(struct timer *timer)
{
	struct slot *slot = container_of(timer, struct slot, patience);

	slot->discovery->in_flight--;
	slot->discovery->overdue++;
	if (slot->job.step->flags & STEP_BEYOND)
		discharge(slot);
	fill(slot->discovery);
}

static int conclude(struct discovery *discovery, struct job job, int error,
		    const struct mad *response)
{
	struct visit *visit = discovery->visits[job.node];
	uint16_t status = response ? header_status(response->header) : 0;

	if (error == -ENODEV || error == -ENOMEM)
		return error;
	/*
	 * If the very first request cannot be sent, that is the port's fault and not the fabric's.
	 */
	if (error && error != -ETIMEDOUT && !discovery->fabric->nodes[0].port_count)
		return error;
	if (!(job.step->flags & STEP_BEYOND))
		visit->silences = response ? 0 : (uint8_t)MIN(visit->silences + 1, MAX_SILENCES);
	if (!response || status)
		return job_fail(discovery, job, response ? GAP_REFUSED : GAP_NO_ANSWER, status);
	return job.step->take(discovery, job,
			      job.step->mgmt_class ? response->data : response->smp->data);
}

static void finished(struct transaction *transaction, int error, const struct mad *response)
{
	struct slot *slot = container_of(transaction, struct slot, transaction);
	struct discovery *discovery = slot->discovery;

	if (timer_running(&slot->patience))
		discovery->in_flight--;
	else
		discovery->overdue--;
	timer_stop(timers_of(discovery), &slot->patience);
	move_slot(slot, &discovery->idle);
	discharge(slot);
	if (discovery->error)
		return;
	discovery->error = conclude(discovery, slot->job, error, response);
	fill(discovery);
}

static struct slot *idle_slot(struct discovery *discovery)
{
	if (list_empty(&discovery->idle)) {
		struct slot *slot = calloc(1, sizeof(*slot));

		if (!slot)
			return NULL;
		slot->discovery = discovery;
		list_append(&discovery->idle, &slot->link);
	}
	return list_first(&discovery->idle, struct slot, link);
}

static int send_job(struct discovery *discovery, struct visit *visit, struct job job)
{
	struct slot *slot = idle_slot(discovery);
	int err;

	if (!slot)
		return -ENOMEM;
	if (!job_prepare(discovery, job, &slot->transaction))
		return 0;
	if (visit->silences == MAX_SILENCES)
		return job_fail(discovery, job, GAP_NO_ANSWER, 0);
	if (discovery->request.budget && discovery->requests >= discovery->request.budget)
		return job_fail(discovery, job, GAP_OVER_BUDGET, 0);
	slot->job = job;
	slot->transaction.done = finished;
	err = transaction_start(discovery->request.port, &slot->transaction);
	if (err)
		return err;
	move_slot(slot, &discovery->busy);
	timer_start(timers_of(discovery), &slot->patience,
		    job.step->flags & STEP_FIRST ? FIRST_CONTACT_PATIENCE
						 : discovery->request.policy.timeout,
		    lose_patience);
	slot->charged = true;
	visit->in_flight++;
	discovery->in_flight++;
	discovery->requests++;
	return 0;
}

/* Takes one request off the node's first job. */
static void advance(struct visit *visit)
{
	struct job *job = &visit->jobs[visit->next];

	if (job->count > 1) {
		job->count--;
		if (job->step->flags & STEP_BY_PORT)
			job->port++;
		else
			job->index++;
	} else if (++visit->next == visit->job_count) {
		free(visit->jobs);
		visit->jobs = NULL;
		visit->next = visit->job_count = 0;
	}
}

static void resume(struct timer *timer)
{
	fill(container_of(timer, struct discovery, timer));
}

static void report_drained(struct timer *timer)
{
	struct discovery *discovery = container_of(timer, struct discovery, timer);

	discovery->drained(discovery);
}

static void fill(struct discovery *discovery)
{
	while (!discovery->error && !list_empty(&discovery->ready) &&
	       discovery->in_flight < discovery->size && discovery->overdue < MAX_OVERDUE) {
		struct visit *visit = list_first(&discovery->ready, struct visit, link);
		uint64_t delay;
		int err;

		if (!can_send(visit)) {
			list_remove(&visit->link);
			continue;
		}
		delay = pace_delay(discovery->request.pace, timers_now(timers_of(discovery)));
		err = delay ? -EBUSY : send_job(discovery, visit, visit->jobs[visit->next]);
		if (err == -EBUSY) {
			timer_start(timers_of(discovery), &discovery->timer,
				    delay ?: FULL_QUEUE_PAUSE, resume);
			return;
		}
		discovery->error = discovery->error ?: err;
		advance(visit);
	}
	if (discovery->error || list_empty(&discovery->busy))
		timer_start(timers_of(discovery), &discovery->timer, 0, report_drained);
}

void window_run(struct discovery *discovery)
{
	timer_start(timers_of(discovery), &discovery->timer, 0, resume);
}

void window_destroy(struct discovery *discovery)
{
	struct slot *slot;

	discovery->error = -ECANCELED;
	list_for_each_safe(slot, &discovery->busy, link)
		transaction_cancel(&slot->transaction);
	list_for_each_safe(slot, &discovery->idle, link)
		free(slot);
	timer_stop(timers_of(discovery), &discovery->timer);
}
