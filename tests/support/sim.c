#include "support/sim.h"

#include <infiniband/umad_sa.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/config/config.h"
#include "gsad/formats/load.h"

#define PROGRAM_TID 1U /* the top half */
#define CM_VERSION 2

static _Noreturn void give_up(const char *why)
{
	fprintf(stderr, "simulation: %s\n", why);
	abort();
}

static uint64_t read_clock(const struct timers *timers)
{
	return container_of(timers, struct sim, timers)->now;
}

static bool offer(struct subnet_programs *programs, const struct mad *mad)
{
	struct sim *sim = container_of(programs, struct sim, programs);
	struct sim_message *message = &sim->inbox[sim->received % SIM_INBOX_SIZE];

	if (method_is_response(mad->header->method) ? be64toh(mad->header->tid) >> 32 != PROGRAM_TID
						    : !sim->takes_requests)
		return false;
	*message = (struct sim_message){ .local = mad->local,
					 .peer = mad->peer,
					 .length = mad->length };
	memcpy(message->data, mad->data, MAD_SIZE);
	sim->received++;
	free(sim->whole);
	sim->whole = malloc(mad->length);
	if (sim->whole)
		memcpy(sim->whole, mad->data, mad->length);
	return true;
}

void sim_start_core(struct sim *sim)
{
	static struct config defaults;

	if (!sim->settings.max_buffers) {
		config_init(&defaults);
		sim->settings = defaults.gsa;
	}
	sim->now = SECOND;
	sim->timers.clock = read_clock;
	sim->core.random.state = sim->seed;
	core_init(&sim->core, &sim->timers, &sim->settings);
}

void sim_start(struct sim *sim, const char *source, bool cold)
{
	const struct subnet_options options = { &sim->settings, sim->seed, cold };
	struct fabric fabric;
	struct error error;

	sim_start_core(sim);
	if (fabric_load(&fabric, source, NULL, &error) ||
	    subnet_create(&sim->subnet, &sim->core, &fabric, &options, &error))
		give_up(error.text);
	fabric_free(&fabric);
	sim->sm = cold ? NULL : sm_create(sim->subnet, 1);
	if (!cold && !sim->sm)
		give_up("no memory for the SM");

	sim->programs.offer = offer;
	sim->subnet->programs = &sim->programs;
	node_set_for_each(node, &sim->subnet->nodes)
		node_for_each_end_port(port, node)
			port->attached = (struct attach_point *)sim;
}

void sim_stop(struct sim *sim)
{
	sm_destroy(sim->sm);
	subnet_destroy(sim->subnet);
	if (sim->core.pool.in_use)
		give_up("a buffer was never freed");
	if (timers_next(&sim->timers) != TIME_NEVER)
		give_up("a timer still runs");
	pool_destroy(&sim->core.pool);
	free(sim->whole);
	memset(sim, 0, sizeof(*sim));
}

void sim_advance(struct sim *sim, uint64_t duration)
{
	uint64_t end = sim->now + duration;

	while (timers_next(&sim->timers) <= end) {
		sim->now = MAX(sim->now, timers_next(&sim->timers));
		timers_run(&sim->timers);
	}
	sim->now = end;
}

struct fault sim_fault(struct sim *sim, const char *format, ...)
{
	const char *arguments[FAULT_MAX_ARGUMENTS];
	char line[256], *rest, *word;
	struct error error;
	struct fault fault;
	va_list values;

	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	/* The command is two words. */
	rest = strchr(line, ' ') + 1;
	strtok_r(rest, " ", &rest);
	for (size_t i = 0; i < FAULT_MAX_ARGUMENTS; i++) {
		do
			word = strtok_r(NULL, " ", &rest);
		while (word && *word == '-');
		arguments[i] = word ?: "";
	}
	if (fault_parse(&fault, &sim->subnet->nodes, line, arguments, &error) ||
	    fault_apply(sim->subnet, &fault, &error)) {
		fprintf(stderr, "%s: %s\n", line, error.text);
		abort();
	}
	return fault;
}

struct node_port *sim_port(struct sim *sim, const char *name)
{
	struct node_port *port;
	struct error error;

	if (node_set_find_port(&sim->subnet->nodes, name, &port, &error))
		give_up(error.text);
	return port;
}

struct sim_message sim_request(struct sim *sim, struct node_port *from, uint16_t lid,
			       uint8_t mgmt_class, uint8_t method, uint16_t attribute,
			       uint32_t modifier)
{
	struct sim_message message = {
		.local = from,
		.peer = { .lid = lid, .qp = class_queue_pair(mgmt_class), .qkey = UMAD_QKEY },
		.length = MAD_SIZE,
	};
	uint8_t version = 1;

	if (mgmt_class == UMAD_CLASS_SUBN_ADM)
		version = UMAD_SA_CLASS_VERSION;
	else if (mgmt_class == UMAD_CLASS_CM)
		version = CM_VERSION;
	header_init(&message.header, mgmt_class, version, method, attribute, modifier);
	message.header.tid = htobe64((uint64_t)PROGRAM_TID << 32 | ++sim->last_tid);
	return message;
}

struct sim_message sim_directed(struct sim *sim, struct node_port *from, const char *path,
				uint8_t method, uint16_t attribute, uint32_t modifier)
{
	struct sim_message message =
		sim_request(sim, from, LID_PERMISSIVE, UMAD_CLASS_SUBN_DIRECTED_ROUTE, method,
			    attribute, modifier);
	char *end;

	message.smp.dr_slid = message.smp.dr_dlid = htobe16(LID_PERMISSIVE);
	for (; *path; path = end + (*end == ','))
		message.smp.initial_path[++message.smp.hop_cnt] = (uint8_t)strtoul(path, &end, 10);
	return message;
}

void sim_send(struct sim *sim, const struct sim_message *message)
{
	struct mad *mad = port_receive_buffer(&sim->subnet->port, message->local,
					      class_queue_pair(message->header.mgmt_class));

	if (!mad)
		return;
	memcpy(mad->data, message->data, MAD_SIZE);
	mad->length = MIN(message->length, MAD_SIZE);
	mad->peer = message->peer;
	subnet_inject(sim->subnet, mad);
}

const struct sim_message *sim_ask(struct sim *sim, const struct sim_message *request)
{
	uint64_t first = sim->received;

	sim_send(sim, request);
	sim_advance(sim, 0);
	for (uint64_t number = first; number < sim->received; number++) {
		const struct sim_message *message = &sim->inbox[number % SIM_INBOX_SIZE];

		if (method_is_response(message->header.method) &&
		    message->header.tid == request->header.tid)
			return message;
	}
	return NULL;
}

int sim_status(struct sim *sim, const struct sim_message *request)
{
	const struct sim_message *response = sim_ask(sim, request);

	return response ? header_status(&response->header) : SIM_NO_ANSWER;
}

const struct sim_message *sim_last(const struct sim *sim)
{
	return &sim->inbox[(sim->received - 1) % SIM_INBOX_SIZE];
}
