/* The daemon is a core and a list of parts, started in order and stopped in reverse. */
#pragma once

#include "gsad/config/config.h"
#include "gsad/core/port.h"
#include "gsad/daemon/control.h"
#include "gsad/io/loop.h"

#define DAEMON_MAX_PARTS 24
#define DEFAULT_CONFIG "/etc/gsad/gsa.conf"

struct daemon;

/* From the command line. */
struct daemon_options {
	const char *config_path; /* NULL for the default file, which may be absent */
	const char *socket_path; /* NULL for the default */
	const char *topology;	 /* NULL in hardware mode */
	bool cold;
	char *const *command; /* what follows "--", or NULL */
};

enum daemon_mode {
	MODE_HARDWARE = 1 << 0,
	MODE_SOFT = 1 << 1,
	MODE_ANY = MODE_HARDWARE | MODE_SOFT,
};

/*
 * A new part is one such row, named in parts.h. All members are optional. A part with no
 * state_size gets the daemon itself as its state.
 */
struct daemon_part {
	const char *name;
	enum daemon_mode modes;
	size_t state_size; /* the daemon allocates @state zeroed, and frees it */
	/* On failure stop() is called all the same, so there is one clean-up path. */
	int (*start)(void *state, struct daemon *daemon, struct error *error);
	void (*stop)(void *state);
	/* After every SIGHUP. daemon->config has the new values; after a bad file, the old ones. */
	void (*reload)(void *state);
	/* For every port that comes or goes, including those that were there before start(). */
	void (*port_added)(void *state, struct port *port);
	void (*port_removed)(void *state, struct port *port);
	/* Add members to the results of `gsactl status`. */
	void (*status)(void *state, json_t *status);
	void (*port_status)(void *state, const struct port *port, json_t *status);
	const struct command *commands; /* ends with a zeroed row */
};

struct daemon {
	const struct daemon_options *options;
	struct config config;
	struct loop loop;
	struct core core;
	struct list ports;     /* by their `link` */
	struct subnet *subnet; /* in soft mode */
	struct attach *attach; /* likewise */
	struct list calls;     /* control connections */
	const char *socket_path;
	pid_t child; /* the running COMMAND, or 0 */
	int exit_status;

	struct {
		const struct daemon_part *part;
		void *state;
	} parts[DAEMON_MAX_PARTS];
	size_t part_count;
};

/* Serves until SIGTERM, SIGINT or the command's end. Returns the exit status. */
int daemon_run(const struct daemon_options *options);

/*
 * Reads the configuration again, logs the outcome and tells the parts. @need_restart gets the
 * names of the changed settings that are not in force yet.
 */
int daemon_reload(struct daemon *daemon, char *need_restart, size_t size, struct error *error);

/* Reads the file that the options name. The default one may be absent. */
int daemon_load_config(struct config *config, const struct daemon_options *options,
		       struct error *error);

/* Tells the parts of a port that is ready, or is about to be destroyed. */
void daemon_add_port(struct daemon *daemon, struct port *port);
void daemon_remove_port(struct daemon *daemon, struct port *port);

/* The state of another part, or NULL if that is not running. */
void *daemon_part_state(const struct daemon *daemon, const struct daemon_part *part);
