/*
 * The InfiniBand classes in DIR/class.
 * Each appears whole, and each file is replaced in one step.
 */
#pragma once

#include <stdbool.h>

#include "gsad/io/json.h"
#include "gsad/util/error.h"

struct tree {
	const char *directory;
	int class_fd;
	int work_fd; /* our own directory beside the tree, and the lock on both */
	bool published;
};

/* Makes the directories. Refuses a tree that is live, or that gsactl did not make. */
int tree_open(struct tree *tree, const char *directory, struct error *error);

/* @files maps paths below DIR/class to lines. The first call must have them all. */
int tree_write(struct tree *tree, json_t *files, struct error *error);

/* Removes the tree, which would be stale. Also for after tree_open() has failed. */
void tree_close(struct tree *tree);
