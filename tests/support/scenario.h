/* For cmocka tests on one simulated subnet, which is stopped and checked after each. */
#pragma once

#include "support/sim.h"
#include "support/test.h"

#define GET UMAD_METHOD_GET
#define SET UMAD_METHOD_SET

static struct sim sim;

static inline int stop_sim(void **state UNUSED)
{
	sim_stop(&sim);
	return 0;
}

#define SIM_TEST(name) cmocka_unit_test_teardown(name, stop_sim)

static inline struct node_port *at(const char *name)
{
	return sim_port(&sim, name);
}

/* A LID-routed SMP between two named ports. */
static inline struct sim_message smp(const char *from, const char *to, uint8_t method,
				     uint16_t attribute, uint32_t modifier)
{
	return sim_request(&sim, at(from), port_lid(at(to)), UMAD_CLASS_SUBN_LID_ROUTED, method,
			   attribute, modifier);
}

static inline int status_of(struct sim_message request)
{
	return sim_status(&sim, &request);
}

/* The response, which must be a success. */
static inline const struct sim_message *answer_to(struct sim_message request)
{
	const struct sim_message *response = sim_ask(&sim, &request);

	assert_non_null(response);
	assert_int_equal(header_status(&response->header), MAD_OK);
	return response;
}

/* Whether an SMP, and a MAD on QP1, get there and back. */
static inline bool smp_reaches(const char *from, const char *to)
{
	return status_of(smp(from, to, GET, UMAD_SM_ATTR_NODE_INFO, 0)) == MAD_OK;
}

static inline struct sim_message gmp(const char *from, const char *to)
{
	return sim_request(&sim, at(from), port_lid(at(to)), UMAD_CLASS_PERF_MGMT, GET,
			   UMAD_ATTR_CLASS_PORT_INFO, 0);
}

static inline bool gmp_reaches(const char *from, const char *to)
{
	return status_of(gmp(from, to)) == MAD_OK;
}

/* A Set(PortInfo) that changes nothing, from the port's own node. */
static inline struct sim_message port_set(const char *name)
{
	struct node_port *port = at(name);
	struct sim_message set = sim_directed(&sim, port_end_port(port), "", SET,
					      UMAD_SM_ATTR_PORT_INFO, port->number);

	set.smp.mkey = htobe64(port_info_m_key(port_end_port(port)->info));
	memcpy(set.smp.data, port->info, SMP_DATA_SIZE);
	port_info_set_state(set.smp.data, PORT_UNCHANGED);
	port_info_set_physical_state(set.smp.data, PHYSICAL_UNCHANGED);
	return set;
}

/* Has the program take the built-in SM's place on h0, so that it gets the traps. */
static inline void become_manager(void)
{
	struct sim_message repress;

	sim.takes_requests = true;
	subnet_hold_sm(sim.subnet, at("h0:1"));
	sim_advance(&sim, 0);
	repress = *sim_last(&sim); /* trap 144, for IsSM */
	repress.header.method = UMAD_METHOD_TRAP_REPRESS;
	sim_send(&sim, &repress);
}
