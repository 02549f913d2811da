#pragma once

#include "gsad/subnet/subnet.h"

/*
 * Whether a manager, built in or attached, has brought up all that it can reach: the links are
 * Active, the end ports have LIDs and know that manager, and no route to one of them leads into a
 * link that is down. Returns 0, -ENOMEM, or -EAGAIN with the first thing that is missing.
 */
int subnet_check_ready(const struct subnet *subnet, struct error *error);
