/* Snapshots: what loads can be written and read again, and a subnet can replay it. */
#include <stdlib.h>

#include "fuzz/message.h"
#include "fuzz/record.h"
#include "gsad/formats/load.h"
#include "gsad/formats/snapshot.h"
#include "gsad/sm/sm.h"
#include "support/scratch.h"
#include "support/sim.h"

#define START "gsad-snapshot"

static void write_again(const struct fabric *fabric)
{
	FILE *out = fopen(scratch_text(""), "w");

	require(out);
	snapshot_write(out, fabric);
	require(!fclose(out));
}

static void replay(const struct fabric *fabric)
{
	static struct sim sim;
	const struct subnet_options options = { .settings = &sim.settings };
	struct error error;

	sim_start_core(&sim);
	if (!subnet_create(&sim.subnet, &sim.core, fabric, &options, &error)) {
		sim.sm = sm_create(sim.subnet, 1);
		if (sim.sm)
			sm_sweep_all(sim.sm);
		sim_advance(&sim, SECOND);
	}
	sim_stop(&sim);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fabric fabric;
	struct error error;
	const char *path;

	/* Any other file might include one of this machine. */
	if (size < sizeof(START " 1") || memcmp(data, START " 1\n", sizeof(START " 1")) != 0)
		return 0;
	path = scratch_file(data, size);
	if (fabric_load(&fabric, path, NULL, &error)) {
		require_clean(error.text);
		return 0;
	}
	use_record(&fabric);
	replay(&fabric);
	write_again(&fabric);
	fabric_free(&fabric);
	require(!fabric_load(&fabric, path, NULL, &error) || strstr(error.text, "memory"));
	fabric_free(&fabric);
	return 0;
}
