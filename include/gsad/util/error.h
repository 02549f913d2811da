/* The words that go with a negative errno, for failures that a person has to mend. */
#pragma once

#include <errno.h>

#include "gsad/util/macros.h"

struct error {
	char text[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF(2, 3);

/* Fills in @error and gives -@code: `return error_set(error, EINVAL, "...");` */
#define error_set(error, code, ...) (error_format(error, __VA_ARGS__), -(code))

#define error_no_memory(error) error_set(error, ENOMEM, "out of memory")
