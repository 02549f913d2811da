/* Rings of links whose traffic can deadlock. */
#include <inttypes.h>
#include <stdlib.h>

#include "checker.h"
#include "gsad/routes/credit.h"

#define HOPS_SHOWN 6

static void append_hops(const struct checker *checker, struct finding *finding,
			const struct credit_loop *loop)
{
	for (uint32_t i = 0; i < loop->hop_count; i++) {
		const struct credit_hop *hop = &loop->hops[i];

		checker_name_port(checker, finding, hop->exit);
		if (i >= HOPS_SHOWN)
			continue;
		finding_append(finding, "%s%s", i ? " > " : "",
			       port_label(checker->fabric, hop->exit).text);
		if (loop->verdict == CREDIT_LOOP_CERTAIN && hop->vl != loop->hops[0].vl)
			finding_append(finding, " (VL %u)", hop->vl);
	}
	if (loop->hop_count > HOPS_SHOWN)
		finding_append(finding, " > %u more", loop->hop_count - HOPS_SHOWN);
}

static void report_certain(struct checker *checker, const struct credit_loop *loop)
{
	struct finding *finding =
		checker_add(checker, SEVERITY_ERROR, NULL,
			    "a credit loop on VL %u can deadlock the fabric: ", loop->hops[0].vl);

	append_hops(checker, finding, loop);
	finding_advise(
		finding,
		"see in the manager's log whether its engine fell back to minhop; "
		"updn and ftree avoid such loops on a tree, torus-2QoS on a torus, and dfsssp or lash with enough VLs");
}

static void report_possible(struct checker *checker, const struct credit_loop *loop)
{
	struct finding *finding = checker_add(checker, SEVERITY_WARNING, "possible",
					      "there is a credit loop unless SLs break it: ");

	append_hops(checker, finding, loop);
	finding_append(finding,
		       "; the VLs of %" PRIu64 " of the %" PRIu64
		       " routes that feed such loops are not known",
		       loop->routes - loop->known_routes, loop->routes);
	finding_advise(finding, "dfsssp, lash, nue and torus-2QoS do break them; with another "
				"engine, change to one of those, or to updn");
}

static void judge_credit_loops(struct checker *checker)
{
	struct credit_loop loop;

	if (credit_loop_find(&checker->survey, &loop))
		checker_no_memory(checker);
	else if (loop.verdict == CREDIT_LOOP_CERTAIN)
		report_certain(checker, &loop);
	else if (loop.verdict == CREDIT_LOOP_POSSIBLE)
		report_possible(checker, &loop);
	free(loop.hops);
}

/* A deadlock backs up into every link. */
const struct check check_credit_loop = {
	.name = "credit-loop",
	.needs = PART_LFT,
	.whole_fabric = true,
	.run = judge_credit_loops,
};
