/* The daemon is a core and a list of parts, started in order and stopped in reverse. */
#pragma once

#include "gsad/config/config.h"
#include "gsad/core/port.h"
#include "gsad/daemon/control.h"
#include "gsad/io/loop.h"
#include "gsad/io/metrics_page.h"

#define DAEMON_MAX_PARTS 32

struct daemon;

/* From the command line. */
struct daemon_options {
	const char *config_path; /* NULL for the default file, which may be absent */
	const char *socket_path; /* NULL for the default */
	const char *topology;	 /* NULL in hardware mode */
	const char *host;	 /* whose settings to check; NULL for this machine's */
	const char *name_map;	 /* NULL for the default file, which may be absent */
	bool cold;
	char *const *command; /* what follows "--", or NULL */
	const char *node;     /* the command's adapters; NULL leaves them to the environment */
	bool sysfs;	      /* the command sees them in sysfs too */
};

enum daemon_mode {
	MODE_HARDWARE = 1 << 0,
	MODE_SOFT = 1 << 1,
	MODE_ANY = MODE_HARDWARE | MODE_SOFT,
};

/* A port as the parts see it: a hardware port of any link layer, or the whole soft subnet. */
struct daemon_port {
	struct list link;
	struct daemon *daemon;
	const char *name;
	struct port *mads;		/* NULL if it carries none, as on iWARP */
	struct hw_link *hw;		/* NULL on a soft subnet */
	struct config_port config;	/* the settings in force here */
	void *states[DAEMON_MAX_PARTS]; /* ask daemon_port_state() */
};

/* What a part does for each port. @state is the part's, and @own its state for this port. */
struct port_hooks {
	size_t state_size; /* the daemon allocates @own zeroed, and frees it */
	bool without_mads; /* ports that carry no MADs are wanted too */
	/* When the port comes or the part has started, and again after each reload. */
	void (*configure)(void *state, const struct daemon_port *port, void *own);
	/* Let go here of all that holds the device, or its removal waits. */
	void (*close)(void *state, void *own);
	/* Adds members to the port's entry in `gsactl status`. */
	void (*status)(const struct daemon_port *port, const void *own, json_t *status);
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
	/* When gsad is to end, while all parts still run. It may run the loop for a few seconds. */
	void (*leave)(void *state);
	void (*stop)(void *state);
	/* After every SIGHUP. daemon->config has the new values; after a bad file, the old ones. */
	void (*reload)(void *state);
	struct port_hooks port;
	/* After a round of port.configure() calls, and after any event of any RDMA device. */
	void (*ports_scanned)(void *state);
	/* Adds members to the result of `gsactl status`. */
	void (*status)(void *state, json_t *status);
	/* Adds families to the Prometheus page. It reads no port and sends no MAD. */
	void (*metrics)(void *state, struct metrics_page *page);
	const struct command *commands; /* ends with a zeroed row */
	/*
	 * For a scenario, these check the names and values of a command, and do nothing. The call's
	 * context is the struct rehearsal.
	 */
	const struct command *checks;
};

struct daemon {
	const struct daemon_options *options;
	struct config config;
	struct loop loop;
	struct core core;
	struct list ports;	      /* of struct daemon_port */
	struct subnet *subnet;	      /* in soft mode */
	struct sm *sm;		      /* likewise, unless cold */
	struct attach *attach;	      /* likewise */
	struct daemon_port soft_port; /* likewise */
	struct list calls;	      /* control connections */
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

/* Reads the configuration again, logs the outcome and tells the parts. */
void daemon_reload(struct daemon *daemon);
void daemon_reload_parts(struct daemon *daemon);

/* Reads the file that the options name, and its directory. The default one may be absent. */
int daemon_load_config(struct config *config, const struct daemon_options *options,
		       struct error *error);

/* Tells the parts of a port that is ready. The caller keeps @port; @mads or @hw may be NULL. */
void daemon_add_port(struct daemon *daemon, struct daemon_port *port, struct port *mads,
		     struct hw_link *hw);
/* Before the port is destroyed. Does nothing to one that is zeroed, or removed already. */
void daemon_remove_port(struct daemon_port *port);
void daemon_ports_scanned(struct daemon *daemon);

/* What @part keeps for @port, or NULL. */
void *daemon_port_state(const struct daemon_port *port, const struct daemon_part *part);

/* Has each part add its members. */
void daemon_port_status(const struct daemon_port *port, json_t *status);
