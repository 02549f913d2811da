/* The limits on what gsad holds for attached programs. The memory is never touched. */
#include "../../src/attach/message.h"
#include "support/test.h"

#define CLIENTS 12
#define LONG_MESSAGE (10U << 20)

struct holdings {
	struct attach attach;
	struct client clients[CLIENTS];
	struct list messages;
};

static int hold_nothing(void **state)
{
	static struct holdings holdings;

	holdings = (struct holdings){ 0 };
	list_init(&holdings.attach.spare_messages);
	list_init(&holdings.messages);
	for (int i = 0; i < CLIENTS; i++)
		holdings.clients[i].attach = &holdings.attach;
	*state = &holdings;
	return 0;
}

static int let_go(void **state)
{
	struct holdings *holdings = *state;
	struct message *message;

	list_for_each_safe(message, &holdings->messages, link)
		message_destroy(message);
	message_free_spares(&holdings->attach);
	return holdings->attach.bytes_held || holdings->clients[0].bytes_held;
}

/* Returns how many messages of @length the client was allowed. */
static unsigned int hold_all(struct holdings *holdings, int client, uint32_t length)
{
	const struct slot_header header = { .length = length };
	struct message *message;
	unsigned int count = 0;

	for (; (message = message_create(&holdings->clients[client], &header)); count++)
		list_append(&holdings->messages, &message->link);
	return count;
}

static void a_descriptor_gets_128_mib(void **state)
{
	assert_int_equal(hold_all(*state, 0, LONG_MESSAGE), 12);
	assert_int_equal(hold_all(*state, 1, MAD_MAX_LENGTH), 1);
}

static void all_get_1_gib_and_then_a_reserve_each(void **state)
{
	unsigned int count = 0;

	for (int i = 1; i < CLIENTS; i++)
		count += hold_all(*state, i, LONG_MESSAGE);
	assert_int_equal(count, 102);
	assert_true(hold_all(*state, CLIENTS - 1, MAD_SIZE) > 0);
	assert_in_range(hold_all(*state, 0, MAD_SIZE), 128, 256);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_descriptor_gets_128_mib, hold_nothing, let_go),
		cmocka_unit_test_setup_teardown(all_get_1_gib_and_then_a_reserve_each, hold_nothing,
						let_go),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
