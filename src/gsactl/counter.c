#include "commands.h"

const struct gsactl_command gsactl_counter_set = {
	.cli = {
		.name = "counter set",
		.arguments = "NODE:PORT COUNTER VALUE",
		.summary = "set a counter",
		.details = "COUNTER is a name that perfquery, sysfs or ibquery has for it.",
		.example = "gsactl counter set h1:1 SymbolErrorCounter 0",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_counter_add = {
	.cli = {
		.name = "counter add",
		.arguments = "NODE:PORT COUNTER VALUE",
		.summary = "add to a counter",
		.example = "gsactl counter add h1:1 symbol_errors 500",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_counter_ramp = {
	.cli = {
		.name = "counter ramp",
		.arguments = "NODE:PORT COUNTER VALUE",
		.summary = "add to a counter every second",
		.example = "gsactl counter ramp h1:1 PortXmitWait 1000",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};
