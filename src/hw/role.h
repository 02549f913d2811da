/* Tells apart the ports that only look like the fabric's. */
#pragma once

#include "gsad/hw/scan.h"

/* Sets the `role` and `smi` of each. */
void roles_assign(struct hw_ids *ids);

/* The main port of @plane's adapter, or NULL if @plane is none. */
const struct hw_id *main_port_of(const struct hw_ids *ids, const struct hw_id *plane);

void use_plane(struct hw_id *id, const struct hw_id *plane);
