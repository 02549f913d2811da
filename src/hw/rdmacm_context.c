#include "rdmacm_context.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A copy, since librdmacm may free the original. */
struct context {
	struct list link;
	char sysfs_path[IBV_SYSFS_PATH_MAX];
	int command_fd, async_fd;
	struct stat file; /* of command_fd */
};

static void forget_context(struct context *context)
{
	list_remove(&context->link);
	free(context);
}

void contexts_note(struct list *contexts, const struct ibv_context *verbs)
{
	struct context *context;

	list_for_each_safe(context, contexts, link)
		if (context->command_fd == verbs->cmd_fd)
			forget_context(context);
	context = malloc(sizeof(*context));
	if (!context)
		return;
	*context = (struct context){ .command_fd = verbs->cmd_fd, .async_fd = verbs->async_fd };
	memcpy(context->sysfs_path, verbs->device->dev_path, sizeof(context->sysfs_path));
	fstat(verbs->cmd_fd, &context->file);
	list_append(contexts, &context->link);
}

static bool is_open(const struct context *context)
{
	struct stat file;

	return !fstat(context->command_fd, &file) && file.st_dev == context->file.st_dev &&
	       file.st_ino == context->file.st_ino;
}

/* librdmacm may close its descriptors later, so they are replaced by harmless ones. */
static void let_go(const struct context *context)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return;
	dup3(null, context->command_fd, O_CLOEXEC);
	dup3(null, context->async_fd, O_CLOEXEC);
	close(null);
}

void contexts_release_removed(struct list *contexts,
			      void (*end_users)(struct list *contexts, int command_fd))
{
	struct context *context;

	list_for_each_safe(context, contexts, link) {
		if (!access(context->sysfs_path, F_OK))
			continue;
		if (is_open(context))
			end_users(contexts, context->command_fd);
		/* librdmacm may have closed it with its last user. */
		if (is_open(context))
			let_go(context);
		forget_context(context);
	}
}

void contexts_forget(struct list *contexts)
{
	struct context *context;

	list_for_each_safe(context, contexts, link)
		forget_context(context);
}
