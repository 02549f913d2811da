#pragma once

#include <stdio.h>

#include "gsad/daemon/daemon.h"

/* In Prometheus's text format. It reads no port, and sends nothing to the fabric. */
void metrics_write_page(const struct daemon *daemon, FILE *out);
