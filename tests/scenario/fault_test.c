/*
 * Faults as data: what is parsed prints, what stands is listed, and what is undone leaves no trace.
 */
#include <stdlib.h>

#include "gsad/node/counters.h"
#include "gsad/node/link.h"
#include "gsad/subnet/fault.h"
#include "gsad/wire/notice.h"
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
		hash = random_mix(hash + node->muted + node->guid);
		hash = random_mix(hash + node->powered_off + 2ULL * sim.subnet->faults.lossy_nodes);
		node_for_each_physical_port(port, node) {
			hash = random_mix(hash + !!port->fault + port->guid);
			hash = random_mix(hash + (port->peer ? port->peer->node->index : 0) +
					  port->cut);
			hash = random_mix(hash + link_rate_mbps(port->cable));
			hash = random_mix(hash + counter_ramp_rate(port, COUNTER_XMIT_WAIT));
		}
	}
	return hash;
}

TEST(a_host_is_powered_off_adapter_by_adapter)
{
	const char *const leaf0[] = { "leaf0:2", "", "" };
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
	assert_int_equal(fault_parse(&fault, &sim.subnet->nodes, "link up", leaf0, &error), 0);
	assert_int_equal(fault_apply(sim.subnet, &fault, &error), -ENOLINK);
	assert_false(link_is_up(at("leaf0:2")));
	assert_true(link_is_up(at("leaf1:2")));

	sim_fault(&sim, "node up H1");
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
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link down h1:1");
	sim_fault(&sim, "link rate h1:1 1xSDR");
	sim_fault(&sim, "link up h1:1");
	sim_fault(&sim, "link up h1:1");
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
		sim_advance(&sim, 0);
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
		sim_advance(&sim, 0);
		assert_true(damage() == sound);
		for (char *line = strtok_r(script, ";", &rest); line;
		     line = strtok_r(NULL, ";", &rest))
			sim_fault(&sim, "%s", line);
		assert_true(damage() == damaged);
		free(script);
		sim_stop(&sim);
	}
}

/* @words are a command and its arguments. Returns whether the cabling allowed it. */
static bool apply_for(unsigned int seconds, const char *const words[static 4])
{
	const char *arguments[] = { words[1], words[2] ?: "", words[3] ?: "" };
	struct error error;
	struct fault fault;

	assert_int_equal(fault_parse(&fault, &sim.subnet->nodes, words[0], arguments, &error), 0);
	fault.duration = seconds * SECOND;
	return !fault_apply(sim.subnet, &fault, &error);
}

#define FOR(seconds, ...) assert_true(apply_for(seconds, (const char *[4]){ __VA_ARGS__ }))

static void expect_delay_after(unsigned int seconds, const char *delay)
{
	char wanted[64];

	sim_advance(&sim, seconds * SECOND);
	snprintf(wanted, sizeof(wanted), "link delay 0x0002c90300000020:1 %s;", delay);
	assert_string_equal(standing(), wanted);
}

TEST(timed_faults_in_one_place_end_in_any_order)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link delay h1:1 1ms");
	FOR(10, "link delay", "h1:1", "2ms");
	FOR(2, "link delay", "h1:1", "3ms");
	expect_delay_after(1, "3ms");
	expect_delay_after(1, "2ms");
	FOR(20, "link delay", "h1:1", "4ms");
	expect_delay_after(19, "4ms");
	expect_delay_after(1, "1ms");

	FOR(1, "link delay", "h1:1", "5ms");
	sim_fault(&sim, "link delay h1:1 6ms");
	expect_delay_after(5, "6ms");
	FOR(9, "link delay", "h1:1", "7ms");
	FOR(1, "link remove", "h1:1");
	expect_delay_after(1, "6ms");
	FOR(1, "link delay", "h1:1", "0");
	sim_fault(&sim, "faults clear");
	sim_advance(&sim, 2 * SECOND);
	assert_string_equal(standing(), "");
}

TEST(any_timed_faults_leave_what_was_there_before)
{
	static const char *const commands[][4] = {
		{ "link down", "h1:1" },
		{ "link up", "h1:1" },
		{ "link stall", "leaf0:2" },
		{ "link flap", "h1:1", "1s" },
		{ "link rate", "h1:1", "1xSDR" },
		{ "link loss", "h1:1", "0" },
		{ "link remove", "h1:1" },
		{ "link remove", "leaf0:2" },
		{ "node down", "h2" },
		{ "node up", "h2" },
		{ "node reboot", "h2" },
		{ "node replace", "h2" },
		{ "node guid", "h2", "0x99" },
		{ "node mute", "h3" },
		{ "node unmute", "h3" },
		{ "node loss", "h3", "5", "21" },
		{ "counter ramp", "h3:1", "PortXmitWait", "1" },
		{ "counter set", "h3:1", "VL15Dropped", "1" },
		{ "counter add", "h3:1", "VL15Dropped", "9" },
	};

	for (uint64_t seed = 1; seed <= 100; seed++) {
		struct random random = { seed };
		uint64_t before;

		sim_start(&sim, "fat-tree:2,4", false);
		sim_fault(&sim, "link rate h1:1 2xEDR");
		sim_fault(&sim, "link loss h1:1 1%%");
		sim_fault(&sim, "node mute h3");
		sim_fault(&sim, "counter set h3:1 VL15Dropped 5");
		before = damage();
		for (int i = 0; i < 30; i++) {
			apply_for(1 + (unsigned int)random_below(&random, 9),
				  commands[random_below(&random, ARRAY_SIZE(commands))]);
			sim_advance(&sim, random_below(&random, 2) * SECOND);
		}
		sim_advance(&sim, 9 * SECOND);
		assert_true(damage() == before);
		assert_int_equal(counter_read(at("h3:1"), COUNTER_VL15_DROPPED, VIEW_WIDE, sim.now),
				 5);
		sim_stop(&sim);
	}
}

static uint64_t integrity_errors(const char *port)
{
	return counter_read(at(port), COUNTER_LINK_INTEGRITY_ERRORS, VIEW_WIDE, sim.now);
}

TEST(errors_send_a_trap_only_past_the_threshold)
{
	uint64_t received;

	sim_start(&sim, "fat-tree:2,4", false);
	become_manager();
	received = sim.received;
	port_info_set_local_physical_errors(at("leaf1:2")->info, 4);
	sim_fault(&sim, "counter add leaf1:2 PortLocalPhysicalErrors 4");
	sim_advance(&sim, 0);
	assert_int_equal(sim.received, received);
	sim_fault(&sim, "counter ramp leaf1:2 PortLocalPhysicalErrors 5");
	sim_advance(&sim, SECOND);
	assert_int_equal(notice_trap_number(sim_last(&sim)->smp.data),
			 UMAD_SM_LINK_INTEGRITY_THRESHOLD_TRAP);
	assert_int_equal(integrity_errors("leaf1:2"), 1);

	sim_fault(&sim, "link loss h4:1 5%%");
	sim_fault(&sim, "link loss h5:1 100%%");
	for (int i = 0; i < 90; i++) {
		smp_reaches("h0:1", "h4:1");
		smp_reaches("h0:1", "h5:1");
	}
	assert_int_equal(integrity_errors("h4:1"), 0);
	assert_int_equal(integrity_errors("h5:1"), 10);
}

TEST(a_stalled_link_passes_only_smps)
{
	sim_start(&sim, "fat-tree:2,4", false);
	FOR(1, "link stall", "h1:1");
	assert_true(smp_reaches("h0:1", "h1:1"));
	assert_false(gmp_reaches("h0:1", "h1:1"));
	sim_advance(&sim, SECOND);
	assert_true(gmp_reaches("h0:1", "h1:1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_host_is_powered_off_adapter_by_adapter),
		SIM_TEST(a_fault_replaces_its_like_from_either_end),
		SIM_TEST(faults_end_with_their_cable_or_a_reboot),
		SIM_TEST(one_fault_is_undone_and_the_others_stay),
		SIM_TEST(a_counter_of_bytes_is_set_in_bytes),
		SIM_TEST(timed_faults_in_one_place_end_in_any_order),
		cmocka_unit_test(any_timed_faults_leave_what_was_there_before),
		SIM_TEST(errors_send_a_trap_only_past_the_threshold),
		SIM_TEST(a_stalled_link_passes_only_smps),
		cmocka_unit_test(the_list_undoes_and_replays_any_history),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
