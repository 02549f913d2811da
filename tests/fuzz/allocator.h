/* Stands between the project's code and malloc() in the replay programs, by the linker's --wrap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Makes allocation @number from now on fail, counting from 0. With a @seed other than 0, one in
 * four of those after it fail too.
 */
void allocator_starve(uint64_t number, uint64_t seed);

/* Ends that. Returns whether any failed, and gives how many blocks have not been freed. */
bool allocator_relent(size_t *leaked);
