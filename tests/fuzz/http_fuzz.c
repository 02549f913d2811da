/* Requests to the metrics server. Each connection ends, and each page that is opened is closed. */
#include <event2/listener.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "gsad/io/metrics_server.h"

#define SLICES 3
#define TURNS 12

static struct {
	struct metrics_source source;
	unsigned int open, slices;
	bool watching;
} fabric;

static void write_page(struct metrics_server *server UNUSED, struct metrics_page *page)
{
	metrics_single(page, "up", "Always 1.", 1);
}

static bool write_slice(struct metrics_source *source UNUSED, struct metrics_page *page)
{
	write_page(NULL, page);
	return ++fabric.slices % SLICES;
}

static void close_source(struct metrics_source *source UNUSED)
{
	require(fabric.open--);
}

static int open_fabric(struct metrics_server *server UNUSED, struct metrics_source **source)
{
	if (!fabric.watching)
		return -ENOENT;
	fabric.source = (struct metrics_source){ write_slice, close_source };
	fabric.open++;
	*source = &fabric.source;
	return 0;
}

static int connect_to(const struct metrics_server *server)
{
	/* A reset leaves no port waiting, of which a run would use up all. */
	const struct linger reset = { .l_onoff = 1 };
	struct sockaddr_in address;
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	require(!getsockname(evconnlistener_get_fd(server->listener), (void *)&address, &size));
	require(!setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)));
	require(!connect(fd, (void *)&address, size));
	return fd;
}

static void turn(struct loop *loop, unsigned int turns)
{
	while (turns--) {
		event_base_loop(loop->base, EVLOOP_NONBLOCK);
		timers_run(&loop->timers);
	}
}

/* The first byte says whether there is a watcher, and how soon the client hangs up. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct metrics_server server = { .write = write_page, .open_fabric = open_fabric };
	struct error error;
	struct loop loop;
	int fd;

	if (!size)
		return 0;
	fabric.watching = data[0] & 1;
	fabric.slices = 0;
	require(!loop_init(&loop, &error) && !metrics_server_start(&server, &loop, "127.0.0.1", 0));
	fd = connect_to(&server);
	require(send(fd, data + 1, size - 1, MSG_DONTWAIT) == (ssize_t)size - 1);
	turn(&loop, data[0] / 2 % TURNS);
	close(fd);
	turn(&loop, 2);
	metrics_server_stop(&server);
	require(!fabric.open && timers_next(&loop.timers) == TIME_NEVER);
	loop_destroy(&loop);
	return 0;
}
