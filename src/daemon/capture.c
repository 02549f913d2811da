/* Seeing the traffic: `gsactl capture` and `gsactl trace`, and FullPacketDump. */
#include "gsad/control/capture.h"

#include <stdlib.h>

#include "gsad/io/mad_dump.h"
#include "gsad/subnet/subnet.h"
#include "gsad/util/parse.h"
#include "parts.h"

struct traffic {
	struct daemon *daemon;
	struct mad_dump dump;
};

struct capture_call {
	struct capture capture;
	struct call *call;
};

static const char *word_at(const json_t *list, size_t index)
{
	return json_string_value(json_array_get(list, index)) ?: "";
}

static int find_on_hardware(struct filter_node *found, const struct daemon *daemon,
			    const char *word, struct error *error)
{
	const struct daemon_port *port;
	uint64_t lid;

	if (!parse_number(word, LID_UNICAST_MAX, &lid) && lid) {
		found->lid = (uint16_t)lid;
		return 0;
	}
	list_for_each(port, &daemon->ports, link) {
		if (port->mads && port_is_called(port->mads, word)) {
			snprintf(found->port, sizeof(found->port), "%s", word);
			return 0;
		}
	}
	return error_set(error, ENOENT,
			 "\"%s\" is neither a peer's LID nor a port in `gsactl status`", word);
}

static int add_node(struct capture_filter *filter, const struct daemon *daemon, const char *word,
		    struct error *error)
{
	struct node *node = NULL;
	int err;

	if (filter->node_count == FILTER_MAX_NODES)
		return error_set(error, E2BIG, "a capture may name %d nodes", FILTER_MAX_NODES);
	if (!daemon->subnet)
		return find_on_hardware(&filter->nodes[filter->node_count++], daemon, word, error);
	err = node_set_find_node(&daemon->subnet->nodes, word, &node, error);
	filter->nodes[filter->node_count++].node = node;
	return err;
}

/* From the request's "nodes", "classes" and "drops". */
static int read_filter(struct capture_filter *filter, const struct daemon *daemon,
		       struct call *call)
{
	const json_t *classes = json_object_get(call->request, "classes");
	const json_t *nodes = json_object_get(call->request, "nodes");
	int err = 0;

	*filter = (struct capture_filter){ .soft = daemon->subnet,
					   .drops = json_true_at(call->request, "drops") };
	memset(filter->classes, !json_array_size(classes), sizeof(filter->classes));
	for (size_t i = 0; !err && i < json_array_size(classes); i++)
		err = capture_filter_add_class(filter, word_at(classes, i), &call->error);
	for (size_t i = 0; !err && i < json_array_size(nodes); i++)
		err = add_node(filter, daemon, word_at(nodes, i), &call->error);
	return err;
}

static size_t room(struct capture *capture)
{
	return call_room(container_of(capture, struct capture_call, capture)->call);
}

static int send_frames(struct capture *capture, const void *frames, size_t size)
{
	return call_send_bytes(container_of(capture, struct capture_call, capture)->call,
			       json_of({ "frame_size", json_count(FRAME_SIZE) }), frames, size);
}

static void end_capture(struct call *call)
{
	struct capture *capture = call->context;

	capture_flush(capture);
	call->result = json_of({ "captured", json_count(capture->captured) },
			       { "lost", json_count(capture->lost) });
	call_finish(call, call->result ? 0 : error_no_memory(&call->error));
}

static void close_capture(struct call *call)
{
	capture_stop(call->context);
	free(call->context);
}

static int run_capture(void *state, struct call *call)
{
	struct daemon *daemon = ((struct traffic *)state)->daemon;
	struct capture_call *open = calloc(1, sizeof(*open));
	int err = open ? read_filter(&open->capture.filter, daemon, call)
		       : error_no_memory(&call->error);

	if (err) {
		free(open);
		return err;
	}
	open->call = call;
	open->capture.keys = json_true_at(call->request, "keys");
	open->capture.segments = json_true_at(call->request, "segments");
	open->capture.room = room;
	open->capture.send = send_frames;
	call->context = open;
	call->end = end_capture;
	call->closed = close_capture;
	capture_start(&open->capture, &daemon->core);
	return CALL_OPEN;
}

static void stop(void *state)
{
	mad_dump_stop(&((struct traffic *)state)->dump);
}

static void reload(void *state)
{
	struct traffic *traffic = state;

	stop(traffic);
	if (traffic->daemon->config.gsa.full_packet_dump)
		mad_dump_start(&traffic->dump, &traffic->daemon->core);
}

static int start(void *state, struct daemon *daemon, struct error *error UNUSED)
{
	((struct traffic *)state)->daemon = daemon;
	reload(state);
	return 0;
}

static const struct command commands[] = {
	{ "capture", run_capture },
	{ 0 },
};

const struct daemon_part capture_part = {
	.name = "capture",
	.modes = MODE_ANY,
	.state_size = sizeof(struct traffic),
	.start = start,
	.stop = stop,
	.reload = reload,
	.commands = commands,
};
