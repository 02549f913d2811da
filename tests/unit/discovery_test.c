/* Discovery, on fabrics that no soft subnet would be: endless ones, and ones that lie. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "gsad/discover/discover.h"
#include "gsad/formats/write.h"
#include "support/fabric_flaw.h"
#include "support/sim_discover.h"
#include "support/test.h"

#define SWITCH_PORTS 4
#define LIAR_GUIDS 12

struct fake {
	struct sim sim;
	struct port port;
	struct node *node;
	struct list sent;
	struct timer delivery;
	uint32_t outstanding, most_outstanding;
	uint32_t most_for_one_node; /* in a chain, where the hops tell the node */
	struct random random;
	/* Fills in the reply's data, and returns its status or MAD_SILENT. */
	enum mad_status (*answer)(struct fake *fake, struct mad *mad);
};

static void deliver(struct timer *timer)
{
	struct fake *fake = container_of(timer, struct fake, delivery);

	while (!list_empty(&fake->sent)) {
		struct mad *mad = list_first(&fake->sent, struct mad, link);
		enum mad_status status = fake->answer(fake, mad);

		list_remove(&mad->link);
		fake->outstanding--;
		mad->header->method = UMAD_METHOD_GET_RESP;
		mad->header->status = htobe16((uint16_t)status);
		if (status == MAD_SILENT)
			mad_free(mad);
		else
			dispatch(&fake->port, mad);
	}
}

static uint32_t outstanding_at(const struct fake *fake, uint8_t hops)
{
	const struct mad *mad;
	uint32_t count = 0;

	list_for_each(mad, &fake->sent, link)
		count += mad->smp->hop_cnt == hops;
	return count;
}

static void fake_send(struct port *port, struct mad *mad)
{
	struct fake *fake = container_of(port, struct fake, port);

	list_append(&fake->sent, &mad->link);
	fake->outstanding++;
	fake->most_outstanding = MAX(fake->most_outstanding, fake->outstanding);
	fake->most_for_one_node =
		MAX(fake->most_for_one_node, outstanding_at(fake, mad->smp->hop_cnt));
	timer_start(port->core->timers, &fake->delivery, 0, deliver);
}

static int discover(struct fake *fake, struct fabric *fabric, uint32_t window, uint16_t parts)
{
	static const struct port_ops ops = { .send = fake_send };
	struct discovery_request request;
	struct error error;
	int err;

	sim_start_core(&fake->sim);
	assert_int_equal(
		port_init(&fake->port, &ops, &fake->sim.core, "fake", &fake->sim.settings, &error),
		0);
	list_init(&fake->sent);
	fake->node = node_create(NODE_SWITCH, 1);
	assert_non_null(fake->node);
	port_info_set_state(fake->node->ports[0].info, PORT_ACTIVE);

	request = sim_discovery(&fake->port, fake->node->ports, parts);
	request.smp_window = request.gmp_window = window;
	request.budget = 3000;
	err = sim_discover(&fake->sim, fabric, &request);
	port_destroy(&fake->port);
	node_destroy(fake->node);
	sim_stop(&fake->sim);
	return err;
}

/* Switches in a row: port 1 leads back, port 2 onwards, and the others are down. */
static enum mad_status answer_as_a_chain(struct fake *fake UNUSED, struct mad *mad)
{
	uint8_t *data = mad->smp->data, hops = mad->smp->hop_cnt;

	if (mad_attribute(mad) == UMAD_SM_ATTR_NODE_INFO) {
		node_info_set_node_type(data, NODE_SWITCH);
		node_info_set_port_count(data, SWITCH_PORTS);
		node_info_set_node_guid(data, hops + 1);
		node_info_set_local_port(data, hops > 0);
	} else if (mad_attribute(mad) == UMAD_SM_ATTR_PORT_INFO) {
		port_info_set_state(data, mad_modifier(mad) == 2 ? PORT_ACTIVE : PORT_DOWN);
	}
	return MAD_OK;
}

TEST(a_walk_keeps_its_window_and_ends_where_directed_routes_do)
{
	struct fake fake = { .answer = answer_as_a_chain };
	struct fabric fabric = { 0 };

	assert_int_equal(discover(&fake, &fabric, 2, 0), 0);
	assert_int_equal(fake.most_outstanding, 2);
	assert_int_equal(fabric.node_count, DR_PATH_MAX_HOPS + 1);
	assert_int_equal(fabric.gap_count, 1);
	assert_int_equal(fabric.gaps[0].reason, GAP_TOO_FAR);
	fabric_free(&fabric);
}

TEST(a_wide_window_still_asks_no_node_more_than_two_things)
{
	struct fake fake = { .answer = answer_as_a_chain };
	struct fabric fabric = { 0 };

	assert_int_equal(discover(&fake, &fabric, 64, PART_LFT | PART_SL2VL), 0);
	assert_true(fake.most_outstanding > 32);
	assert_int_equal(fake.most_for_one_node, 2);
	fabric_free(&fabric);
}

/* Noise, but for NodeInfo that is plausible often enough for the walk to go on. */
static enum mad_status answer_with_lies(struct fake *fake, struct mad *mad)
{
	uint8_t *data = mad->data + PMA_DATA_OFFSET;
	struct random *random = &fake->random;
	uint64_t guid = random_below(random, LIAR_GUIDS);

	for (size_t i = 0; i < SMP_DATA_SIZE; i++)
		data[i] = (uint8_t)random_next(random);
	if (!random_below(random, 20))
		return random_below(random, 2) ? MAD_SILENT : MAD_BAD_VALUE;
	if (mad_attribute(mad) == UMAD_SM_ATTR_NODE_INFO && random_below(random, 10)) {
		node_info_set_node_type(data, guid % 3 ? NODE_SWITCH : NODE_ADAPTER);
		node_info_set_port_count(data, SWITCH_PORTS - !random_below(random, 10));
		node_info_set_node_guid(data, guid);
		node_info_set_local_port(data, (uint8_t)random_below(random, SWITCH_PORTS + 1));
	}
	return MAD_OK;
}

static void report_to_nowhere(const struct fabric *fabric)
{
	int saved = dup(STDOUT_FILENO), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int err;

	fflush(stdout);
	dup2(nowhere, STDOUT_FILENO);
	topology_write(fabric);
	err = json_write(fabric) | dot_write(fabric);
	fflush(stdout);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	close(nowhere);
	assert_int_equal(err, 0);
}

TEST(lies_become_problems_and_never_half_a_link)
{
	size_t links = 0, twins = 0;

	for (uint64_t seed = 0; seed < 200; seed++) {
		struct fake fake = { .answer = answer_with_lies, .random = { seed } };
		struct fabric fabric = { 0 };

		if (!discover(&fake, &fabric, 1 + seed % 8, seed % 2 ? PARTS_ALL : PART_COUNTERS)) {
			assert_null(fabric_flaw(&fabric));
			report_to_nowhere(&fabric);
			links += fabric_link_count(&fabric);
			fabric_for_each_node(node, &fabric)
				twins += fabric_node_by_guid(&fabric, node->guid) != node;
		}
		fabric_free(&fabric);
	}
	assert_true(links && twins);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_walk_keeps_its_window_and_ends_where_directed_routes_do),
		cmocka_unit_test(a_wide_window_still_asks_no_node_more_than_two_things),
		cmocka_unit_test(lies_become_problems_and_never_half_a_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
