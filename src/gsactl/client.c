/* The client's side of the control protocol in daemon/control.h. */
#include <string.h>

#include "gsactl.h"
#include "gsad/io/log.h"
#include "gsad/util/socket_path.h"

json_t *request_create(const char *name, int count, char *const *words)
{
	json_t *arguments = json_array();

	/* A word that is not UTF-8 names nothing, and the daemon says so. */
	for (int i = 0; i < count; i++)
		json_array_append_new(arguments,
				      json_string(words[i]) ?: json_text(words[i], SIZE_MAX));
	return json_pack("{s:s, s:o}", "command", name, "arguments", arguments);
}

static int connect_to_daemon(void)
{
	struct sockaddr_un address;
	int fd;

	if (socket_client_address(&address)) {
		log_error("the socket's path is too long: %s...", address.sun_path);
		return -1;
	}
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd >= 0 && !connect(fd, (struct sockaddr *)&address, sizeof(address)))
		return fd;

	log_error("cannot reach gsad at %s: %m; %s", address.sun_path,
		  errno == EACCES ? "only root and gsad's own user may"
				  : "start it, or set GSAD_SOCKET");
	if (fd >= 0)
		close(fd);
	return -1;
}

int client_request(json_t *request)
{
	char *text = json_dumps(request, JSON_COMPACT);
	int fd = text ? connect_to_daemon() : -1;

	if (!text)
		log_error("out of memory");
	/* If the daemon has hung up, reading says more than a failed write would. */
	if (fd >= 0 && send(fd, text, strlen(text), MSG_NOSIGNAL) >= 0)
		send(fd, "\n", 1, MSG_NOSIGNAL);
	free(text);
	json_decref(request);
	return fd;
}

static json_t *read_replies(FILE *stream, bool (*on_item)(const json_t *item, void *context),
			    void *context)
{
	json_t *reply = NULL, *item = NULL, *result = NULL;
	char *line = NULL;
	size_t size = 0;

	do {
		json_decref(reply);
		reply = getline(&line, &size, stream) > 0 ? json_loads(line, 0, NULL) : NULL;
		item = json_object_get(reply, "item");
	} while (item && (!on_item || on_item(item, context)));

	result = item ? json_null() : json_incref(json_object_get(reply, "result"));
	if (!result)
		log_error("%s",
			  reply ? json_string_at(reply, "error") : "gsad closed the connection");
	json_decref(reply);
	free(line);
	return result;
}

json_t *client_call(json_t *request, bool (*on_item)(const json_t *item, void *context),
		    void *context)
{
	int fd = client_request(request);
	json_t *result;
	FILE *stream;

	if (fd < 0)
		return NULL;
	stream = fdopen(fd, "r");
	if (!stream) {
		log_error("out of memory");
		close(fd);
		return NULL;
	}
	result = read_replies(stream, on_item, context);
	fclose(stream);
	return result;
}

int call_and_print(const struct invocation *invocation, json_t *request)
{
	json_t *result = client_call(request, NULL, NULL);

	if (!result)
		return EXIT_FAILURE;
	if (invocation->json)
		print_json(result);
	else if (invocation->subcommand->print)
		invocation->subcommand->print(result);
	json_decref(result);
	return EXIT_SUCCESS;
}
