#include "commands.h"
#include "destination.h"
#include "gsad/vendor/vendor.h"
#include "silence.h"

#define PING_ATTRIBUTE 0
#define OUI_BITS 24

static const struct cli_option option_count = {
	"count",
	.letter = 'c',
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.min = 1,
	.max = UINT32_MAX,
	.initial = 1,
	.help = "send so many pings, without retries, so that loss shows",
};

static const struct cli_option option_interval = {
	"interval",	 .letter = 'i',	    .kind = CLI_DURATION,
	.value = "TIME", .initial = SECOND, .help = "the pause between pings (default: 1s)",
};

struct ping {
	struct destination to;
	uint64_t sent, received;
	uint64_t fastest, slowest, total;
	char host[UMAD_LEN_VENDOR_DATA];
};

static double milliseconds(uint64_t time)
{
	return (double)time / MILLISECOND;
}

/* For a person who watches a series. */
static void print_progress(const struct ping *ping, bool answered, uint64_t time)
{
	char host[ESCAPED_SIZE(sizeof(ping->host))];

	if (answered)
		printf("%s answered in %.3f ms\n",
		       escape_text(host, sizeof(host), ping->host, sizeof(ping->host)),
		       milliseconds(time));
	else
		puts("no answer");
	output_flush();
}

/* Silence is no failure here. */
static int ping_once(struct query *query, struct ping *ping, bool in_series)
{
	uint64_t start = query_now(query), time;
	struct transaction request;
	uint8_t response[MAD_SIZE];
	int err;

	query_prepare_get(query, &request, ping->to.lid, ping_class.id, PING_ATTRIBUTE);
	bits_set(request.request, 8 * offsetof(struct umad_vendor_packet, oui), OUI_BITS,
		 ping_class.oui);
	/* Retries would hide the loss that a series is there to count. */
	if (in_series && !cli_given(query->line, &option_retries))
		request.policy.attempts = 1;
	err = query_exchange(query, &request, response);
	time = query_now(query) - start;
	if (err && err != -ETIMEDOUT)
		return err;
	if (!err && response_status(response))
		return query_fail(query, EREMOTEIO,
				  "LID %u refused the ping: %s (status 0x%04x); it is alive, but "
				  "runs neither gsad nor ibping -S",
				  ping->to.lid, status_text(response_status(response)),
				  response_status(response));
	ping->sent++;
	if (!err) {
		memcpy(ping->host, response + offsetof(struct umad_vendor_packet, data),
		       sizeof(ping->host));
		ping->received++;
		ping->fastest = MIN(ping->fastest, time);
		ping->slowest = MAX(ping->slowest, time);
		ping->total += time;
	}
	if (in_series && !cli_given(query->line, &option_json))
		print_progress(ping, !err, time);
	return 0;
}

static int run(struct query *query)
{
	uint64_t count = cli_number(query->line, &option_count);
	struct ping ping = { .fastest = TIME_NEVER };
	int err = resolve_destination(query, query->arguments[0], NO_PORT, &ping.to);

	if (!err)
		err = resolve_lid(query, &ping.to);
	if (!err && count > 1)
		err = query_catch_signals(query);
	while (!err && ping.sent < count && !query->interrupted) {
		err = ping_once(query, &ping, count > 1);
		if (!err && ping.sent < count)
			err = query_sleep(query, cli_number(query->line, &option_interval));
	}
	if (err)
		return err;
	if (!ping.received) {
		error_format(&query->error, "no answer from LID %u to a ping", ping.to.lid);
		diagnose_silence(query, &ping.to, "it may be in another partition (--pkey-index)");
		return -ETIMEDOUT;
	}
	return query_print(
		query, json_of({ "lid", json_count(ping.to.lid) },
			       { "host", json_text(ping.host, sizeof(ping.host)) },
			       { "sent", json_count(ping.sent) },
			       { "received", json_count(ping.received) },
			       { "min_ms", json_real(milliseconds(ping.fastest)) },
			       { "mean_ms", json_real(milliseconds(ping.total / ping.received)) },
			       { "max_ms", json_real(milliseconds(ping.slowest)) }));
}

const struct query_command ibquery_ping = {
	.cli = {
		.name = "ping",
		.arguments = "DEST",
		.heading = "Reaching a node",
		.summary = "ask gsad or ibping -S for an echo",
		.example = "ibquery ping node17 --count 5 --interval 200ms",
		.options = CLI_OPTIONS(&option_count, &option_interval),
	},
	.run = run,
};
