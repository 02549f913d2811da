/* The cables against a cabling plan: missing, miswired, swapped, and not planned. */
#include <stdlib.h>
#include <strings.h>

#include "checker.h"
#include "plan.h"

static const struct fabric_port *peer_of(const struct plan_review *review,
					 const struct fabric_port *port)
{
	return port ? fabric_peer(review->checker->fabric, port) : NULL;
}

static bool is_host(const struct plan_review *review, const struct fabric_port *port)
{
	return port && !fabric_is_switch(fabric_node_of(review->checker->fabric, port));
}

static struct label label(const struct plan_review *review, const struct fabric_port *port)
{
	return port_label(review->checker->fabric, port);
}

static struct label end_label(const struct plan_review *review, const struct plan_row *row,
			      size_t side)
{
	return row->ports[side] ? label(review, row->ports[side])
				: cable_end_label(&row->cable->ends[side]);
}

/* The other row, if each has the far end that the other should have. */
static struct plan_row *swapped_with(const struct plan_review *review, const struct plan_row *row)
{
	const struct fabric_port *first = peer_of(review, row->ports[0]);
	const struct fabric_port *second = peer_of(review, row->ports[1]);
	struct plan_row *other = first && second ? plan_row_at(review, first) : NULL;

	return other && !other->judged && other == plan_row_at(review, second) ? other : NULL;
}

/* Either pair of plugs would do. Two in one switch are the easier to reach. */
static void report_swap(struct plan_review *review, struct plan_row *row, struct plan_row *other)
{
	const struct fabric_port *a = row->ports[0], *b = row->ports[1];
	bool at_b = peer_of(review, a)->node == b->node ||
		    (peer_of(review, b)->node != a->node && is_host(review, a));
	const struct fabric_port *kept = at_b ? a : b, *right = at_b ? b : a;
	const struct fabric_port *wrong = peer_of(review, kept), *twin = peer_of(review, right);
	struct finding *finding = checker_add(
		review->checker, SEVERITY_ERROR, "swapped",
		"two cables are swapped: %s is on %s, and %s is on %s (%s:%u and %s:%u)",
		label(review, kept).text, label(review, wrong).text, label(review, twin).text,
		label(review, right).text, row->cable->file, row->cable->line, other->cable->file,
		other->cable->line);

	finding_advise(finding, "swap the plugs in %s and %s", label(review, right).text,
		       label(review, wrong).text);
	checker_blame_link(review->checker, finding, kept);
	checker_blame_link(review->checker, finding, twin);
	plan_account(review, kept);
	plan_account(review, twin);
	row->judged = other->judged = true;
}

/* How likely it is that the link at this end of @row is the row's cable, plugged in wrongly. */
enum likeness {
	UNLIKE,
	SAME_PORT,
	SAME_HOST, /* a host's cable follows the host */
	SAME_NODES,
};

static enum likeness likeness(const struct plan_review *review, const struct plan_row *row,
			      size_t side)
{
	const struct fabric_port *port = row->ports[side], *wanted = row->ports[!side];

	if (!peer_of(review, port) || plan_is_accounted(review, port))
		return UNLIKE;
	if (wanted && wanted->node == port->peer)
		return SAME_NODES;
	return is_host(review, port) ? SAME_HOST : SAME_PORT;
}

static void report_miswired(struct plan_review *review, struct plan_row *row, size_t side)
{
	const struct fabric_port *port = row->ports[side];
	struct label found = label(review, peer_of(review, port));
	struct label wanted = end_label(review, row, !side);
	struct finding *finding = checker_add(review->checker, SEVERITY_ERROR, "miswired",
					      "%s is cabled to %s, and the plan says %s (%s:%u)",
					      label(review, port).text, found.text, wanted.text,
					      row->cable->file, row->cable->line);

	finding_advise(finding, "move the plug from %s to %s, or correct the plan", found.text,
		       wanted.text);
	checker_blame_link(review->checker, finding, port);
	plan_account(review, port);
	row->judged = true;
}

static void find_miswired(struct plan_review *review)
{
	plan_for_each_open_row(row, review)
		if (swapped_with(review, row))
			report_swap(review, row, swapped_with(review, row));
	for (enum likeness least = SAME_NODES; least > UNLIKE; least--)
		plan_for_each_open_row(row, review)
			for (size_t side = 0; side < 2 && !row->judged; side++)
				if (likeness(review, row, side) >= least)
					report_miswired(review, row, side);
}

/* A port that is up has a cable. The node behind it is for the check of silent ones. */
static bool leads_to_silence(const struct plan_row *row)
{
	return (row->ports[0] && row->ports[0]->silent) || (row->ports[1] && row->ports[1]->silent);
}

static void name_end(struct plan_review *review, struct finding *finding,
		     const struct plan_row *row, size_t side)
{
	const struct fabric_port *port = row->ports[side];

	if (!port) {
		finding_add_subject(finding, 0, WHOLE_NODE,
				    cable_end_node(&row->cable->ends[side]).text);
		return;
	}
	checker_name_port(review->checker, finding, port);
	if (!port->peer_port)
		checker_explain(review->checker, finding, port);
}

static void report_missing(struct plan_review *review, struct plan_row *row)
{
	struct finding *finding =
		checker_add(review->checker, SEVERITY_ERROR, "missing",
			    "the cable %s - %s is missing (%s:%u)", end_label(review, row, 0).text,
			    end_label(review, row, 1).text, row->cable->file, row->cable->line);
	size_t first = !row->ports[0];

	if (row->ports[0] && row->ports[1])
		finding_advise(finding,
			       "plug it in or replace it, and see that both ports are enabled");
	else
		finding_advise(finding, "plug it in, and see that %s is on and has that name",
			       cable_end_node(&row->cable->ends[!first]).text);
	name_end(review, finding, row, first);
	name_end(review, finding, row, !first);
	row->judged = true;
}

static bool is_absent(const struct plan_end *end)
{
	return !end->row->judged && !end->row->ports[end->side];
}

static void report_absent(struct plan_review *review, const struct plan_device *device)
{
	const struct plan_end *first = device->ends, *last = first + device->count;
	struct finding *finding;

	while (!is_absent(first))
		first++;
	finding = checker_add(review->checker, SEVERITY_ERROR, "missing",
			      "%s is missing, with %zu cables (%s:%u and on), to ", device->name,
			      device->absent, first->row->cable->file, first->row->cable->line);
	finding_advise(finding, "see that it is on, and has that name");
	finding_add_subject(finding, 0, WHOLE_NODE, device->name);
	for (const struct plan_end *end = first; end < last; end++)
		if (is_absent(end))
			name_end(review, finding, end->row, !end->side);
	checker_list_subjects(review->checker, finding, 1);
}

static void judge_absent(struct plan_review *review, const struct plan_device *device)
{
	const struct plan_end *last = device->ends + device->count;
	bool silent = false;

	for (const struct plan_end *end = device->ends; end < last; end++)
		silent |= is_absent(end) && leads_to_silence(end->row);
	if (!silent)
		report_absent(review, device);
	for (const struct plan_end *end = device->ends; end < last; end++)
		end->row->judged |= is_absent(end);
}

static void count_absent(struct plan_device *device)
{
	device->absent = 0;
	for (size_t i = 0; i < device->count; i++)
		device->absent += is_absent(&device->ends[i]);
}

static int most_absent_first(const void *first, const void *second)
{
	const struct plan_device *a = first, *b = second;

	return a->absent != b->absent ? (a->absent > b->absent ? -1 : 1)
				      : strcasecmp(a->name, b->name);
}

/* A switch that is not there is one finding, and takes its hosts along. */
static void find_missing(struct plan_review *review)
{
	for (size_t i = 0; i < review->device_count; i++)
		count_absent(&review->devices[i]);
	qsort(review->devices, review->device_count, sizeof(*review->devices), most_absent_first);
	for (size_t i = 0; i < review->device_count; i++) {
		count_absent(&review->devices[i]);
		if (review->devices[i].absent > 1)
			judge_absent(review, &review->devices[i]);
	}
	plan_for_each_open_row(row, review)
		if (!leads_to_silence(row))
			report_missing(review, row);
}

static bool is_extra(const struct plan_review *review, const struct fabric_port *port)
{
	return port->peer_port && !plan_is_accounted(review, port) &&
	       checker_judges(review->checker, port) &&
	       !link_is_internal(review->checker->fabric, port);
}

/* Adds the far ends of @node's extra cables. Returns how many there are. */
static size_t take_extras(struct plan_review *review, const struct fabric_node *node,
			  struct finding *finding)
{
	size_t count = 0;

	fabric_for_each_port(port, node) {
		if (!is_extra(review, port))
			continue;
		count++;
		if (finding) {
			checker_name_port(review->checker, finding, peer_of(review, port));
			plan_account(review, port);
		}
	}
	return count;
}

static void report_extras(struct plan_review *review, const struct fabric_node *node)
{
	size_t count = take_extras(review, node, NULL), listed = 0;
	struct finding *finding;

	if (!count)
		return;
	finding = checker_add(review->checker, SEVERITY_WARNING, "extra",
			      "%s has %zu cable%s that the plan lacks, in port%s",
			      node_label(node).text, count, plural(count), plural(count));
	fabric_for_each_port(port, node)
		if (is_extra(review, port))
			finding_append(finding, "%s %u", listed++ ? "," : "", port->number);
	finding_append(finding, ", to ");
	finding_advise(finding, "pull what does not belong, and add the rest to the plan");
	checker_name_node(finding, node);
	take_extras(review, node, finding);
	checker_list_subjects(review->checker, finding, 1);
}

/* A plan may be of only a part of the fabric, and then all the rest is one finding. */
static void find_extra(struct plan_review *review)
{
	const struct fabric *fabric = review->checker->fabric;
	struct finding *rest = NULL;
	size_t count = 0;

	for (int switches = 1; switches >= 0; switches--)
		fabric_for_each_node(node, fabric)
			if (review->planned[node->index] && fabric_is_switch(node) == switches)
				report_extras(review, node);
	fabric_for_each_node(node, fabric) {
		fabric_for_each_port(port, node) {
			if (!fabric_starts_link(port) || !is_extra(review, port))
				continue;
			if (!count++)
				rest = checker_add(review->checker, SEVERITY_WARNING, "unplanned",
						   "the plan names neither end of ");
			checker_name_port(review->checker, rest, port);
		}
	}
	finding_append(rest, "%zu cable%s: ", count, plural(count));
	checker_list_subjects(review->checker, rest, 0);
	finding_advise(rest, "give the rest of the plan with another --plan");
}

static void run(struct checker *checker)
{
	struct plan_review review;

	if (!checker->input->plan)
		return;
	if (plan_review_start(&review, checker)) {
		find_miswired(&review);
		find_missing(&review);
		find_extra(&review);
	}
	plan_review_end(&review);
}

const struct check check_plan = { .name = "plan", .run = run };
