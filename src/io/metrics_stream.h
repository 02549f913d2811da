/* Sends a long page as fast as it is read, so that a scrape holds one slice of it at a time. */
#pragma once

#include <event2/http.h>

#include "gsad/io/metrics_server.h"

/* Takes @source, and answers @request. @progress is called after each slice that was sent. */
void metrics_stream(struct evhttp_request *request, struct metrics_source *source,
		    struct metrics_seat *seat, void (*progress)(struct metrics_seat *seat));
