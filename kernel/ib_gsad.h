/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * ib_gsad makes a node of gsad's soft subnet an InfiniBand device of this kernel. rdmavt has the
 * verbs objects and gsad has the fabric, which leaves this driver only the moving of data.
 *
 * Nothing here waits for gsad for longer than PATIENCE, so a dead one cannot hang the kernel.
 */
#pragma once

#include <rdma/rdma_vt.h>
#include <rdma/rdmavt_qp.h>

#include "abi.h"

#define PATIENCE (2 * HZ)
#define MAX_MESSAGE_SIZE 0x80000000U
#define PSN_MASK 0xffffff

struct port {
	struct rvt_ibport rvt;
	struct ib_gsad_port state; /* gsad's last word */
	unsigned long events;	   /* yet to be raised; a bit for each enum ib_event_type */
};

/* The way to gsad. */
struct channel {
	struct list_head outbox;
	unsigned int queued;
	u64 collected; /* how many letters have ever left the outbox */
	struct list_head queries;
	wait_queue_head_t readers, writers;
	bool open;
	bool stalled; /* gsad has outlasted our patience, and has not read since */
	bool status_due;
};

struct adapter {
	struct rvt_dev_info rvt; /* first, as the core frees the whole with its ib_device */
	struct ib_gsad_identity identity;
	u32 number;
	atomic_t last_serial;
	struct work_struct arrive, leave;

	spinlock_t lock; /* for all that follows, and the description */
	enum ib_gsad_phase phase;
	int error;
	struct channel channel;
	struct port ports[IB_GSAD_MAX_PORTS];
};

enum requester_phase {
	REQUESTER_READY,
	REQUESTER_ASKING,  /* until `due`, when a try is spent */
	REQUESTER_RESTING, /* until `due`, since the responder was not ready */
	REQUESTER_CLEARED,
};

/* The sending half of an RC or UC queue pair, under its s_lock. */
struct requester {
	enum requester_phase phase;
	unsigned long due;
	u32 serial;
	u32 batch; /* how many work requests the question, or its verdict, is about */
	u16 peer, peer_port;
};

struct queue_pair {
	struct rvt_qp *qp;
	struct delayed_work work; /* runs the send queue */
	struct requester requester;
	const struct rvt_qp *serving; /* whose message is half received; under r_lock */
};

static inline struct adapter *adapter_of(struct ib_device *device)
{
	return container_of(device, struct adapter, rvt.ibdev);
}

/* NULL if the adapter has no such port. */
static inline struct port *port_at(struct adapter *adapter, u32 number)
{
	return number && number <= adapter->identity.port_count ? &adapter->ports[number - 1]
								: NULL;
}

static inline bool pkeys_match(u16 a, u16 b)
{
	const u16 full_member = 0x8000;

	return (a | b) & full_member && a & ~full_member && !((a ^ b) & ~full_member);
}

/* adapter.c. Claiming gives a reference, which adapter_release() takes back. */
struct adapter *adapter_claim(const struct ib_gsad_adapter *wanted);
int adapter_update(struct adapter *adapter, const struct ib_gsad_adapter *wanted);
void adapter_release(struct adapter *adapter);
/* Under RCU. */
struct adapter *adapter_find(u32 number);

/* channel.c. These three want the adapter's lock held. */
void channel_open(struct adapter *adapter);
void channel_close(struct adapter *adapter);
void channel_send_status(struct adapter *adapter);
void channel_init(struct channel *channel);
/* Returns the zeroed message of a new letter, or NULL. */
void *channel_draft(enum ib_gsad_type type, u32 port, size_t size);
/* Takes such a message, and may sleep. Returns false if gsad is gone, or too slow to wait for. */
bool channel_send(struct adapter *adapter, void *message);
enum ib_gsad_outcome channel_ask(struct adapter *adapter, u32 port, const struct ib_mad *request,
				 struct ib_mad *reply);
extern struct miscdevice channel_device;

/* port.c. The last two want the adapter's lock held. */
bool port_state_is_valid(const struct ib_gsad_port *state);
void port_update(struct adapter *adapter, u32 number, const struct ib_gsad_port *state);
void port_go_down(struct adapter *adapter, u32 number);
extern const struct ib_device_ops port_ops;

/* verbs.c */
int verbs_register(struct adapter *adapter);

/* queue_pair.c */
extern struct workqueue_struct *send_queues;
extern const struct rvt_driver_provided queue_pair_hooks;
/* Under RCU, which keeps it. */
struct rvt_qp *queue_pair_find(struct adapter *adapter, u32 port, u32 number);
/* Has the send queue run after @delay jiffies. */
void queue_pair_kick(struct rvt_qp *qp, unsigned long delay);
/* Ends the oldest work request. After an error the queue pair is in the error state. */
void queue_pair_complete(struct rvt_qp *qp, struct rvt_swqe *wqe, enum ib_wc_status status);
/* With r_lock held: ends the receive that rvt_get_rwqe() took. */
void queue_pair_complete_receive(struct rvt_qp *qp, struct ib_wc *wc, bool solicited);
struct ib_gsad_route queue_pair_route(struct rvt_qp *qp, const struct rdma_ah_attr *address,
				      u16 pkey_index, u32 destination);
/* A cursor over a work request's buffers, which holds no references of its own. */
struct rvt_sge_state wqe_buffers(struct rvt_swqe *wqe);

/* datagram.c */
void datagram_send(struct rvt_qp *qp, struct rvt_swqe *wqe);
int datagram_receive(struct adapter *adapter, struct ib_gsad_packet *packet, u32 length);

/* requester.c. The first returns false if the queue must wait. */
bool requester_step(struct rvt_qp *qp, struct rvt_swqe *wqe);
void requester_hear(struct adapter *adapter, const struct ib_gsad_verdict *verdict);

/* One RC or UC message that gsad has let through. */
struct delivery {
	struct rvt_qp *sender;
	struct rvt_swqe *wqe;
	struct ib_gsad_route route;
	u16 peer, peer_port;
	u8 rnr_timer; /* the responder's, if it was not ready */
};

/* responder.c. Silence gives IB_WC_RETRY_EXC_ERR, and no buffer IB_WC_RNR_RETRY_EXC_ERR. */
enum ib_wc_status responder_serve(struct delivery *delivery);
