#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define BIT(n) (UINT64_C(1) << (n))

#define container_of(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define PRINTF(fmt, first) __attribute__((format(printf, fmt, first)))

/* The entry in an array of names that may have gaps, or @fallback. */
#define NAME_IN(names, index, fallback) \
	((size_t)(index) < ARRAY_SIZE(names) && (names)[index] ? (names)[index] : (fallback))
