/* Node name maps: what loads can be found both ways, and messages are safe to show. */
#include "fuzz/message.h"
#include "gsad/formats/name_map.h"
#include "support/scratch.h"

#define GUIDS_TRIED 256

static void on_warning(void *context UNUSED, const char *text)
{
	require_clean(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct warner warner = { .warn = on_warning };
	struct name_map map;
	struct error error;

	if (name_map_load(&map, scratch_file(data, size), &warner, &error)) {
		require_clean(error.text);
		return 0;
	}
	require(map.count == map.by_guid.count);
	for (uint64_t guid = 0, found; guid < GUIDS_TRIED; guid++) {
		const char *name = name_map_name(&map, guid);

		require(!name || (*name && name_map_find(&map, name, &found) &&
				  !strcmp(name_map_name(&map, found), name)));
	}
	name_map_free(&map);
	return 0;
}
