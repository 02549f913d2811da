/*
 * A hostile SA answers the SA client and the path cache, late, twice or never, and sends Reports.
 * Each request completes exactly once, its records lie within the response, and every buffer comes
 * back.
 */
#include <string.h>

#include "fuzz/input.h"
#include "gsad/sa_client/path_cache.h"
#include "gsad/wire/notice.h"
#include "support/sim.h"

#define SLOTS 4
#define SM_LID 1

enum step {
	STEP_ASK,
	STEP_REGISTER,
	STEP_WITHDRAW,
	STEP_CANCEL,
	STEP_RESPOND,
	STEP_REPORT,
	STEP_WAIT,
	STEP_EVENT,
	STEP_RESOLVE,
	STEP_PREFETCH,
	STEP_COUNT,
};

struct asker {
	struct sa_request request;
	bool waiting;
};

struct rig {
	struct sim sim;
	struct port port;
	struct node_port *local;
	struct sa_client client;
	struct asker askers[SLOTS];
	struct sa_registration registrations[SLOTS];
	struct path_cache cache;
	bool resolving[SLOTS];	       /* by token */
	uint8_t sent[SLOTS][MAD_SIZE]; /* the latest first */
};

static void keep_sent(struct port *port, struct mad *mad)
{
	struct rig *rig = container_of(port, struct rig, port);

	memmove(rig->sent[1], rig->sent[0], sizeof(rig->sent) - sizeof(rig->sent[0]));
	memcpy(rig->sent[0], mad->data, MAD_SIZE);
	mad_free(mad);
}

static void touch(const uint8_t *bytes, size_t size)
{
	for (const volatile uint8_t *byte = bytes; byte < bytes + size; byte++)
		(void)*byte;
}

static void read_answer(const struct sa_answer *answer)
{
	require(sa_answer_text(answer));
	if (!answer->error && answer->count)
		touch(answer->records, answer->count * answer->stride);
}

static void on_done(struct sa_request *request, const struct sa_answer *answer)
{
	struct asker *asker = container_of(request, struct asker, request);

	require(asker->waiting);
	asker->waiting = false;
	read_answer(answer);
}

static void on_answered(struct sa_registration *registration UNUSED, const struct sa_answer *answer)
{
	read_answer(answer);
}

static void on_report(struct sa_registration *registration UNUSED, const uint8_t *notice)
{
	touch(notice, NOTICE_SIZE);
}

static void on_path(struct path_cache *cache, uint32_t token, const uint8_t *record)
{
	struct rig *rig = container_of(cache, struct rig, cache);

	require(token < SLOTS && rig->resolving[token]);
	rig->resolving[token] = false;
	if (record)
		touch(record, PATH_RECORD_SIZE);
}

static void resolve(struct rig *rig, uint32_t token, uint8_t guid)
{
	struct sa_query query;
	uint8_t gid[GID_SIZE];

	if (rig->resolving[token])
		return;
	rig->resolving[token] = true;
	gid_make(gid, 0, guid % 8);
	sa_query_path(&query, rig->local, gid, 0);
	sa_query_set(&query, path_record, pkey, PKEY_DEFAULT);
	path_cache_resolve(&rig->cache, &query, token);
}

static void ask(struct rig *rig, struct asker *asker, uint8_t choice)
{
	const struct sa_record_type *type = sa_record_types;
	struct sa_query query;

	while (type->name && choice--)
		type++;
	if (type->name)
		sa_query_all(&query, type);
	else
		sa_query_path(&query, rig->local, NULL, 3);
	if (!asker->waiting)
		asker->waiting = !sa_send(&rig->client, &asker->request, &query);
}

static void enrol(struct rig *rig, struct sa_registration *registration, uint8_t choice)
{
	static const uint8_t mgid[GID_SIZE] = { 0xff, 0x12 };
	struct sa_query query;

	if (choice % 3 == 0)
		sa_query_subscribe(&query, INFORM_ANY);
	else if (choice % 3 == 1)
		sa_query_join(&query, rig->local, mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	else
		sa_query_service(&query, rig->local, 1, "fuzz", choice);
	sa_forget(registration);
	*registration = (struct sa_registration){ .answered = on_answered, .report = on_report };
	sa_register(&rig->client, registration, &query);
}

/* @model gives the bytes that the input does not. */
static void receive(struct rig *rig, const uint8_t *model, uint8_t method, struct input *input)
{
	struct mad *mad = port_receive_buffer(&rig->port, rig->local, QP_GSI);
	uint16_t length = take_word(input) % 2048;

	require(mad);
	mad->peer = (struct mad_address){ .lid = SM_LID, .qp = QP_GSI };
	memcpy(mad->data, model, MAD_SIZE);
	mad->header->method = method;
	take_patches(input, mad->data);
	if (length && mad_resize(mad, length))
		mad_free(mad);
	else
		dispatch(&rig->port, mad);
}

static void respond(struct rig *rig, const uint8_t *request, struct input *input)
{
	uint8_t method = request[offsetof(struct umad_hdr, method)];

	receive(rig, request,
		method == UMAD_METHOD_SET ? UMAD_METHOD_GET_RESP : method | UMAD_METHOD_RESP_MASK,
		input);
}

static void report(struct rig *rig, struct input *input)
{
	struct umad_sa_packet model = { 0 };

	header_init(&model.mad_hdr, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, UMAD_METHOD_REPORT,
		    UMAD_ATTR_NOTICE, 0);
	receive(rig, (const uint8_t *)&model, UMAD_METHOD_REPORT, input);
}

static void run_step(struct rig *rig, struct input *input)
{
	uint8_t code = take_byte(input), slot = code / STEP_COUNT % SLOTS;
	struct asker *asker = &rig->askers[slot];

	switch (code % STEP_COUNT) {
	case STEP_ASK:
		ask(rig, asker, take_byte(input));
		break;
	case STEP_REGISTER:
		enrol(rig, &rig->registrations[slot], take_byte(input));
		break;
	case STEP_WITHDRAW:
		if (!asker->waiting)
			asker->waiting = !sa_withdraw(&rig->registrations[slot], &asker->request);
		break;
	case STEP_CANCEL:
		asker->waiting = false;
		sa_cancel(&asker->request);
		break;
	case STEP_RESPOND:
		respond(rig, rig->sent[slot], input);
		break;
	case STEP_REPORT:
		report(rig, input);
		break;
	case STEP_WAIT:
		sim_advance(&rig->sim, take_duration(input));
		break;
	case STEP_RESOLVE:
		resolve(rig, slot, take_byte(input));
		break;
	case STEP_PREFETCH:
		path_cache_set_prefetch(&rig->cache, slot % 2 * rig->cache.capacity);
		break;
	default:
		port_info_set_sm_lid(rig->local->info, take_byte(input) % 3);
		port_notify(&rig->port, rig->local, EVENT_SM_CHANGE);
	}
}

static void run(struct rig *rig, struct input *input)
{
	port_info_set_lid(rig->local->info, 2);
	port_info_set_sm_lid(rig->local->info, SM_LID);
	port_info_set_state(rig->local->info, PORT_ACTIVE);
	sa_client_init(&rig->client, &rig->port, rig->local);
	rig->cache =
		(struct path_cache){ .capacity = 3, .lifetime = 20 * SECOND, .answer = on_path };
	path_cache_start(&rig->cache, &rig->client);
	for (int i = 0; i < SLOTS; i++)
		rig->askers[i].request.done = on_done;

	while (input->left)
		run_step(rig, input);
	sim_advance(&rig->sim, 120 * SECOND);
	for (int i = 0; i < SLOTS; i++)
		require(!rig->askers[i].waiting && !rig->resolving[i]);
	path_cache_stop(&rig->cache);
	sa_client_close(&rig->client);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct gsa_settings settings = {
		.send_depth = 6,
		.recv_depth = 6,
		.buffers_per_port = 8,
		.reserve_per_port = 2,
		.max_buffers = 16,
	};
	static const struct port_ops ops = { .send = keep_sent };
	struct rig rig = { .sim.settings = settings };
	struct node *node = node_create(NODE_ADAPTER, 1);
	struct input input = { data, size };
	struct error error;

	if (!node)
		return 0;
	rig.local = &node->ports[1];
	sim_start_core(&rig.sim);
	if (!port_init(&rig.port, &ops, &rig.sim.core, "fuzz", &settings, &error)) {
		run(&rig, &input);
		port_destroy(&rig.port);
	}
	sim_stop(&rig.sim);
	node_destroy(node);
	return 0;
}
