/* `gsactl exec`: runs a program attached to the running soft subnet. */
#include <getopt.h>
#include <stdbool.h>

#include "gsactl.h"
#include "gsad/io/launch.h"
#include "gsad/io/log.h"
#include "gsad/util/socket_path.h"

int run_exec(const struct invocation *invocation)
{
	static const struct option options[] = { { "node", required_argument, NULL, 'n' }, { 0 } };
	struct sockaddr_un address;
	struct error error;
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, "+", options, NULL)) ==
	       'n')
		setenv("GSAD_NODE", optarg, true);
	if (option != -1 || optind == invocation->argc)
		return refuse_usage(invocation);

	socket_client_address(&address);
	if (launch_prepare(address.sun_path, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return launch_exec(invocation->argv + optind);
}
