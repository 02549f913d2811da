#include "fuzz/allocator.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "gsad/util/map.h"
#include "gsad/util/random.h"

void *__real_malloc(size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);
json_t *__real_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error);

void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *old, size_t size);
void *__wrap_reallocarray(void *old, size_t count, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
char *__wrap_strdup(const char *text);
char *__wrap_strndup(const char *text, size_t length);
void __wrap_free(void *block);
json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error);

static bool watching; /* off while the map of blocks itself allocates */
static bool parsing_json;
static struct map blocks;
static uint64_t made, first_failure;
static struct random later_failures;

static bool must_fail(void)
{
	if (!watching || parsing_json || made++ < first_failure)
		return false;
	if (made > first_failure + 1 && (!later_failures.state || random_below(&later_failures, 4)))
		return false;
	fuzz_starved = true;
	errno = ENOMEM;
	return true;
}

static void *note(void *block)
{
	if (watching && block) {
		watching = false;
		require(!map_put(&blocks, (uintptr_t)block, block));
		watching = true;
	}
	return block;
}

static void forget(uintptr_t block)
{
	if (watching)
		map_remove(&blocks, block);
}

void *__wrap_malloc(size_t size)
{
	return must_fail() ? NULL : note(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size)
{
	return must_fail() ? NULL : note(__real_calloc(count, size));
}

void *__wrap_realloc(void *old, size_t size)
{
	if (must_fail())
		return NULL;
	forget((uintptr_t)old);
	return note(__real_realloc(old, size));
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(count, size, &total) ? NULL : __wrap_realloc(old, total);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
	return must_fail() ? NULL : note(__real_aligned_alloc(alignment, size));
}

char *__wrap_strndup(const char *text, size_t length)
{
	size_t size = strnlen(text, length);
	char *copy = __wrap_calloc(size + 1, 1);

	return copy ? memcpy(copy, text, size) : NULL;
}

char *__wrap_strdup(const char *text)
{
	return __wrap_strndup(text, strlen(text));
}

void __wrap_free(void *block)
{
	forget((uintptr_t)block);
	__real_free(block);
}

/* jansson 2.14 overruns its heap if a token's buffer cannot grow, so a parse fails as a whole. */
json_t *__wrap_json_loadb(const char *text, size_t size, size_t flags, json_error_t *error)
{
	json_t *value;

	if (must_fail())
		size = 0;
	parsing_json = true;
	value = __real_json_loadb(text, size, flags, error);
	parsing_json = false;
	return value;
}

void allocator_starve(uint64_t number, uint64_t seed)
{
	json_set_alloc_funcs(__wrap_malloc, __wrap_free);
	made = 0;
	first_failure = number;
	later_failures.state = seed;
	watching = fuzz_starving = true;
}

bool allocator_relent(size_t *leaked)
{
	watching = fuzz_starving = fuzz_starved = false;
	*leaked = blocks.count;
	map_clear(&blocks);
	return made > first_failure;
}
