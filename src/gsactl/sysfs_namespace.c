#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sysfs.h"

#define CLASSES "/sys/class"
#define HIDDEN_CLASSES "infiniband"
#define DEVICES "/dev/infiniband"
#define DIRECTORY_MODE 0755

static bool write_line(const char *path, const char *line)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, line, strlen(line)) > 0;

	if (fd >= 0)
		close(fd);
	return written;
}

static bool keep_id(const char *map, unsigned int id)
{
	char line[sizeof("4294967295 4294967295 1")];

	snprintf(line, sizeof(line), "%u %u 1", id, id);
	return write_line(map, line);
}

static int unshare_mounts(struct error *error)
{
	uid_t uid = geteuid();
	gid_t gid = getegid();

	if (!unshare(CLONE_NEWNS))
		return 0;
	if (unshare(CLONE_NEWUSER | CLONE_NEWNS) || !write_line("/proc/self/setgroups", "deny") ||
	    !keep_id("/proc/self/uid_map", uid) || !keep_id("/proc/self/gid_map", gid))
		return error_set(error, EPERM,
				 "--sysfs needs root or user namespaces, and has neither: %m; "
				 "`gsactl sysfs` works without them");
	return 0;
}

static int bring_back(DIR *classes, struct error *error)
{
	char source[PATH_MAX], target[PATH_MAX];
	const struct dirent *entry;

	while ((entry = readdir(classes))) {
		const char *name = entry->d_name;

		if (*name == '.' || !strncmp(name, HIDDEN_CLASSES, strlen(HIDDEN_CLASSES)))
			continue;
		snprintf(source, sizeof(source), "/proc/self/fd/%d/%s", dirfd(classes), name);
		snprintf(target, sizeof(target), CLASSES "/%s", name);
		if (mkdir(target, DIRECTORY_MODE) ||
		    mount(source, target, NULL, MS_BIND | MS_REC, NULL))
			return error_set(error, EIO, "cannot keep %s in view: %m", target);
	}
	return 0;
}

/* sysfs takes no new directory, so its parent is covered and filled again. */
int namespace_enter(struct error *error)
{
	int err = unshare_mounts(error);
	DIR *classes;

	if (err)
		return err;
	if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return error_set(error, EIO, "cannot make the mounts private: %m");
	/* The tree names umad0, and a program that is not preloaded must not get the real one. */
	if (mount("gsad", DEVICES, "tmpfs", MS_RDONLY, "mode=755") && errno != ENOENT)
		return error_set(error, EIO, "cannot hide " DEVICES ": %m");
	classes = opendir(CLASSES);
	if (!classes)
		return error_set(error, EIO, "cannot read " CLASSES ": %m");
	if (mount("gsad", CLASSES, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=755"))
		err = error_set(error, EIO, "cannot mount over " CLASSES ": %m");
	else
		err = bring_back(classes, error);
	closedir(classes);
	return err;
}
