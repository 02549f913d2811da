/* Each NAME_fuzz.c is a libFuzzer target, and corpus/NAME holds its seeds and past findings. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whether an allocation is to fail in this run, and whether one has; see replay.c. */
extern bool fuzz_starving, fuzz_starved;

/* A property that must hold for any input. */
#define require(condition)                                                                         \
	((condition)                                                                               \
		 ? (void)0                                                                         \
		 : (fprintf(stderr, "%s:%d: does not hold: %s\n", __FILE__, __LINE__, #condition), \
		    abort()))
