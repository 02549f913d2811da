#include "commands.h"

const struct cli_option option_ca = {
	"Ca", .letter = 'C', .kind = CLI_TEXT, .value = "ADAPTER", .help = "the local adapter",
};

const struct cli_option option_port = {
	"Port",
	.letter = 'P',
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.max = NODE_MAX_PORTS,
	.help = "the local port (default: the first active InfiniBand port)",
};

const struct cli_option option_directed = {
	"Direct",
	.letter = 'D',
	.help = "DEST is a directed route",
};

const struct cli_option option_guid = {
	"Guid",
	.letter = 'G',
	.help = "DEST is a GUID",
};

const struct cli_option option_name = {
	"name",
	.letter = 'N',
	.help = "DEST is a name, whatever it looks like",
};

const struct cli_option option_timeout = {
	"timeout",
	.letter = 't',
	.kind = CLI_NUMBER,
	.value = "MS",
	.min = 1,
	.max = 3600000,
	.initial = 500,
	.help = "how long each attempt waits (default: 500, and for the SA 2000, or 4000 for a table)",
};

const struct cli_option option_retries = {
	"retries", .kind = CLI_NUMBER, .value = "NUMBER",
	.max = 15, .initial = 2,       .help = "attempts after the first (default: 2)",
};

const struct cli_option option_m_key = {
	"m_key", .letter = 'y', .kind = CLI_KEY, .value = "KEY", .help = "the M_Key for SMPs",
};

const struct cli_option option_sm_key = {
	"smkey",
	.kind = CLI_KEY,
	.value = "KEY",
	.help = "the SM_Key for the SA",
};

const struct cli_option option_pkey_index = {
	"pkey-index",
	.kind = CLI_NUMBER,
	.value = "INDEX",
	.max = UINT16_MAX,
	.help = "the local P_Key to send with (default: the default partition's)",
};

const struct cli_option option_name_map = {
	"node-name-map",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "names for nodes, by GUID (default: " DEFAULT_NAME_MAP ", if it exists)",
};

const struct cli_option option_json = {
	"json",
	.help = "print JSON, with the names that the text has",
};

const struct cli_option option_numeric = {
	"numeric",
	.letter = 'n',
	.help = "print fields as their wire codes, not in words",
};

const struct cli_option option_show_keys = {
	"show_keys",
	.letter = 'K',
	.help = "print M_Keys, SM_Keys and ServiceKeys",
};

const struct cli_option option_window = {
	"window",
	.letter = 'w',
	.kind = CLI_NUMBER,
	.value = "NUMBER",
	.min = 1,
	.max = 1024,
	.help = "requests in flight (default: 2 SMPs on hardware, as ibnetdiscover)",
};

const struct cli_option option_from = {
	"from",
	.kind = CLI_TEXT,
	.value = "FILE",
	.help = "read the fabric from a snapshot or a dump, and use no adapter",
};

#define LIST_COMMAND(name) &(name).cli,

static const struct cli_command *const commands[] = { IBQUERY_COMMANDS(LIST_COMMAND) NULL };

const struct cli_program ibquery_program = {
	.self = {
		.name = "ibquery",
		.arguments = "COMMAND [ARGUMENT...]",
		.summary = "ask an InfiniBand fabric about its nodes, links, counters and SA",
		.details = "DEST is a node's name or description, the first word of that, a LID, "
			   "a GUID, a GID, or a directed route such as 0,1,5. PORT is by default "
			   "the port that DEST leads to.\n"
			   "The exit status is 0 when done, 1 for a local failure, 2 for bad usage, "
			   "3 for no answer, 4 for a refusal, 5 for what was not found, and 6 if "
			   "an error was found in the fabric.",
		.example = "ibquery check\n"
			   "ibquery portinfo leaf0 3\n"
			   "ibquery discover >fabric.topo",
		.options = CLI_OPTIONS(&option_ca, &option_port, &option_directed, &option_guid,
			&option_name, &option_timeout, &option_retries, &option_m_key,
			&option_sm_key, &option_pkey_index, &option_name_map, &option_json,
			&option_numeric, &option_show_keys),
	},
	.commands = commands,
};
