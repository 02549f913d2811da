/* A port has IsSM while one program holds a connection for it. Others may wait in line. */
#pragma once

#include "state.h"

/* On success it owns the connection, and replies when the port is free. */
int issm_open(struct attach *attach, struct connection connection, struct node_port *port,
	      bool wait);
void issm_close_all(struct attach *attach);
bool issm_is_held_by(const struct attach_point *point, pid_t pid);
