/* Topology files and shapes: what loads keeps the promises of load.h. */
#include "fuzz/message.h"
#include "fuzz/record.h"
#include "gsad/formats/load.h"
#include "gsad/io/textfile.h"
#include "support/scratch.h"

static const char *input_path;
static unsigned int files_opened;

int __real_textfile_open(struct textfile **file, const char *path, size_t max, struct error *error);
int __wrap_textfile_open(struct textfile **file, const char *path, size_t max, struct error *error);

/* An include gets the input once more, and never a file of this machine. */
int __wrap_textfile_open(struct textfile **file, const char *path UNUSED, size_t max,
			 struct error *error)
{
	return __real_textfile_open(file, files_opened++ < 2 ? input_path : "", max, error);
}

static void on_warning(void *context UNUSED, const char *text)
{
	require_clean(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct warner warner = { on_warning, NULL };
	struct fabric fabric;
	struct error error;
	char shape[80] = "";

	input_path = scratch_file(data, size);
	files_opened = 0;
	if (size < sizeof(shape) && memchr(data, ':', size))
		memcpy(shape, data, size);
	if (fabric_load(&fabric, *shape ? shape : input_path, &warner, &error)) {
		require_clean(error.text);
		return 0;
	}
	use_record(&fabric);
	fabric_free(&fabric);
	return 0;
}
