/* The names of quirks, and those that the kernel has given to devices. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/hw/sysfs.h"
#include "state.h"

#define PARENTS "/sys/devices/" IB_GSAD_NAME "."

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
static json_t *children_json(const char *parent, const char *sysfs_class)
{
	json_t *names = json_array();
	char pattern[PATH_MAX];
	glob_t found;

	snprintf(pattern, sizeof(pattern), "%s/%s/*", parent, sysfs_class);
	if (glob(pattern, 0, NULL, &found))
		return names;
	for (size_t i = 0; i < found.gl_pathc; i++)
		json_array_append_new(names, json_text(basename(found.gl_pathv[i]), NAME_MAX));
	globfree(&found);
	return names;
}

/* As the kernel has it, or as gsad has if it is in another network namespace. */
static json_t *device_json(const char *parent, const struct kernel_adapter *owner)
{
	json_t *names = children_json(parent, "infiniband");
	json_t *name = json_incref(json_array_get(names, 0));
	char directory[PATH_MAX], description[NODE_DESCRIPTION_SIZE + 1];
	bool is_hidden = owner && !name;

	json_decref(names);
	snprintf(directory, sizeof(directory), "/sys/class/infiniband/%s",
		 json_string_value(name) ?: "");
	sysfs_read(directory, "node_desc", description, sizeof(description));
	return json_of(
		{ "device", name ?: json_null() },
		{ "node", json_text(is_hidden ? owner->node->description : description,
				    NODE_DESCRIPTION_SIZE) },
		{ "guid", json_identifier(is_hidden ? be64toh(owner->devices->told.identity.guid)
						    : sysfs_guid(directory, "node_guid")) },
		{ "state", json_string(owner ? "attached" : "detached") },
		{ "interfaces", children_json(parent, "net") },
		{ "quirks", quirks_json(owner ? owner->quirks : 0) });
}

int kernel_list_node(const struct node *node, json_t *items)
{
	const struct kernel_adapter *adapter = adapter_of(node);
	char parent[sizeof(PARENTS "65535")];

	for (size_t i = 0; adapter && i < adapter->device_count; i++) {
		snprintf(parent, sizeof(parent), PARENTS "%u", adapter->devices[i].status.number);
		if (json_array_append_new(items, device_json(parent, adapter)))
			return -ENOMEM;
	}
	return 0;
}

static const struct kernel_adapter *find_owner(const struct kernel *kernel, const char *parent)
{
	unsigned long number = strtoul(parent + strlen(PARENTS), NULL, 10);
	const struct kernel_adapter *adapter;

	list_for_each(adapter, &kernel->adapters, link)
		for (size_t i = 0; i < adapter->device_count; i++)
			if (adapter->devices[i].status.number == number)
				return adapter;
	return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

int kernel_list(const struct kernel *kernel, json_t *items)
{
	glob_t parents;
	int err = 0;

	if (glob(PARENTS "*", GLOB_NOSORT, NULL, &parents))
		return 0;
	qsort(parents.gl_pathv, parents.gl_pathc, sizeof(char *), compare_numbers);
	for (size_t i = 0; !err && i < parents.gl_pathc; i++) {
		const char *parent = parents.gl_pathv[i];

		err = json_array_append_new(items, device_json(parent, find_owner(kernel, parent)));
	}
	globfree(&parents);
	return err ? -ENOMEM : 0;
}
