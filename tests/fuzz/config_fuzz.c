/* gsa.conf: what loads is consistent, and prints as a file that loads to the same settings. */
#include "fuzz/message.h"
#include "gsad/config/load.h"
#include "support/scratch.h"

static void hear(int priority UNUSED, const char *text)
{
	require(*text);
}

static int load(struct config *config, const char *path, struct error *error)
{
	const struct config_source source = {
		.path = path, .host = "gpu01.site", .ports = "mlx5_0/1 mlx5_1/1", .remark = hear
	};

	return config_load(config, &source, error);
}

static char *print(const struct config *config)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	require(out);
	config_save(config, out);
	require(!fclose(out));
	return text;
}

static void require_round_trip(const struct config *config)
{
	static struct config again;
	char *first = print(config), *second = NULL;
	struct error error;
	int status = load(&again, scratch_text(first), &error);

	if (!fuzz_starved) {
		second = print(&again);
		require(!status && !strcmp(first, second));
	}
	free(first);
	free(second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct config config, running;
	struct config_port port;
	struct error error;
	char names[32];

	if (load(&config, scratch_file(data, size), &error)) {
		require_clean(error.text);
		return 0;
	}
	config_serves_port(&config, "mlx5_0", 1);
	config_for_port(&config, "mlx5_0", 1, &port);
	require(port.gsa.reserve_per_port >= 1);
	require(port.gsa.reserve_per_port <= port.gsa.buffers_per_port);
	require(port.gsa.buffers_per_port <= port.gsa.max_buffers);
	config_init(&running);
	config_update(&running, &config, names, sizeof(names));
	require_round_trip(&config);
	return 0;
}
