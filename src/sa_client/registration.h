/* Between the two halves of the client. */
#pragma once

#include "gsad/sa_client/client.h"

/* The manager may have lost them all. */
void registrations_repeat(struct sa_client *client);
