/* Sequences of MADs into a small soft subnet, with the nodes' state carried along. */
#pragma once

#include "fuzz/classes.h"

/* Runs @data as a script, whose MADs are of the given classes unless it says otherwise. */
int fuzz_mads(const struct fuzzed_class *const *classes, size_t count, const uint8_t *data,
	      size_t size);
