/*
 * usage: NAME_replay [--starve] FILE...
 *
 * Stands in for libFuzzer, so that any compiler can run a target. With --starve it runs each file
 * again for each allocation that the run makes, fails that one, and checks that nothing leaks.
 */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "fuzz/allocator.h"
#include "fuzz/fuzz.h"

static bool run_starved(const uint8_t *data, size_t size, uint64_t number, uint64_t seed)
{
	size_t leaked;
	bool failed;

	allocator_starve(number, seed);
	LLVMFuzzerTestOneInput(data, size);
	failed = allocator_relent(&leaked);
	if (leaked) {
		fprintf(stderr, "%zu blocks leak when allocation %" PRIu64 " fails\n", leaked,
			number);
		exit(EXIT_FAILURE);
	}
	return failed;
}

/* Returns the number of allocations that it made fail. */
static uint64_t replay(const char *path, bool starve)
{
	FILE *file = fopen(path, "r");
	uint64_t number = 0;
	struct stat status;
	uint8_t *data;
	size_t size;

	require(file && !fstat(fileno(file), &status));
	size = status.st_size;
	data = malloc(size); /* no larger, so that ASan sees a read past the end */
	require(data && fread(data, 1, size, file) == size);
	fclose(file);

	LLVMFuzzerTestOneInput(data, size);
	for (; starve && run_starved(data, size, number, 0); number++)
		run_starved(data, size, number, number + 1);
	free(data);
	return number;
}

int main(int argc, char **argv)
{
	bool starve = argc > 1 && !strcmp(argv[1], "--starve");
	uint64_t failures = 0;

	require(argc > 1 + starve);
	for (int i = 1 + starve; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		failures += replay(argv[i], starve);
	}
	require(!starve || failures);
	printf("%d inputs, %" PRIu64 " failed allocations\n", argc - 1 - starve, failures);
	return 0;
}
