/* For the commands that show an SMP attribute: the node and port that DEST and PORT name. */
#pragma once

#include "smp.h"

struct subject {
	struct destination to;
	uint8_t node_info[SMP_DATA_SIZE];
	bool is_switch;
	uint8_t port; /* by default the end port that answers */
};

int subject_find(struct query *query, struct subject *subject);

/* Refuses another port of an adapter, which shows only the tables of the one that is asked. */
int subject_find_for_table(struct query *query, struct subject *subject,
			   uint8_t port_info[static SMP_DATA_SIZE]);

int subject_get(struct query *query, const struct subject *subject, uint16_t attribute,
		uint32_t modifier, uint8_t data[static SMP_DATA_SIZE]);

/* A table that is read in blocks. */
struct smp_table {
	uint16_t attribute;
	uint32_t first_modifier;
	uint32_t modifier_step;
	unsigned int entry_bits;
	unsigned int capacity;
	/* Returns false for an entry that is not in use. */
	bool (*describe)(uint64_t entry, json_t **members);
};

/* The entries in use, each with its "index". */
int subject_read_table(struct query *query, const struct subject *subject,
		       const struct smp_table *table, json_t **rows);
int subject_print_table(struct query *query, const struct subject *subject,
			const struct smp_table *table, const char *name);
