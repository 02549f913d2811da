/* The client of the control protocol, against a gsad that is slow or that sends nonsense. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "gsad/control/client.h"
#include "gsad/util/socket_path.h"
#include "gsad/util/time.h"
#include "support/test.h"

#define NEVER 1000

/* Sends @reply to the first caller, once it has shown @probes others that it is alive. */
static void serve(int listener, int probes, const char *reply)
{
	int caller = accept(listener, NULL, NULL);
	char byte = 0;

	while (byte != '\n' && read(caller, &byte, 1) == 1)
		;
	while (probes--)
		dprintf(accept(listener, NULL, NULL), "{\"error\":\"no such command\"}\n");
	for (; *reply; reply++)
		dprintf(caller, "%c", *reply);
	_exit(0);
}

static int call_mock(struct control_call *call, int probes, const char *reply)
{
	char directory[] = "/tmp/control_client_test.XXXXXX";
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), err;
	static struct sockaddr_un address;
	pid_t server;

	assert_non_null(mkdtemp(directory));
	assert_int_equal(socket_address(&address, directory, "/socket"), 0);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(listen(listener, 8), 0);
	server = fork();
	if (!server)
		serve(listener, probes, reply);
	assert_true(server > 0);

	call->socket = address.sun_path;
	err = control_call(call, control_request("status", NULL));
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	close(listener);
	unlink(address.sun_path);
	rmdir(directory);
	return err;
}

TEST(a_slow_reply_is_awaited_while_gsad_shows_life)
{
	struct control_call call = { 0 };

	assert_int_equal(call_mock(&call, 2, "{\"result\":7}\n"), 0);
	assert_int_equal(json_integer_value(call.result), 7);
	json_decref(call.result);
}

TEST(but_not_for_ever)
{
	struct control_call call = { .limit = SECOND };

	assert_int_equal(call_mock(&call, NEVER, ""), -ETIMEDOUT);
	assert_string_equal(call.error.text, "gsad runs, but does not answer this within 1 s");
}

static int keep_bytes(struct control_call *call, const json_t *item UNUSED, const uint8_t *bytes,
		      size_t size)
{
	error_format(&call->error, "%s<%.*s>", call->error.text, (int)size,
		     size ? (const char *)bytes : "");
	return 0;
}

TEST(bytes_belong_to_their_item)
{
	struct control_call call = { .item = keep_bytes };

	assert_int_equal(
		call_mock(&call, 0,
			  "{\"item\":{\"bytes\":3}}\na\nb{\"item\":{}}\n{\"result\":{}}\n"),
		0);
	assert_string_equal(call.error.text, "<a\nb><>");
	json_decref(call.result);
}

TEST(what_is_no_result_is_an_error)
{
	struct control_call call = { 0 };

	assert_int_equal(call_mock(&call, 0, "{\"error\":\"no\"}\n"), -EREMOTEIO);
	assert_string_equal(call.error.text, "no");
	assert_int_equal(call_mock(&call, 0, "HTTP/1.1 400\n"), -EPROTO);
	assert_int_equal(call_mock(&call, 0, "{\"result\":"), -ECONNRESET);
	assert_int_equal(call_mock(&call, 0, "{\"item\":{\"bytes\":-1}}\n"), -ECONNRESET);
	assert_null(call.result);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slow_reply_is_awaited_while_gsad_shows_life),
		cmocka_unit_test(but_not_for_ever),
		cmocka_unit_test(bytes_belong_to_their_item),
		cmocka_unit_test(what_is_no_result_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
