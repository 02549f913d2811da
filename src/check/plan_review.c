#include <stdlib.h>
#include <strings.h>

#include "plan.h"

#define CONFLICTS_LISTED 3

static uint64_t key_of(const struct fabric_port *port)
{
	return (uintptr_t)port;
}

struct plan_row *plan_row_at(const struct plan_review *review, const struct fabric_port *port)
{
	return map_get(&review->by_port, key_of(port));
}

void plan_account(struct plan_review *review, const struct fabric_port *port)
{
	if (map_put(&review->accounted, key_of(port), review) ||
	    map_put(&review->accounted, key_of(fabric_peer(review->checker->fabric, port)), review))
		checker_no_memory(review->checker);
}

bool plan_is_accounted(const struct plan_review *review, const struct fabric_port *port)
{
	return map_get(&review->accounted, key_of(port));
}

static const struct cable_end *near_end(const struct plan_end *end)
{
	return &end->row->cable->ends[end->side];
}

static const struct cable_end *far_end(const struct plan_end *end)
{
	return &end->row->cable->ends[!end->side];
}

static int compare_ends(const void *first, const void *second)
{
	const struct plan_end *a = first, *b = second;
	int order = cable_end_compare(near_end(a), near_end(b));

	return order ? order : (a->row > b->row) - (a->row < b->row);
}

/* Of nodes that share a name, the one at the other end's cable is meant. */
static void place_row(struct plan_review *review, const struct directory *directory,
		      struct plan_row *row)
{
	const struct fabric *fabric = directory->fabric;

	for (size_t turn = 0; turn < 3; turn++) {
		const struct fabric_port *other = row->ports[!(turn % 2)];

		row->ports[turn % 2] = directory_find(directory, &row->cable->ends[turn % 2],
						      other ? fabric_peer(fabric, other) : NULL);
	}
	for (size_t side = 0; side < 2; side++)
		if (row->ports[side])
			review->planned[row->ports[side]->node] = true;
	row->judged = row->ports[0] && row->ports[1] &&
		      fabric_peer(fabric, row->ports[0]) == row->ports[1];
	if (row->judged)
		plan_account(review, row->ports[0]);
}

static void list_conflict(struct finding *finding, const struct plan_end *a,
			  const struct plan_end *b)
{
	finding_append(finding, "%s (%s:%u and %s:%u)", cable_end_label(near_end(a)).text,
		       a->row->cable->file, a->row->cable->line, b->row->cable->file,
		       b->row->cable->line);
}

/* A cable may be listed twice. Two cables in one port are the plan's mistake, not the fabric's. */
static void drop_repeats(struct plan_review *review)
{
	const struct plan_end *first = review->ends, *last = first + 2 * review->row_count;
	struct finding *finding = NULL;
	size_t conflicts = 0;

	for (const struct plan_end *end = first + 1; end < last; end++) {
		if (cable_end_compare(near_end(first), near_end(end))) {
			first = end;
		} else if (!cable_end_compare(far_end(first), far_end(end))) {
			end->row->judged = true;
		} else if (!first->row->judged || !end->row->judged) {
			if (!conflicts)
				finding = checker_add(review->checker, SEVERITY_ERROR, "conflict",
						      "the plan has two cables in one port: ");
			if (conflicts++ < CONFLICTS_LISTED) {
				finding_append(finding, "%s", conflicts > 1 ? ", " : "");
				list_conflict(finding, first, end);
			}
			finding_add_subject(finding, 0, WHOLE_NODE,
					    cable_end_node(near_end(end)).text);
			/* The one that holds, or else the first, stands. */
			(end->row->judged ? first : end)->row->judged = true;
		}
	}
	if (conflicts > CONFLICTS_LISTED)
		finding_append(finding, " and %zu more", conflicts - CONFLICTS_LISTED);
	finding_advise(finding, "correct the plan; two devices may have been given one name");
}

static void list_devices(struct plan_review *review)
{
	struct plan_device *device = NULL;

	for (size_t i = 0; i < 2 * review->row_count; i++) {
		const struct plan_end *end = &review->ends[i];

		if (!device || strcasecmp(device->name, near_end(end)->device) != 0) {
			device = &review->devices[review->device_count++];
			*device =
				(struct plan_device){ .name = near_end(end)->device, .ends = end };
		}
		device->count++;
	}
}

static bool place_rows(struct plan_review *review, const struct cabling *plan)
{
	struct directory directory;
	bool built = !directory_build(&directory, review->checker->fabric);

	for (size_t i = 0; built && i < plan->count; i++) {
		review->rows[i].cable = &plan->cables[i];
		place_row(review, &directory, &review->rows[i]);
		review->ends[2 * i] = (struct plan_end){ &review->rows[i], 0 };
		review->ends[2 * i + 1] = (struct plan_end){ &review->rows[i], 1 };
	}
	directory_free(&directory);
	return built;
}

static bool index_open_rows(struct plan_review *review)
{
	plan_for_each_open_row(row, review)
		for (size_t side = 0; side < 2; side++)
			if (row->ports[side] &&
			    map_put(&review->by_port, key_of(row->ports[side]), row))
				return false;
	return true;
}

bool plan_review_start(struct plan_review *review, struct checker *checker)
{
	const struct cabling *plan = checker->input->plan;

	*review = (struct plan_review){
		.checker = checker,
		.row_count = plan->count,
		.rows = checker_alloc(checker, plan->count, sizeof(*review->rows)),
		.ends = checker_alloc(checker, 2 * plan->count, sizeof(*review->ends)),
		.devices = checker_alloc(checker, 2 * plan->count, sizeof(*review->devices)),
		.planned = checker_alloc(checker, checker->fabric->node_count, sizeof(bool)),
	};
	if (review->rows && review->ends && review->devices && review->planned &&
	    place_rows(review, plan)) {
		qsort(review->ends, 2 * plan->count, sizeof(*review->ends), compare_ends);
		drop_repeats(review);
		list_devices(review);
		if (index_open_rows(review))
			return true;
	}
	checker_no_memory(checker);
	return false;
}

void plan_review_end(struct plan_review *review)
{
	map_clear(&review->accounted);
	map_clear(&review->by_port);
	free(review->planned);
	free(review->devices);
	free(review->ends);
	free(review->rows);
}
