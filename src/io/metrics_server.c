/*
 * evhttp limits neither the number of connections nor how long one may
 * trickle, so each takes a seat here, which it loses to its deadline or to a newcomer.
 */
#include "gsad/io/metrics_server.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/io/log.h"
#include "metrics_stream.h"

#define SEAT_TIME (10 * SECOND)
#define MAX_REQUEST (16 << 10)
#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

static void vacate(struct timer *deadline)
{
	struct metrics_seat *seat = container_of(deadline, struct metrics_seat, deadline);

	if (!seat->stream)
		return;
	/* evhttp then closes the connection, unless it has already. */
	bufferevent_trigger_event(seat->stream, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
	bufferevent_decref(seat->stream);
	seat->stream = NULL;
}

static void renew(struct metrics_seat *seat)
{
	timer_start(seat->timers, &seat->deadline, SEAT_TIME, vacate);
}

static void accept_again(struct timer *timer)
{
	evconnlistener_enable(container_of(timer, struct metrics_server, accept_timer)->listener);
}

static struct bufferevent *take_seat(struct event_base *base, void *context)
{
	struct metrics_server *server = context;
	struct timers *timers = server->timers;
	struct metrics_seat *seat = &server->seats[server->next_seat++ % METRICS_SEATS];

	vacate(&seat->deadline);
	seat->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (!seat->stream)
		return NULL;
	bufferevent_incref(seat->stream);
	/* Above the limit on a request, so that evhttp still sees one that is too long. */
	bufferevent_setwatermark(seat->stream, EV_READ, 0, 2 * (size_t)MAX_REQUEST);
	seat->timers = timers;
	renew(seat);

	/* One for each turn of the loop, so that a flood starves no MAD. */
	evconnlistener_disable(server->listener);
	timer_start(timers, &server->accept_timer, 0, accept_again);
	return seat->stream;
}

static void end_pause(evutil_socket_t fd UNUSED, short what UNUSED, void *listener)
{
	evconnlistener_enable(listener);
}

/* Out of descriptors, the socket stays readable and the loop would spin. */
static void pause_accepting(struct evconnlistener *listener, void *http UNUSED)
{
	static const struct timeval pause = { .tv_sec = 1 };

	log_warning("cannot accept a metrics connection: %m");
	if (!event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, end_pause, listener,
			     &pause))
		evconnlistener_disable(listener);
}

static bool add_page(struct metrics_server *server, struct evbuffer *body)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	struct metrics_page page = { .out = out };
	bool whole;

	if (!out)
		return false;
	server->write(server, &page);
	whole = !ferror(out);
	whole = !fclose(out) && whole && text && !evbuffer_add(body, text, length);
	free(text);
	return whole;
}

static bool add_headers(struct evhttp_request *request)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	return !evhttp_add_header(headers, "Content-Type", CONTENT_TYPE) &&
	       !evhttp_add_header(headers, "Connection", "close");
}

static void serve(struct evhttp_request *request, void *server)
{
	if (!add_headers(request) || !add_page(server, evhttp_request_get_output_buffer(request)))
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
	else
		evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static struct metrics_seat *seat_of(struct metrics_server *server, struct evhttp_request *request)
{
	const struct bufferevent *stream =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));

	for (size_t i = 0; i < METRICS_SEATS; i++)
		if (server->seats[i].stream == stream)
			return &server->seats[i];
	return NULL;
}

static void serve_fabric(struct evhttp_request *request, void *context)
{
	struct metrics_server *server = context;
	struct metrics_seat *seat = seat_of(server, request);
	struct metrics_source *source;
	int err = seat && add_headers(request) ? server->open_fabric(server, &source) : -ENOMEM;

	if (err == -ENOENT)
		evhttp_send_error(request, HTTP_NOTFOUND,
				  "Set Watch = yes under [fabric] in gsa.conf");
	else if (err)
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
	else
		metrics_stream(request, source, seat, renew);
}

/* The kernel may have chosen the port. */
static void note_url(struct metrics_server *server, const char *host)
{
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	char port[sizeof("65535")] = "";

	if (!getsockname(evconnlistener_get_fd(server->listener), (struct sockaddr *)&address,
			 &size))
		getnameinfo((struct sockaddr *)&address, size, NULL, 0, port, sizeof(port),
			    NI_NUMERICSERV);
	snprintf(server->url, sizeof(server->url),
		 strchr(host, ':') ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics", host, port);
}

int metrics_server_start(struct metrics_server *server, struct loop *loop, const char *address,
			 uint16_t port)
{
	struct evhttp_bound_socket *socket;

	server->timers = &loop->timers;
	server->http = evhttp_new(loop->base);
	if (!server->http || evhttp_set_cb(server->http, "/metrics", serve, server) ||
	    evhttp_set_cb(server->http, "/metrics/fabric", serve_fabric, server))
		return -ENOMEM;
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_bevcb(server->http, take_seat, server);

	socket = evhttp_bind_socket_with_handle(server->http, address, port);
	if (!socket)
		return errno ? -errno : -EINVAL;
	server->listener = evhttp_bound_socket_get_listener(socket);
	evconnlistener_set_error_cb(server->listener, pause_accepting);
	note_url(server, address);
	return 0;
}

void metrics_server_stop(struct metrics_server *server)
{
	if (!server->http)
		return;
	for (size_t i = 0; i < METRICS_SEATS; i++) {
		timer_stop(server->timers, &server->seats[i].deadline);
		vacate(&server->seats[i].deadline);
	}
	timer_stop(server->timers, &server->accept_timer);
	evhttp_free(server->http);
}
