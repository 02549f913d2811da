/* The fabric's history: whatever the file holds, it reads in order, prints safely and can grow. */
#include "fuzz/directory.h"
#include "fuzz/message.h"
#include "gsad/io/log.h"
#include "gsad/watch/event.h"
#include "gsad/watch/event_file.h"

#define SMALL_FILE 1024 /* so that some inputs fill it */

static json_t *read_all(const struct event_file *file)
{
	json_t *events = json_array(), *event;
	struct event_reader reader;

	if (!event_reader_open(&reader, file))
		while ((event = event_reader_next(&reader)))
			json_array_append_new(events, event);
	event_reader_close(&reader);
	return events;
}

static void require_printable(const json_t *event)
{
	json_t *sentence = event_sentence(event);

	for (const char *c = json_string_value(sentence) ?: ""; *c; c++)
		require((uint8_t)*c >= ' ');
	json_decref(sentence);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	json_t *added = json_pack("{s:s, s:s, s:[]}", "time", "@1", "event", "accepted", "nodes");
	json_t *events, *event;
	struct event_file file;
	char path[PATH_MAX];
	struct error error;
	uint64_t last = 0;
	size_t index;

	log_set_priority(LOG_EMERG);
	directory_empty();
	directory_save(EVENT_FILE_NAME, data, size);
	require(!event_file_open(&file, directory_path("", path), &error));
	file.limit = SMALL_FILE;
	require(!event_file_append(&file, added, &error) || fuzz_starved);
	events = read_all(&file);
	require(json_equal(json_array_get(events, json_array_size(events) - 1), added) ||
		fuzz_starved);
	events = events_fold(events);
	json_array_foreach(events, index, event) {
		require(event_time(event, "time") >= last);
		last = event_time(event, "time");
		require_printable(event);
	}
	json_decref(events);
	json_decref(added);
	event_file_close(&file);
	return 0;
}
