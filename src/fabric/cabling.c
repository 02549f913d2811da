#include "gsad/fabric/cabling.h"

#include <stdlib.h>
#include <strings.h>

void cabling_free(struct cabling *cabling)
{
	for (size_t i = 0; i < cabling->count; i++) {
		for (size_t side = 0; side < 2; side++) {
			free(cabling->cables[i].ends[side].device);
			free(cabling->cables[i].ends[side].adapter);
		}
	}
	free(cabling->cables);
	*cabling = (struct cabling){ 0 };
}

static int64_t position(const struct cable_end *end)
{
	return (int64_t)end->blade << 24 | end->chip << 16 | end->cage << 8 | end->port;
}

int cable_end_compare(const struct cable_end *a, const struct cable_end *b)
{
	int order = strcasecmp(a->device, b->device);

	if (!order)
		order = strcasecmp(a->adapter ? a->adapter : "", b->adapter ? b->adapter : "");
	return order ? order : (position(a) > position(b)) - (position(a) < position(b));
}

struct label cable_end_node(const struct cable_end *end)
{
	if (end->adapter)
		return label_of("%s %s", end->device, end->adapter);
	if (end->blade)
		return label_of("%s/L%02u/U%u", end->device, end->blade, end->chip);
	return label_of("%s", end->device);
}

struct label cable_end_label(const struct cable_end *end)
{
	if (end->cage)
		return label_of("%s:%u/%u", end->device, end->cage, end->port);
	return label_of("%s:%u", cable_end_node(end).text, end->port);
}
