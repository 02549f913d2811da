/* The CM class and the echo service, in both modes. It comes after the part that has the ports. */
#pragma once

#include "gsad/daemon/daemon.h"

extern const struct daemon_part echo_part;
