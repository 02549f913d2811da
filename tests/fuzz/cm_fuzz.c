/*
 * Two CMs, one with the echo service and one with owners that the input steers. The input also
 * forges messages from those that have been sent. Whatever happens, all must end and be freed.
 */
#include "fuzz/input.h"
#include "gsad/cm/echo.h"
#include "support/cm_rig.h"

#define CALLERS 4
#define OWNERS 8
#define CM_ATTRIBUTES (UMAD_CM_ATTR_APR - UMAD_CM_ATTR_REQ + 1)

struct world {
	struct cm_rig rig;
	struct echo echo;
	struct cm_listener listener;
	struct cm_owner owners[OWNERS];
};

static void check_event(struct cm_owner *owner, enum cm_event event, const uint8_t *message)
{
	require(!owner->connection == cm_event_is_last(event));
	require(message || event == CM_EVENT_TIMED_OUT || event == CM_EVENT_ABORTED);
}

static void take_request(struct cm_listener *listener, struct cm_connection *connection,
			 const uint8_t *req UNUSED)
{
	struct world *world = container_of(listener, struct world, listener);

	for (size_t i = CALLERS; i < OWNERS; i++) {
		if (!world->owners[i].connection) {
			cm_adopt(connection, &world->owners[i]);
			return;
		}
	}
	cm_reject(connection, CM_REASON_NO_RESOURCES, (struct cm_private){ 0 });
}

static void call(struct world *world, struct rig_host *host, struct input *input, bool sidr)
{
	struct cm_owner *owner = &world->owners[take_byte(input) % CALLERS];
	struct cm_request request = rig_request(host, take_byte(input));
	uint8_t data[UINT8_MAX] = { 0 };

	request.private = (struct cm_private){ data, take_byte(input) };
	cm_abandon(owner);
	(sidr ? cm_resolve : cm_connect)(&host->cm, &request, owner);
}

static void steer(struct cm_owner *owner, uint8_t choice)
{
	struct cm_connection *connection = owner->connection;

	if (!connection)
		return;
	switch (choice % 6) {
	case 0:
		cm_accept(connection, (struct cm_endpoint){ choice, 0 }, (struct cm_private){ 0 });
		break;
	case 1:
		cm_confirm(connection);
		break;
	case 2:
		cm_reject(connection, CM_REASON_CONSUMER, (struct cm_private){ 0 });
		break;
	case 3:
		cm_disconnect(connection);
		break;
	case 4:
		cm_establish(connection);
		break;
	default:
		cm_abandon(owner);
	}
}

static void forge(struct rig_host *from, struct rig_host *to, struct input *input)
{
	uint16_t model = UMAD_CM_ATTR_REQ + take_byte(input) % CM_ATTRIBUTES;
	uint16_t attribute = UMAD_CM_ATTR_REQ + take_byte(input) % CM_ATTRIBUTES;
	uint8_t how = take_byte(input);
	struct umad_packet packet = { 0 };

	header_init(&packet.mad_hdr, UMAD_CLASS_CM, CM_CLASS_VERSION, UMAD_METHOD_SEND, attribute,
		    0);
	memcpy(packet.data, from->last[model], CM_MESSAGE_SIZE);
	take_patches(input, (uint8_t *)&packet);
	rig_deliver(to, how & 1 ? RIG_STRANGER : port_lid(from->local), (const uint8_t *)&packet,
		    how & 2 ? how : MAD_SIZE);
}

static void play(struct world *world, struct input *input)
{
	struct cm_rig *rig = &world->rig;
	uint8_t choice = take_byte(input), action = choice / 2 % 6;
	struct rig_host *host = choice & 1 ? &rig->server : &rig->client;
	struct cm_owner *owner;

	switch (action) {
	case 0:
	case 1:
		call(world, host, input, action == 1);
		break;
	case 2:
		owner = &world->owners[take_byte(input) % OWNERS];
		steer(owner, take_byte(input));
		break;
	case 3:
		forge(host, choice & 1 ? &rig->client : &rig->server, input);
		break;
	case 4:
		rig_run(rig, take_duration(input));
		break;
	default:
		rig->loss = take_byte(input) % 100;
		rig->duplication = take_byte(input) % 100;
		rig->max_delay = take_duration(input);
	}
}

static void run(struct world *world, struct input *input)
{
	struct cm_rig *rig = &world->rig;

	for (size_t i = 0; i < OWNERS; i++)
		world->owners[i].event = check_event;
	rig->server.cm.max_connections = OWNERS;
	require(!cm_listen(&rig->client.cm, &world->listener));
	require(!echo_start(&world->echo, &rig->server.cm, RIG_SERVICE, NULL));
	while (input->left)
		play(world, input);

	for (size_t i = 0; i < OWNERS; i++)
		cm_abandon(&world->owners[i]);
	rig_run(rig, TIME_NEVER);
	require(!cm_connection_count(&rig->client.cm) && !cm_connection_count(&rig->server.cm));
	require(!world->listener.half_open.total && !world->echo.listener.half_open.total);
	require(!world->echo.session_count && !rig->core.pool.in_use);
	echo_stop(&world->echo);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	struct world world = {
		.listener = { .service_id = RIG_SERVICE, .backlog = 2, .request = take_request },
	};

	if (rig_start(&world.rig, 1))
		run(&world, &input);
	rig_stop(&world.rig);
	return 0;
}
