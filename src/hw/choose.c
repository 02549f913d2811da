/* Which port a program uses, when a person has named none or only half of one. */
#include <stdlib.h>

#include "reading.h"
#include "role.h"

/* Above 0 for any port that can be read. Each byte counts for more than those after it. */
static uint32_t merit(const struct hw_id *id)
{
	enum port_state state = hw_read_state(id);

	if (!state)
		return 0;
	return (uint32_t)(id->role != HW_ROLE_MANAGEMENT) << 24 |
	       (uint32_t)(LINK_OMNI_PATH - id->link_layer) << 16 | (uint32_t)state << 8 |
	       (id->role == HW_ROLE_FABRIC);
}

static void take(struct hw_id *id, const struct hw_ids *ids, const struct hw_id *chosen)
{
	const struct hw_id *main_port = main_port_of(ids, chosen);

	*id = main_port ? *main_port : *chosen;
	if (main_port)
		use_plane(id, chosen);
}

int hw_choose(struct hw_id *id, const struct hw_ids *ids, const char *device, unsigned int number,
	      struct error *error)
{
	bool device_found = false;
	uint32_t best = 0;

	for (size_t i = 0; i < ids->count; i++) {
		const struct hw_id *candidate = &ids->items[i];
		uint32_t value;

		if (device && strcmp(candidate->device, device) != 0)
			continue;
		device_found = true;
		value = number == HW_ANY_PORT || number == candidate->number ? merit(candidate) : 0;
		if (value > best) {
			best = value;
			take(id, ids, candidate);
		}
	}
	if (best)
		return 0;
	if (!ids->count)
		return error_set(error, ENODEV,
				 "found no RDMA port; load the adapter's driver, "
				 "or attach to a soft subnet with \"gsactl exec\"");
	if (!device_found)
		return error_set(error, ENODEV, "there is no adapter \"%s\"; the first one is %s",
				 device, ids->items[0].device);
	if (!device)
		return error_set(error, ENODEV, "no adapter has a port %u", number);
	return error_set(error, ENODEV, "%s has no port %u", device, number);
}

int hw_find(struct hw_id *id, const char *device, unsigned int number, struct error *error)
{
	struct hw_ids ids;
	int err = hw_scan(&ids);

	if (err)
		return error_set(error, -err, "cannot list the RDMA ports: %s", strerror(-err));
	err = hw_choose(id, &ids, device, number, error);
	free(ids.items);
	return err;
}
