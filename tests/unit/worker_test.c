#include <fcntl.h>
#include <unistd.h>

#include "gsad/io/worker.h"
#include "support/test.h"

static int descriptor;
static json_t *answer;

static json_t *look(struct worker *worker UNUSED)
{
	return json_pack("[b]", fcntl(descriptor, F_GETFD) >= 0);
}

static void take(struct worker *worker UNUSED, json_t *result)
{
	answer = result;
}

TEST(the_child_keeps_nothing_open_for_its_parent)
{
	struct worker worker = { .work = look, .done = take };
	struct error error;
	struct loop loop;

	descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
	assert_true(descriptor > STDERR_FILENO);
	assert_int_equal(loop_init(&loop, &error), 0);
	assert_int_equal(worker_start(&worker, &loop), 0);
	while (worker.child)
		event_base_loop(loop.base, EVLOOP_ONCE);
	assert_true(json_is_false(json_array_get(answer, 0)));
	assert_int_equal(close(descriptor), 0);
	json_decref(answer);
	loop_destroy(&loop);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_child_keeps_nothing_open_for_its_parent),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
