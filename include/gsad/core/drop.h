/* Why a MAD went no further. The names are part of gsactl's JSON and of the metrics. */
#pragma once

#define DROP_REASONS(X)                               \
	X(NO_BUFFER, "no_buffer")                     \
	X(RECV_QUEUE_FULL, "recv_queue_full")         \
	X(SEND_QUEUE_FULL, "send_queue_full")         \
	X(SEND_FAILED, "send_failed")                 \
	X(MALFORMED, "malformed")                     \
	X(WRONG_QP, "wrong_qp")                       \
	X(UNCLAIMED, "unclaimed")                     \
	X(UNEXPECTED_RESPONSE, "unexpected_response") \
	X(BACKLOG_FULL, "backlog_full")               \
	X(RATE_LIMITED, "rate_limited")               \
	X(BAD_MKEY, "bad_mkey")                       \
	X(BAD_PKEY, "bad_pkey")                       \
	X(BAD_QKEY, "bad_qkey")                       \
	X(BAD_SM_KEY, "bad_sm_key")                   \
	X(BAD_CC_KEY, "bad_cc_key")                   \
	X(BAD_DIRECTED_ROUTE, "bad_directed_route")   \
	X(NO_ROUTE, "no_route")                       \
	X(FORWARDING_LOOP, "forwarding_loop")         \
	X(LINK_DOWN, "link_down")                     \
	X(LINK_LOSS, "link_loss")                     \
	X(LINK_FULL, "link_full")                     \
	X(NODE_MUTED, "node_muted")

enum drop_reason {
#define DROP_CONSTANT(constant, name) DROP_##constant,
	DROP_REASONS(DROP_CONSTANT) DROP_COUNT
#undef DROP_CONSTANT
};

#define NO_DROP DROP_COUNT

const char *drop_name(enum drop_reason reason);
