/*
 * The control protocol, into a whole daemon. Each line of the input is one call: as it stands if
 * it begins with a brace, and otherwise "COMMAND|ARGUMENT|...", which keeps the JSON valid.
 */
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/directory.h"
#include "fuzz/fuzz.h"
#include "gsad/daemon/daemon.h"
#include "support/scratch.h"

#define MAX_CALLS 16
#define TURNS 8
#define MAX_LINE 4096

static const char *script;
static size_t script_size;

int __wrap_loop_run(struct loop *loop);
int __wrap_kernel_open_device(void);

/* No input adds an adapter to this machine's kernel. */
int __wrap_kernel_open_device(void)
{
	errno = ENOENT;
	return -1;
}

static void write_request(FILE *out, const char *line, size_t length)
{
	const char *separator = "\",\"arguments\":[\"";

	if (length && *line == '{') {
		fwrite(line, 1, length, out);
	} else {
		fputs("{\"command\":\"", out);
		for (size_t i = 0; i < length; i++) {
			if (line[i] != '|') {
				fputc(line[i], out);
				continue;
			}
			fputs(separator, out);
			separator = "\",\"";
		}
		fputs(memchr(line, '|', length) ? "\"]}" : "\"}", out);
	}
	fputc('\n', out);
}

/* Returns the client's end. */
static int start_call(struct daemon *daemon, const char *line, size_t length)
{
	int ends[2];
	FILE *out;

	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	out = fdopen(dup(ends[0]), "w");
	require(out);
	write_request(out, line, MIN(length, MAX_LINE));
	require(!fclose(out));
	calls_accept(daemon, ends[1]);
	return ends[0];
}

static bool begins(const char *line, const char *prefix)
{
	return !strncmp(line, prefix, strlen(prefix));
}

/* Without a parser, whose allocations may be made to fail too. */
static long bytes_after(const char *line)
{
	const char *member = begins(line, "{\"item\":") ? strstr(line, "\"bytes\":") : NULL;

	return member ? strtol(strchr(member, ':') + 1, NULL, 10) : 0;
}

/* Any items, and then one result or error if the daemon has hung up. */
static void check_replies(int fd)
{
	FILE *in = fdopen(fd, "r");
	bool finished = false;
	char *line = NULL;
	ssize_t length;
	size_t size;

	require(in);
	while ((length = getline(&line, &size, in)) > 0 && !ferror(in)) {
		json_t *reply = json_loadb(line, length, JSON_ALLOW_NUL, NULL);

		require(!finished && (reply || fuzz_starved));
		finished = begins(line, "{\"result\":") || begins(line, "{\"error\":");
		require(finished || begins(line, "{\"item\":"));
		for (long n = bytes_after(line); n > 0; n--)
			fgetc(in);
		json_decref(reply);
	}
	require(finished || !feof(in) || fuzz_starved);
	free(line);
	fclose(in);
}

/* The daemon has started all of its parts, and would now wait for work. */
int __wrap_loop_run(struct loop *loop)
{
	struct daemon *daemon = container_of(loop, struct daemon, loop);
	const char *line = script, *end = script + script_size;
	int clients[MAX_CALLS];
	int count = 0;

	while (count < MAX_CALLS && line < end) {
		const char *newline = memchr(line, '\n', end - line);
		size_t length = (newline ? newline : end) - line;

		clients[count++] = start_call(daemon, line, length);
		line += length + !!newline;
		for (int turn = 0; turn < TURNS; turn++) {
			event_base_loop(loop->base, EVLOOP_NONBLOCK);
			timers_run(&loop->timers);
		}
	}
	while (count)
		check_replies(clients[--count]);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char socket_path[PATH_MAX];
	const struct daemon_options options = {
		.config_path = scratch_text("[log]\nLevel = error\n"
					    "[gsa]\nPreAllocRecvBuffersPerPort = 60\n"),
		.socket_path = directory_path("socket", socket_path),
		.topology = "fat-tree:2,4",
	};

	require(!unsetenv("NOTIFY_SOCKET"));
	script = (const char *)data;
	script_size = size;
	require(daemon_run(&options) == EXIT_SUCCESS || fuzz_starved);
	return 0;
}
