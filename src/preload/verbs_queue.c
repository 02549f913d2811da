/*
 * A soft adapter carries no data, so it has no queue pairs. What programs make before their first
 * one can be made, so that they fail where the reason is. libibverbs' own calls cannot serve here:
 * they would look for a provider behind the context.
 */
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "verbs.h"

static void *refuse(const struct ibv_context *context, const char *what)
{
	char text[sizeof(struct error)];

	snprintf(text, sizeof(text),
		 "cannot make %s on %s: a soft adapter carries management datagrams only; "
		 "`gsactl kernel add` makes one that carries data",
		 what, context->device->name);
	complain(text);
	errno = EOPNOTSUPP;
	return NULL;
}

/* NOLINTBEGIN(readability-non-const-parameter): libibverbs' header has the types */
struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr UNUSED)
{
	return refuse(pd->context, "a queue pair");
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context,
				   struct ibv_qp_init_attr_ex *attr UNUSED)
{
	return refuse(context, "a queue pair");
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *srq_init_attr UNUSED)
{
	return refuse(pd->context, "a shared receive queue");
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr UNUSED)
{
	return refuse(pd->context, "an address handle");
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset UNUSED, size_t length UNUSED,
				 uint64_t iova UNUSED, int fd UNUSED, int access UNUSED)
{
	return refuse(pd->context, "a region of another device's memory");
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags UNUSED, struct ibv_pd *pd UNUSED, void *addr UNUSED,
		 size_t length UNUSED, int access UNUSED)
{
	refuse(mr->context, "a change to a memory region");
	return IBV_REREG_MR_ERR_INPUT;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));

	if (pd)
		pd->context = context;
	return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	free(pd);
	return 0;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova UNUSED,
				unsigned int access UNUSED)
{
	struct ibv_mr *mr = malloc(sizeof(*mr));

	if (mr)
		*mr = (struct ibv_mr){ pd->context, pd, .addr = addr, .length = length };
	return mr;
}

struct ibv_mr *(ibv_reg_mr_iova)(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				 int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	free(mr);
	return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *channel = malloc(sizeof(*channel));

	if (!channel)
		return NULL;
	*channel = (struct ibv_comp_channel){ .context = context, .fd = eventfd(0, EFD_CLOEXEC) };
	if (channel->fd >= 0)
		return channel;
	free(channel);
	return NULL;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	close(channel->fd);
	free(channel);
	return 0;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector UNUSED)
{
	struct ibv_cq *cq = malloc(sizeof(*cq));

	if (cq)
		*cq = (struct ibv_cq){
			.context = context,
			.channel = channel,
			.cq_context = cq_context,
			.cqe = cqe,
			.mutex = PTHREAD_MUTEX_INITIALIZER,
			.cond = PTHREAD_COND_INITIALIZER,
		};
	return cq;
}

int ibv_resize_cq(struct ibv_cq *cq, int cqe)
{
	cq->cqe = cqe;
	return 0;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	free(cq);
	return 0;
}

/* Without queue pairs, nothing ever completes. */
static int poll_cq(struct ibv_cq *cq UNUSED, int count UNUSED, struct ibv_wc *completions UNUSED)
{
	return 0;
}

static int req_notify_cq(struct ibv_cq *cq UNUSED, int solicited_only UNUSED)
{
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */

void verbs_offer_queues(struct verbs_context *verbs)
{
	verbs->create_qp_ex = create_qp_ex;
	verbs->context.ops.poll_cq = poll_cq;
	verbs->context.ops.req_notify_cq = req_notify_cq;
}
