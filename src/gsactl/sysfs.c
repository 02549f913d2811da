/* `gsactl sysfs`, and the process that does the same for `gsactl exec --sysfs`. */
#include "sysfs.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "follow.h"
#include "gsactl.h"
#include "gsad/io/log.h"
#include "tree.h"

struct keeper {
	struct follower follower;
	const char *directory;
	struct tree tree;
	bool opened;
	int ready; /* gets a byte once the tree is there; or -1 */
};

json_t *adapters_request(const char *command)
{
	const char *nodes = getenv("GSAD_NODE");
	char *ibsim_node = getenv("SIM_HOST");
	json_t *request = request_create(command, ibsim_node != NULL, &ibsim_node);

	if (nodes && *nodes)
		json_object_set_new(request, "arguments", split_list(nodes));
	json_object_set_new(request, "adapters", split_list(getenv("GSAD_ADAPTERS")));
	return request;
}

/* Only now, so that a wrong node leaves no directory behind. */
static int write_first(struct keeper *keeper, json_t *files, struct error *error)
{
	int err;

	keeper->opened = true;
	err = tree_open(&keeper->tree, keeper->directory, error);
	if (!err)
		err = tree_write(&keeper->tree, files, error);
	if (err)
		return err;
	if (keeper->ready < 0)
		log_info("keeping %s/class/infiniband", keeper->directory);
	else if (write(keeper->ready, "", 1) != 1)
		return error_set(error, EPIPE, "cannot start the command: %m");
	return 0;
}

static bool write_changes(struct follower *follower, const json_t *item)
{
	struct keeper *keeper = container_of(follower, struct keeper, follower);
	json_t *files = json_object_get(item, "files"), *receipt = json_object_get(item, "receipt");
	struct error error;

	if (keeper->opened ? tree_write(&keeper->tree, files, &error)
			   : write_first(keeper, files, &error)) {
		log_error("%s", error.text);
		return false;
	}
	return !receipt ||
	       client_do(json_pack("{s:s, s:O}", "command", "sysfs written", "receipt", receipt));
}

static int keep_tree(const char *directory, int until, int ready)
{
	struct keeper keeper = {
		.follower = { .item = write_changes, .until = until },
		.directory = directory,
		.ready = ready,
	};
	int status = follow(&keeper.follower, adapters_request("sysfs"));

	if (keeper.opened)
		tree_close(&keeper.tree);
	return status;
}

int run_sysfs(const struct invocation *invocation)
{
	static const struct option options[] = { { "adapters", required_argument, NULL, 'a' },
						 { 0 } };
	char **argv = invocation->argv;
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, argv, "", options, NULL)) == 'a')
		setenv("GSAD_ADAPTERS", optarg, true);
	if (option != -1 || optind != invocation->argc - 2 || !*argv[optind + 1])
		return refuse_usage(invocation);
	setenv("GSAD_NODE", argv[optind], true);
	return keep_tree(argv[optind + 1], -1, -1);
}

/* A grandchild in a session of its own: the command neither waits for it nor shares its signals. */
static void start_keeper(int command, int ready)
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
	_exit(keep_tree("/sys", command, ready));
}

bool sysfs_enter(void)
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
	start_keeper(self, ready[1]);
	close(self);
	close(ready[1]);
	entered = read(ready[0], &byte, 1) == 1;
	close(ready[0]);
	return entered;
}
