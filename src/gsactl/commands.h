/* A command is a struct gsactl_command, in the file of its first word, and a row in the list. */
#pragma once

#include <stdlib.h>

#include "gsad/cli/command.h"
#include "gsad/cli/output.h"
#include "gsad/control/client.h"

struct gsactl_command {
	struct cli_command cli;
	/* Returns the exit status. Without it, the request is sent and its result is printed. */
	int (*run)(const struct cli_line *line);
	/* Optional. Without it, gsad gets the name and arguments as they are. */
	json_t *(*request)(const struct cli_line *line);
	void (*print)(const json_t *result); /* optional: for call_and_print(), as text */
	bool fault; /* changes the subnet, so it ends only once the sysfs trees show that */
};

/* In the order of the help. */
#define GSACTL_COMMANDS(X)            \
	X(gsactl_status)              \
	X(gsactl_stats)               \
	X(gsactl_health)              \
	X(gsactl_health_forget)       \
	X(gsactl_fabric)              \
	X(gsactl_fabric_accept)       \
	X(gsactl_fabric_events)       \
	X(gsactl_fabric_top)          \
	X(gsactl_top)                 \
	X(gsactl_trace)               \
	X(gsactl_capture)             \
	X(gsactl_reload)              \
	X(gsactl_exec)                \
	X(gsactl_sysfs)               \
	X(gsactl_nodes)               \
	X(gsactl_ports)               \
	X(gsactl_events)              \
	X(gsactl_link_down)           \
	X(gsactl_link_up)             \
	X(gsactl_link_flap)           \
	X(gsactl_link_stall)          \
	X(gsactl_link_rate)           \
	X(gsactl_link_loss)           \
	X(gsactl_link_delay)          \
	X(gsactl_link_add)            \
	X(gsactl_link_remove)         \
	X(gsactl_node_down)           \
	X(gsactl_node_up)             \
	X(gsactl_node_mute)           \
	X(gsactl_node_unmute)         \
	X(gsactl_node_reboot)         \
	X(gsactl_node_replace)        \
	X(gsactl_node_guid)           \
	X(gsactl_node_firmware)       \
	X(gsactl_node_loss)           \
	X(gsactl_counter_set)         \
	X(gsactl_counter_add)         \
	X(gsactl_counter_ramp)        \
	X(gsactl_faults)              \
	X(gsactl_faults_clear)        \
	X(gsactl_sweep)               \
	X(gsactl_traffic)             \
	X(gsactl_traffic_all_to_all)  \
	X(gsactl_traffic_many_to_one) \
	X(gsactl_traffic_ring)        \
	X(gsactl_traffic_list)        \
	X(gsactl_traffic_stop)        \
	X(gsactl_play)                \
	X(gsactl_wait)                \
	X(gsactl_wait_subnet)         \
	X(gsactl_chaos)               \
	X(gsactl_kernel_add)          \
	X(gsactl_kernel_remove)       \
	X(gsactl_kernel_list)

#define DECLARE_COMMAND(name) extern const struct gsactl_command name;
GSACTL_COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND

extern const struct cli_program gsactl_program;

/* For faults. It becomes the request's member "for", in nanoseconds. */
extern const struct cli_option option_for;

const struct gsactl_command *command_of(const struct cli_line *line);

/* What the command of @line asks of gsad. */
json_t *request_of(const struct cli_line *line);

/* Runs the command of @line, and returns the exit status. */
int gsactl_run(const struct cli_line *line);

/* The options of every command. The socket is NULL for the default. */
const char *socket_of(const struct cli_line *line);
enum output_format format_of(const struct cli_line *line);

/* These take @request, and say why if they fail. The first returns the result, or NULL. */
json_t *call_for_result(const struct cli_line *line, json_t *request);
bool call_for_effect(const struct cli_line *line, json_t *request);

/* So do these, which return the exit status. */
int call_and_print(const struct cli_line *line, json_t *request);
int call_and_follow(const struct cli_line *line, struct control_call *call, json_t *request);

/* Appends the parts of "a,b" to @array, which it returns. @list may be NULL. */
json_t *append_list(json_t *array, const char *list);
