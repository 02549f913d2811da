#include "commands.h"

#include <string.h>

#include "gsad/io/log.h"
#include "gsad/io/stop.h"

static const struct cli_option option_socket = {
	"socket",
	.kind = CLI_TEXT,
	.value = "PATH",
	.help = "the gsad to talk to (default: $GSAD_SOCKET, or else where gsad listens "
		"by default)",
};

static const struct cli_option option_json = {
	"json",
	.help = "print JSON; a command that follows something prints one object a line",
};

const struct cli_option option_for = {
	"for",
	.kind = CLI_DURATION,
	.value = "TIME",
	.min = MILLISECOND,
	.help = "after so long, gsad restores what was there before",
};

#define LIST_COMMAND(name) &(name).cli,

static const struct cli_command *const commands[] = { GSACTL_COMMANDS(LIST_COMMAND) NULL };

const struct cli_program gsactl_program = {
	.self = {
		.name = "gsactl",
		.arguments = "COMMAND [ARGUMENT...]",
		.summary = "inspect and control a running gsad",
		.details = "NODE is a description or its first word, a GUID, a LID, or the topology "
			   "file's identifier. TIME has a unit, as in 50ms or 2s.",
		.example = "gsactl link down h1:1\n"
			   "gsactl exec --node h0 iblinkinfo --down",
		.options = CLI_OPTIONS(&option_socket, &option_json),
	},
	.commands = commands,
};

const struct gsactl_command *command_of(const struct cli_line *line)
{
	return container_of(line->command, const struct gsactl_command, cli);
}

json_t *request_of(const struct cli_line *line)
{
	const struct gsactl_command *command = command_of(line);
	json_t *request = command->request ? command->request(line)
					   : control_request(command->cli.name, line->arguments);

	if (cli_given(line, &option_for))
		json_object_set_new(request, "for", json_count(cli_number(line, &option_for)));
	return request;
}

int gsactl_run(const struct cli_line *line)
{
	const struct gsactl_command *command = command_of(line);
	int status;

	if (command->run)
		status = command->run(line);
	else
		status = call_and_print(line, request_of(line));
	if (!status && command->fault &&
	    !call_for_effect(line, control_request("sysfs sync", NULL)))
		return EXIT_FAILURE;
	return status;
}

const char *socket_of(const struct cli_line *line)
{
	return cli_text(line, &option_socket);
}

enum output_format format_of(const struct cli_line *line)
{
	return cli_given(line, &option_json) ? OUTPUT_COMPACT_JSON : OUTPUT_TEXT;
}

json_t *call_for_result(const struct cli_line *line, json_t *request)
{
	struct control_call call = { .socket = socket_of(line) };

	if (control_call(&call, request))
		log_error("%s", call.error.text);
	return call.result;
}

bool call_for_effect(const struct cli_line *line, json_t *request)
{
	json_t *result = call_for_result(line, request);
	bool done = result;

	json_decref(result);
	return done;
}

int call_and_print(const struct cli_line *line, json_t *request)
{
	json_t *result = call_for_result(line, request);

	if (!result)
		return EXIT_FAILURE;
	if (format_of(line) != OUTPUT_TEXT)
		output_result(OUTPUT_JSON, json_incref(result));
	else if (command_of(line)->print)
		command_of(line)->print(result);
	json_decref(result);
	return EXIT_SUCCESS;
}

int call_and_follow(const struct cli_line *line, struct control_call *call, json_t *request)
{
	call->socket = socket_of(line);
	stop_catch_signals();
	if (!control_call(call, request))
		return EXIT_SUCCESS;
	/* cli_main() reports a failed output. */
	if (!output_flush())
		log_error("%s", call->error.text);
	return EXIT_FAILURE;
}

json_t *append_list(json_t *array, const char *list)
{
	while (list && *list) {
		size_t length = strcspn(list, ",");

		json_array_append_new(array, json_stringn(list, length) ?: json_text(list, length));
		list += length + (list[length] == ',');
	}
	return array;
}
