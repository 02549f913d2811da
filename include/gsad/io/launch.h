/* Running a program attached to a soft subnet. */
#pragma once

#include "gsad/util/error.h"

/* Sets this process's environment so that what it runs attaches to the gsad at @socket_path. */
int launch_prepare(const char *socket_path, struct error *error);

/* Becomes @command. If it cannot, it says why and returns a shell's status for that. */
int launch_exec(char *const *command);
