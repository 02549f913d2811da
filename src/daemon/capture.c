/* The daemon's side of `gsactl capture` and `gsactl trace`: MADs become frames, sent in batches. */
#include <stdlib.h>

#include "capture_filter.h"
#include "gsad/control/frame.h"
#include "gsad/io/clock.h"
#include "gsad/node/tables.h"
#include "gsad/wire/segments.h"
#include "parts.h"

#define BATCH_FRAMES 128
#define BATCH_TIME (10 * MILLISECOND)

struct capture {
	struct daemon *daemon;
	struct call *call;
	struct port_tap tap;
	struct capture_filter filter;
	bool keys;     /* are shown */
	bool segments; /* all of a message's, and not just the first */

	uint64_t captured, lost, lost_since_frame;
	struct timer batch_timer;
	size_t count;
	uint8_t batch[BATCH_FRAMES][FRAME_SIZE];
};

static void lose(struct capture *capture, uint64_t frames)
{
	capture->lost += frames;
	capture->lost_since_frame += frames;
}

static void send_batch(struct timer *timer)
{
	struct capture *capture = container_of(timer, struct capture, batch_timer);

	timer_stop(&capture->daemon->loop.timers, timer);
	if (call_send_bytes(capture->call, json_pack("{s:i}", "frame_size", FRAME_SIZE),
			    capture->batch, capture->count * FRAME_SIZE))
		lose(capture, capture->count);
	else
		capture->captured += capture->count;
	capture->count = 0;
}

static void add_frame(struct capture *capture, const uint8_t head[static FRAME_PACKET_OFFSET],
		      const struct packet_route *route, const uint8_t mad[static MAD_SIZE])
{
	uint8_t *frame = capture->batch[capture->count++];

	memcpy(frame, head, FRAME_PACKET_OFFSET);
	frame_set_packet_size(frame,
			      (uint16_t)packet_build(frame + FRAME_PACKET_OFFSET, route, mad));
	frame_set_lost_before(frame, capture->lost_since_frame);
	capture->lost_since_frame = 0;
	if (capture->count == BATCH_FRAMES)
		send_batch(&capture->batch_timer);
	else if (capture->count == 1)
		timer_start(&capture->daemon->loop.timers, &capture->batch_timer, BATCH_TIME,
			    send_batch);
}

/* A hardware port's MAD has no headers left, so they are made up again from its address. */
static struct packet_route route_of(const struct mad *mad, bool inbound)
{
	const struct mad_address *peer = &mad->peer;
	uint16_t lid = port_lid(mad->local) | peer->path_bits;
	enum management_qp qp = class_queue_pair(mad->header->mgmt_class);
	struct packet_route route = {
		.slid = inbound ? peer->lid : lid,
		.dlid = inbound ? lid : peer->lid,
		.sl = peer->sl,
		.pkey = qp == QP_SMI ? PKEY_DEFAULT : port_pkey(mad->local, peer->pkey_index),
		.qkey = qp == QP_SMI ? 0 : peer->qkey ?: UMAD_QKEY,
		.source_qp = inbound ? peer->qp : qp,
		.destination_qp = inbound ? qp : peer->qp,
		.global = peer->global,
		.hop_limit = peer->hop_limit,
		.traffic_class = peer->traffic_class,
		.flow_label = peer->flow_label,
	};

	if (mad->transit.source) {
		route.slid = mad->transit.slid;
		route.dlid = mad->transit.dlid;
		route.pkey = mad->transit.pkey;
	}
	if (peer->global) {
		port_gid(mad->local, inbound ? route.dgid : route.sgid);
		memcpy(inbound ? route.sgid : route.dgid, peer->gid, GID_SIZE);
	}
	return route;
}

/* The default keys are no secret. */
static void mask_route(struct packet_route *route)
{
	if ((route->pkey & PKEY_BASE_MASK) != PKEY_BASE_MASK)
		route->pkey = 0;
	if (route->qkey != UMAD_QKEY)
		route->qkey = 0;
}

static void write_head(uint8_t head[static FRAME_PACKET_OFFSET], const struct capture *capture,
		       const struct port *port, const struct mad *mad, const char *why)
{
	char name[FRAME_NAME_SIZE] = "", reason[FRAME_REASON_SIZE] = "";

	if (capture->filter.soft)
		memcpy(name, mad->local->node->description, NODE_DESCRIPTION_SIZE);
	else
		memcpy(name, port->name, strcspn(port->name, "/"));
	if (why)
		memcpy(reason, why, strnlen(why, sizeof(reason)));
	frame_set_time(head, wall_clock());
	frame_set_length(head, mad->length);
	frame_set_port(head, mad->local->number);
	frame_set_name(head, name);
	frame_set_reason(head, reason);
}

/* Keys are masked before the message is cut, since a record may lie across two segments. */
static void add_frames(struct capture *capture, const uint8_t *head,
		       const struct packet_route *route, const struct mad *mad, uint32_t count)
{
	size_t size = MIN(mad->length, (size_t)count * MAD_SIZE);
	alignas(8) uint8_t single[MAD_SIZE], segment[MAD_SIZE];
	uint8_t *message = size > MAD_SIZE ? malloc(size) : single;

	if (!message) {
		lose(capture, count);
		return;
	}
	memcpy(message, mad->data, size);
	if (!capture->keys)
		mad_mask_keys(message, size);
	for (uint32_t i = 0; i < count; i++) {
		segments_cut(segment, message, mad->length, i);
		add_frame(capture, head, route, segment);
	}
	if (message != single)
		free(message);
}

static void see(struct port_tap *tap, const struct port *port, const struct mad *mad,
		enum tap_point point, const char *why)
{
	static const enum frame_event events[] = { [TAP_SENT] = FRAME_SENT,
						   [TAP_RECEIVED] = FRAME_RECEIVED,
						   [TAP_DROPPED] = FRAME_DROPPED };
	struct capture *capture = container_of(tap, struct capture, tap);
	uint8_t head[FRAME_PACKET_OFFSET] = { 0 };
	struct packet_route route;
	uint32_t wanted, count;

	if (!capture_filter_takes(&capture->filter, port, mad, point))
		return;
	wanted = capture->segments ? segments_count(mad->header->mgmt_class, mad->length) : 1;
	count = (uint32_t)MIN(wanted, call_room(capture->call) / FRAME_SIZE);
	if (count) {
		route = route_of(mad, point == TAP_RECEIVED);
		if (!capture->keys)
			mask_route(&route);
		write_head(head, capture, port, mad, why);
		frame_set_event(head, events[point]);
		add_frames(capture, head, &route, mad, count);
	}
	lose(capture, wanted - count);
}

static void end_capture(struct call *call)
{
	struct capture *capture = call->context;

	send_batch(&capture->batch_timer);
	call->result = json_pack("{s:o, s:o}", "captured", json_count(capture->captured), "lost",
				 json_count(capture->lost));
	call_finish(call, call->result ? 0 : error_no_memory(&call->error));
}

static void close_capture(struct call *call)
{
	struct capture *capture = call->context;

	timer_stop(&capture->daemon->loop.timers, &capture->batch_timer);
	list_remove(&capture->tap.link);
	free(capture);
}

static int run_capture(void *state, struct call *call)
{
	struct capture *capture = calloc(1, sizeof(*capture));
	struct daemon *daemon = state;
	int err = capture ? capture_filter_init(&capture->filter, daemon, call)
			  : error_no_memory(&call->error);

	if (err) {
		free(capture);
		return err;
	}
	capture->daemon = daemon;
	capture->call = call;
	capture->keys = json_true_at(call->request, "keys");
	capture->segments = json_true_at(call->request, "segments");
	capture->tap.see = see;
	list_append(&daemon->core.taps, &capture->tap.link);
	call->context = capture;
	call->end = end_capture;
	call->closed = close_capture;
	send_batch(&capture->batch_timer); /* an empty one says that the capture has begun */
	return CALL_OPEN;
}

static const struct command commands[] = {
	{ "capture", run_capture },
	{ 0 },
};

const struct daemon_part capture_part = {
	.name = "capture",
	.modes = MODE_ANY,
	.commands = commands,
};
