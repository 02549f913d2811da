/* Follows a watcher, and writes what happens to the file of events and to the journal. */
#pragma once

#include "gsad/watch/event_file.h"
#include "gsad/watch/watch.h"

struct history;

/* @clock gives nanoseconds since 1970. Returns NULL without memory. */
struct history *history_start(struct watch *watch, struct timers *timers, uint64_t (*clock)(void));
/* Takes NULL. */
void history_stop(struct history *history);

/* All events are those in the file, and an array of those that still wait to be written. */
const struct event_file *history_file(const struct history *history);
json_t *history_unwritten(const struct history *history);
