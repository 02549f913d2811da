#include "selector.h"

static int compare_numbers(uint8_t a, uint8_t b)
{
	return a - b;
}

const struct scale mtu_scale = { MTU_256, MTU_4096, compare_numbers };
const struct scale rate_scale = { RATE_CODE_MIN, RATE_CODE_MAX, rate_code_compare };
const struct scale life_scale = { 1, UMAD_SA_RATE_MTU_PKT_LIFE_MASK, compare_numbers };

bool selection_is_valid(struct selection selection)
{
	return selection.selector == SELECT_NOTHING ||
	       (selection.value >= selection.scale->lowest &&
		selection.value <= selection.scale->highest);
}

bool selection_accepts(struct selection selection, uint8_t value)
{
	switch (selection.selector) {
	case UMAD_SA_SELECTOR_GREATER_THAN:
		return selection.scale->compare(value, selection.value) > 0;
	case UMAD_SA_SELECTOR_LESS_THAN:
		return selection.scale->compare(value, selection.value) < 0;
	case UMAD_SA_SELECTOR_EXACTLY:
		return selection.scale->compare(value, selection.value) == 0;
	default:
		return true;
	}
}

/* The best code below @limit, or 0. */
static uint8_t next_below(const struct scale *scale, uint8_t limit)
{
	uint8_t best = 0;

	for (uint8_t code = scale->lowest; code <= scale->highest; code++)
		if (scale->compare(code, limit) < 0 && (!best || scale->compare(code, best) > 0))
			best = code;
	return best;
}

bool selection_apply(struct selection selection, uint8_t *value)
{
	if (selection_accepts(selection, *value))
		return true;
	if (selection.selector == UMAD_SA_SELECTOR_LESS_THAN) {
		*value = next_below(selection.scale, selection.value);
		return *value;
	}
	if (selection.selector == UMAD_SA_SELECTOR_EXACTLY &&
	    selection.scale->compare(*value, selection.value) > 0) {
		*value = selection.value;
		return true;
	}
	return false;
}
