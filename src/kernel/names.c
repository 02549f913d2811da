/* The names of quirks, and those that the kernel has given to devices. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "state.h"

#define QUIRK_NAME(constant, name) [QUIRK_##constant] = name,
#define QUIRK_WORD(constant, name) " " name

static const char *const quirk_names[] = { KERNEL_QUIRKS(QUIRK_NAME) };

int kernel_parse_quirk(const char *name, uint32_t *quirks, struct error *error)
{
	for (enum kernel_quirk quirk = 0; quirk < QUIRK_COUNT; quirk++) {
		if (!strcmp(name, quirk_names[quirk])) {
			*quirks |= (uint32_t)BIT(quirk);
			return 0;
		}
	}
	return error_set(error, EINVAL, "\"%s\" is no quirk; these are:" KERNEL_QUIRKS(QUIRK_WORD),
			 name);
}

static json_t *quirks_json(uint32_t quirks)
{
	json_t *names = json_array();

	for (enum kernel_quirk quirk = 0; quirk < QUIRK_COUNT; quirk++)
		if (quirks & BIT(quirk))
			json_array_append_new(names, json_string(quirk_names[quirk]));
	return names;
}

/* Asked each time, since udev and users rename them. */
static json_t *children_json(const struct kernel_device *device, const char *sysfs_class)
{
	json_t *names = json_array();
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "/sys/devices/" IB_GSAD_NAME ".%u/%s/*",
		 device->status.number, sysfs_class);
	if (glob(pattern, 0, NULL, &found))
		return names;
	for (size_t i = 0; i < found.gl_pathc; i++)
		json_array_append_new(names, json_text(basename(found.gl_pathv[i]), NAME_MAX));
	globfree(&found);
	return names;
}

static json_t *device_json(const struct kernel_device *device)
{
	static const char *const phases[] = {
		[IB_GSAD_ARRIVING] = "arriving",
		[IB_GSAD_PRESENT] = "present",
		[IB_GSAD_LEAVING] = "leaving",
		[IB_GSAD_GONE] = "leaving",
	};
	const struct node *node = device->adapter->node;
	json_t *names = children_json(device, "infiniband");
	const struct json_member members[] = {
		{ "device", json_incref(json_array_get(names, 0)) ?: json_null() },
		{ "node", json_text(node->description, NODE_DESCRIPTION_SIZE) },
		{ "guid", json_identifier(node->guid) },
		{ "state", json_string(phases[device->status.phase]) },
		{ "interfaces", children_json(device, "net") },
		{ "quirks", quirks_json(device->adapter->quirks) },
	};

	json_decref(names);
	return json_from(members);
}

int kernel_list(const struct kernel *kernel, const struct node *node, json_t *items)
{
	const struct kernel_adapter *adapter;

	list_for_each(adapter, &kernel->adapters, link) {
		if (node && adapter->node != node)
			continue;
		for (size_t i = 0; i < adapter->device_count; i++)
			if (json_array_append_new(items, device_json(&adapter->devices[i])))
				return -ENOMEM;
	}
	return 0;
}
