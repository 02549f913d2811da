/* Devices of one model that run different firmware. */
#include <stdlib.h>

#include "checker.h"

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static uint64_t model_of(const struct fabric_node *node)
{
	return (uint64_t)node->type << 48 | (uint64_t)node->vendor_id << 16 | node->device_id;
}

static int compare_versions(const struct firmware_version *a, const struct firmware_version *b)
{
	if (a->major != b->major)
		return compare_numbers(a->major, b->major);
	if (a->minor != b->minor)
		return compare_numbers(a->minor, b->minor);
	return compare_numbers(a->sub_minor, b->sub_minor);
}

/* By model, and the newest first. */
static int compare_devices(const void *first, const void *second)
{
	const struct fabric_node *a = *(const struct fabric_node *const *)first;
	const struct fabric_node *b = *(const struct fabric_node *const *)second;
	int order = compare_numbers(model_of(a), model_of(b));

	if (!order)
		order = compare_versions(&b->firmware, &a->firmware);
	return order ? order : compare_numbers(a->index, b->index);
}

static const struct firmware_version *commonest(const struct fabric_node *const *nodes,
						size_t count)
{
	size_t best = 0, best_length = 0, first = 0;

	for (size_t i = 0; i < count; i++) {
		if (compare_versions(&nodes[i]->firmware, &nodes[first]->firmware))
			first = i;
		if (i - first + 1 > best_length) {
			best = first;
			best_length = i - first + 1;
		}
	}
	return &nodes[best]->firmware;
}

static void judge_model(struct checker *checker, const struct fabric_node *const *nodes,
			size_t count)
{
	const struct firmware_version *usual = commonest(nodes, count), *odd = NULL;
	struct finding *finding = NULL;
	bool several = false;

	for (size_t i = 0; i < count; i++) {
		if (!compare_versions(&nodes[i]->firmware, usual))
			continue;
		checker_gather(checker, &finding, SEVERITY_WARNING, NULL, &nodes[i]->ports[0]);
		several |= odd && compare_versions(&nodes[i]->firmware, odd);
		odd = &nodes[i]->firmware;
	}
	if (!odd)
		return;
	checker_conclude(checker, finding,
			 "firmware %u.%u.%u%s, but most of that model have %u.%u.%u", odd->major,
			 odd->minor, odd->sub_minor, several ? " and others" : "", usual->major,
			 usual->minor, usual->sub_minor);
	finding_advise(finding, "bring them all to one version");
}

static void judge_firmware(struct checker *checker)
{
	const struct fabric_node **nodes =
		checker_alloc(checker, checker->fabric->node_count, sizeof(struct fabric_node *));
	size_t count = 0, first = 0;

	if (!nodes)
		return;
	fabric_for_each_node(node, checker->fabric)
		if (node->have & PART_FIRMWARE && (fabric_is_switch(node) || fabric_is_host(node)))
			nodes[count++] = node;
	qsort(nodes, count, sizeof(struct fabric_node *), compare_devices);
	for (size_t i = 1; i <= count; i++) {
		if (i < count && model_of(nodes[i]) == model_of(nodes[first]))
			continue;
		judge_model(checker, &nodes[first], i - first);
		first = i;
	}
	free(nodes);
}

const struct check check_firmware = {
	.name = "firmware",
	.needs = PART_FIRMWARE,
	.run = judge_firmware,
};
