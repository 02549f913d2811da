/* What to tell people when a port will not hand over a class. */
#pragma once

#include "gsad/core/port.h"

/* Why service_start() gave @err, and what to do. */
const char *claim_refusal(int err);

/* Keeps service_start()'s result in *@refusal, and logs a new failure: "not answering @what". */
void claim_note(int *refusal, int err, const struct port *port, const char *what);
