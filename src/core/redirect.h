/* An agent may answer that its class is served elsewhere, with a ClassPortInfo that says where. */
#pragma once

#include "gsad/core/port.h"

/* Points @peer there, if @response is a redirection that can be followed. */
bool redirect_follow(const struct port *port, const struct mad *response, struct mad_address *peer);
