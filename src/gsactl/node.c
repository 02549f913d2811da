#include "commands.h"

const struct gsactl_command gsactl_node_down = {
	.cli = {
		.name = "node down",
		.arguments = "NODE",
		.summary = "power a host or a switch off",
		.details = "A host's name stands for all its adapters. Their links go down, and they "
			   "lose their LIDs, keys, tables and counters.",
		.example = "gsactl node down h1",
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_up = {
	.cli = {
		.name = "node up",
		.arguments = "NODE",
		.summary = "power it on again",
		.example = "gsactl node up h1",
	},
	.fault = true,
};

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
