#include "gsad/io/replace.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gsad/io/clock.h"

static int refuse(const char *path, int code, struct error *error)
{
	return error_set(error, code, "cannot write %s: %s", path, strerror(code));
}

int replacement_open(struct replacement *replacement, const char *path, struct error *error)
{
	struct stat old = { 0 };

	if (!lstat(path, &old) && !S_ISREG(old.st_mode) && !S_ISLNK(old.st_mode))
		return error_set(error, EINVAL, "cannot replace %s: it is not a plain file", path);
	/* Not mkstemp(), whose files ignore the umask. */
	if (snprintf(replacement->temporary, PATH_MAX, "%s.%" PRIx64, path, wall_clock()) >=
	    PATH_MAX)
		return refuse(path, ENAMETOOLONG, error);
	memcpy(replacement->path, path, strlen(path) + 1);
	replacement->fd =
		open(replacement->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
	if (replacement->fd < 0)
		return refuse(path, errno, error);
	if (S_ISREG(old.st_mode)) {
		int not_permitted UNUSED = fchown(replacement->fd, old.st_uid, old.st_gid);

		fchmod(replacement->fd, old.st_mode & DEFFILEMODE);
	}
	return 0;
}

int replacement_commit(struct replacement *replacement, struct error *error)
{
	if (fsync(replacement->fd) || rename(replacement->temporary, replacement->path)) {
		int err = refuse(replacement->path, errno, error);

		replacement_abandon(replacement);
		return err;
	}
	close(replacement->fd);
	return 0;
}

void replacement_abandon(struct replacement *replacement)
{
	close(replacement->fd);
	unlink(replacement->temporary);
}

int replace_file(const char *path, const char *text, struct error *error)
{
	struct replacement replacement;
	int err = replacement_open(&replacement, path, error);

	if (err)
		return err;
	if (dprintf(replacement.fd, "%s\n", text) >= 0)
		return replacement_commit(&replacement, error);
	err = error_set(error, EIO, "cannot write %s: %s", path, strerror(errno));
	replacement_abandon(&replacement);
	return err;
}
