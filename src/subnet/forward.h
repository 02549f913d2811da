/* A MAD's way across the subnet. Each call takes the buffer. */
#pragma once

#include "gsad/subnet/subnet.h"

/* Sends it on its way from mad->local. */
void forward_depart(struct subnet *subnet, struct mad *mad);

/* Goes on with one that a slow link has let go at mad->local. */
void forward_resume(struct subnet *subnet, struct mad *mad);

/* Checks the keys at the end port mad->local, and hands it to whoever answers there. */
void deliver(struct subnet *subnet, struct mad *mad);
