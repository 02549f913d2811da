/* Faults as data: what is parsed prints, what stands is listed, and what is undone leaves no trace.
 */
#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/subnet/fault.h"
#include "support/scenario.h"

/* The standing faults as commands, each ended by a semicolon. */
static const char *standing(void)
{
	static char text[1 << 16];
	FILE *out = fmemopen(text, sizeof(text), "w");
	const struct standing_fault *entry;

	*text = '\0';
	list_for_each(entry, &sim.subnet->faults.standing, link) {
		fault_print(&entry->fault, out);
		fputc(';', out);
	}
	fclose(out);
	return text;
}

/* A hash of all that faults can change for good, read from the nodes themselves. */
static uint64_t damage(void)
{
	uint64_t hash = 0;

	node_set_for_each(node, &sim.subnet->nodes) {
		hash = random_mix(hash + node->muted);
		node_for_each_physical_port(port, node) {
			hash = random_mix(hash + !!port->fault);
			hash = random_mix(hash + link_rate_mbps(port->cable));
			hash = random_mix(hash + counter_ramp_rate(port, COUNTER_XMIT_WAIT));
		}
	}
	return hash;
}

TEST(a_host_is_powered_off_adapter_by_adapter)
{
	struct fault fault;
	struct error error;

	sim_start(&sim, "rail:2,2", false);
	sim_fault(&sim, "node mute h1");
	sim_fault(&sim, "node down h1");
	assert_string_equal(standing(),
			    "node down 0x0002c90300000030;node down 0x0002c90300000040;");
	assert_int_equal(port_lid(at("h1 mlx5_0:1")), 0);

	/* Mending a cable powers nothing on. */
	sim_fault(&sim, "link down leaf0:2");
	sim_fault(&sim, "node up 0x0002c90300000040");
	fault_undo(sim.subnet,
		   &(struct fault){ FAULT_DOWN, at("leaf0:2")->node, .port = at("leaf0:2") });
	assert_false(link_is_up(at("leaf0:2")));
	assert_true(link_is_up(at("leaf1:2")));

	assert_int_equal(fault_parse(&fault, &sim.subnet->nodes, "node down",
				     (const char *[]){ "H1", "", "" }, &error),
			 0);
	fault_undo(sim.subnet, &fault);
	assert_true(link_is_up(at("leaf0:2")));
	assert_string_equal(standing(), "");
}

TEST(a_fault_replaces_its_like_from_either_end)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link down h1:1");
	sim_fault(&sim, "link flap leaf0:2 2s");
	sim_fault(&sim, "link delay h1:1 1s");
	sim_fault(&sim, "link delay h1:1 50ms");
	assert_string_equal(standing(), "link flap 0x0002c90200000001:2 --every 2s;"
					"link delay 0x0002c90300000020:1 50ms;");
	sim_fault(&sim, "link up h1:1");
	sim_fault(&sim, "link delay leaf0:2 0");
	assert_string_equal(standing(), "");
	assert_null(at("h1:1")->fault);
}

TEST(faults_end_with_their_cable_or_a_reboot)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link rate h1:1 1xSDR");
	sim_fault(&sim, "link loss h1:1 1%%");
	sim_fault(&sim, "link remove leaf0:2");
	sim_fault(&sim, "node mute h2");
	sim_fault(&sim, "counter ramp h2:1 PortXmitWait 5");
	sim_fault(&sim, "node reboot h2");
	assert_string_equal(standing(), "");
	assert_false(at("h2:1")->node->muted);
	assert_int_equal(counter_ramp_rate(at("h2:1"), COUNTER_XMIT_WAIT), 0);
}

TEST(one_fault_is_undone_and_the_others_stay)
{
	struct fault cut;

	sim_start(&sim, "fat-tree:2,4", false);
	cut = sim_fault(&sim, "link down h1:1");
	sim_fault(&sim, "link rate h1:1 1xSDR");
	fault_undo(sim.subnet, &cut);
	fault_undo(sim.subnet, &cut);
	assert_true(link_is_up(at("h1:1")));
	assert_string_equal(standing(), "link rate 0x0002c90300000020:1 1xSDR;");
}

TEST(a_counter_of_bytes_is_set_in_bytes)
{
	sim_start(&sim, "fat-tree:2,4", true);
	sim_fault(&sim, "counter set h1:1 xmit_bytes 4000");
	assert_int_equal(counter_read(at("h1:1"), COUNTER_XMIT_DATA, VIEW_WIDE, sim.now), 1000);
}

static void make_random_faults(uint64_t seed)
{
	static const char *const commands[][2] = {
		{ "link down", "" },
		{ "link up", "" },
		{ "link flap", "1h" },
		{ "link rate", "1xQDR" },
		{ "link rate", "4xHDR" },
		{ "link loss", "12.5%" },
		{ "link loss", "0" },
		{ "link delay", "1.5s" },
		{ "link delay", "0" },
		{ "counter ramp", "PortXmitWait 7" },
		{ "counter ramp", "PortXmitWait 0" },
	};
	static const char *const nodes[] = { "node mute", "node mute", "node unmute",
					     "node reboot" };
	struct random random = { seed };

	for (int i = 0; i < 60; i++) {
		const char *const *command = commands[random_below(&random, ARRAY_SIZE(commands))];
		unsigned int host = (unsigned int)random_below(&random, 4);

		if (i % 5 == 0)
			sim_fault(&sim, "%s h%u", nodes[random_below(&random, ARRAY_SIZE(nodes))],
				  host);
		else if (i % 2)
			sim_fault(&sim, "%s h%u:1 %s", command[0], host, command[1]);
		else
			sim_fault(&sim, "%s leaf%u:%u %s", command[0], host / 2, host % 2 + 1,
				  command[1]);
	}
}

TEST(the_list_undoes_and_replays_any_history)
{
	for (uint64_t seed = 1; seed <= 50; seed++) {
		uint64_t sound, damaged;
		char *script, *rest;

		sim_start(&sim, "fat-tree:2,4", false);
		sound = damage();
		make_random_faults(seed);
		damaged = damage();
		script = strdup(standing());

		sim_fault(&sim, "faults clear");
		assert_true(damage() == sound);
		for (char *line = strtok_r(script, ";", &rest); line;
		     line = strtok_r(NULL, ";", &rest))
			sim_fault(&sim, "%s", line);
		assert_true(damage() == damaged);
		free(script);
		sim_stop(&sim);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_host_is_powered_off_adapter_by_adapter),
		SIM_TEST(a_fault_replaces_its_like_from_either_end),
		SIM_TEST(faults_end_with_their_cable_or_a_reboot),
		SIM_TEST(one_fault_is_undone_and_the_others_stay),
		SIM_TEST(a_counter_of_bytes_is_set_in_bytes),
		cmocka_unit_test(the_list_undoes_and_replays_any_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
