/* Readers learn the length of PortXmitWait's tick here. The counter masks offer no sampling. */
#include "attribute.h"

#define SHORTEST_TICK 0
#define WIDTH_32_BITS 4

static void describe_sampling(uint8_t *out)
{
	samples_control_set_tick(out, SHORTEST_TICK);
	samples_control_set_counter_width(out, WIDTH_32_BITS);
}

const struct pma_attribute pma_samples_control = {
	.id = PMA_SAMPLES_CONTROL,
	.describe = describe_sampling,
};
