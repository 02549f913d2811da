/*
 * What gsactl makes of a gsad of another version. The input's first line picks a command, and the
 * rest is the reply, in which an empty line ends each call's share.
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../src/gsactl/commands.h"
#include "fuzz/printed.h"
#include "fuzz/text.h"

#define MAX_WORDS 8

/* None of these runs a program, or reads or writes a file. */
static const char *const lines[] = {
	"status",
	"stats",
	"health",
	"fabric",
	"fabric accept",
	"fabric events",
	"fabric events h1:1",
	"fabric top --count=1",
	"top --count=1",
	"reload",
	"nodes",
	"ports h1",
	"events",
	"faults",
	"traffic list",
	"kernel list",
	"wait subnet",
	"chaos --seed=1 --count=2 --dry-run",
};

static const uint8_t *replies;
static size_t replies_size;

int __wrap_connect(int fd, const struct sockaddr *address, socklen_t size);
void __wrap_stop_catch_signals(void);
bool __wrap_wait_unless_stopped(struct pollfd *fds, nfds_t count, uint64_t timeout);

/* Gives the client a socket whose other end has answered and hung up. */
int __wrap_connect(int fd, const struct sockaddr *address UNUSED, socklen_t size UNUSED)
{
	const uint8_t *end = memmem(replies, replies_size, "\n\n", 2);
	size_t length = end ? (size_t)(end + 2 - replies) : replies_size;
	int ends[2];

	require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	require(send(ends[1], replies, length, MSG_DONTWAIT) == (ssize_t)length);
	require(dup2(ends[0], fd) == fd && !close(ends[0]) && !close(ends[1]));
	replies += length;
	replies_size -= length;
	return 0;
}

/* The signals are the fuzzer's. */
void __wrap_stop_catch_signals(void)
{
}

bool __wrap_wait_unless_stopped(struct pollfd *fds, nfds_t count, uint64_t timeout UNUSED)
{
	return poll(fds, count, 0) >= 0;
}

static void run(const char *command, bool json)
{
	char text[96], *rest = text, *argv[MAX_WORDS] = { 0 };
	struct cli_line line;
	struct error error;

	snprintf(text, sizeof(text), "gsactl --socket=none %s%s", command, json ? " --json" : "");
	for (size_t i = 0; rest; i++)
		argv[i] = strsep(&rest, " ");
	require(!cli_parse(&line, &gsactl_program, argv, &error));
	printed_begin();
	gsactl_run(&line);
	printed_end(PRINTED_ANYHOW);
	cli_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *command = take_line(&data, &size);

	for (size_t i = 0; i < 2 * ARRAY_SIZE(lines); i++) {
		replies = data;
		replies_size = size;
		if (!strcmp(command, lines[i / 2]))
			run(command, i % 2);
	}
	free(command);
	return 0;
}
