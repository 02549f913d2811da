/* One assumption about a port, tried. */
#pragma once

#include "gsad/hw/port.h"
#include "gsad/sa_client/client.h"

enum outcome {
	PASSED,
	SKIPPED,
	FAILED,
};

/* The port under test. */
struct subject {
	struct hw_link *link;
	int umad_error;	     /* why the link has no port, or 0 */
	struct sa_client sa; /* if it has one */
	struct error why;    /* after any outcome but PASSED; it must name nothing */
};

#define skip(subject, ...) (error_format(&(subject)->why, __VA_ARGS__), SKIPPED)
#define fail(subject, ...) (error_format(&(subject)->why, __VA_ARGS__), FAILED)

/* Each includes those before it. */
enum need {
	NEEDS_LINK,
	NEEDS_MADS,
	NEEDS_CABLE,
	NEEDS_MANAGER,
};

struct trial {
	const char *name;
	enum need need;
	enum outcome (*run)(struct subject *subject);
};

/* A NULL name ends the table. */
extern const struct trial trials[];
