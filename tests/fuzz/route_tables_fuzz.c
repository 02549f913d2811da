/* The lfts or fdbs file beside a fabric's. */
#include "fuzz/directory.h"
#include "fuzz/message.h"
#include "fuzz/record.h"
#include "gsad/formats/load.h"

static void on_warning(void *context UNUSED, const char *text)
{
	require_clean(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char listing[] = "CA 1 1 0x21 4x QDR - SW 2 1 0x10 ( 'h1' - 'top' )\n";
	char ports[PATH_MAX];
	struct fabric fabric;
	struct error error;

	directory_save("a.ports", listing, strlen(listing));
	directory_save("a.fdbs", data, size);
	directory_path("a.ports", ports);
	if (fabric_load(&fabric, ports, &(struct warner){ on_warning, NULL }, &error)) {
		require_clean(error.text);
		return 0;
	}
	use_record(&fabric);
	fabric_free(&fabric);
	return 0;
}
