#include "commands.h"

const struct gsactl_command gsactl_node_down = {
	.cli = {
		.name = "node down",
		.arguments = "NODE",
		.summary = "power a host or a switch off",
		.details = "A host's name stands for all its adapters. Their links go down, and they "
			   "lose their LIDs, keys, tables and counters.",
		.example = "gsactl node down h1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_up = {
	.cli = {
		.name = "node up",
		.arguments = "NODE",
		.summary = "power it on again",
		.example = "gsactl node up h1",
		.options = CLI_OPTIONS(&option_for),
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
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_unmute = {
	.cli = {
		.name = "node unmute",
		.arguments = "NODE",
		.summary = "let a node answer again",
		.example = "gsactl node unmute h1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_reboot = {
	.cli = {
		.name = "node reboot",
		.arguments = "NODE",
		.summary = "reset a node as at power-on",
		.details = "It is off until the manager has seen it go, or for the time given.",
		.example = "gsactl node reboot h1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_replace = {
	.cli = {
		.name = "node replace",
		.arguments = "NODE [GUID]",
		.summary = "swap an adapter or a switch for one with new GUIDs",
		.details = "The new one has the same description and cables.",
		.example = "gsactl node replace leaf1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_guid = {
	.cli = {
		.name = "node guid",
		.arguments = "NODE[:PORT] GUID",
		.summary = "change a GUID, even to one that is taken",
		.details = "A node's ports move with it. Its links stay up.",
		.example = "gsactl node guid h2 0x0002c90300000020",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_loss = {
	.cli = {
		.name = "node loss",
		.arguments = "NODE PERCENT [ATTRIBUTE]",
		.summary = "lose a share of the requests to a node",
		.details = "ATTRIBUTE limits that to one: an SMP's by name, any class's by number, or "
			   "CLASS:NUMBER.",
		.example = "gsactl node loss leaf1 100% PortInfo",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_node_firmware = {
	.cli = {
		.name = "node firmware",
		.arguments = "NODE VERSION",
		.summary = "give a node, or each adapter of a host, another version of firmware",
		.example = "gsactl node firmware h1 20.39.1002",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};
