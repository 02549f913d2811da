/* What `gsactl capture` and `gsactl trace` share: their options, and the stream of frames. */
#pragma once

#include "commands.h"
#include "gsad/control/frame.h"

extern const struct cli_option option_nodes, option_classes;

/* Embedded in the command's state. A hook that fails returns an errno, and sets call.error. */
struct frame_reader {
	int (*begin)(struct frame_reader *reader); /* optional; gsad has taken the request */
	void (*frame)(struct frame_reader *reader, const uint8_t *frame);
	int (*flush)(struct frame_reader *reader);

	bool begun;
	struct control_call call; /* its result has "captured" and "lost"; the owner frees it */
};

/* Reads until it is stopped. Takes @wishes, which are more members for the request. */
int frames_read(struct frame_reader *reader, const struct cli_line *line, json_t *wishes);

static inline const uint8_t *frame_packet(const uint8_t *frame)
{
	return frame + FRAME_PACKET_OFFSET;
}
