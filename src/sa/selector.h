/* The selectors that go with an MTU, a rate or a packet life: greater, less, exactly or best. */
#pragma once

#include "gsad/wire/sa.h"

/* A kind of value, by its codes. */
struct scale {
	uint8_t lowest, highest;
	int (*compare)(uint8_t a, uint8_t b);
};

extern const struct scale mtu_scale, rate_scale, life_scale;

struct selection {
	const struct scale *scale;
	uint8_t selector;
	uint8_t value;
};

/* From a record's FIELD and FIELD_selector. Unless both are in @mask, it asks for the best. */
#define SELECTION(type, field, scale, record, mask)                                      \
	((struct selection){ scale,                                                      \
			     (mask)&SA_COMPONENT(type, field) &&                         \
					     (mask)&SA_COMPONENT(type, field##_selector) \
				     ? type##_##field##_selector(record)                 \
				     : SELECT_NOTHING,                                   \
			     type##_##field(record) })

/* Beside the four selectors of the wire. */
#define SELECT_NOTHING 4

/* Sets a record's field, with the selector that every answer has. */
#define set_exactly(type, field, record, value)                           \
	(type##_set_##field##_selector(record, UMAD_SA_SELECTOR_EXACTLY), \
	 type##_set_##field(record, value))

/* Whether the value is one that the scale has. */
bool selection_is_valid(struct selection selection);

/* Whether a value that is fixed, as a group's is, will do. */
bool selection_accepts(struct selection selection, uint8_t value);

/* Lowers *@value, the best there is, as far as the selection asks. False if none will do. */
bool selection_apply(struct selection selection, uint8_t *value);
