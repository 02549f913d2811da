#include "frames.h"

#include "gsad/io/log.h"

const struct cli_option option_nodes = {
	"node",
	.kind = CLI_TEXT,
	.value = "NODES",
	.help = "only the MADs of these nodes, with commas between them; on hardware, a "
		"peer's LID or a local device or port",
};

const struct cli_option option_classes = {
	"class",
	.kind = CLI_TEXT,
	.value = "CLASSES",
	.help = "only these classes, with commas between them: smp, smp_directed, sa, "
		"pma, cm, vendor or a number",
};

static json_t *every_use(const struct cli_line *line, const struct cli_option *option)
{
	json_t *words = json_array();
	const char *list;

	for (size_t i = 0; (list = cli_text_at(line, option, i)); i++)
		append_list(words, list);
	return words;
}

static bool is_frame(const uint8_t *frame)
{
	return frame_packet_size(frame) <= PACKET_MAX_SIZE &&
	       frame_packet_size(frame) >= PACKET_WORDS * PACKET_WORD_SIZE + VCRC_SIZE;
}

static int take_frames(struct control_call *call, const json_t *item, const uint8_t *bytes,
		       size_t size)
{
	struct frame_reader *reader = container_of(call, struct frame_reader, call);
	size_t step = (size_t)json_integer_at(item, "frame_size");
	int err = !reader->begun && reader->begin ? reader->begin(reader) : 0;

	if (err)
		return err;
	for (; size; bytes += step, size -= step) {
		if (step < FRAME_SIZE || step > size || !is_frame(bytes))
			return error_set(&call->error, EPROTO, "cannot read gsad's frames");
		reader->frame(reader, bytes);
	}
	err = reader->flush(reader);
	if (!err && !reader->begun)
		log_info("capturing");
	reader->begun = true;
	return err;
}

int frames_read(struct frame_reader *reader, const struct cli_line *line, json_t *wishes)
{
	json_t *request = json_of({ "command", json_string("capture") },
				  { "nodes", every_use(line, &option_nodes) },
				  { "classes", every_use(line, &option_classes) });
	struct control_call *call = &reader->call;
	long long lost;
	int status;

	*call = (struct control_call){ .item = take_frames, .drains = true };
	status = call_and_follow(line, call, json_merge(request, wishes));
	lost = json_integer_at(call->result, "lost");
	if (call->result)
		log_message(lost ? LOG_WARNING : LOG_INFO,
			    "%lld captured, %lld lost by reading too slowly",
			    json_integer_at(call->result, "captured"), lost);
	return status;
}
