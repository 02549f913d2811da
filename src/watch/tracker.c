/*
 * Follows findings from one verdict to the next: since when each is open, and which are accepted.
 */
#include "gsad/io/log.h"
#include "gsad/io/state_file.h"
#include "watcher.h"

#define FILE_NAME "findings.json"

static const struct state_format format = { "gsad-findings", 1 };

static bool holds_findings(json_t *object)
{
	const char *key;
	json_t *finding;

	json_object_foreach(object, key, finding)
		if (strcmp(json_string_at(finding, "key"), key) != 0)
			return false;
	return json_is_object(object);
}

static int take_state(json_t *state, void *context, struct error *error)
{
	json_t *open = json_object_get(state, "open"),
	       *accepted = json_object_get(state, "accepted");
	struct tracker *tracker = context;

	if (!holds_findings(open) || !holds_findings(accepted))
		return error_set(error, EINVAL, "its findings make no sense");
	*tracker = (struct tracker){ json_incref(open), json_incref(accepted),
				     json_incref(json_object_get(state, "swept")) };
	return 0;
}

void tracker_load(struct watcher *watcher)
{
	char path[PATH_MAX];

	if (store_path(watcher, FILE_NAME, path))
		state_file_load(path, &format, take_state, &watcher->tracker);
}

static void save(struct watcher *watcher)
{
	const struct tracker *tracker = &watcher->tracker;
	char path[PATH_MAX];
	struct error error;

	if (store_path(watcher, FILE_NAME, path) &&
	    state_file_save(path, &format,
			    json_of({ "open", json_incref(tracker->open) },
				    { "accepted", json_incref(tracker->accepted) },
				    { "swept", json_incref(tracker->swept) }),
			    &error))
		log_warning("%s", error.text);
}

static bool is_error(const json_t *finding)
{
	return !strcmp(json_string_at(finding, "severity"), severity_name(SEVERITY_ERROR));
}

/* One that has grown worse, or has spread, is news. */
static bool covers(const json_t *accepted, const json_t *finding)
{
	const json_t *places = json_object_get(finding, "places");
	const json_t *known = json_object_get(accepted, "places");
	size_t found = 0, i;
	json_t *place;

	/* Both are in the record's order. */
	json_array_foreach(known, i, place)
		found += json_equal(place, json_array_get(places, found));
	return accepted && (is_error(accepted) || !is_error(finding)) &&
	       found == json_array_size(places);
}

static void sort_in(struct tracker *next, const struct tracker *last, json_t *finding, json_t *now,
		    bool accept)
{
	const char *key = json_string_at(finding, "key");
	json_t *accepted = accept ? finding : json_object_get(last->accepted, key);
	json_t *since = json_object_get(json_object_get(last->open, key), "since");

	if (json_object_get(next->open, key) || json_object_get(next->accepted, key))
		return;
	if (covers(accepted, finding)) {
		json_object_set(next->accepted, key, accepted);
		return;
	}
	json_object_set(finding, "since", since ?: now);
	json_object_set(next->open, key, finding);
}

static struct tracker follow(const struct tracker *last, json_t *verdict, bool accept)
{
	struct tracker next = { json_object(), json_object(),
				json_incref(json_object_get(verdict, "swept") ?: last->swept) };
	const json_t *lists[] = { json_object_get(verdict, "findings"),
				  json_object_get(next.swept, "findings") };
	json_t *finding;
	size_t i;

	for (size_t list = 0; list < ARRAY_SIZE(lists); list++)
		json_array_foreach(lists[list], i, finding)
			sort_in(&next, last, finding, json_object_get(verdict, "time"), accept);
	if (json_true_at(verdict, "blind") && !accept) {
		json_object_update_missing(next.open, last->open);
		json_object_update_missing(next.accepted, last->accepted);
	}
	return next;
}

static void append_open(json_t *findings, json_t *open, bool errors)
{
	const char *key;
	json_t *finding;

	json_object_foreach(open, key, finding)
		if (is_error(finding) == errors)
			json_array_append(findings, finding);
}

static void make_report(json_t *report, const struct tracker *tracker)
{
	const json_t *swept = json_true_at(report, "blind") ? NULL : tracker->swept;
	json_t *not_run =
		json_without(json_object_get(report, "not_run"), json_object_get(swept, "ran"));
	json_t *findings = json_array();
	size_t errors;

	append_open(findings, tracker->open, true);
	errors = json_array_size(findings);
	append_open(findings, tracker->open, false);
	json_array_extend(not_run, json_object_get(swept, "not_run"));
	json_object_del(report, "swept");
	json_object_del(report, "blind");
	json_merge(report,
		   json_of({ "healthy", json_boolean(!errors) }, { "errors", json_count(errors) },
			   { "warnings", json_count(json_array_size(findings) - errors) },
			   { "accepted", json_count(json_object_size(tracker->accepted)) },
			   { "findings", findings }, { "not_run", not_run }));
}

/* Tells of the findings in @these that are not in @those, and returns how many they are. */
static size_t tell(struct watcher *watcher, json_t *these, const json_t *those, bool opened)
{
	const char *key;
	json_t *finding;
	size_t count = 0;

	json_object_foreach(these, key, finding) {
		if (json_object_get(those, key))
			continue;
		watcher_tell(watcher, finding, finding, opened);
		count++;
	}
	return count;
}

void tracker_update(struct watcher *watcher, json_t *verdict, bool accept)
{
	struct tracker last = watcher->tracker, *next = &watcher->tracker;
	size_t changes;

	*next = follow(&last, verdict, accept);
	make_report(verdict, next);
	json_decref(watcher->watch.report);
	watcher->watch.report = verdict;
	changes = tell(watcher, last.open, next->open, false);
	changes += tell(watcher, next->open, last.open, true);
	if (changes || next->swept != last.swept || !json_equal(next->accepted, last.accepted))
		save(watcher);
	tracker_free(&last);
}

bool tracker_awaits_sweep(const struct tracker *tracker)
{
	json_t *finding;
	size_t i;

	json_array_foreach(json_object_get(tracker->swept, "findings"), i, finding)
		if (is_error(finding) &&
		    json_object_get(tracker->open, json_string_at(finding, "key")))
			return true;
	return false;
}

void tracker_free(struct tracker *tracker)
{
	json_decref(tracker->open);
	json_decref(tracker->accepted);
	json_decref(tracker->swept);
}
