/* The life of one connection, as a pure function. Each state has one timer, which entry starts. */
#pragma once

#include <stdbool.h>

enum cm_state {
	CM_IDLE,

	CM_REQ_SENT,
	CM_REQ_ACKED, /* the peer has asked for more time */
	CM_REP_RECEIVED,

	CM_REQ_RECEIVED,
	CM_REP_SENT,
	CM_REP_ACKED,

	CM_ESTABLISHED,
	CM_DREQ_SENT,
	CM_TIMEWAIT, /* over, but its packets may still be on their way */

	CM_SIDR_SENT,

	CM_CLOSED,
	CM_STATE_COUNT,
};

enum cm_input {
	/* From the owner. */
	CM_DO_CONNECT,
	CM_DO_RESOLVE,
	CM_DO_ACCEPT,
	CM_DO_REJECT,
	CM_DO_ESTABLISH, /* data has overtaken the RTU */
	CM_DO_DISCONNECT,
	CM_DO_ABORT, /* end it in whatever way the state allows */

	/* From the peer. */
	CM_GOT_REQ,
	CM_GOT_MRA,
	CM_GOT_REP,
	CM_GOT_RTU,
	CM_GOT_REJ,
	CM_GOT_DREQ,
	CM_GOT_DREP,
	CM_GOT_SIDR_REP,

	/* From the timer. */
	CM_RETRY,
	CM_EXPIRY, /* no retry is left */

	CM_INPUT_COUNT,
};

enum cm_output {
	CM_SEND_NOTHING,
	CM_SEND_KEPT, /* the owner's latest message */
	CM_SEND_MRA,
	CM_SEND_REJ_TIMEOUT,
	CM_SEND_REJ_STALE,
	CM_SEND_DREQ,
	CM_SEND_DREP,
};

/* What the owner is told. */
enum cm_event {
	CM_EVENT_NONE,
	CM_EVENT_REPLIED, /* a REP awaits cm_confirm() or cm_reject() */
	CM_EVENT_ESTABLISHED,

	/* Each of the rest is the last. */
	CM_EVENT_DISCONNECTED,
	CM_EVENT_REJECTED,
	CM_EVENT_TIMED_OUT,
	CM_EVENT_ABORTED, /* it was stale, or the CM has stopped */
	CM_EVENT_RESOLVED,
};

struct cm_step {
	enum cm_state next;
	enum cm_output output;
	enum cm_event event;
};

/* An input that means nothing in @state leaves it as it is, with no output and no event. */
struct cm_step cm_step(enum cm_state state, enum cm_input input);

static inline bool cm_event_is_last(enum cm_event event)
{
	return event >= CM_EVENT_DISCONNECTED;
}
