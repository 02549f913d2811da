#include "fuzz/directory.h"

#include <fcntl.h>
#include <ftw.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "gsad/util/macros.h"

#define MAX_DEPTH 8

/* In memory, since a target may write thousands of files a second. */
static char top[] = "/dev/shm/gsad-fuzz-XXXXXX";
static bool made;

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
			struct FTW *walk)
{
	return walk->level ? remove(path) : 0;
}

void directory_empty(void)
{
	require(!made || !nftw(top, remove_entry, MAX_DEPTH, FTW_DEPTH | FTW_PHYS));
}

static void remove_directory(void)
{
	directory_empty();
	rmdir(top);
}

char *directory_path(const char *name, char path[static PATH_MAX])
{
	require(made || (mkdtemp(top) && !atexit(remove_directory)));
	made = true;
	snprintf(path, PATH_MAX, "%s/%s", top, name);
	return path;
}

void directory_save(const char *name, const void *data, size_t size)
{
	char path[PATH_MAX];
	int fd;

	directory_path(name, path);
	for (char *slash = path + sizeof(top); (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, S_IRWXU);
	}
	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
	require(fd >= 0 && write(fd, data, size) == (ssize_t)size && !close(fd));
}
