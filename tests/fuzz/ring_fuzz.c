/*
 * Two attached programs that do not use the library. The input is a list of steps, each a byte
 * that names a program and an action, followed by what the action needs.
 */
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "gsad/attach/attach.h"
#include "gsad/attach/ring.h"
#include "gsad/formats/load.h"
#include "gsad/io/log.h"
#include "gsad/sm/sm.h"

#define PROGRAMS 2
/* Small enough to reach, and larger than the ring. */
#define DEPTH (RING_SLOTS + 8)

enum action {
	WRITE_SLOT,  /* a count, and that many pairs of bytes of the slot */
	REPEAT_SLOT, /* a count; each copy of the last slot has the next TID */
	POKE,	     /* an offset into the ring's counts, and two bytes */
	RING_DOORBELL,
	READ_DELIVERIES,
	PASS_TIME, /* milliseconds */
	RECONNECT, /* an operation, a port, a length and that much of a node's name */
	ACTION_COUNT,
};

struct program {
	int fd;
	struct ring *ring; /* NULL unless the connection is a descriptor */
	struct ring_slot last;
};

struct world {
	struct loop loop;
	uint64_t now;
	struct core core;
	struct subnet *subnet;
	struct attach *attach;
	struct program programs[PROGRAMS];
	const uint8_t *input, *input_end;
};

static const struct gsa_settings settings = {
	.send_depth = DEPTH,
	.recv_depth = DEPTH,
	.buffers_per_port = 16,
	.reserve_per_port = 8,
	.max_buffers = 64,
};

static uint8_t take_byte(struct world *world)
{
	return world->input < world->input_end ? *world->input++ : 0;
}

static void take_bytes(struct world *world, void *out, size_t count)
{
	for (size_t i = 0; i < count; i++)
		((uint8_t *)out)[i] = take_byte(world);
}

static uint64_t simulated_now(const struct timers *timers)
{
	return container_of(timers, struct world, loop.timers)->now;
}

static void check_clients(struct attach *attach)
{
	json_t *clients = json_array(), *client;
	uint64_t last_id = 0;
	size_t index;

	attach_list_clients(attach, &last_id, SIZE_MAX, clients);
	json_array_foreach(clients, index, client) {
		require(json_integer_at(client, "sending") <= DEPTH);
		require(json_integer_at(client, "receiving") <= DEPTH + RING_SLOTS);
		require(json_integer_at(client, "agents") <= UMAD_CA_MAX_AGENTS);
	}
	json_decref(clients);
}

static void run_daemon(struct world *world)
{
	event_base_loop(world->loop.base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	timers_run(&world->loop.timers);
	check_clients(world->attach);
}

static struct ring *receive_ring(int fd)
{
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct attach_reply reply;
	struct iovec whole = { &reply, sizeof(reply) };
	struct msghdr message = { .msg_iov = &whole,
				  .msg_iovlen = 1,
				  .msg_control = control,
				  .msg_controllen = sizeof(control) };
	struct ring *ring;
	int memory;

	if (recvmsg(fd, &message, MSG_DONTWAIT) < 0 || !CMSG_FIRSTHDR(&message))
		return NULL;
	memcpy(&memory, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof(memory));
	require(ftruncate(memory, 0) < 0);
	ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	require(ring != MAP_FAILED);
	close(memory);
	return ring;
}

static void connect_program(struct world *world, struct program *program,
			    struct attach_request *request)
{
	int ends[2];

	request->magic = ATTACH_MAGIC;
	request->version = ATTACH_VERSION;
	require(!socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
	require(write(ends[0], request, sizeof(*request)) == sizeof(*request));
	attach_accept(world->attach, ends[1]);
	*program = (struct program){ .fd = ends[0], .ring = receive_ring(ends[0]) };
}

static void disconnect_program(struct program *program)
{
	if (program->ring)
		munmap(program->ring, sizeof(*program->ring));
	close(program->fd);
}

static void reconnect(struct world *world, struct program *program)
{
	struct attach_request request = { 0 };

	request.operation = take_byte(world);
	request.port = take_byte(world);
	take_bytes(world, request.node, take_byte(world));
	disconnect_program(program);
	connect_program(world, program, &request);
}

static void write_slot(struct program *program)
{
	program->ring->requests[program->ring->requests_written++ % RING_SLOTS] = program->last;
}

static void use_ring(struct world *world, struct program *program, enum action action)
{
	struct ring *ring = program->ring;
	size_t count;

	switch (action) {
	case WRITE_SLOT:
		count = 2 * (size_t)take_byte(world);
		program->last = (struct ring_slot){ 0 };
		take_bytes(world, &program->last, MIN(count, sizeof(program->last)));
		write_slot(program);
		break;
	case REPEAT_SLOT:
		for (count = take_byte(world); count; count--) {
			program->last.mad.tid = htobe64(be64toh(program->last.mad.tid) + 1);
			write_slot(program);
		}
		break;
	case POKE:
		count = take_byte(world) * sizeof(uint16_t) % offsetof(struct ring, tids_sent);
		take_bytes(world, (uint8_t *)ring + count, sizeof(uint16_t));
		break;
	default:
		ring->deliveries_read = (uint32_t)ring->delivery_state;
		ring->delivery_state &= ~RING_SIGNALLED;
	}
}

static void take_step(struct world *world)
{
	uint8_t step = take_byte(world);
	struct program *program = &world->programs[step % PROGRAMS];
	enum action action = step / PROGRAMS % ACTION_COUNT;

	if (action == RECONNECT) {
		reconnect(world, program);
	} else if (action == RING_DOORBELL) {
		send(program->fd, "", 1, MSG_NOSIGNAL);
		run_daemon(world);
	} else if (action == PASS_TIME) {
		world->now += take_byte(world) * MILLISECOND;
		run_daemon(world);
	} else if (program->ring) {
		use_ring(world, program, action);
	}
}

static void play(struct world *world)
{
	struct attach_request requests[PROGRAMS] = {
		{ .operation = ATTACH_OPEN, .port = 1, .node = "h0" },
		{ .operation = ATTACH_OPEN, .port = 1, .node = "h1" },
	};

	for (int i = 0; i < PROGRAMS; i++)
		connect_program(world, &world->programs[i], &requests[i]);
	while (world->input < world->input_end)
		take_step(world);
	for (int i = 0; i < PROGRAMS; i++)
		disconnect_program(&world->programs[i]);
	run_daemon(world);
	require(!attach_client_count(world->attach) && !world->subnet->managers);
}

static void play_on(struct world *world, const struct fabric *fabric)
{
	const struct subnet_options options = { .settings = &settings };
	struct error error;
	struct sm *sm;

	if (subnet_create(&world->subnet, &world->core, fabric, &options, &error))
		return;
	sm = sm_create(world->subnet, 0);
	world->attach = attach_create(&world->loop, world->subnet, NULL);
	if (sm && world->attach)
		play(world);
	attach_destroy(world->attach);
	sm_destroy(sm);
	subnet_destroy(world->subnet);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct world world = { .input = data, .input_end = data + size };
	struct fabric fabric;
	struct error error;

	log_set_priority(LOG_ERR);
	if (fabric_load(&fabric, "fat-tree:2,2", NULL, &error))
		return 0;
	require(!loop_init(&world.loop, &error));
	world.loop.timers.clock = simulated_now;
	core_init(&world.core, &world.loop.timers, &settings);

	play_on(&world, &fabric);

	require(!world.core.pool.in_use && timers_next(&world.loop.timers) == TIME_NEVER);
	pool_destroy(&world.core.pool);
	loop_destroy(&world.loop);
	fabric_free(&fabric);
	return 0;
}
