/*
 * What it takes to get past each class's checks, and into its handlers. The attributes come from
 * the handlers' own lists, so a new one is fuzzed as soon as it has its row.
 */
#pragma once

#include "fuzz/input.h"
#include "gsad/core/settings.h"
#include "gsad/node/node.h"

#define END_PORTS 7

/* Small enough for an input to fill the queues and the pool. */
extern const struct gsa_settings scant_settings;

struct fuzzed_class {
	uint8_t id;
	uint8_t version;
	uint8_t data_offset, data_size;
	uint16_t (*attribute)(uint8_t choice);
	/* Changes the data of @mad, which has its header. It may name any of @ports. */
	void (*take_data)(const struct fuzzed_class *fuzzed, struct input *input,
			  struct node_port *const ports[static END_PORTS], uint8_t *mad);
};

extern const struct fuzzed_class fuzzed_lid_routed, fuzzed_directed, fuzzed_sa, fuzzed_pma,
	fuzzed_ping, fuzzed_sysstat, fuzzed_cc, fuzzed_mellanox, fuzzed_health, fuzzed_unserved;
