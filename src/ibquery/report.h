/* The three forms of discover's output. */
#pragma once

#include "discovery.h"

#define PROBLEM_TEXT_SIZE (DR_PATH_TEXT_SIZE + ESCAPED_SIZE(NODE_DESCRIPTION_SIZE) + 128)

/* "route 0,1,5 (behind port 5 of "leaf0"): NodeInfo: no answer" */
char *problem_text(const struct problem *problem, char text[static PROBLEM_TEXT_SIZE]);

/* In the format of ibnetdiscover. */
void report_topology(const struct discovery *found);

int report_json(struct query *query, const struct discovery *found);

/* Returns 0 or -ENOMEM. */
int report_dot(const struct discovery *found);
