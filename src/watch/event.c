#include "gsad/watch/event.h"

#include <stdlib.h>
#include <string.h>

#include "gsad/formats/findings.h"
#include "gsad/io/log.h"
#include "gsad/io/moment.h"

/* For `journalctl MESSAGE_ID=`. It never changes. */
#define MESSAGE_ID "5c1f0b7e9a3d4e62b8a47d20c6e1f935"

static const struct {
	const char *name;
	int priority;
} kinds[] = {
#define EVENT_ROW(kind, name, priority) { name, priority },
	EVENT_KINDS(EVENT_ROW)
};

const char *event_name(enum event_kind kind)
{
	return kinds[kind].name;
}

enum event_kind event_kind_of(const json_t *event)
{
	const char *name = json_string_at(event, "event");
	enum event_kind kind = 0;

	while (kind < EVENT_UNKNOWN && strcmp(name, kinds[kind].name) != 0)
		kind++;
	return kind;
}

json_t *event_json(enum event_kind kind, uint64_t time, const struct finding *about)
{
	json_t *event =
		json_of({ "time", json_time(time) }, { "event", json_string(event_name(kind)) },
			{ "text", json_text(about->text, SIZE_MAX) });

	json_object_del(json_with_subjects(event, about), "hosts"); /* they are among the nodes */
	return event;
}

uint64_t event_time(const json_t *event, const char *key)
{
	uint64_t time;

	return moment_parse(json_string_at(event, key), 0, &time) ? 0 : time;
}

bool event_is_at(const json_t *event, const char *guid)
{
	const json_t *place;
	size_t index;

	json_array_foreach(json_object_get(event, "places"), index, place)
		if (!strcmp(json_string_at(place, "guid"), guid))
			return true;
	return false;
}

json_t *event_sentence(const json_t *event)
{
	long long repeats = json_integer_at(event, "repeats");
	const char *text = json_string_at(event, "text");
	const char *away = json_true_at(event, "away") ? " (while gsad was away)" : "";
	json_t *raw = repeats ? json_sprintf("%s%s (after %lld more changes)", text, away, repeats)
			      : json_sprintf("%s%s", text, away);
	json_t *sentence = json_text(json_string_value(raw) ?: "", SIZE_MAX);

	json_decref(raw);
	return sentence;
}

struct fields {
	char *items[LOG_MAX_FIELDS];
	size_t count;
};

static void add_field(struct fields *fields, const char *name, const char *value)
{
	if (value && *value && fields->count < LOG_MAX_FIELDS &&
	    asprintf(&fields->items[fields->count], "%s=%s", name, value) > 0)
		fields->count++;
}

static void add_fields(struct fields *fields, const json_t *event)
{
	const json_t *item;
	size_t index;

	add_field(fields, "MESSAGE_ID", MESSAGE_ID);
	add_field(fields, "GSAD_EVENT", json_string_at(event, "event"));
	add_field(fields, "GSAD_TIME", json_string_at(event, "time"));
	add_field(fields, "GSAD_CHECK", json_string_at(event, "check"));
	add_field(fields, "GSAD_SEVERITY", json_string_at(event, "severity"));
	json_array_foreach(json_object_get(event, "places"), index, item)
		if (index < LOG_MAX_FIELDS / 4)
			add_field(fields, "GSAD_GUID", json_string_at(item, "guid"));
	json_array_foreach(json_object_get(event, "nodes"), index, item)
		add_field(fields, "GSAD_NODE", json_string_value(item));
}

void event_log(const json_t *event)
{
	enum event_kind kind = event_kind_of(event);
	json_t *sentence = event_sentence(event);
	struct fields fields = { 0 };
	char *message;

	add_fields(&fields, event);
	if (kind != EVENT_UNKNOWN && sentence &&
	    asprintf(&message, "%s: %s", event_name(kind), json_string_value(sentence)) > 0) {
		log_with_fields(kinds[kind].priority, message, fields.items, fields.count);
		free(message);
	}
	while (fields.count)
		free(fields.items[--fields.count]);
	json_decref(sentence);
}
