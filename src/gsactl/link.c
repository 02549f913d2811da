#include "commands.h"

static const struct cli_option option_every = {
	"every",
	.kind = CLI_TEXT,
	.value = "TIME",
	.required = true,
	.help = "the period: down for half of it, and up for the other half",
};

static json_t *flap_request(const struct cli_line *line)
{
	json_t *request = control_request(line->command->name, line->arguments);

	json_array_append_new(json_object_get(request, "arguments"),
			      json_text(cli_text(line, &option_every), SIZE_MAX));
	return request;
}

const struct gsactl_command gsactl_link_down = {
	.cli = {
		.name = "link down",
		.arguments = "NODE:PORT",
		.heading = "Faults on a soft subnet",
		.summary = "cut a link",
		.example = "gsactl link down h1:1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_up = {
	.cli = {
		.name = "link up",
		.arguments = "NODE:PORT",
		.summary = "restore a link",
		.example = "gsactl link up h1:1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_flap = {
	.cli = {
		.name = "link flap",
		.arguments = "NODE:PORT",
		.summary = "cut and restore a link, again and again",
		.example = "gsactl link flap h1:1 --every 2s",
		.options = CLI_OPTIONS(&option_every, &option_for),
	},
	.request = flap_request,
	.fault = true,
};

const struct gsactl_command gsactl_link_stall = {
	.cli = {
		.name = "link stall",
		.arguments = "NODE:PORT",
		.summary = "stop a link's flow control, so that only SMPs pass",
		.details = "A switch at either end sends trap 131 each second. link up ends it.",
		.example = "gsactl link stall leaf0:3 --for 5s",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_rate = {
	.cli = {
		.name = "link rate",
		.arguments = "NODE:PORT RATE",
		.summary = "retrain a link at another width and speed",
		.example = "gsactl link rate h1:1 1xEDR",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_loss = {
	.cli = {
		.name = "link loss",
		.arguments = "NODE:PORT PERCENT",
		.summary = "lose a share of a link's packets",
		.details = "The seed in gsa.conf makes a run repeat.",
		.example = "gsactl link loss h1:1 0.5%",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_delay = {
	.cli = {
		.name = "link delay",
		.arguments = "NODE:PORT TIME",
		.summary = "delay a link's packets",
		.example = "gsactl link delay h1:1 50ms",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_add = {
	.cli = {
		.name = "link add",
		.arguments = "NODE:PORT NODE:PORT [RATE]",
		.summary = "cable two free ports",
		.example = "gsactl link add h1:1 leaf0:2 4xEDR",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};

const struct gsactl_command gsactl_link_remove = {
	.cli = {
		.name = "link remove",
		.arguments = "NODE:PORT [NODE:PORT]",
		.summary = "pull a cable out",
		.example = "gsactl link remove h1:1",
		.options = CLI_OPTIONS(&option_for),
	},
	.fault = true,
};
