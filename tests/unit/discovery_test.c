/* ibquery's walk, on fabrics that no soft subnet would be: endless ones, and ones that lie. */
#include <fcntl.h>
#include <unistd.h>

#include "../../src/ibquery/commands.h"
#include "../../src/ibquery/report.h"
#include "support/test.h"

#define SWITCH_PORTS 4
#define LIAR_GUIDS 12

struct fake {
	struct cli_line line;
	struct query query;
	struct port port;
	struct node *node;
	struct list sent;
	struct timer delivery;
	uint32_t outstanding, most_outstanding;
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

static void fake_send(struct port *port, struct mad *mad)
{
	struct fake *fake = container_of(port, struct fake, port);

	list_append(&fake->sent, &mad->link);
	fake->outstanding++;
	fake->most_outstanding = MAX(fake->most_outstanding, fake->outstanding);
	timer_start(port->core->timers, &fake->delivery, 0, deliver);
}

static void fake_open(struct fake *fake, uint64_t window)
{
	static const struct port_ops ops = { .send = fake_send };
	struct query *query = &fake->query;
	char text[64], *argv[] = { (char[]){ "ibquery" }, (char[]){ "discover" }, (char[]){ "-t1" },
				   text, NULL };

	snprintf(text, sizeof(text), "--window=%u", (unsigned int)window);
	assert_int_equal(cli_parse(&fake->line, &ibquery_program, argv, &query->error), 0);
	assert_int_equal(query_init(query, &fake->line), 0);
	assert_int_equal(port_init(&fake->port, &ops, &query->core, "fake",
				   query->core.pool.settings, &query->error),
			 0);
	list_init(&fake->sent);
	fake->node = node_create(NODE_SWITCH, 1);
	assert_non_null(fake->node);
	query->port = &fake->port;
	query->local = node_first_port(fake->node);
	port_info_set_state(query->local->info, PORT_ACTIVE);
}

static void fake_close(struct fake *fake)
{
	port_destroy(&fake->port);
	node_destroy(fake->node);
	cli_free(&fake->line);
	query_destroy(&fake->query);
}

static uint64_t frozen_clock(const struct timers *timers UNUSED)
{
	return SECOND;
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
	struct discovery found;

	fake_open(&fake, 3);
	fake.query.loop.timers.clock = frozen_clock;
	assert_int_equal(discovery_run(&found, &fake.query, false), 0);
	assert_int_equal(fake.most_outstanding, 3);
	assert_int_equal(found.node_count, DR_PATH_MAX_HOPS + 1);
	assert_int_equal(found.problem_count, 1);
	assert_string_equal(found.problems[0].reason, "too far for a directed route");
	discovery_free(&found);
	fake_close(&fake);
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

static void expect_links_to_have_two_ends(const struct discovery *found)
{
	size_t links = 0;

	for (size_t i = 0; i < found->node_count; i++) {
		assert_null(found->nodes[i]->ports[0].peer);
		for (const struct found_port *port = first_port(found->nodes[i]); port;
		     port = next_port(port)) {
			assert_true(!port->peer ||
				    (port->peer != port && port->peer->peer == port));
			links += starts_link(port);
		}
	}
	assert_int_equal(links, found->link_count);
}

static void report_to_nowhere(struct query *query, const struct discovery *found)
{
	int saved = dup(STDOUT_FILENO), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int err;

	fflush(stdout);
	dup2(nowhere, STDOUT_FILENO);
	report_topology(found);
	err = report_json(query, found) | report_dot(found);
	fflush(stdout);
	dup2(saved, STDOUT_FILENO);
	close(saved);
	close(nowhere);
	assert_int_equal(err, 0);
}

TEST(lies_become_problems_and_never_half_a_link)
{
	size_t links = 0, duplicates = 0;

	for (uint64_t seed = 0; seed < 200; seed++) {
		struct fake fake = { .answer = answer_with_lies, .random = { seed } };
		struct discovery found;

		fake_open(&fake, 1 + seed % 8);
		if (!discovery_run(&found, &fake.query, true)) {
			expect_links_to_have_two_ends(&found);
			report_to_nowhere(&fake.query, &found);
			links += found.link_count;
		}
		for (size_t i = 0; i < found.problem_count; i++)
			duplicates += strstr(found.problems[i].reason, "GUID") != NULL;
		discovery_free(&found);
		fake_close(&fake);
	}
	assert_true(links && duplicates);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_walk_keeps_its_window_and_ends_where_directed_routes_do),
		cmocka_unit_test(lies_become_problems_and_never_half_a_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
