/* Reading SMP attributes. ibquery never sets one. */
#pragma once

#include "gsad/util/escape.h"
#include "gsad/wire/dr_path.h"
#include "query.h"

/* Where an SMP goes: to the LID, or along the route if that is 0. */
struct destination {
	uint16_t lid;
	struct dr_path route;
	uint8_t exit_port; /* optional, with the LID of a switch: on to the node behind this port */
};

#define DESTINATION_TEXT_SIZE (sizeof("route ") + DR_PATH_TEXT_SIZE)

/* "LID 5" or "route 0,1,5" */
char *destination_text(const struct destination *to, char text[static DESTINATION_TEXT_SIZE]);

const char *smp_attribute_name(uint16_t attribute);

/* Fills in all but the callback. */
void smp_prepare(const struct query *query, struct transaction *request,
		 const struct destination *to, uint16_t attribute, uint32_t modifier);

/* After silence, the error says at which hop the way ends, and why. */
int smp_get(struct query *query, const struct destination *to, uint16_t attribute,
	    uint32_t modifier, uint8_t data[static SMP_DATA_SIZE]);

/* Likewise without that search. */
int smp_try(struct query *query, const struct destination *to, uint16_t attribute,
	    uint32_t modifier, uint8_t data[static SMP_DATA_SIZE]);

/* The rate of @port, whose PortInfo is @info. It is zeroed if the link is down. */
int smp_get_rate(struct query *query, const struct destination *to, const uint8_t *node_info,
		 uint8_t port, const uint8_t *info, struct link_rate *rate);
