#include "connect.h"

#include <stdlib.h>

#include "commands.h"
#include "gsad/cm/echo.h"
#include "gsad/util/escape.h"
#include "gsad/util/parse.h"

/* More than other commands make, since a connection needs several messages to get through. */
#define DEFAULT_RETRIES 5
#define TOKEN_ZEROS 2
#define PORT_PREFIX "tcp:"

static const struct cli_option option_service = {
	"service",
	.kind = CLI_TEXT,
	.value = "ID",
	.help = "a service ID of 64 bits, or tcp:PORT (default: gsad's echo service)",
};

static const struct cli_option option_raw_cm = {
	"raw-cm",
	.help = "on hardware, send the CM's MADs and do not use librdmacm",
};

static const char *const step_names[STEP_COUNT] = { "path", "connect", "echo", "disconnect" };

int probe_succeed(struct probe *probe, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(probe->outcome, sizeof(probe->outcome), format, arguments);
	va_end(arguments);
	return 0;
}

int probe_rejected(struct probe *probe, uint16_t reason, const uint8_t *private, size_t size)
{
	char words[ESCAPED_SIZE(CM_REJ_PRIVATE_SIZE)] = "";
	const char *more = words;

	if (size)
		escape_text(words, sizeof(words), (const char *)private, size);
	if (reason == CM_REASON_NO_LISTENER && !cli_given(probe->query->line, &option_service))
		more = "does gsad run there, with Echo = yes in [cm]?";
	probe->reject_reason = reason;
	return query_fail(probe->query, EREMOTEIO, "rejected: %s (reason %u)%s%s",
			  cm_reason_text(reason), reason, *more ? "; " : "", more);
}

struct deadline {
	struct timer timer;
	struct loop *loop;
	bool passed;
};

static void deadline_passed(struct timer *timer)
{
	struct deadline *deadline = container_of(timer, struct deadline, timer);

	deadline->passed = true;
	loop_stop(deadline->loop);
}

int probe_wait(struct probe *probe, const bool *done, uint64_t time)
{
	struct loop *loop = &probe->query->loop;
	struct deadline deadline = { .loop = loop };
	int err = 0;

	timer_start(&loop->timers, &deadline.timer, time, deadline_passed);
	while (!err && !*done && !deadline.passed)
		err = loop_run(loop);
	timer_stop(&loop->timers, &deadline.timer);
	return err ? query_fail(probe->query, EIO, "the event loop failed") : 0;
}

static void finish_echo(struct probe *probe, enum ibv_wc_status status)
{
	if (probe->pair_done)
		return;
	probe->pair_status = status;
	probe->pair_done = true;
	loop_stop(&probe->query->loop);
}

static bool pair_received(struct queue_pair *pair, const uint8_t *data, size_t length)
{
	struct probe *probe = container_of(pair, struct probe, pair);

	probe->reply_length = length;
	probe->reply_matches = length == TOKEN_SIZE && memcmp(data, probe->token, length) == 0;
	finish_echo(probe, IBV_WC_SUCCESS);
	return false;
}

static void pair_failed(struct queue_pair *pair, enum ibv_wc_status status)
{
	finish_echo(container_of(pair, struct probe, pair), status);
}

static int send_token(struct probe *probe, uint64_t patience)
{
	int err = queue_pair_send(&probe->pair, probe->token, TOKEN_SIZE);

	if (err)
		return query_fail(probe->query, EIO, "cannot send: %s", strerror(-err));
	return probe_wait(probe, &probe->pair_done, patience);
}

/*
 * Soft-iWARP overlooks a message that comes on the heels of its acceptance, until another follows.
 * Only our own service is known to have room for two.
 */
static int exchange_token(struct probe *probe)
{
	int err;

	if (probe->pair.qp->context->device->transport_type != IBV_TRANSPORT_IWARP ||
	    !probe->peer_echoes || !probe->retries)
		return send_token(probe, probe_patience(probe));
	err = send_token(probe, probe->wait);
	if (err || probe->pair_done || probe->ended)
		return err;
	return send_token(probe, probe_patience(probe) - probe->wait);
}

int probe_echo(struct probe *probe)
{
	struct query *query = probe->query;
	int err = exchange_token(probe);

	if (err)
		return err;
	if (!probe->pair_done)
		return query_fail(query, ETIMEDOUT, "no answer to a message%s",
				  probe->ended ? "; the peer has disconnected" : "");
	if (probe->pair_status != IBV_WC_SUCCESS)
		return query_fail(query, ETIMEDOUT, "the connection formed, but moves no data: %s",
				  ibv_wc_status_str(probe->pair_status));
	if (probe->reply_matches)
		return probe_succeed(probe, "%u bytes came back", TOKEN_SIZE);
	if (probe->peer_echoes)
		return query_fail(query, EIO, "the message came back changed");
	return probe_succeed(probe, "%zu other bytes came back: this is no echo service",
			     probe->reply_length);
}

/* On InfiniBand, what looks like an IPv6 address is a GID. */
static bool is_by_ip(const struct query *query, const struct probe_route *route)
{
	return route == &rdmacm_route || query->link->id.link_layer != LINK_INFINIBAND;
}

static int read_service(struct probe *probe, const struct probe_route *route)
{
	const char *text = cli_text(probe->query->line, &option_service);
	uint64_t number = ECHO_DEFAULT_PORT;
	bool is_port = !text || strncasecmp(text, PORT_PREFIX, strlen(PORT_PREFIX)) == 0;

	if (text && (is_port ? parse_number(text + strlen(PORT_PREFIX), UINT16_MAX, &number)
			     : parse_number(text, UINT64_MAX, &number)))
		return query_fail(probe->query, EINVAL,
				  "--service takes a service ID of 64 bits or tcp:PORT, not \"%s\"",
				  text);
	if (number <= UINT16_MAX && is_by_ip(probe->query, route))
		is_port = true;
	probe->service_id = is_port ? IP_CM_SERVICE(number) : number;
	if (route == &rdmacm_route && !service_is_ip_cm(probe->service_id))
		return query_fail(probe->query, EINVAL,
				  "librdmacm reaches only ports, and service %s is none; "
				  "--raw-cm reaches any service",
				  text);
	return 0;
}

static void probe_init(struct probe *probe, struct query *query)
{
	probe->query = query;
	probe->destination = query->arguments[0];
	probe->wait = query_policy(query).timeout;
	probe->retries = cli_given(query->line, &option_retries)
				 ? (uint8_t)cli_number(query->line, &option_retries)
				 : DEFAULT_RETRIES;
	probe->pair.received = pair_received;
	probe->pair.failed = pair_failed;
	/* Linux refuses a native service's private data unless it starts as an empty IP header. */
	for (size_t i = TOKEN_ZEROS; i < TOKEN_SIZE; i++)
		probe->token[i] = (uint8_t)random_next(&query->core.random);
}

static json_t *step_json(const struct probe *probe, enum probe_step step, uint64_t time, int err)
{
	const char *outcome = err ? "failed" : probe->outcome;

	return json_of({ "step", json_string(step_names[step]) },
		       { "ms", json_real((double)time / MILLISECOND) },
		       { "result", json_text(outcome, sizeof(probe->outcome)) });
}

/* Takes @steps. */
static json_t *result_json(const struct probe *probe, const struct probe_route *route,
			   json_t *steps, const char *failed_step)
{
	/* In text, a person reads it on stderr. */
	bool with_error = failed_step && query_format(probe->query) == OUTPUT_JSON;
	const struct json_member members[] = {
		{ "destination", json_text(probe->destination, SIZE_MAX) },
		{ "service_id", json_identifier(probe->service_id) },
		{ "via", json_string(route->name) },
		{ "ok", json_boolean(!failed_step) },
		{ "failed_step", json_string(failed_step) },
		{ "reject_reason", probe->reject_reason ? json_count(probe->reject_reason) : NULL },
		{ "error", with_error ? json_text(probe->query->error.text, SIZE_MAX) : NULL },
		{ "steps", steps },
	};

	return json_from(members);
}

static int run_steps(struct probe *probe, const struct probe_route *route)
{
	struct query *query = probe->query;
	json_t *steps = json_array();
	const char *name = NULL;
	int err = 0;

	for (enum probe_step step = 0; step < STEP_COUNT && !err; step++) {
		uint64_t start = query_now(query);

		name = step_names[step];
		err = route->steps[step](probe);
		json_array_append_new(steps, step_json(probe, step, query_now(query) - start, err));
	}
	if (!err)
		return query_print(query, result_json(probe, route, steps, NULL));
	if (err == -EINVAL) {
		json_decref(steps);
		return err;
	}
	query_print(query, result_json(probe, route, steps, name));
	output_flush();
	return query_fail(query, -err, "the %s step failed: %s", name, query->error.text);
}

static int run(struct query *query)
{
	bool raw = cli_given(query->line, &option_raw_cm) || hw_is_attached();
	const struct probe_route *route = raw ? &cm_route : &rdmacm_route;
	struct probe *probe = calloc(1, route->size);
	int err;

	if (!probe)
		return error_no_memory(&query->error);
	probe_init(probe, query);
	err = raw ? query_open_any(query) : 0;
	if (!err)
		err = read_service(probe, route);
	if (!err)
		err = route->open(probe);
	if (!err)
		err = run_steps(probe, route);
	route->close(probe);
	free(probe);
	return err;
}

const struct query_command ibquery_connect = {
	.cli = {
		.name = "connect",
		.arguments = "DEST",
		.summary = "connect, echo and disconnect",
		.details = "Shows the time of each step, after a failure too. DEST may also be an IP "
			"address. On hardware without --raw-cm it must be one, or a host name.\n"
			"Each attempt waits 500 ms, or 1000 ms through librdmacm, and there are 5 "
			"retries.",
		.example = "ibquery connect node17\n"
			"ibquery connect 10.1.0.17 --service tcp:7174",
		.options = CLI_OPTIONS(&option_service, &option_raw_cm),
	},
	.run = run,
};
