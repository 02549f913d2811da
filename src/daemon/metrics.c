/*
 * The Prometheus endpoint. evhttp limits neither the number of connections nor how long one may
 * trickle, so each takes a seat here, which it loses to its deadline or to a newcomer.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <stdlib.h>

#include "gsad/io/log.h"
#include "parts.h"

#define SEATS 64
#define SEAT_TIME (10 * SECOND)
#define MAX_REQUEST (16 << 10)
#define CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct seat {
	struct bufferevent *stream; /* a reference of our own, so it may outlast its connection */
	struct timer deadline;
};

struct metrics {
	struct daemon *daemon;
	struct evhttp *http;
	struct evconnlistener *listener;
	struct timer accept_timer;
	char url[sizeof("http://[]:65535/metrics") + INET6_ADDRSTRLEN];
	struct seat seats[SEATS];
	unsigned int next_seat; /* the one that was taken longest ago */
};

static void vacate(struct timer *deadline)
{
	struct seat *seat = container_of(deadline, struct seat, deadline);

	if (!seat->stream)
		return;
	/* evhttp then closes the connection, unless it has already. */
	bufferevent_trigger_event(seat->stream, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
	bufferevent_decref(seat->stream);
	seat->stream = NULL;
}

static void accept_again(struct timer *timer)
{
	evconnlistener_enable(container_of(timer, struct metrics, accept_timer)->listener);
}

static struct bufferevent *take_seat(struct event_base *base, void *context)
{
	struct metrics *metrics = context;
	struct timers *timers = &metrics->daemon->loop.timers;
	struct seat *seat = &metrics->seats[metrics->next_seat++ % SEATS];

	vacate(&seat->deadline);
	seat->stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (!seat->stream)
		return NULL;
	bufferevent_incref(seat->stream);
	/* Above the limit on a request, so that evhttp still sees one that is too long. */
	bufferevent_setwatermark(seat->stream, EV_READ, 0, 2 * (size_t)MAX_REQUEST);
	timer_start(timers, &seat->deadline, SEAT_TIME, vacate);

	/* One for each turn of the loop, so that a flood starves no MAD. */
	evconnlistener_disable(metrics->listener);
	timer_start(timers, &metrics->accept_timer, 0, accept_again);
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

static bool add_page(const struct daemon *daemon, struct evbuffer *body)
{
	char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	struct metrics_page page = { .out = out };
	bool whole;

	if (!out)
		return false;
	for (size_t i = 0; i < daemon->part_count; i++)
		if (daemon->parts[i].part->metrics)
			daemon->parts[i].part->metrics(daemon->parts[i].state, &page);
	whole = !ferror(out);
	whole = !fclose(out) && whole && text && !evbuffer_add(body, text, length);
	free(text);
	return whole;
}

static void serve(struct evhttp_request *request, void *context)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	const struct metrics *metrics = context;

	if (evhttp_add_header(headers, "Content-Type", CONTENT_TYPE) ||
	    evhttp_add_header(headers, "Connection", "close") ||
	    !add_page(metrics->daemon, evhttp_request_get_output_buffer(request)))
		evhttp_send_error(request, HTTP_SERVUNAVAIL, NULL);
	else
		evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

/* The kernel may have chosen the port. */
static void note_url(struct metrics *metrics)
{
	const char *host = metrics->daemon->config.metrics.address;
	struct sockaddr_storage address;
	socklen_t size = sizeof(address);
	char port[sizeof("65535")] = "";

	if (!getsockname(evconnlistener_get_fd(metrics->listener), (struct sockaddr *)&address,
			 &size))
		getnameinfo((struct sockaddr *)&address, size, NULL, 0, port, sizeof(port),
			    NI_NUMERICSERV);
	snprintf(metrics->url, sizeof(metrics->url),
		 strchr(host, ':') ? "http://[%s]:%s/metrics" : "http://%s:%s/metrics", host, port);
}

static int start(void *state, struct daemon *daemon, struct error *error)
{
	const struct config_metrics *config = &daemon->config.metrics;
	struct metrics *metrics = state;
	struct evhttp_bound_socket *socket;

	metrics->daemon = daemon;
	if (!config->enable)
		return 0;
	metrics->http = evhttp_new(daemon->loop.base);
	if (!metrics->http || evhttp_set_cb(metrics->http, "/metrics", serve, metrics))
		return error_no_memory(error);
	evhttp_set_allowed_methods(metrics->http, EVHTTP_REQ_GET);
	evhttp_set_max_headers_size(metrics->http, MAX_REQUEST);
	evhttp_set_max_body_size(metrics->http, 0);
	evhttp_set_bevcb(metrics->http, take_seat, metrics);

	socket = evhttp_bind_socket_with_handle(metrics->http, config->address,
						(uint16_t)config->port);
	if (!socket)
		return error_set(
			error, EADDRINUSE,
			"cannot serve metrics at %s port %u: %m; see [metrics] in gsa.conf",
			config->address, config->port);
	metrics->listener = evhttp_bound_socket_get_listener(socket);
	evconnlistener_set_error_cb(metrics->listener, pause_accepting);
	note_url(metrics);
	log_info("serving %s", metrics->url);
	return 0;
}

static void stop(void *state)
{
	struct metrics *metrics = state;
	struct timers *timers = &metrics->daemon->loop.timers;

	for (struct seat *seat = metrics->seats; seat < metrics->seats + SEATS; seat++) {
		timer_stop(timers, &seat->deadline);
		vacate(&seat->deadline);
	}
	timer_stop(timers, &metrics->accept_timer);
	if (metrics->http)
		evhttp_free(metrics->http);
}

static void add_status(void *state, json_t *status)
{
	const struct metrics *metrics = state;

	if (metrics->http)
		json_object_set_new(status, "metrics", json_string(metrics->url));
}

const struct daemon_part metrics_part = {
	.name = "metrics",
	.modes = MODE_ANY,
	.state_size = sizeof(struct metrics),
	.start = start,
	.stop = stop,
	.status = add_status,
};
