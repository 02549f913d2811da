/* Directed routes, from the local port. */
#pragma once

#include "gsad/wire/mad.h"

#define DR_PATH_MAX_HOPS (UMAD_SMP_MAX_HOPS - 1)
#define DR_PATH_TEXT_SIZE (UMAD_SMP_MAX_HOPS * sizeof("254"))

/* A zeroed one leads to the local node. */
struct dr_path {
	uint8_t hops;
	uint8_t ports[DR_PATH_MAX_HOPS]; /* by which each node is left */
};

/* Returns false if the route is as long as one can be. */
bool dr_path_extend(struct dr_path *path, uint8_t port);

/* Reads "0,1,5". Returns 0, -EINVAL or -E2BIG. */
int dr_path_parse(const char *text, struct dr_path *path);

char *dr_path_text(const struct dr_path *path, char text[static DR_PATH_TEXT_SIZE]);

/* Makes a zeroed @smp a Get that takes @path. */
void smp_init_directed(struct umad_smp *smp, const struct dr_path *path, uint16_t attribute,
		       uint32_t modifier);
