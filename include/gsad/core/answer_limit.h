/*
 * How much a port answers, in messages and in bytes, in all and for each sender. It keeps the
 * fabric from using up a node's processor, and from using the node to flood a third port.
 */
#pragma once

#include "gsad/core/mad.h"
#include "gsad/util/time.h"

/* One sender may have this fraction of the whole. */
#define ANSWER_SHARES 8
/* What has gone unused for this long may be used at once. */
#define ANSWER_BURST (2 * SECOND)
#define ANSWER_SENDERS 128

/* Each account is the time by which its answers so far will have been earned. */
struct answer_limit {
	uint32_t answers_per_second; /* 0 for no limit */
	uint32_t bytes_per_second;   /* likewise */
	uint64_t total;
	struct answer_account {
		uint64_t sender;
		uint64_t earned_by;
	} senders[ANSWER_SENDERS];
};

/* Whether a request may be served. If so, it is charged for an answer of one MAD. */
bool answer_limit_admit(struct answer_limit *limit, const struct mad_address *sender, uint64_t now);

/* Charges the rest of a longer answer. */
void answer_limit_charge(struct answer_limit *limit, const struct mad_address *sender,
			 size_t length, uint64_t now);
