/*
 * The client of the control protocol.
 *
 * No call waits for ever. A reply may be slow for good reasons, such as a reroute, so while it is
 * awaited gsad is asked on a second connection whether it is alive. One that is not fails the call
 * within seconds. Only between the items of a stream is there no deadline.
 */
#pragma once

#include <stdbool.h>
#include <sys/un.h>

#include "gsad/control/protocol.h"
#include "gsad/io/json.h"
#include "gsad/util/error.h"

struct control_call {
	const char *socket; /* NULL for $GSAD_SOCKET, or else the default */
	uint64_t limit;	    /* for the reply of a gsad that is alive; 0 for five minutes */

	/*
	 * For a stream, which a stop signal (io/stop.h) ends. Returns 0, or a negative errno with
	 * call->error set.
	 */
	int (*item)(struct control_call *call, const json_t *item, const uint8_t *bytes,
		    size_t size);
	const int *until; /* optional: a descriptor that also stops it, by becoming readable */
	bool drains;	  /* a stop asks gsad for the end, and waits for the items on their way */

	json_t *result; /* the caller frees it; NULL after a failure, or a stop without draining */
	struct error error;
};

/* Of the gsad at @socket, which is as above. Returns 0 or -ENAMETOOLONG. */
int control_address(struct sockaddr_un *address, const char *socket);

/* A request with these words as its arguments. @words ends with NULL, or is NULL. */
json_t *control_request(const char *command, char *const *words);

/* Takes @request. Returns 0, -ETIMEDOUT, -EREMOTEIO for gsad's own error, or another errno. */
int control_call(struct control_call *call, json_t *request);
