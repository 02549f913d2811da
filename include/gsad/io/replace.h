/* Replaces a file so that a reader, or a crash, finds all of the old one or all of the new. */
#pragma once

#include <limits.h>

#include "gsad/util/error.h"

struct replacement {
	int fd; /* write the new contents here; a stream that closes it needs a dup() */
	char path[PATH_MAX];
	char temporary[PATH_MAX];
};

/*
 * The new file gets the mode and, if we may give it, the owner of the old one. A symbolic link at
 * @path is replaced, not followed, and anything else but a plain file is refused with -EINVAL.
 */
int replacement_open(struct replacement *replacement, const char *path, struct error *error);

/* Either of these ends it. */
int replacement_commit(struct replacement *replacement, struct error *error);
void replacement_abandon(struct replacement *replacement);

/* All three steps, for @text and a newline. */
int replace_file(const char *path, const char *text, struct error *error);
