/*
 * The memory that one descriptor shares with gsad: a queue of requests and a queue of
 * deliveries, with one writer and one reader each. A program may write anything here at any
 * time, so gsad keeps its own copy of what it publishes and copies a slot before it checks it.
 *
 * The descriptor is a stream socket that carries only wake-ups:
 *  - The program writes a byte after a request if gsad has gone to sleep.
 *  - gsad writes a byte when it sets RING_SIGNALLED, and the program reads one when it clears
 *    it. So the descriptor is readable exactly while a message waits.
 *  - A program in umad_recv() sets RING_SPINNING while it spins on the ring. It will take the next
 *    message before it returns, so for one alone gsad sets RING_HANDED and writes no byte. The
 *    program clears that. If it has died instead, gsad turns it into RING_SIGNALLED a little later.
 *  - gsad always leaves one byte unread. That turns its exit into POLLERR for the program.
 *
 * Linux refuses a bad send at once. To do the same without a round trip per MAD, gsad publishes
 * enough for the program to prove that a plain send is good. Any other send asks for an answer.
 */
#pragma once

#include <stdalign.h>
#include <stdatomic.h>

#include "gsad/wire/mad.h"

#define RING_SLOTS 256
#define RING_TID_BUCKETS 4096
#define RING_CACHE_LINE 64

/* Linux reads an RMPP header from every message that a program sends. */
#define SEND_MIN_LENGTH (MAD_HEADER_SIZE + sizeof(struct umad_rmpp_hdr))

/* Flags in delivery_state, above the count of slots written. */
#define RING_SIGNALLED (UINT64_C(1) << 32)
#define RING_BACKLOG (UINT64_C(1) << 33) /* gsad has more, which did not fit */
#define RING_SPINNING (UINT64_C(1) << 34)
#define RING_HANDED (UINT64_C(1) << 35)

enum slot_kind {
	SLOT_MESSAGE = 1, /* a delivery, or a send that needs no answer */
	SLOT_CHECKED_SEND,
	SLOT_REGISTER, /* the data is a struct umad_reg_attr; the answer is the agent */
	SLOT_UNREGISTER,
	SLOT_CONTINUATION, /* the next data of a message that is longer than a slot */
};

struct slot_header {
	uint16_t kind;
	uint16_t status; /* of a delivery: 0 or ETIMEDOUT */
	uint32_t agent;
	uint32_t timeout_ms;
	uint32_t retries;
	uint32_t length; /* of the whole message */
	ib_mad_addr_t address;
};

struct ring_slot {
	struct slot_header header;
	union {
		uint8_t data[MAD_SIZE];
		struct umad_hdr mad;
		struct umad_smp smp;
		struct umad_reg_attr registration;
	};
};

/* Counts run freely and wrap. Members share a cache line if they change together. */
struct ring { /* NOLINT(clang-analyzer-optin.performance.Padding) */
	/* gsad writes these, and seldom. */
	_Atomic uint32_t send_depth;
	uint32_t port;		 /* its number: 0 on a switch */
	_Atomic uint32_t agents; /* a bit for each registered agent */
	_Atomic bool closed;
	_Atomic int daemon_processor; /* see spin.h */

	/* The program writes these. */
	_Atomic int program_processor; /* seldom */
	alignas(RING_CACHE_LINE) _Atomic uint32_t requests_written;
	alignas(RING_CACHE_LINE) _Atomic uint32_t deliveries_read;

	/* gsad writes these. */
	alignas(RING_CACHE_LINE) _Atomic uint32_t requests_read;
	_Atomic uint32_t sends_settled; /* how many sends with a timeout are over */
	_Atomic int32_t answer;		/* to the last request that has one */

	/* Both write these. */
	alignas(RING_CACHE_LINE) _Atomic uint64_t delivery_state;
	alignas(RING_CACHE_LINE) _Atomic bool daemon_asleep;
	_Atomic uint32_t program_waiting; /* a futex, woken after gsad's next turn */

	/* The sends with a timeout, by TID: those that the program has made, and gsad has ended. */
	alignas(RING_CACHE_LINE) uint16_t tids_sent[RING_TID_BUCKETS];
	_Atomic uint16_t tids_settled[RING_TID_BUCKETS];

	struct ring_slot requests[RING_SLOTS];
	struct ring_slot deliveries[RING_SLOTS];
};

/* For @size up to MAD_SIZE. The usual, constant size makes for a much quicker copy. */
static inline void slot_copy(uint8_t *to, const uint8_t *from, size_t size)
{
	if (size == MAD_SIZE)
		memcpy(to, from, MAD_SIZE);
	else
		memcpy(to, from, size);
}

/* Consecutive TIDs get neighbouring buckets. The top half is left out, as gsad overwrites it. */
static inline uint32_t ring_tid_bucket(const struct umad_hdr *mad)
{
	uint32_t tid = (uint32_t)be64toh(mad->tid);

	tid += tid / RING_TID_BUCKETS * UINT32_C(0x9e3779b1) >> 20;
	return tid % RING_TID_BUCKETS;
}
