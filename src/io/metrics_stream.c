#define ZLIB_CONST
#include "metrics_stream.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define BLOCK_SIZE (16 << 10)
#define MAX_WRITE (256 << 10)
/* A line repeats the one before it, so a small window loses little, and stays in the cache. */
#define WINDOW_BITS 13
#define MEMORY_LEVEL 5
#define WITH_GZIP_HEADER 16

struct stream {
	struct evhttp_request *request;
	struct metrics_source *source;
	struct metrics_seat *seat;
	void (*progress)(struct metrics_seat *seat);
	struct timer timer;
	struct metrics_page page;
	struct evbuffer *chunk;
	bool gzip;
	z_stream zlib;
	char block[BLOCK_SIZE];
};

static bool accepts_gzip(struct evhttp_request *request)
{
	const char *codings =
		evhttp_find_header(evhttp_request_get_input_headers(request), "Accept-Encoding");
	const char *gzip = codings ? strcasestr(codings, "gzip") : NULL;
	const char *weight = gzip ? memchr(gzip, '=', strcspn(gzip, ",")) : NULL;

	return gzip && (!weight || strtod(weight + 1, NULL) > 0);
}

static bool deflate_into_chunk(struct stream *stream, const char *text, size_t size, int flush)
{
	z_stream *zlib = &stream->zlib;
	uint8_t out[BLOCK_SIZE];

	zlib->next_in = (const uint8_t *)text;
	zlib->avail_in = (uInt)size;
	do {
		zlib->next_out = out;
		zlib->avail_out = sizeof(out);
		if (deflate(zlib, flush) == Z_STREAM_ERROR ||
		    evbuffer_add(stream->chunk, out, sizeof(out) - zlib->avail_out))
			return false;
	} while (!zlib->avail_out);
	return true;
}

static ssize_t take_text(void *cookie, const char *text, size_t size)
{
	struct stream *stream = cookie;
	bool taken = stream->gzip ? deflate_into_chunk(stream, text, size, Z_NO_FLUSH)
				  : !evbuffer_add(stream->chunk, text, size);

	return taken ? (ssize_t)size : 0;
}

static void destroy(struct stream *stream)
{
	timer_stop(stream->seat->timers, &stream->timer);
	if (stream->page.out)
		fclose(stream->page.out);
	if (stream->chunk)
		evbuffer_free(stream->chunk);
	deflateEnd(&stream->zlib);
	stream->source->close(stream->source);
	free(stream);
}

static void hang_up(struct evhttp_connection *connection UNUSED, void *context)
{
	struct stream *stream = context;

	/* evhttp leaves the request of a failed connection to us, and this frees it. */
	if (!evhttp_request_get_connection(stream->request))
		evhttp_send_reply_end(stream->request);
	destroy(stream);
}

static void send_slice(struct timer *timer);

static void slice_sent(struct evhttp_connection *connection UNUSED, void *context)
{
	struct stream *stream = context;

	stream->progress(stream->seat);
	timer_start(stream->seat->timers, &stream->timer, 0, send_slice);
}

static void finish(struct stream *stream)
{
	evhttp_connection_set_closecb(evhttp_request_get_connection(stream->request), NULL, NULL);
	evhttp_send_reply_chunk(stream->request, stream->chunk);
	evhttp_send_reply_end(stream->request);
	destroy(stream);
}

static void send_slice(struct timer *timer)
{
	struct stream *stream = container_of(timer, struct stream, timer);
	bool more = stream->source->write(stream->source, &stream->page);
	bool whole = !fflush(stream->page.out) && !ferror(stream->page.out) &&
		     (more || !stream->gzip || deflate_into_chunk(stream, NULL, 0, Z_FINISH));

	if (!whole) /* without its last chunk, a page with a hole does not pass for whole */
		evhttp_connection_free(evhttp_request_get_connection(stream->request));
	else if (!more)
		finish(stream);
	else if (evbuffer_get_length(stream->chunk))
		evhttp_send_reply_chunk_with_cb(stream->request, stream->chunk, slice_sent, stream);
	else
		timer_start(stream->seat->timers, timer, 0, send_slice);
}

static bool prepare(struct stream *stream)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(stream->request);

	stream->chunk = evbuffer_new();
	stream->page.out = fopencookie(stream, "w", (cookie_io_functions_t){ .write = take_text });
	if (!stream->chunk || !stream->page.out ||
	    setvbuf(stream->page.out, stream->block, _IOFBF, sizeof(stream->block)) ||
	    evhttp_add_header(headers, "Vary", "Accept-Encoding"))
		return false;
	__fsetlocking(stream->page.out, FSETLOCKING_BYCALLER);
	return !stream->gzip || (deflateInit2(&stream->zlib, Z_BEST_SPEED, Z_DEFLATED,
					      WINDOW_BITS + WITH_GZIP_HEADER, MEMORY_LEVEL,
					      Z_DEFAULT_STRATEGY) == Z_OK &&
				 !evhttp_add_header(headers, "Content-Encoding", "gzip"));
}

void metrics_stream(struct evhttp_request *request, struct metrics_source *source,
		    struct metrics_seat *seat, void (*progress)(struct metrics_seat *seat))
{
	struct stream *stream = malloc(sizeof(*stream));

	if (!stream) {
		source->close(source);
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	*stream = (struct stream){ request, source, seat, progress, .gzip = accepts_gzip(request) };
	if (!prepare(stream)) {
		destroy(stream);
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	bufferevent_set_max_single_write(seat->stream, MAX_WRITE);
	evhttp_connection_set_closecb(evhttp_request_get_connection(request), hang_up, stream);
	evhttp_send_reply_start(request, HTTP_OK, "OK");
	timer_start(seat->timers, &stream->timer, 0, send_slice);
}
