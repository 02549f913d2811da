/* A port's files in sysfs, one on each line of the input; and all of it as /proc/cpuinfo. */
#include "../../src/health/sysfs_counters.h"
#include "../../src/hw/reading.h"
#include "fuzz/directory.h"
#include "fuzz/text.h"
#include "gsad/hw/host_info.h"
#include "support/scratch.h"

/* The corpus refers to these by their place, so new ones go last. */
static const char *const files[] = {
	"hca/node_type",
	"hca/node_guid",
	"hca/node_desc",
	"hca/ports/1/link_layer",
	"hca/ports/1/state",
	"hca/ports/1/phys_state",
	"hca/ports/1/rate",
	"hca/ports/1/lid",
	"hca/ports/1/lid_mask_count",
	"hca/ports/1/cap_mask",
	"hca/ports/1/gids/0",
	"hca/ports/1/pkeys/0",
	"hca/ports/1/counters/symbol_error",
	"smi/node_type",
	"smi/ports/1/state",
	"smi/ports/1/gids/0",
};

static void read_port(const struct hw_id *id)
{
	struct counter_files counter_files = { 0 };
	struct hw_reading reading = { 0 };
	struct counts counts = { 0 };
	struct node_port *mirror;

	if (hw_read(id, NULL, READ_ALL, &reading))
		return;
	require(reading.state >= PORT_DOWN && reading.state <= PORT_ACTIVE);
	require(!reading_events(&reading, &reading) || reading.state != PORT_ACTIVE);
	mirror = mirror_create(id, &reading);
	require(mirror);
	mirror_update(mirror, &reading);
	node_destroy(mirror->node);
	/* Those of any other port would be looked for among this machine's interfaces. */
	if (id->link_layer == LINK_INFINIBAND)
		read_sysfs_counters(&counter_files, id, &counts);
}

static void read_cpus(const uint8_t *data, size_t size)
{
	FILE *cpuinfo = fopen(scratch_file(data, size), "re");

	require(cpuinfo);
	free(host_info_describe_cpus(cpuinfo));
	fclose(cpuinfo);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char path[PATH_MAX];
	struct hw_ids ids;

	read_cpus(data, size);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		char *line = take_line(&data, &size);

		directory_save(files[i], line, strlen(line));
		free(line);
	}
	require(!hw_scan_sysfs(&ids, directory_path("", path)));
	for (size_t i = 0; i < ids.count; i++)
		read_port(&ids.items[i]);
	free(ids.items);
	return 0;
}
