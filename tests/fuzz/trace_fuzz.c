/*
 * Any MAD, under any node's name, goes through what a capture does to it, and then to
 * `gsactl trace`. The lines are escaped text or JSON.
 */
#include <stdalign.h>

#include "../../src/gsactl/frames.h"
#include "fuzz/input.h"
#include "fuzz/printed.h"
#include "gsad/core/mad.h"
#include "gsad/wire/segments.h"

#define MAX_LENGTH (4 * MAD_SIZE)

static struct input input;

static void take_frame(uint8_t frame[static FRAME_SIZE])
{
	alignas(8) uint8_t first[MAD_SIZE] = { 0 }, segment[MAD_SIZE];
	uint8_t mgmt_class = take_byte(&input), method = take_byte(&input), head[MAD_SIZE] = { 0 };
	uint16_t attribute = take_word(&input), extra = take_word(&input);
	uint32_t length = MAX((MAD_SIZE + extra) % MAX_LENGTH, MAD_HEADER_SIZE);
	const struct packet_route route = { .global = extra & 0x8000,
					    .slid = extra & 0x4000 ? 1 : LID_PERMISSIVE,
					    .dlid = LID_PERMISSIVE };
	uint8_t *message = calloc(1, length); /* no larger, so that ASan sees past its end */

	require(message);
	header_init((struct umad_hdr *)first, mgmt_class, 1, method, attribute, 0);
	take_patches(&input, first);
	memcpy(message, first, MIN(length, MAD_SIZE));
	mad_mask_keys(message, length);
	segments_cut(segment, message, length, 0);
	free(message);

	frame_set_length(head, length);
	frame_set_packet_size(head,
			      (uint16_t)packet_build(frame + FRAME_PACKET_OFFSET, &route, segment));
	take_patches(&input, head);
	memcpy(frame, head, FRAME_PACKET_OFFSET);
}

int __wrap_control_call(struct control_call *call, json_t *request);

/* Stands in for the daemon. */
int __wrap_control_call(struct control_call *call, json_t *request)
{
	json_t *item = json_of({ "frame_size", json_count(FRAME_SIZE) });
	uint8_t frame[FRAME_SIZE];

	do
		take_frame(frame);
	while (!call->item(call, item, frame, sizeof(frame)) && input.left);
	json_decref(item);
	json_decref(request);
	return 0;
}

void __wrap_stop_catch_signals(void);

/* The signals are the fuzzer's. */
void __wrap_stop_catch_signals(void)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char program[] = "gsactl", command[] = "trace", json[] = "--json";
	char *argv[] = { program, command, NULL, NULL };
	struct cli_line line;
	struct error error;

	input = (struct input){ data, size };
	argv[2] = take_byte(&input) & 1 ? json : NULL;
	require(!cli_parse(&line, &gsactl_program, argv, &error));
	printed_begin();
	gsactl_run(&line);
	printed_end(argv[2] ? PRINTED_JSON : PRINTED_TEXT);
	cli_free(&line);
	return 0;
}
