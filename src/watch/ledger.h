/*
 * Each port's totals. They are kept in a mapped file, so that none falls even after kill -9, and a
 * node that returns counts on. Recent errors have a file of their own: few ports have any, so most
 * of that one never comes into memory.
 */
#pragma once

#include "gsad/watch/watch.h"

/* A node that has been seen, now or earlier. */
struct account {
	uint64_t guid;
	uint32_t first; /* its ports' place in the file */
	uint8_t port_count;

	/* For the poller. */
	struct pma_abilities abilities;
	bool abilities_known, lacks_fec;
	bool busy, failed;
};

struct mapped_file {
	int fd;
	size_t size;
	union {
		void *bytes;
		struct ledger_file *file;
		struct error_window *windows; /* in the order of the ports */
	};
};

/* A zeroed one is closed. */
struct ledger {
	struct mapped_file totals, errors;
	uint32_t capacity; /* in ports */
	struct account **accounts;
	uint32_t count;
	struct map by_guid;
};

/* Without paths nothing is kept. Call ledger_close() in any case. */
int ledger_open(struct ledger *ledger, const char *totals_path, const char *errors_path,
		uint64_t now, struct error *error);
void ledger_close(struct ledger *ledger);

/* Opens an account for each node that has none. Returns 0 or a negative errno. */
int ledger_enter(struct ledger *ledger, const struct fabric *fabric);

/* NULL if there is none. Of nodes that share a GUID, only the first has one. */
struct account *ledger_account(const struct ledger *ledger, const struct fabric *fabric,
			       const struct fabric_node *node);
struct watch_port *ledger_port(const struct ledger *ledger, const struct fabric *fabric,
			       const struct fabric_port *port);

/* Takes a reading. @rises gets what each counter rose by; the result has those that were reset. */
uint32_t ledger_count(struct ledger *ledger, struct watch_port *port, const struct counts *reading,
		      uint64_t now, uint64_t rises[static MAIN_COUNTERS]);

/* What an error counter rose by within ledger_window(), and 0 for other counters. */
uint64_t ledger_recent(const struct ledger *ledger, const struct watch_port *port,
		       enum counter counter, uint64_t now);
uint64_t ledger_window(const struct ledger *ledger, uint64_t now);
void ledger_forget_recent(struct ledger *ledger);
