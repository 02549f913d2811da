#include "gsad/hw/sysfs.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define LINE_SIZE 64
#define GUID_GROUPS 4

bool sysfs_read(const char *directory, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	text[0] = '\0';
	snprintf(path, sizeof(path), "%s/%s", directory, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length && text[length - 1] == '\n' ? length - 1 : length] = '\0';
	return true;
}

bool sysfs_exists(const char *directory, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return !access(path, F_OK);
}

bool sysfs_links_to(const char *directory, const char *name, const char *target)
{
	char path[PATH_MAX], found[PATH_MAX] = "";

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	return readlink(path, found, sizeof(found) - 1) > 0 && strcmp(basename(found), target) == 0;
}

uint32_t sysfs_number(const char *directory, const char *name)
{
	char text[LINE_SIZE];

	sysfs_read(directory, name, text, sizeof(text));
	return (uint32_t)strtoul(text, NULL, 0);
}

uint64_t sysfs_guid(const char *directory, const char *name)
{
	char text[LINE_SIZE], *next = text;
	uint64_t guid = 0;

	sysfs_read(directory, name, text, sizeof(text));
	for (int i = 0; i < GUID_GROUPS; i++) {
		guid = guid << 16 | (uint16_t)strtoul(next, &next, 16);
		next += *next == ':';
	}
	return guid;
}

bool sysfs_gid(const char *directory, unsigned int index, uint8_t gid[static GID_SIZE])
{
	char name[LINE_SIZE], text[LINE_SIZE];
	bool found;

	snprintf(name, sizeof(name), "gids/%u", index);
	found = sysfs_read(directory, name, text, sizeof(text));
	if (inet_pton(AF_INET6, text, gid) != 1)
		memset(gid, 0, GID_SIZE);
	return found;
}
