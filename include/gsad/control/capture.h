/* Turns the MADs of all ports into frames, and hands those on in batches. */
#pragma once

#include "gsad/control/capture_filter.h"
#include "gsad/control/frame.h"

#define CAPTURE_BATCH_FRAMES 128

/* Embedded in its owner, who zeroes it and fills in the first group of members. */
struct capture {
	struct capture_filter filter;
	bool keys;     /* are shown */
	bool segments; /* all of a message's, and not just the first */
	/* Frames past the room, and those of a batch that fails, count as lost. */
	size_t (*room)(struct capture *capture);
	int (*send)(struct capture *capture, const void *frames, size_t size);

	uint64_t captured, lost, lost_since_frame;
	struct timers *timers;
	struct port_tap tap;
	struct timer batch_timer;
	size_t count;
	uint8_t batch[CAPTURE_BATCH_FRAMES][FRAME_SIZE];
};

/* Sends an empty batch, which says that the capture has begun. */
void capture_start(struct capture *capture, struct core *core);
void capture_flush(struct capture *capture);
void capture_stop(struct capture *capture);
