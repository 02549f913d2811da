/* The options that several commands share. The others stand in their commands' files. */
#pragma once

#include "gsad/cli/command.h"

/* Of every command. */
extern const struct cli_option option_ca, option_port, option_directed, option_guid, option_name,
	option_timeout, option_retries, option_m_key, option_sm_key, option_pkey_index,
	option_name_map, option_json, option_numeric, option_show_keys;

/* Of those that list them. */
extern const struct cli_option option_window, option_from;
