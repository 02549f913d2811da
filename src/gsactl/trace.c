/* `gsactl trace`: a line for each MAD, and one more if it is dropped. */
#include <inttypes.h>
#include <stdalign.h>

#include "decode.h"
#include "frames.h"

#define PLACE_WIDTH 14
#define WAY_WIDTH 21

struct tracer {
	struct frame_reader reader;
	bool json;
};

static json_t *place_json(const uint8_t *frame)
{
	static const char *const events[] = {
		[FRAME_SENT] = "sent", [FRAME_RECEIVED] = "received", [FRAME_DROPPED] = "dropped"
	};
	bool dropped = frame_event(frame) == FRAME_DROPPED;
	const struct json_member members[] = {
		{ "time", json_time(frame_time(frame)) },
		{ "node", json_text((const char *)frame_name(frame), FRAME_NAME_SIZE) },
		{ "port", json_count(frame_port(frame)) },
		{ "event", json_string(NAME_IN(events, frame_event(frame), "seen")) },
		{ "slid", dropped ? NULL : json_count(lrh_slid(frame_packet(frame))) },
		{ "dlid", dropped ? NULL : json_count(lrh_dlid(frame_packet(frame))) },
		{ "drop", dropped ? json_text((const char *)frame_reason(frame), FRAME_REASON_SIZE)
				  : NULL },
		{ "lost_before",
		  frame_lost_before(frame) ? json_count(frame_lost_before(frame)) : NULL },
	};

	return json_from(members);
}

/* Pads what took @used columns. */
static void pad(int used, int width)
{
	printf("%*s ", MAX(width - used, 0), "");
}

static void print_place(const json_t *place)
{
	long long slid = json_integer_at(place, "slid"), dlid = json_integer_at(place, "dlid");
	const char *event = json_string_at(place, "event");

	printf("%s ", json_string_at(place, "time"));
	pad(printf("%s:%lld", json_string_at(place, "node"), json_integer_at(place, "port")),
	    PLACE_WIDTH);
	if (json_object_get(place, "drop"))
		pad(printf("%s (%s)", event, json_string_at(place, "drop")), WAY_WIDTH);
	else if (slid == LID_PERMISSIVE && dlid == LID_PERMISSIVE)
		pad(printf("%s", event), WAY_WIDTH);
	else
		pad(printf("%s %lld > %lld", event, slid, dlid), WAY_WIDTH);
}

/* The first three members need no names, and words stand in brackets after their number. */
static void print_mad(json_t *mad)
{
	const char *name;
	json_t *value;
	int index = 0;

	json_object_foreach(mad, name, value) {
		if (index++ < 3)
			printf(" %s", json_string_value(value));
		else if (!strcmp(name, "meaning") || !strcmp(name, "error"))
			printf(" (%s)", json_string_value(value));
		else if (json_is_string(value))
			printf(" %s=%s", name, json_string_value(value));
		else
			printf(" %s=%lld", name, json_integer_value(value));
	}
	putchar('\n');
}

static bool print_frame(struct frame_reader *reader, const uint8_t *frame)
{
	alignas(8) uint8_t packet[MAD_SIZE];
	json_t *place = place_json(frame), *mad;

	memcpy(packet, packet_mad(frame_packet(frame), frame_packet_size(frame)), MAD_SIZE);
	mad = decode_mad(packet, frame_length(frame));
	if (container_of(reader, struct tracer, reader)->json) {
		json_object_update(place, mad);
		print_json_line(place);
	} else {
		if (frame_lost_before(frame))
			printf("%" PRIu64 " lost by reading too slowly\n",
			       frame_lost_before(frame));
		print_place(place);
		print_mad(mad);
	}
	json_decref(place);
	json_decref(mad);
	return true;
}

/* main() says why. */
static bool flush(struct frame_reader *reader UNUSED)
{
	return !fflush(stdout);
}

int run_trace(const struct invocation *invocation)
{
	struct tracer tracer = { .reader = { .frame = print_frame, .flush = flush },
				 .json = invocation->json };
	json_t *request = frames_request(invocation, 0);
	int status;

	if (!request || json_true_at(request, "keys")) {
		json_decref(request);
		return refuse_usage(invocation);
	}
	json_object_set_new(request, "drops", json_true());
	status = frames_read(&tracer.reader, request);
	json_decref(tracer.reader.totals);
	return status;
}
