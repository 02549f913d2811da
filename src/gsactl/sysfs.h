/* What `gsactl exec` shares with `gsactl sysfs`. */
#pragma once

#include "gsad/cli/command.h"
#include "gsad/io/json.h"

extern const struct cli_option option_adapters;

/* A request about the adapters that the environment gives an attached program. */
json_t *adapters_request(const char *command);

/*
 * Moves this process to a mount namespace where /sys/class/infiniband shows those adapters, for
 * as long as it lives. Returns false after saying why.
 */
bool sysfs_enter(const struct cli_line *line);

/*
 * Enters a mount namespace, through a user namespace if need be. There /sys/class can be written
 * to, and has all of the machine's classes but the RDMA ones.
 */
int namespace_enter(struct error *error);
