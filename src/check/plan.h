/* A cabling plan laid over the record: which rows hold, and which links they account for. */
#pragma once

#include "checker.h"
#include "gsad/fabric/cabling.h"

struct plan_row {
	const struct cable *cable;
	const struct fabric_port *ports[2]; /* NULL for an end that is not in the record */
	bool judged;			    /* it holds, repeats another, or has been reported */
};

struct plan_end {
	struct plan_row *row;
	size_t side;
};

struct plan_device {
	const char *name;
	const struct plan_end *ends;
	size_t count;
	size_t absent; /* of those, for the check to count */
};

struct plan_review {
	struct checker *checker;
	struct plan_row *rows;
	struct plan_end *ends; /* in the order of their names */
	struct plan_device *devices;
	size_t row_count, device_count;
	bool *planned;	      /* by node: whether the plan names it */
	struct map by_port;   /* the rows that do not hold */
	struct map accounted; /* ports, by the same key */
};

#define plan_for_each_open_row(row, review)                                                     \
	for (struct plan_row *row = (review)->rows; row < (review)->rows + (review)->row_count; \
	     row++)                                                                             \
		if (!row->judged)

/* Also reports where the plan contradicts itself. False without memory; end it in any case. */
bool plan_review_start(struct plan_review *review, struct checker *checker);
void plan_review_end(struct plan_review *review);

/* The row that wants a cable in @port and does not hold, or NULL. */
struct plan_row *plan_row_at(const struct plan_review *review, const struct fabric_port *port);

/* Notes that the link at @port is as planned, or has been reported. */
void plan_account(struct plan_review *review, const struct fabric_port *port);
bool plan_is_accounted(const struct plan_review *review, const struct fabric_port *port);
