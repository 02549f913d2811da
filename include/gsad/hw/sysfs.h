/* The one-line files of sysfs. @name is relative to @directory, and may go through "..". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "gsad/wire/mad.h"

#define DEVICE_DIRECTORY "/dev/infiniband"

/* From a port's directory to its device's. */
#define SYSFS_DEVICE "../../"

/* Without the newline, and cut to fit. Gives "" and false if the file cannot be read. */
bool sysfs_read(const char *directory, const char *name, char *text, size_t size);

bool sysfs_exists(const char *directory, const char *name);

/* Whether @name is a symbolic link to something called @target. */
bool sysfs_links_to(const char *directory, const char *name, const char *target);

/* The number that the file starts with, as in "0x1f" or "4: ACTIVE"; or 0. */
uint32_t sysfs_number(const char *directory, const char *name);

/* "0002:c903:0000:0010", or 0. */
uint64_t sysfs_guid(const char *directory, const char *name);

/* An entry of a port's GID table; zeroes if it is unused. False past the end of the table. */
bool sysfs_gid(const char *directory, unsigned int index, uint8_t gid[static GID_SIZE]);
