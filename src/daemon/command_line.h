#pragma once

#include "gsad/cli/command.h"

extern const struct cli_program gsad_program;

/* Returns the exit status. */
int gsad_run(const struct cli_line *line);
