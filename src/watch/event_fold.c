#include <stdlib.h>
#include <string.h>

#include "gsad/watch/event.h"

/* A reboot's beginning is worked out from another clock. */
#define SLACK (100 * MILLISECOND)
/* Keeps the work linear when a whole fabric reboots. */
#define REACH 4096

struct entry {
	json_t *event;
	size_t index;
	uint64_t time;
	enum event_kind kind;
	bool folded;
};

struct timeline {
	struct entry *entries;
	size_t count;
};

static int compare_entries(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

static bool names(const json_t *event, const json_t *name)
{
	json_t *node;
	size_t index;

	json_array_foreach(json_object_get(event, "nodes"), index, node)
		if (json_equal(node, (json_t *)name))
			return true;
	return false;
}

/* A finding that outlasts the reboot is news. */
static void fold_finding(struct entry *opened, const struct entry *end, uint64_t until)
{
	const char *key = json_string_at(opened->event, "key");

	for (struct entry *entry = opened; entry < end && entry->time <= until; entry++) {
		if (entry->kind == EVENT_FINDING_CLOSED &&
		    !strcmp(json_string_at(entry->event, "key"), key)) {
			opened->folded = entry->folded = true;
			return;
		}
	}
}

static bool is_loss(enum event_kind kind)
{
	return kind == EVENT_LINK_BOUNCED || kind == EVENT_NODE_GONE;
}

static void fold_reboot(const struct timeline *list, size_t index)
{
	const struct entry *reboot = &list->entries[index];
	const struct entry *end = &list->entries[MIN(list->count, index + REACH)];
	const json_t *place = json_array_get(json_object_get(reboot->event, "places"), 0);
	const json_t *name = json_object_get(place, "description");
	const char *guid = json_string_at(place, "guid");
	uint64_t since = event_time(reboot->event, "since");
	uint64_t until = reboot->time + EVENT_REBOOT_GRACE;

	for (struct entry *entry = &list->entries[index - MIN(index, REACH)];
	     since && entry < end && entry->time <= until; entry++) {
		if (entry->folded || entry->time + SLACK < since)
			continue;
		/* The findings that follow may be of this fault. */
		if (entry > reboot &&
		    (entry->kind == EVENT_NODE_GONE || entry->kind == EVENT_LINK_WENT_DOWN))
			break;
		if (entry < reboot && is_loss(entry->kind))
			entry->folded = event_is_at(entry->event, guid);
		else if (entry->kind == EVENT_FINDING_OPENED && names(entry->event, name))
			fold_finding(entry, end, until);
	}
}

json_t *events_fold(json_t *events)
{
	struct timeline list = { calloc(json_array_size(events) + 1, sizeof(struct entry)),
				 json_array_size(events) };
	json_t *folded = list.entries ? json_array() : NULL, *event;
	size_t index;

	if (folded) {
		json_array_foreach(events, index, event)
			list.entries[index] =
				(struct entry){ event, index, event_time(event, "time"),
						event_kind_of(event), false };
		qsort(list.entries, list.count, sizeof(*list.entries), compare_entries);
		for (size_t i = 0; i < list.count; i++)
			if (list.entries[i].kind == EVENT_SWITCH_REBOOT)
				fold_reboot(&list, i);
		for (size_t i = 0; i < list.count; i++)
			if (!list.entries[i].folded)
				json_array_append(folded, list.entries[i].event);
	}
	free(list.entries);
	json_decref(events);
	return folded;
}
