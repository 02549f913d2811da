#include "client.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent.h"
#include "connection.h"
#include "deliver.h"
#include "gsad/io/log.h"
#include "message.h"
#include "point.h"
#include "schedule.h"
#include "send.h"

/* Doorbells are read in bulk, but long before they could make the socket unwritable. */
#define DOORBELLS_PER_DRAIN 16
#define DRAIN_SIZE 256

/* The program can start on the first answers while gsad works on the next. */
#define SLOTS_PER_TURN 32
/* Reading the clock costs a tenth of what a MAD does. */
#define SLOTS_PER_CLOCK_READ 8

/* Time for a program that is running to read an answer and send its next request. */
#define SPIN_LIMIT (5 * MICROSECOND)

static void answer(struct client *client, int result)
{
	atomic_store_explicit(&client->ring->answer, result, memory_order_relaxed);
}

static void continue_send(struct client *client, const uint8_t *data)
{
	struct message *message = client->arriving;
	uint32_t size = MIN(message->header.length - message->progress, MAD_SIZE);
	bool checked = message->header.kind == SLOT_CHECKED_SEND;
	int result;

	slot_copy(message->data + message->progress, data, size);
	message->progress += size;
	if (message->progress < message->header.length)
		return;

	client->arriving = NULL;
	result = send_submit(message);
	if (checked)
		answer(client, result);
}

static void begin_send(struct client *client, const struct slot_header *header,
		       const struct ring_slot *slot)
{
	struct umad_hdr mad;

	client->arriving = message_create(client, header);
	if (client->arriving) {
		continue_send(client, slot->data);
		return;
	}
	mad = slot->mad;
	client->info.send_drops++;
	client->attach->subnet->port.stats.drops[DROP_NO_BUFFER]++;
	send_settle(client, header, &mad);
	answer(client, -ENOMEM);
	/* The program has been told that a plain send is on its way, and waits for its end. */
	if (header->kind == SLOT_MESSAGE && header->timeout_ms)
		deliver_timeout(client, header, &mad);
}

/* Its sender was killed in mid-message, and another process shares the descriptor. */
static void abandon_send(struct client *client)
{
	struct message *message = client->arriving;

	if (!message)
		return;
	client->arriving = NULL;
	send_settle(client, &message->header, message->mad);
	message_destroy(message);
}

/* Returns false if the library cannot have written this slot. */
static bool serve_slot(struct client *client, const struct ring_slot *slot)
{
	struct slot_header header = slot->header;
	struct umad_reg_attr registration;

	/* Keeps the compiler from reading the ring again in place of the copy. */
	atomic_signal_fence(memory_order_seq_cst);

	if (header.kind != SLOT_CONTINUATION)
		abandon_send(client);

	switch (header.kind) {
	case SLOT_MESSAGE:
	case SLOT_CHECKED_SEND:
		if (header.length < SEND_MIN_LENGTH || header.length > MAD_MAX_LENGTH)
			return false;
		begin_send(client, &header, slot);
		return true;
	case SLOT_CONTINUATION:
		/* There is none if it was refused at its first slot. */
		if (client->arriving)
			continue_send(client, slot->data);
		return true;
	case SLOT_REGISTER:
		registration = slot->registration;
		answer(client, agent_register(client, &registration));
		return true;
	case SLOT_UNREGISTER:
		answer(client, agent_unregister(client, header.agent));
		return true;
	default:
		return false;
	}
}

/* Serves at most @most slots. Returns false if the ring holds garbage. */
static bool serve_requests(struct client *client, uint32_t most, uint64_t deadline)
{
	const struct ring_slot *slots = client->ring->requests;
	uint32_t count = client->ring->requests_written - client->requests_read;

	if (count > RING_SLOTS)
		return false;
	for (count = MIN(count, most); count; count--) {
		if (!serve_slot(client, &slots[client->requests_read % RING_SLOTS]))
			return false;
		client->requests_read++;
		if (count % SLOTS_PER_CLOCK_READ == 0 &&
		    timers_now(client->attach->timers) >= deadline)
			break;
	}
	return true;
}

static bool has_requests(const void *context)
{
	const struct client *client = context;

	return client->ring->requests_written != client->requests_read;
}

/* Returns false if a request came first. */
static bool fall_asleep(struct client *client)
{
	struct ring *ring = client->ring;

	spin_show(&client->spin, &ring->daemon_processor, client->answered_at_once);
	if (list_empty(&client->attach->busy))
		spin_until(&client->spin, ring->program_processor, SPIN_LIMIT, has_requests,
			   client);
	if (has_requests(client))
		return false;
	/* A request written before the program sees the flag comes with no doorbell. */
	ring->daemon_asleep = true;
	return !has_requests(client);
}

void client_take_turn(struct client *client, uint64_t deadline)
{
	schedule_publishing(client);
	if (fall_asleep(client))
		return;
	if (serve_requests(client, SLOTS_PER_TURN, deadline)) {
		schedule_turn(client);
		return;
	}
	log_warning("%s (pid %d) wrote garbage to its ring, and has been detached",
		    client->info.program, client->info.pid);
	client->attach->subnet->port.stats.drops[DROP_MALFORMED]++;
	client_close(client);
}

static void drain_doorbells(struct client *client)
{
	char doorbells[DRAIN_SIZE];
	int unread = 0;

	client->doorbells = 0;
	if (!ioctl(client->connection.fd, FIONREAD, &unread) && unread > 1)
		recv(client->connection.fd, doorbells, MIN(unread - 1, DRAIN_SIZE), MSG_DONTWAIT);
}

static void hung_up(struct connection *connection, uint32_t events UNUSED)
{
	struct client *client = container_of(connection, struct client, connection);

	/* A program may send and exit at once. */
	serve_requests(client, RING_SLOTS, TIME_NEVER);
	client_close(client);
}

static void doorbell_rang(evutil_socket_t fd UNUSED, short what UNUSED, void *context)
{
	struct client *client = context;

	if (++client->doorbells == DOORBELLS_PER_DRAIN)
		drain_doorbells(client);
	schedule_turn(client);
}

/* Returns the memory's descriptor. The seals keep the program from causing SIGBUS here. */
static int create_ring(struct client *client)
{
	int memory = memfd_create("gsad-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct ring *ring = MAP_FAILED;
	int result;

	if (memory < 0)
		return -errno;
	if (!ftruncate(memory, sizeof(*ring)) &&
	    !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		ring = mmap(NULL, sizeof(*ring), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
	if (ring == MAP_FAILED) {
		result = -errno;
		close(memory);
		return result;
	}

	ring->send_depth = client->info.send_depth;
	ring->port = client->info.port->number;
	ring->daemon_asleep = true;
	client->ring = ring;
	return memory;
}

/*
 * The doorbell is in the loop's own set, since a look at ours would cost a call for each wake-up.
 */
static int listen_to(struct client *client)
{
	struct attach *attach = client->attach;

	client->doorbell = event_new(event_get_base(attach->epoll_event), client->connection.fd,
				     EV_READ | EV_ET | EV_PERSIST, doorbell_rang, client);
	if (!client->doorbell || event_add(client->doorbell, NULL))
		return -ENOMEM;
	return connection_add(attach, &client->connection, EPOLLRDHUP);
}

static void free_client(struct client *client)
{
	if (client->ring)
		munmap(client->ring, sizeof(*client->ring));
	if (client->point)
		point_put(client->point);
	free(client);
}

int client_open(struct attach *attach, struct connection connection, struct node_port *port,
		const char *program)
{
	static const struct attach_reply opened;
	struct client *client = calloc(1, sizeof(*client));
	int memory, result;

	if (!client)
		return -ENOMEM;
	connection.ready = hung_up;
	client->connection = connection;
	client->attach = attach;
	client->info = (struct attach_client){
		.id = ++attach->last_client_id,
		.pid = connection.pid,
		.port = port,
		.send_depth = attach->subnet->port.send_depth,
		.recv_depth = attach->subnet->port.recv_depth,
	};
	escape_text(client->info.program, sizeof(client->info.program), program, strlen(program));
	list_init(&client->busy_link);
	list_init(&client->unpublished_link);
	list_init(&client->pending);
	list_init(&client->backlog);

	client->point = point_get(port);
	memory = client->point ? create_ring(client) : -ENOMEM;
	result = memory < 0 ? memory : listen_to(client);
	if (result) {
		if (client->doorbell)
			event_free(client->doorbell);
		free_client(client);
	} else {
		list_append(&attach->clients, &client->link);
		attach->client_count++;
		connection_reply(connection.fd, &opened, memory);
	}
	if (memory >= 0)
		close(memory);
	return result;
}

void client_close(struct client *client)
{
	struct message *message;

	abandon_send(client);
	for (uint32_t i = 0; i < UMAD_CA_MAX_AGENTS; i++)
		agent_unregister(client, i);
	list_for_each_safe(message, &client->backlog, link)
		message_destroy(message);
	map_clear(&client->pending_by_key);
	timer_stop(client->attach->timers, &client->hand_over_check);

	list_remove(&client->link);
	list_remove(&client->busy_link);
	list_remove(&client->unpublished_link);
	client->attach->client_count--;

	event_free(client->doorbell);
	connection_close(client->attach, &client->connection);
	client->ring->closed = true;
	free_client(client);
}
