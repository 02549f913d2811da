/* Turns the difference between two records into events. */
#pragma once

#include "gsad/fabric/fabric.h"
#include "gsad/watch/event.h"

/* Embedded in its owner, who zeroes it and sets tell() and `baseline`. */
struct changes {
	/* A link's event has its ends as subjects, and that of a switch has it first. */
	void (*tell)(struct changes *changes, enum event_kind kind, struct finding *about);
	const struct fabric *baseline;
	struct map places; /* of the nodes that have gone, to know them from new ones */
};

/* The `kind` of what is told of a switch that is gone behind links that are up. */
extern const char changes_silent[];

/* Returns 0 or -ENOMEM. */
int changes_find(struct changes *changes, const struct fabric *before, const struct fabric *after);

/* Tells of the link at @port, which has a peer. @remark follows its name. */
void changes_tell_link(struct changes *changes, enum event_kind kind, const struct fabric *fabric,
		       const struct fabric_port *port, const char *remark);

/* Learns from an event of an earlier run which nodes have gone. */
void changes_recall(struct changes *changes, const json_t *event);
void changes_free(struct changes *changes);
