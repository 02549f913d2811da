/* Asks the SA of a simulated subnet. Hosts go by number: hN has the LID N + 1, and h0 manages. */
#pragma once

#include "gsad/sa_client/query.h"
#include "support/sim.h"

#define RIG_SM_KEY 1

extern struct sim sim;

/* Its records last until the next message. */
struct rig_answer {
	int status; /* or SIM_NO_ANSWER */
	size_t count;
	const uint8_t *records;
};

/* For cmocka: fat-tree:2,4, with two hosts on each of four leaves and two spines. */
int rig_setup(void **state);
int rig_teardown(void **state);
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, rig_setup, rig_teardown)

/* Replaces the subnet. @settings may be NULL. */
void rig_restart(const char *shape, const struct gsa_settings *settings);

struct node_port *host(unsigned int number);

struct sim_message rig_message(struct node_port *from, const struct sa_query *query, uint64_t key);
struct rig_answer rig_ask_with_key(struct node_port *from, const struct sa_query *query,
				   uint64_t key);
struct rig_answer rig_ask(struct node_port *from, const struct sa_query *query);

/* A GetTable of all records. */
struct sa_query rig_all(const char *record);

/* Makes @first and @second the port's only P_Keys. */
void rig_set_pkeys(struct node_port *port, uint16_t first, uint16_t second);

/* Cuts or restores the port's link, and lets the SM sweep. */
void rig_cut(struct node_port *port, bool cut);
