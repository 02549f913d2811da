#include "role.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "gsad/hw/sysfs.h"
#include "gsad/wire/sa.h"
#include "reading.h"

/* Where gsad's udev rule links the umad devices of management functions. */
#define MANAGEMENT_MARKS "/dev/gsad/management"

const char *hw_role_name(enum hw_role role)
{
	static const char *const names[] = {
		[HW_ROLE_FABRIC] = "fabric",
		[HW_ROLE_VIRTUAL] = "virtual",
		[HW_ROLE_PLANE] = "plane",
		[HW_ROLE_MANAGEMENT] = "management",
	};

	return NAME_IN(names, role, "unknown");
}

static bool is_marked_for_management(const struct hw_id *id)
{
	char pattern[PATH_MAX];
	bool marked = false;
	glob_t umads;

	snprintf(pattern, sizeof(pattern), "%s/" SYSFS_DEVICE "device/infiniband_mad/umad*",
		 id->directory);
	if (glob(pattern, GLOB_NOSORT, NULL, &umads))
		return false;
	for (size_t i = 0; i < umads.gl_pathc; i++)
		marked |= sysfs_exists(MANAGEMENT_MARKS, basename(umads.gl_pathv[i]));
	globfree(&umads);
	return marked;
}

static uint64_t read_guid(const struct hw_id *id)
{
	uint8_t gid[GID_SIZE];

	sysfs_gid(id->directory, 0, gid);
	return id->link_layer == LINK_INFINIBAND ? gid_guid(gid) : 0;
}

static bool lacks_qp0(const struct hw_id *id)
{
	return sysfs_number(id->directory, "cap_mask") & CAP_SM_DISABLED;
}

/* As libibumad pairs them: by the port's GUID, and by which can have a manager. */
const struct hw_id *main_port_of(const struct hw_ids *ids, const struct hw_id *plane)
{
	for (const struct hw_id *id = ids->items; id < ids->items + ids->count; id++)
		if (id->guid && id->guid == plane->guid && id != plane && lacks_qp0(id))
			return lacks_qp0(plane) ? NULL : id;
	return NULL;
}

void use_plane(struct hw_id *id, const struct hw_id *plane)
{
	memcpy(id->smi.device, plane->device, sizeof(id->smi.device));
	id->smi.number = plane->number;
}

static void choose_plane(struct hw_id *id, const struct hw_ids *ids)
{
	enum port_state best = 0;

	for (const struct hw_id *plane = ids->items; plane < ids->items + ids->count; plane++) {
		enum port_state state;

		if (plane->role != HW_ROLE_PLANE || plane->guid != id->guid)
			continue;
		state = hw_read_state(plane);
		if (state > best)
			use_plane(id, plane);
		best = MAX(best, state);
	}
}

static enum hw_role read_role(const struct hw_ids *ids, const struct hw_id *id)
{
	if (is_marked_for_management(id))
		return HW_ROLE_MANAGEMENT;
	if (sysfs_exists(id->directory, SYSFS_DEVICE "device/physfn"))
		return HW_ROLE_VIRTUAL;
	return main_port_of(ids, id) ? HW_ROLE_PLANE : HW_ROLE_FABRIC;
}

void roles_assign(struct hw_ids *ids)
{
	for (size_t i = 0; i < ids->count; i++)
		ids->items[i].guid = read_guid(&ids->items[i]);
	for (size_t i = 0; i < ids->count; i++)
		ids->items[i].role = read_role(ids, &ids->items[i]);
	for (size_t i = 0; i < ids->count; i++)
		if (ids->items[i].role != HW_ROLE_PLANE)
			choose_plane(&ids->items[i], ids);
}
