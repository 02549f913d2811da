/* gsad's own requests, and the queue depths, on a subnet that loses and delays. */
#include "gsad/core/transaction.h"

#include "gsad/subnet/fault.h"
#include "support/scenario.h"

static struct probe {
	struct transaction transaction;
	unsigned int completions;
	int error;
	uint64_t completed_at;
} probes[300];

static void done(struct transaction *transaction, int error, const struct mad *response)
{
	struct probe *probe = container_of(transaction, struct probe, transaction);

	assert_int_equal(response == NULL, error != 0);
	probe->completions++;
	probe->error = error;
	probe->completed_at = sim.now;
}

static int start(struct probe *probe, uint8_t mgmt_class, struct transaction_policy policy)
{
	*probe = (struct probe){ .transaction = {
					 .local = at("h1:1"),
					 .peer = { .lid = port_lid(at("h7:1")),
						   .qp = QP_GSI,
						   .qkey = UMAD_QKEY },
					 .policy = policy,
					 .done = done,
				 } };
	header_init(&probe->transaction.header, mgmt_class, 1, GET, UMAD_ATTR_CLASS_PORT_INFO, 0);
	return transaction_start(&sim.subnet->port, &probe->transaction);
}

static int start_pma(struct probe *probe, uint32_t attempts)
{
	return start(probe, UMAD_CLASS_PERF_MGMT,
		     (struct transaction_policy){ attempts, SECOND, 0 });
}

static uint64_t pma_sent(void)
{
	return sim.subnet->port.stats.sent[UMAD_CLASS_PERF_MGMT];
}

TEST(completes_after_start_has_returned)
{
	sim_start(&sim, "fat-tree:2,4", false);
	assert_int_equal(start_pma(probes, 1), 0);
	assert_int_equal(probes->completions, 0);
	sim_advance(&sim, 0);
	assert_int_equal(probes->completions, 1);
	assert_int_equal(probes->error, 0);
}

TEST(backs_off_with_jitter_and_then_times_out)
{
	uint64_t started;

	sim_start(&sim, "fat-tree:2,4", false);
	at("h7:1")->node->muted = true;
	started = sim.now;
	start(probes, UMAD_CLASS_PERF_MGMT, (struct transaction_policy){ 4, SECOND, 4 * SECOND });
	sim_advance(&sim, 60 * SECOND);
	assert_int_equal(pma_sent(), 4);
	assert_int_equal(probes->error, -ETIMEDOUT);
	assert_in_range(probes->completed_at - started, 11 * SECOND + 1, 11 * SECOND * 5 / 4);
}

TEST(takes_a_late_answer_to_an_earlier_attempt)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link delay h7:1 750ms");
	start_pma(probes, 2);
	sim_advance(&sim, 10 * SECOND);
	assert_int_equal(probes->completions, 1);
	assert_int_equal(probes->error, 0);
	assert_int_equal(sim_drops(&sim, DROP_UNEXPECTED_RESPONSE), 1);
}

TEST(waits_out_busy)
{
	struct sim_message reply;

	sim_start(&sim, "fat-tree:2,4", false);
	sim.takes_requests = true;
	start(probes, UMAD_CLASS_DEVICE_MGMT, (struct transaction_policy){ 2, SECOND, 0 });
	for (unsigned int attempt = 1; attempt <= 2; attempt++) {
		sim_advance(&sim, attempt == 1 ? 0 : SECOND);
		assert_int_equal(probes->completions, 0);
		assert_int_equal(sim.received, attempt);
		reply = *sim_last(&sim);
		reply.header.method = UMAD_METHOD_GET_RESP;
		reply.header.status = htobe16(MAD_BUSY);
		sim_send(&sim, &reply);
	}
	assert_int_equal(probes->completions, 1);
}

TEST(keeps_to_the_window)
{
	sim_start(&sim, "fat-tree:2,4", false);
	sim.subnet->port.transactions.window = 3;
	at("h7:1")->node->muted = true;
	for (size_t i = 0; i < 10; i++)
		start_pma(&probes[i], 1);
	sim_advance(&sim, 0);
	assert_int_equal(pma_sent(), 3);
	sim_advance(&sim, SECOND);
	assert_int_equal(pma_sent(), 6);
}

TEST(each_has_exactly_one_completion)
{
	for (uint64_t seed = 1; seed <= 20; seed++) {
		struct random random = { seed };
		unsigned int answered = 0;

		sim.seed = seed;
		sim_start(&sim, "fat-tree:2,4", false);
		sim.subnet->port.transactions.window = 16;
		sim_fault(&sim, "link loss h7:1 30%%");
		sim_fault(&sim, "link delay h1:1 %uns",
			  (unsigned int)random_below(&random, SECOND));
		for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
			assert_int_equal(start_pma(&probes[i], 3), 0);
			if (!random_below(&random, 5))
				transaction_cancel(
					&probes[random_below(&random, i + 1)].transaction);
			sim_advance(&sim, random_below(&random, 100 * MILLISECOND));
		}
		sim_stop(&sim); /* with some still in flight, and some waiting */
		for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
			assert_int_equal(probes[i].completions, 1);
			answered += !probes[i].error;
		}
		assert_in_range(answered, 1, ARRAY_SIZE(probes) - 1);
	}
}

static void start_with_depths(uint32_t send_depth, uint32_t recv_depth)
{
	sim.settings = (struct gsa_settings){
		.send_depth = send_depth,
		.recv_depth = recv_depth,
		.buffers_per_port = 20,
		.reserve_per_port = 8,
		.max_buffers = 40,
	};
	sim_start(&sim, "fat-tree:2,4", false);
	sim_fault(&sim, "link delay h7:1 100ms");
}

static void flood(unsigned int count)
{
	while (count--)
		status_of(gmp("h1:1", "h7:1"));
}

TEST(SendQDepth_limits_requests_awaiting_an_answer)
{
	start_with_depths(5, 100);
	for (size_t i = 0; i < 5; i++)
		assert_int_equal(start_pma(&probes[i], 1), 0);
	assert_int_equal(start_pma(&probes[5], 1), -EBUSY);
	assert_int_equal(sim_drops(&sim, DROP_SEND_QUEUE_FULL), 1);
	transaction_cancel(&probes[0].transaction);
	assert_int_equal(start_pma(&probes[5], 1), 0);
}

TEST(SendQDepth_limits_queued_replies)
{
	start_with_depths(5, 100);
	flood(8);
	sim_advance(&sim, SECOND);
	assert_int_equal(sim.received, 5);
	assert_int_equal(sim_drops(&sim, DROP_SEND_QUEUE_FULL), 3);
}

/* Has so many MADs arrive on QP1, and keeps those that find room. */
static void hold_buffers(struct list *held, unsigned int count)
{
	list_init(held);
	while (count--) {
		struct mad *mad = port_receive_buffer(&sim.subnet->port, at("h1:1"), QP_GSI);

		if (mad)
			list_append(held, &mad->link);
	}
}

static void free_buffers(struct list *held)
{
	struct mad *mad;

	list_for_each_safe(mad, held, link)
		mad_free(mad);
}

TEST(RecvQDepth_drops_and_counts_the_excess)
{
	struct list held;

	start_with_depths(100, 10);
	hold_buffers(&held, 25);
	assert_int_equal(sim_drops(&sim, DROP_RECV_QUEUE_FULL), 15);
	assert_false(gmp_reaches("h1:1", "h2:1"));
	assert_true(smp_reaches("h1:1", "h2:1"));
	free_buffers(&held);
	assert_true(gmp_reaches("h1:1", "h2:1"));
	assert_int_equal(sim.subnet->port.receiving, 0);
}

TEST(a_flood_on_qp1_leaves_qp0_its_buffers)
{
	struct list held;

	start_with_depths(100, 100);
	hold_buffers(&held, 50);
	assert_int_equal(sim_drops(&sim, DROP_NO_BUFFER), 50 - 38);
	assert_false(gmp_reaches("h1:1", "h2:1"));
	assert_true(smp_reaches("h1:1", "h2:1"));
	free_buffers(&held);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(completes_after_start_has_returned),
		SIM_TEST(backs_off_with_jitter_and_then_times_out),
		SIM_TEST(takes_a_late_answer_to_an_earlier_attempt),
		SIM_TEST(waits_out_busy),
		SIM_TEST(keeps_to_the_window),
		SIM_TEST(each_has_exactly_one_completion),
		SIM_TEST(SendQDepth_limits_requests_awaiting_an_answer),
		SIM_TEST(SendQDepth_limits_queued_replies),
		SIM_TEST(RecvQDepth_drops_and_counts_the_excess),
		SIM_TEST(a_flood_on_qp1_leaves_qp0_its_buffers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
