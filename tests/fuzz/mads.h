/* Sequences of MADs into a small soft subnet, with the nodes' state carried along. */
#pragma once

#include "fuzz/fuzz.h"

struct fuzzed_class {
	uint8_t id;
	uint8_t version;
};

/* Runs @data as a script, whose MADs are of the given classes unless it says otherwise. */
int fuzz_mads(const struct fuzzed_class *classes, size_t count, const uint8_t *data, size_t size);
