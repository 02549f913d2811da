#include "gsad/control/capture.h"

#include <stdlib.h>

#include "gsad/io/clock.h"
#include "gsad/node/tables.h"
#include "gsad/wire/segments.h"

#define BATCH_TIME (10 * MILLISECOND)

static void lose(struct capture *capture, uint64_t frames)
{
	capture->lost += frames;
	capture->lost_since_frame += frames;
}

void capture_flush(struct capture *capture)
{
	timer_stop(capture->timers, &capture->batch_timer);
	if (capture->send(capture, capture->batch, capture->count * FRAME_SIZE))
		lose(capture, capture->count);
	else
		capture->captured += capture->count;
	capture->count = 0;
}

static void batch_is_due(struct timer *timer)
{
	capture_flush(container_of(timer, struct capture, batch_timer));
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
	if (capture->count == CAPTURE_BATCH_FRAMES)
		capture_flush(capture);
	else if (capture->count == 1)
		timer_start(capture->timers, &capture->batch_timer, BATCH_TIME, batch_is_due);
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
	count = (uint32_t)MIN(wanted, capture->room(capture) / FRAME_SIZE);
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

void capture_start(struct capture *capture, struct core *core)
{
	capture->timers = core->timers;
	capture->tap.see = see;
	list_append(&core->taps, &capture->tap.link);
	capture_flush(capture);
}

void capture_stop(struct capture *capture)
{
	timer_stop(capture->timers, &capture->batch_timer);
	list_remove(&capture->tap.link);
}
