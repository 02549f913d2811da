/* Health while gsad is not running: the same judgement, on the same state file. */
#pragma once

#include "gsad/health/node_health.h"

/* For the daemon: copies the settings in force to beside the state file. */
void health_leave_settings(const struct node_health *node);

struct standalone_request {
	const char *socket_path; /* of the gsad that does not answer */
	bool may_save;		 /* that gsad is known not to run */
	const char *forget;	 /* as for node_health_forget(), or NULL */
};

/* Reads the ports once, and gives the report of `gsactl health --local`. */
int health_standalone(const struct standalone_request *request, json_t **report,
		      struct error *error);
