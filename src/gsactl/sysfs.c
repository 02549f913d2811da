/* `gsactl sysfs`, and the process that does the same for `gsactl exec --sysfs`. */
#include "sysfs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands.h"
#include "gsad/io/log.h"
#include "sysfs_tree.h"

/* Enterprise Linux 8's headers lack it. The number is the same on all its architectures. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

const struct cli_option option_adapters = {
	"adapters",
	.kind = CLI_TEXT,
	.value = "NAMES",
	.help = "the names of the adapters, with commas between them (default: a host's own, or else mlx5_0, "
		"mlx5_1 and so on)",
};

struct writer {
	struct control_call call;
	const char *directory;
	struct tree tree;
	bool opened;
	int ready; /* gets a byte once the tree is there; or -1 */
};

json_t *adapters_request(const char *command)
{
	const char *nodes = getenv("GSAD_NODE");
	json_t *request = control_request(command, (char *[]){ getenv("SIM_HOST"), NULL });

	if (nodes && *nodes)
		json_object_set_new(request, "arguments", append_list(json_array(), nodes));
	json_object_set_new(request, "adapters",
			    append_list(json_array(), getenv("GSAD_ADAPTERS")));
	return request;
}

/* Only now, so that a wrong node leaves no directory behind. */
static int write_first(struct writer *writer, json_t *files, struct error *error)
{
	int err;

	writer->opened = true;
	err = tree_open(&writer->tree, writer->directory, error);
	if (!err)
		err = tree_write(&writer->tree, files, error);
	if (err)
		return err;
	if (writer->ready < 0)
		log_info("keeping %s/class/infiniband", writer->directory);
	else if (write(writer->ready, "", 1) != 1)
		return error_set(error, EPIPE, "cannot start the command: %m");
	return 0;
}

static int write_changes(struct control_call *call, const json_t *item, const uint8_t *bytes UNUSED,
			 size_t size UNUSED)
{
	struct writer *writer = container_of(call, struct writer, call);
	json_t *files = json_object_get(item, "files"), *receipt = json_object_get(item, "receipt");
	struct control_call written = { .socket = call->socket };
	int err = writer->opened ? tree_write(&writer->tree, files, &call->error)
				 : write_first(writer, files, &call->error);

	if (err || !receipt)
		return err;
	err = control_call(&written, json_of({ "command", json_string("sysfs written") },
					     { "receipt", json_incref(receipt) }));
	call->error = written.error;
	json_decref(written.result);
	return err;
}

static int keep_tree(const struct cli_line *line, const char *directory, int until, int ready)
{
	struct writer writer = {
		.call = { .item = write_changes, .until = &until },
		.directory = directory,
		.ready = ready,
	};
	int status = call_and_follow(line, &writer.call, adapters_request("sysfs"));

	json_decref(writer.call.result);
	if (writer.opened)
		tree_close(&writer.tree);
	return status;
}

static int run(const struct cli_line *line)
{
	if (!*line->arguments[1]) {
		log_error("DIR is empty");
		return EXIT_USAGE;
	}
	if (cli_given(line, &option_adapters))
		setenv("GSAD_ADAPTERS", cli_text(line, &option_adapters), true);
	setenv("GSAD_NODE", line->arguments[0], true);
	return keep_tree(line, line->arguments[1], -1, -1);
}

/* A grandchild in a session of its own: the command neither waits for it nor shares its signals. */
static void start_writer(const struct cli_line *line, int command, int ready)
{
	pid_t child = fork();

	if (child > 0) {
		waitpid(child, NULL, 0);
		return;
	}
	if (!child)
		child = fork();
	if (child < 0)
		log_error("cannot start a process to keep the tree: %m");
	if (child)
		_exit(EXIT_FAILURE);
	setsid();
	if (!freopen("/dev/null", "r", stdin) || !freopen("/dev/null", "w", stdout))
		log_warning("cannot open /dev/null: %m");
	_exit(keep_tree(line, "/sys", command, ready));
}

bool sysfs_enter(const struct cli_line *line)
{
	struct error error;
	int self, ready[2];
	bool entered;
	char byte;

	if (namespace_enter(&error)) {
		log_error("%s", error.text);
		return false;
	}
	self = (int)syscall(SYS_pidfd_open, getpid(), 0);
	if (self < 0 || pipe2(ready, O_CLOEXEC)) {
		log_error("cannot watch for the command's end, which takes Linux 5.3: %m");
		return false;
	}
	start_writer(line, self, ready[1]);
	close(self);
	close(ready[1]);
	entered = read(ready[0], &byte, 1) == 1;
	close(ready[0]);
	return entered;
}

const struct gsactl_command gsactl_sysfs = {
	.cli = {
		.name = "sysfs",
		.arguments = "NODES DIR",
		.summary = "keep a live DIR/class/infiniband",
		.details = "Shows these nodes there as the kernel would show adapters, until it is "
			   "stopped.",
		.example = "gsactl sysfs h0,h1 /tmp/sys",
		.options = CLI_OPTIONS(&option_adapters),
	},
	.run = run,
};
