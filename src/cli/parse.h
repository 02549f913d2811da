#pragma once

#include "gsad/cli/help.h"

/* As much as can be told of a line that may be wrong or unfinished. Returns 0 or -ENOMEM. */
int cli_skim(struct cli_line *line, const struct cli_program *program, char **argv);
