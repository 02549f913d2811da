#include <err.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/daemon/daemon.h"
#include "gsad/io/log.h"

#define EXIT_USAGE 2

static const char usage[] =
	"usage: gsad [-c FILE] [--socket PATH]      serve this node's ports\n"
	"       gsad [-c FILE] [--socket PATH] --topology FILE|SHAPE [--cold] [-- COMMAND...]\n"
	"                                           serve a soft subnet\n"
	"       gsad [-c FILE] --check-config [--host NAME]\n"
	"                                           print the settings in force, here or on NAME\n"
	"\n"
	"  -c, --config FILE   the settings (default: " DEFAULT_CONFIG ", if it exists)\n"
	"  --socket PATH       where to listen for gsactl and attached programs\n"
	"  --topology FILE     ibnetdiscover output or an ibsim net file; - is standard input\n"
	"  --topology SHAPE    fat-tree:LEVELS,RADIX, torus:X,Y,Z or tofu:X,Y,Z, each with [,RATE]\n"
	"  --cold              leave the ports in Init, for a subnet manager to bring up\n"
	"  -- COMMAND...       run COMMAND attached, and exit with its status\n"
	"  -h, --help, --version\n";

static PRINTF(1, 2) int refuse(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vwarnx(format, arguments);
	va_end(arguments);
	fputs("Try 'gsad --help'.\n", stderr);
	return EXIT_USAGE;
}

static int check_config(const struct daemon_options *options)
{
	static struct config config;
	struct error error;

	if (daemon_load_config(&config, options, &error)) {
		log_error("%s", error.text);
		return EXIT_FAILURE;
	}
	config_print(&config, stdout);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "socket", required_argument, NULL, 's' },
		{ "topology", required_argument, NULL, 't' },
		{ "cold", no_argument, NULL, 'o' },
		{ "check-config", no_argument, NULL, 'k' },
		{ "host", required_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	struct daemon_options options = { 0 };
	bool check = false, separated;
	int option;

	opterr = 0;
	while ((option = getopt_long(argc, argv, "+:c:h", long_options, NULL)) != -1) {
		switch (option) {
		case 'c':
			options.config_path = optarg;
			break;
		case 's':
			options.socket_path = optarg;
			break;
		case 't':
			options.topology = optarg;
			break;
		case 'o':
			options.cold = true;
			break;
		case 'k':
			check = true;
			break;
		case 'n':
			options.host = optarg;
			break;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'V':
			puts("gsad " GSAD_VERSION);
			return EXIT_SUCCESS;
		case ':':
			return refuse("%s needs a value", argv[optind - 1]);
		default:
			return refuse("unknown option %s", argv[optind - 1]);
		}
	}

	separated = !strcmp(argv[optind - 1], "--");
	if (optind < argc && !separated)
		return refuse("unexpected \"%s\"; a command goes after --", argv[optind]);
	if (optind == argc && separated)
		return refuse("-- needs a command after it");
	if (!options.topology && (separated || options.cold))
		return refuse("%s needs --topology", separated ? "a command" : "--cold");
	if (options.host && !check)
		return refuse("--host needs --check-config");
	options.command = separated ? argv + optind : NULL;
	return check ? check_config(&options) : daemon_run(&options);
}
