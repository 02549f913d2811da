/* `gsactl exec`: runs a program attached to the running soft subnet. */
#include <getopt.h>
#include <stdbool.h>

#include "gsactl.h"
#include "gsad/io/launch.h"
#include "gsad/io/log.h"
#include "gsad/util/socket_path.h"
#include "sysfs.h"

int run_exec(const struct invocation *invocation)
{
	static const struct option options[] = {
		{ "node", required_argument, NULL, 'n' },
		{ "adapters", required_argument, NULL, 'a' },
		{ "sysfs", no_argument, NULL, 's' },
		{ 0 },
	};
	struct sockaddr_un address;
	struct error error;
	bool sysfs = false;
	int option;

	opterr = 0;
	while ((option = getopt_long(invocation->argc, invocation->argv, "+", options, NULL)) !=
	       -1) {
		if (option == 's')
			sysfs = true;
		else if (option == 'n' || option == 'a')
			setenv(option == 'n' ? "GSAD_NODE" : "GSAD_ADAPTERS", optarg, true);
		else
			return refuse_usage(invocation);
	}
	if (optind == invocation->argc)
		return refuse_usage(invocation);

	/* The program itself would only say that it found no adapter. */
	if (!client_do(adapters_request("adapters")) || (sysfs && !sysfs_enter()))
		return EXIT_FAILURE;
	socket_client_address(&address);
	if (launch_prepare(address.sun_path, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	return launch_exec(invocation->argv + optind);
}
