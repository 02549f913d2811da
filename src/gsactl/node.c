#include "commands.h"

const struct gsactl_command gsactl_node_mute = {
	.cli = {
		.name = "node mute",
		.arguments = "NODE",
		.summary = "make a node answer nothing",
		.details = "Its links stay up.",
		.example = "gsactl node mute h1",
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_unmute = {
	.cli = {
		.name = "node unmute",
		.arguments = "NODE",
		.summary = "let a node answer again",
		.example = "gsactl node unmute h1",
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_reboot = {
	.cli = {
		.name = "node reboot",
		.arguments = "NODE",
		.summary = "reset a node as at power-on",
		.example = "gsactl node reboot h1",
	},
	.fault = true,
};
