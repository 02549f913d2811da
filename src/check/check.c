/* Runs the checks in turn, and puts their findings in order. */
#include <stdlib.h>

#include "checker.h"

#define CHECK_ROW(name) &name,
static const struct check *const checks[] = { CHECKS(CHECK_ROW) };

bool check_exists(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (strlen(checks[i]->name) == length && !strncmp(checks[i]->name, name, length))
			return true;
	return false;
}

static const char *lack_of(uint16_t parts)
{
	static const struct {
		enum fabric_part part;
		const char *reason;
	} lacks[] = {
		{ PART_COUNTERS, "no counters were read" },
		{ PART_LFT, "no forwarding tables were read" },
		{ PART_MFT, "no multicast tables were read" },
		{ PART_MANAGERS, "no SMInfo was read" },
		{ PART_PKEYS, "no P_Key tables were read" },
		{ PART_FIRMWARE, "no firmware versions were read" },
		{ PART_PORT_INFO, "no PortInfo was read" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(lacks); i++)
		if (parts & lacks[i].part)
			return lacks[i].reason;
	return "what it needs was not read";
}

static bool in_scope(const struct checker *checker, const struct finding *finding)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (checks[i]->whole_fabric && !strcmp(checks[i]->name, finding->check))
			return true;
	return checker_concerns(checker, finding);
}

static void run(struct checker *checker, const struct check *check, uint16_t incomplete)
{
	uint16_t lacking = check->needs & (uint16_t)~checker->fabric->have;

	checker->check = check;
	if (checker->blind) {
		checker_omit(checker, NULL, "the local port is down");
	} else if (lacking) {
		checker_omit(checker, check->part, lack_of(lacking));
	} else {
		check->run(checker);
		if (check->needs & incomplete)
			checker_omit(checker, "some nodes", "they could not be read");
	}
}

static void run_all(struct checker *checker)
{
	const struct findings *findings = &checker->result->findings;
	uint16_t incomplete = 0;

	/* The silent check reports PortInfo that is missing. */
	for (uint32_t i = 0; i < checker->fabric->gap_count; i++)
		incomplete |= checker->fabric->gaps[i].part & (uint16_t)~PART_PORT_INFO;
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		run(checker, checks[i], incomplete);
	for (size_t i = 0; checker->input->hosts && i < findings->count; i++)
		if (!in_scope(checker, findings->items[i]))
			findings->items[i]->severity = SEVERITY_NONE;
}

struct ranked {
	struct finding *finding;
	size_t place;
};

/* A cable that had errors and then went down is surely broken. */
static bool has_failed(const struct finding *finding)
{
	return finding->counter && !strcmp(finding->check, check_down.name);
}

/* By severity, then by the hosts that suffer, and then causes before effects. */
static int compare_ranks(const void *first, const void *second)
{
	const struct ranked *a = first, *b = second;

	if (a->finding->severity != b->finding->severity)
		return a->finding->severity > b->finding->severity ? -1 : 1;
	if (a->finding->affected.count != b->finding->affected.count)
		return a->finding->affected.count > b->finding->affected.count ? -1 : 1;
	if (has_failed(a->finding) != has_failed(b->finding))
		return has_failed(a->finding) ? -1 : 1;
	return a->place < b->place ? -1 : 1;
}

static void put_worst_first(struct checker *checker)
{
	struct findings *findings = &checker->result->findings;
	struct ranked *ranks = checker_alloc(checker, findings->count, sizeof(*ranks));

	if (!ranks)
		return;
	for (size_t i = 0; i < findings->count; i++)
		ranks[i] = (struct ranked){ findings->items[i], i };
	qsort(ranks, findings->count, sizeof(*ranks), compare_ranks);
	for (size_t i = 0; i < findings->count; i++)
		findings->items[i] = ranks[i].finding;
	free(ranks);
	while (findings->count && !findings->items[findings->count - 1]->severity)
		finding_free(findings->items[--findings->count]);
}

static int prepare(struct checker *checker)
{
	const struct check_input *input = checker->input;
	int err = tiers_find(&checker->tiers, input->fabric) ?: checker_survey(checker);

	if (!err && input->earlier)
		err = match_fabrics(&checker->earlier, input->earlier, input->fabric);
	if (!err && input->baseline)
		err = match_fabrics(&checker->baseline, input->baseline, input->fabric);
	return err;
}

int check_fabric(const struct check_input *input, struct check_result *result)
{
	struct checker checker = { .input = input, .fabric = input->fabric, .result = result };
	int err = prepare(&checker);

	*result = (struct check_result){ 0 };
	if (!err)
		run_all(&checker);
	put_worst_first(&checker);

	map_clear(&checker.causes);
	checker_forget_routes(&checker);
	match_free(&checker.baseline);
	match_free(&checker.earlier);
	tiers_free(&checker.tiers);
	return !err && findings_complete(&result->findings) ? 0 : -ENOMEM;
}

void check_result_free(struct check_result *result)
{
	findings_free(&result->findings);
	free(result->omissions);
	*result = (struct check_result){ 0 };
}
