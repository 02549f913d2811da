#include "frames.h"

#include <getopt.h>

#include "gsad/io/log.h"

json_t *frames_request(const struct invocation *invocation, int operands)
{
	static const struct option options[] = {
		{ "node", required_argument, NULL, 'n' },
		{ "class", required_argument, NULL, 'c' },
		{ "keys", no_argument, NULL, 'k' },
		{ 0 },
	};
	json_t *request = json_pack("{s:s, s:[], s:[]}", "command", "capture", "nodes", "classes");
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, "", options, NULL)) !=
	       -1) {
		json_t *words;

		if (option == 'k') {
			json_object_set_new(request, "keys", json_true());
			continue;
		}
		if (option == '?' || !*optarg)
			break;
		words = split_list(optarg);
		json_array_extend(json_object_get(request, option == 'n' ? "nodes" : "classes"),
				  words);
		json_decref(words);
	}
	if (option == -1 && invocation->argc - optind == operands)
		return request;
	json_decref(request);
	return NULL;
}

static bool is_frame(const uint8_t *frame)
{
	return frame_packet_size(frame) <= PACKET_MAX_SIZE &&
	       frame_packet_size(frame) >= PACKET_WORDS * PACKET_WORD_SIZE + VCRC_SIZE;
}

static bool take_frames(struct follower *follower, const json_t *item, const uint8_t *bytes,
			size_t size)
{
	struct frame_reader *reader = container_of(follower, struct frame_reader, follower);
	size_t step = (size_t)json_integer_at(item, "frame_size");

	if (!reader->begun && reader->begin && !reader->begin(reader))
		return false;
	for (; size; bytes += step, size -= step) {
		if (step < FRAME_SIZE || step > size || !is_frame(bytes)) {
			log_error("cannot read gsad's frames");
			return false;
		}
		if (!reader->frame(reader, bytes))
			return false;
	}
	if (!reader->flush(reader))
		return false;
	if (!reader->begun)
		log_info("capturing");
	reader->begun = true;
	return true;
}

static void take_totals(struct follower *follower, const json_t *totals)
{
	long long lost = json_integer_at(totals, "lost");

	container_of(follower, struct frame_reader, follower)->totals = json_deep_copy(totals);
	log_message(lost ? LOG_WARNING : LOG_INFO, "%lld captured, %lld lost by reading too slowly",
		    json_integer_at(totals, "captured"), lost);
}

int frames_read(struct frame_reader *reader, json_t *request)
{
	reader->follower =
		(struct follower){ .bytes = take_frames, .result = take_totals, .until = -1 };
	return follow(&reader->follower, request);
}
