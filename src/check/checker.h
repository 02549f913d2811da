/*
 * What a check is, and what it works with. A new one is a file and a row in CHECKS.
 *
 * No check handles a lack of memory: a finding may be NULL wherever one is passed.
 */
#pragma once

#include "gsad/check/check.h"
#include "gsad/fabric/label.h"
#include "gsad/fabric/match.h"
#include "gsad/fabric/tiers.h"
#include "gsad/routes/survey.h"

#define SWEEP_ADVICE "make the subnet manager sweep again (kill -HUP for OpenSM), and read its log"

/* Of input->hosts. */
struct scope {
	bool *hosts; /* by node */
	struct route_survey routes;
	bool any_way; /* the tables do not show all of theirs */
};

struct checker {
	const struct check_input *input;
	const struct fabric *fabric;
	struct tiers tiers;
	struct match earlier, baseline; /* zeroed without such a record */
	struct route_survey survey;	/* zeroed without forwarding tables */
	struct scope scope;
	const struct route_survey *judged; /* the scope's routes, or else all */

	const struct check *check; /* the one that runs */
	struct check_result *result;
	struct map causes;	   /* findings, by the port that they explain */
	struct finding *unmanaged; /* explains all that a manager would have set; or NULL */
	bool blind;		   /* the local port is down, so no further check runs */
};

struct check {
	const char *name;
	const char *part;  /* where several rows share the name */
	uint16_t needs;	   /* parts of the record, without which it does not run */
	bool whole_fabric; /* its findings concern every link, and so any scope */
	void (*run)(struct checker *checker);
};

/* From causes to effects: a check may leave to an earlier one's finding what that explains. */
/* clang-format off */
#define CHECKS(X)		\
	X(check_origin)		\
	X(check_duplicate)	\
	X(check_manager)	\
	X(check_plan)		\
	X(check_lost)		\
	X(check_down)		\
	X(check_errors)		\
	X(check_silent)		\
	X(check_rate)		\
	X(check_stuck)		\
	X(check_uplinks)	\
	X(check_dropped)	\
	X(check_route)		\
	X(check_route_load)	\
	X(check_credit_loop)	\
	X(check_multicast)	\
	X(check_mtu)		\
	X(check_vl)		\
	X(check_pkey)		\
	X(check_congestion)	\
	X(check_rails)		\
	X(check_firmware)	\
	X(check_description)
/* clang-format on */

#define DECLARE_CHECK(name) extern const struct check name;
CHECKS(DECLARE_CHECK)

/* Says that the running check could not do its work, or @part of it. */
void checker_omit(struct checker *checker, const char *part, const char *reason);

/* Zeroed, for free(). NULL fails the whole run, so the check need only return. */
void *checker_alloc(struct checker *checker, size_t count, size_t size);
void checker_no_memory(struct checker *checker);

/*
 * Whether the link at @port is in scope. Findings with no subject in scope are dropped in the end,
 * so only those that gather many links need to ask.
 */
bool checker_judges(const struct checker *checker, const struct fabric_port *port);
bool checker_concerns(const struct checker *checker, const struct finding *finding);

/* Makes the survey and the scope. Returns 0 or -ENOMEM. Call the second in any case. */
int checker_survey(struct checker *checker);
void checker_forget_routes(struct checker *checker);

/* A new finding of the running check, which still needs its subjects and advice. */
#define checker_add(checker, level, of_kind, ...)                        \
	findings_add(&(checker)->result->findings,                       \
		     &(struct finding){ .check = (checker)->check->name, \
					.kind = (of_kind),               \
					.severity = (level) },           \
		     __VA_ARGS__)

/* Adds a subject. The first one makes the finding's key. */
void checker_name_node(struct finding *finding, const struct fabric_node *node);
void checker_name_port(const struct checker *checker, struct finding *finding,
		       const struct fabric_port *port);

/* These also note that @finding explains whatever else is wrong there, unless another one does. */
void checker_blame_node(struct checker *checker, struct finding *finding,
			const struct fabric_node *node);
void checker_blame_link(struct checker *checker, struct finding *finding,
			const struct fabric_port *port);
/* The same note, without a subject. */
void checker_explain(struct checker *checker, struct finding *finding,
		     const struct fabric_port *port);

/* The finding that explains a node as a whole; or a link, or a node at either end. Or NULL. */
struct finding *checker_node_cause(const struct checker *checker, const struct fabric_node *node);
struct finding *checker_link_cause(const struct checker *checker, const struct fabric_port *port);
/* The one that blames this very link. */
struct finding *checker_port_cause(const struct checker *checker, const struct fabric_port *port);

/*
 * Reports "LINK: text" and blames the link. If a finding as severe blames this link already, the
 * text joins that one, and NULL is returned.
 */
struct finding *checker_report_link(struct checker *checker, const struct fabric_port *port,
				    enum severity severity, const char *kind, const char *format,
				    ...) PRINTF(5, 6);

/* Past so many findings of one kind, a common cause is likelier, and they are gathered. */
#define FEW_FINDINGS 3

/*
 * Adds a port, or by its port 0 a node, to one finding for many. *@finding starts as NULL. The
 * second also blames the link.
 */
void checker_gather(struct checker *checker, struct finding **finding, enum severity severity,
		    const char *kind, const struct fabric_port *port);
void checker_gather_link(struct checker *checker, struct finding **finding, enum severity severity,
			 const char *kind, const struct fabric_port *port);
/* Gives such a finding its text: "SUBJECTS: text". */
void checker_conclude(const struct checker *checker, struct finding *finding, const char *format,
		      ...) PRINTF(3, 4);

/* Continues a finding's text with its subjects from @first on: "a:1, b:2, c:1 and 40 more". */
void checker_list_subjects(const struct checker *checker, struct finding *finding, size_t first);

/* For "%zu port%s". */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
