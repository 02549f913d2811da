#include "sysfs_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* In DIR/class. Readers list the tree's directories, so nothing unfinished may lie there. */
#define TREE "infiniband"
#define WORK ".gsactl"
#define DRAFT_TREE WORK "/tree"
#define DRAFT_FILE WORK "/file"

#define DIRECTORY_MODE 0755
#define FILE_MODE 0444
#define OPEN_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* TREE appears last, so that whoever waits for it finds all. */
static const char *const classes[] = { TREE "_mad", TREE "_verbs", TREE };

/* The directories up to the last slash. A failure shows when they are used. */
static void make_parents(int base, char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdirat(base, path, DIRECTORY_MODE);
		*slash = '/';
	}
}

/* Follows no symbolic link. NOLINTNEXTLINE(misc-no-recursion) */
static void remove_all(int base, const char *name)
{
	const struct dirent *entry;
	DIR *directory;
	int fd;

	if (!unlinkat(base, name, 0))
		return;
	fd = openat(base, name, OPEN_DIRECTORY | O_NOFOLLOW);
	if (fd < 0)
		return;
	directory = fdopendir(fd);
	if (!directory) {
		close(fd);
		return;
	}
	while ((entry = readdir(directory)))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			remove_all(fd, entry->d_name);
	closedir(directory);
	unlinkat(base, name, AT_REMOVEDIR);
}

static void withdraw(const struct tree *tree)
{
	for (size_t i = ARRAY_SIZE(classes); i--;) {
		remove_all(tree->class_fd, DRAFT_TREE);
		renameat(tree->class_fd, classes[i], tree->class_fd, DRAFT_TREE);
	}
	remove_all(tree->class_fd, DRAFT_TREE);
	unlinkat(tree->class_fd, DRAFT_FILE, 0);
}

static int lock(struct tree *tree, struct error *error)
{
	int fd = openat(tree->class_fd, WORK, OPEN_DIRECTORY | O_NOFOLLOW);

	if (fd < 0)
		return error_set(error, EIO, "cannot open %s/class/" WORK ": %m", tree->directory);
	if (flock(fd, LOCK_EX | LOCK_NB)) {
		close(fd);
		return error_set(error, EBUSY, "another gsactl keeps %s/class/" TREE,
				 tree->directory);
	}
	tree->work_fd = fd;
	return 0;
}

int tree_open(struct tree *tree, const char *directory, struct error *error)
{
	char path[PATH_MAX];
	int err;

	*tree = (struct tree){ .directory = directory, .class_fd = -1, .work_fd = -1 };
	if (snprintf(path, sizeof(path), "%s/class/", directory) >= (int)sizeof(path))
		return error_set(error, ENAMETOOLONG, "the directory's name is too long");
	make_parents(AT_FDCWD, path);
	if (!mkdir(path, DIRECTORY_MODE) || errno == EEXIST)
		tree->class_fd = open(path, OPEN_DIRECTORY);
	if (tree->class_fd < 0)
		return error_set(error, EIO, "cannot make %s: %m", path);

	/* Beside a work directory, a tree is what a killed gsactl has left. */
	if (faccessat(tree->class_fd, WORK, F_OK, 0)) {
		for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
			if (unlinkat(tree->class_fd, classes[i], AT_REMOVEDIR) && errno != ENOENT)
				return error_set(error, EEXIST, "will not replace %s%s: %m", path,
						 classes[i]);
		if (mkdirat(tree->class_fd, WORK, DIRECTORY_MODE))
			return error_set(error, EIO, "cannot write in %s: %m", path);
	}
	err = lock(tree, error);
	if (!err)
		withdraw(tree);
	return err;
}

/* Returns false with errno set. */
static bool write_file(const struct tree *tree, const char *name, const char *line)
{
	int base = tree->class_fd;
	int fd = openat(base, DRAFT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	char path[PATH_MAX];
	bool written;

	if (fd < 0)
		return false;
	written = dprintf(fd, "%s\n", line) > 0;
	if (close(fd) || !written)
		return false;

	snprintf(path, sizeof(path), "%s/%s", tree->published ? "." : DRAFT_TREE, name);
	if (!renameat(base, DRAFT_FILE, base, path))
		return true;
	make_parents(base, path);
	return !renameat(base, DRAFT_FILE, base, path);
}

static int publish(struct tree *tree, struct error *error)
{
	char draft[PATH_MAX];

	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		snprintf(draft, sizeof(draft), DRAFT_TREE "/%s", classes[i]);
		if (renameat(tree->class_fd, draft, tree->class_fd, classes[i]))
			return error_set(error, EIO, "cannot make %s/class/%s: %m", tree->directory,
					 classes[i]);
	}
	tree->published = true;
	return 0;
}

int tree_write(struct tree *tree, json_t *files, struct error *error)
{
	const char *name;
	json_t *line;

	json_object_foreach(files, name, line)
		if (!write_file(tree, name, json_string_value(line) ?: ""))
			return error_set(error, EIO, "cannot write %s/class/%s: %m",
					 tree->directory, name);
	return tree->published ? 0 : publish(tree, error);
}

void tree_close(struct tree *tree)
{
	if (tree->work_fd >= 0) {
		withdraw(tree);
		unlinkat(tree->class_fd, WORK, AT_REMOVEDIR);
		close(tree->work_fd);
	}
	if (tree->class_fd >= 0)
		close(tree->class_fd);
}
