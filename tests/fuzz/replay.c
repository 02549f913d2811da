/* Stands in for libFuzzer, so that any compiler can run a target on the files that are named. */
#include <sys/stat.h>

#include "fuzz/fuzz.h"

static void replay(const char *path)
{
	FILE *file = fopen(path, "r");
	struct stat status;
	uint8_t *data;
	size_t size;

	require(file && !fstat(fileno(file), &status));
	size = status.st_size;
	data = malloc(size); /* no larger, so that ASan sees a read past the end */
	require(data && fread(data, 1, size, file) == size);
	fclose(file);
	LLVMFuzzerTestOneInput(data, size);
	free(data);
}

int main(int argc, char **argv)
{
	require(argc > 1);
	for (int i = 1; i < argc; i++) {
		fprintf(stderr, "%s\n", argv[i]);
		replay(argv[i]);
	}
	return 0;
}
