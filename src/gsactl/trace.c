/* `gsactl trace`: a line for each MAD, and one more if it is dropped. */
#include <inttypes.h>
#include <stdalign.h>

#include "decode.h"
#include "frames.h"
#include "gsad/util/escape.h"

#define PLACE_WIDTH 14
#define WAY_WIDTH 21

struct tracer {
	struct frame_reader reader;
	enum output_format format;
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

static void print_way(const json_t *place)
{
	long long slid = json_integer_at(place, "slid"), dlid = json_integer_at(place, "dlid");
	const char *event = json_string_at(place, "event");
	char text[ESCAPED_SIZE(FRAME_NAME_SIZE) + sizeof(":255")];

	printf("%s ", json_string_at(place, "time"));
	snprintf(text, sizeof(text), "%s:%lld", json_string_at(place, "node"),
		 json_integer_at(place, "port"));
	output_padded(text, PLACE_WIDTH);
	if (json_object_get(place, "drop"))
		snprintf(text, sizeof(text), "%s (%s)", event, json_string_at(place, "drop"));
	else if (slid == LID_PERMISSIVE && dlid == LID_PERMISSIVE)
		snprintf(text, sizeof(text), "%s", event);
	else
		snprintf(text, sizeof(text), "%s %lld > %lld", event, slid, dlid);
	printf(" %-*s ", WAY_WIDTH, text);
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

static void print_frame(struct frame_reader *reader, const uint8_t *frame)
{
	enum output_format format = container_of(reader, struct tracer, reader)->format;
	alignas(8) uint8_t packet[MAD_SIZE];
	json_t *place = place_json(frame), *mad;

	memcpy(packet, packet_mad(frame_packet(frame), frame_packet_size(frame)), MAD_SIZE);
	mad = decode_mad(packet, frame_length(frame));
	if (format != OUTPUT_TEXT) {
		json_object_update(place, mad);
		output_line(format, json_incref(place));
	} else {
		if (frame_lost_before(frame))
			printf("%" PRIu64 " lost by reading too slowly\n",
			       frame_lost_before(frame));
		print_way(place);
		print_mad(mad);
	}
	json_decref(place);
	json_decref(mad);
}

static int flush(struct frame_reader *reader UNUSED)
{
	return output_flush();
}

static int run(const struct cli_line *line)
{
	struct tracer tracer = {
		.reader = { .frame = print_frame, .flush = flush },
		.format = format_of(line),
	};
	int status = frames_read(&tracer.reader, line, json_of({ "drops", json_true() }));

	json_decref(tracer.reader.call.result);
	return status;
}

const struct gsactl_command gsactl_trace = {
	.cli = {
		.name = "trace",
		.summary = "print a line for each MAD",
		.details = "Decodes each MAD, and prints another line if it is dropped, until it is "
			   "stopped.",
		.example = "gsactl trace --node h0 --class sa,pma",
		.options = CLI_OPTIONS(&option_nodes, &option_classes),
	},
	.run = run,
};
