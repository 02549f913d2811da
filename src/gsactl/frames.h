/* What `gsactl capture` and `gsactl trace` share: their options, and the stream of frames. */
#pragma once

#include "follow.h"
#include "gsactl.h"
#include "gsad/control/frame.h"

/* Embedded in the subcommand's state. Each hook returns false after saying why it cannot go on. */
struct frame_reader {
	bool (*begin)(struct frame_reader *reader); /* optional; gsad has taken the request */
	bool (*frame)(struct frame_reader *reader, const uint8_t *frame);
	bool (*flush)(struct frame_reader *reader);

	bool begun;
	struct follower follower;
	json_t *totals; /* "captured" and "lost", once it has ended well; the owner frees it */
};

/* A request from the options, or NULL if they are wrong or not followed by @operands words. */
json_t *frames_request(const struct invocation *invocation, int operands);

/* Takes @request, and reads until stopped. Returns the exit status. */
int frames_read(struct frame_reader *reader, json_t *request);

static inline const uint8_t *frame_packet(const uint8_t *frame)
{
	return frame + FRAME_PACKET_OFFSET;
}
