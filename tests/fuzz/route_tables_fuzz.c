/* The lfts or fdbs file beside a fabric's. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz/message.h"
#include "gsad/formats/load.h"
#include "support/fabric_flaw.h"

static char directory[] = "/tmp/gsad-fuzz-XXXXXX", ports[64], routes[64];

static void clean_up(void)
{
	unlink(ports);
	unlink(routes);
	rmdir(directory);
}

static void save(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "we");

	require(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

static void on_warning(void *context UNUSED, const char *text)
{
	require_clean(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char listing[] = "CA 1 1 0x21 4x QDR - SW 2 1 0x10 ( 'h1' - 'top' )\n";
	struct fabric fabric;
	struct error error;

	if (!*ports) {
		require(mkdtemp(directory) && !atexit(clean_up));
		snprintf(ports, sizeof(ports), "%s/a.ports", directory);
		snprintf(routes, sizeof(routes), "%s/a.fdbs", directory);
		save(ports, listing, strlen(listing));
	}
	save(routes, data, size);
	if (fabric_load(&fabric, ports, &(struct warner){ on_warning, NULL }, &error)) {
		require_clean(error.text);
		return 0;
	}
	require(!fabric_flaw(&fabric));
	fabric_free(&fabric);
	return 0;
}
