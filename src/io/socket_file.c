#include "gsad/io/socket_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "gsad/util/socket_path.h"

#define PATH_SIZE (sizeof(((struct sockaddr_un *)NULL)->sun_path) + sizeof(".lock"))

static char *sibling(const struct socket_file *file, const char *suffix,
		     char path[static PATH_SIZE])
{
	snprintf(path, PATH_SIZE, "%s%s", file->address.sun_path, suffix);
	return path;
}

static int make_temporary(struct socket_file *file, struct error *error)
{
	static const char name[] = "/gsad-XXXXXX/gsad.sock";
	const char *parent = getenv("TMPDIR");
	char path[PATH_SIZE];
	const char *directory;

	/* A socket's path is short. */
	if (!parent || *parent != '/' || socket_address(&file->address, parent, name)) {
		parent = "/tmp";
		socket_address(&file->address, parent, name);
	}
	directory = mkdtemp(dirname(sibling(file, "", path)));
	if (!directory)
		return error_set(error, EIO, "cannot make a directory in %s: %m", parent);
	file->temporary = true;
	return socket_address(&file->address, directory, strrchr(name, '/'));
}

static int choose_address(struct socket_file *file, const char *path, bool temporary,
			  struct error *error)
{
	char copy[PATH_SIZE];

	if (!path && temporary)
		return make_temporary(file, error);
	if (path ? socket_address(&file->address, "", path)
		 : socket_default_address(&file->address))
		return error_set(error, ENAMETOOLONG, "a socket's path may have %zu bytes: %s...",
				 sizeof(file->address.sun_path) - 1, file->address.sun_path);
	/* If this matters, taking the lock says so. */
	mkdir(dirname(sibling(file, "", copy)), S_IRWXU);
	return 0;
}

/* The kernel drops the lock when its holder dies, so it tells a live socket from a dead one. */
static int take_lock(struct socket_file *file, struct error *error)
{
	struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET };
	char path[PATH_SIZE];
	int fd = open(sibling(file, ".lock", path), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW,
		      S_IRUSR | S_IWUSR);

	if (fd < 0)
		return error_set(error, EACCES,
				 "cannot listen at %s: %m; choose a place with --socket",
				 file->address.sun_path);
	if (fcntl(fd, F_SETLK, &lock)) {
		fcntl(fd, F_GETLK, &lock);
		close(fd);
		return error_set(
			error, EADDRINUSE,
			"another gsad (process %d) is listening at %s; stop it, or use --socket",
			lock.l_pid, file->address.sun_path);
	}
	file->lock = fd;
	file->locked = true;
	return 0;
}

static bool is_socket(const struct socket_file *file)
{
	struct stat status;

	return !lstat(file->address.sun_path, &status) && S_ISSOCK(status.st_mode);
}

/* The lock says nothing of other programs, nor of a gsad whose lock file has been removed. */
static void remove_if_dead(const struct socket_file *file)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return;
	if (is_socket(file) &&
	    connect(fd, (const struct sockaddr *)&file->address, sizeof(file->address)) &&
	    errno == ECONNREFUSED)
		unlink(file->address.sun_path);
	close(fd);
}

static const char *obstacle(const struct socket_file *file, int cause)
{
	if (cause != EADDRINUSE)
		return strerror(cause);
	return is_socket(file) ? "another program is listening there" : "a file is in the way";
}

int socket_file_listen(struct socket_file *file, const char *path, bool temporary,
		       struct error *error)
{
	int fd, err = choose_address(file, path, temporary, error);

	if (!err)
		err = take_lock(file, error);
	if (err)
		return err;
	remove_if_dead(file);

	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd >= 0 && !fchmod(fd, S_IRUSR | S_IWUSR) &&
	    !bind(fd, (struct sockaddr *)&file->address, sizeof(file->address)) &&
	    !listen(fd, SOMAXCONN))
		return fd;

	err = error_set(error, EIO, "cannot listen at %s: %s", file->address.sun_path,
			obstacle(file, errno));
	if (fd >= 0)
		close(fd);
	return err;
}

void socket_file_remove(struct socket_file *file)
{
	char path[PATH_SIZE];

	if (file->locked) {
		remove_if_dead(file);
		unlink(sibling(file, ".lock", path));
		close(file->lock);
	}
	if (file->temporary)
		rmdir(dirname(sibling(file, "", path)));
}
