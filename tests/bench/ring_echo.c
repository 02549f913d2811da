/*
 * The ceiling for any design of this kind: two processes that echo 256 bytes through a pair of
 * rings in shared memory, with 64 in flight, and do nothing else. They never sleep.
 *
 *   ring_echo MILLISECONDS     prints the echoes per second
 */
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "gsad/attach/spin.h"
#include "gsad/util/macros.h"

#define SLOTS 256
#define WINDOW 64
#define ECHOES_PER_CLOCK_READ 1024

struct packet {
	uint8_t bytes[256];
};

struct queue {
	alignas(64) _Atomic uint32_t written;
	alignas(64) struct packet slots[SLOTS];
};

/* Passes packet number @position from one queue to the other, where it is @ahead places on. */
static void pass(struct queue *from, struct queue *to, uint32_t position, uint32_t ahead)
{
	while (from->written == position)
		sched_yield();
	to->slots[(position + ahead) % SLOTS] = from->slots[position % SLOTS];
	atomic_store_explicit(&to->written, position + ahead + 1, memory_order_release);
}

int main(int argc, char **argv)
{
	struct queue *queues = mmap(NULL, 2 * sizeof(*queues), PROT_READ | PROT_WRITE,
				    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t duration, start = monotonic_clock();
	uint32_t count = 0;
	pid_t server;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: ring_echo MILLISECONDS");
	duration = strtoul(argv[1], NULL, 10) * MILLISECOND;
	if (queues == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	server = fork();
	if (server < 0)
		err(EXIT_FAILURE, "fork");
	if (!server) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pass(&queues[0], &queues[1], count++, 0);
	}

	queues[0].written = WINDOW;
	while (count % ECHOES_PER_CLOCK_READ || monotonic_clock() - start < duration)
		pass(&queues[1], &queues[0], count++, WINDOW);
	printf("%.0f\n", (double)count * SECOND / (double)(monotonic_clock() - start));
	kill(server, SIGKILL);
	return EXIT_SUCCESS;
}
