#include "gsad/hw/scan.h"

#include <dirent.h>
#include <dlfcn.h>
#include <infiniband/umad.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/hw/sysfs.h"
#include "gsad/util/parse.h"
#include "gsad/wire/smp.h"
#include "role.h"

const char *link_layer_name(enum link_layer link_layer)
{
	static const char *const names[] = {
		[LINK_INFINIBAND] = "InfiniBand",
		[LINK_ROCE] = "RoCE",
		[LINK_IWARP] = "iWARP",
		[LINK_OMNI_PATH] = "Omni-Path",
	};

	return NAME_IN(names, link_layer, "unknown");
}

bool hw_is_attached(void)
{
	Dl_info provider;

	return dladdr(dlsym(RTLD_DEFAULT, "umad_open_port"), &provider) &&
	       strstr(provider.dli_fname, "libgsad-umad");
}

static int append(struct hw_ids *ids, const struct hw_id *id)
{
	struct hw_id *items = reallocarray(ids->items, ids->count + 1, sizeof(*items));

	if (!items)
		return -ENOMEM;
	items[ids->count++] = *id;
	ids->items = items;
	return 0;
}

static int finish(struct hw_ids *ids, int err)
{
	if (err) {
		free(ids->items);
		*ids = (struct hw_ids){ 0 };
	}
	return err;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* The number of entries, in order. A directory that has gone is empty. */
static int list_directory(const char *path, struct dirent ***entries)
{
	int count = scandir(path, entries, is_visible, versionsort);

	if (count >= 0)
		return count;
	*entries = NULL;
	return errno == ENOMEM || errno == EMFILE || errno == ENFILE ? -errno : 0;
}

static void free_entries(struct dirent **entries, int count)
{
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
}

/* False for what is none of them, such as usNIC and EFA. Omni-Path claims to be InfiniBand. */
static bool read_link_layer(struct hw_id *id)
{
	uint32_t type = sysfs_number(id->directory, SYSFS_DEVICE "node_type");
	char text[sizeof("InfiniBand\n")];

	sysfs_read(id->directory, "link_layer", text, sizeof(text));
	if (type == IBV_NODE_RNIC)
		id->link_layer = LINK_IWARP;
	else if (sysfs_links_to(id->directory, SYSFS_DEVICE "device/driver", "hfi1"))
		id->link_layer = LINK_OMNI_PATH;
	else
		id->link_layer = strcmp(text, "Ethernet") == 0 ? LINK_ROCE : LINK_INFINIBAND;
	return type >= IBV_NODE_CA && type <= IBV_NODE_RNIC;
}

static bool identify(struct hw_id *id, const char *ports, const char *name)
{
	uint64_t number;

	if (parse_number(name, NODE_MAX_PORTS, &number) ||
	    snprintf(id->directory, HW_DIRECTORY_SIZE, "%s/%s", ports, name) >= HW_DIRECTORY_SIZE)
		return false;
	id->number = (uint8_t)number;
	return read_link_layer(id);
}

static int scan_device(struct hw_ids *ids, const char *class_directory, const struct dirent *device)
{
	struct hw_id id = { .instance = device->d_ino };
	char path[HW_DIRECTORY_SIZE];
	struct dirent **ports;
	int count, err;

	if (snprintf(id.device, HW_DEVICE_NAME_SIZE, "%s", device->d_name) >= HW_DEVICE_NAME_SIZE ||
	    snprintf(path, sizeof(path), "%s/%s/ports", class_directory, id.device) >=
		    HW_DIRECTORY_SIZE)
		return 0;
	count = list_directory(path, &ports);
	err = MIN(count, 0);
	for (int i = 0; i < count && !err; i++)
		if (identify(&id, path, ports[i]->d_name))
			err = append(ids, &id);
	free_entries(ports, count);
	return err;
}

int hw_scan_sysfs(struct hw_ids *ids, const char *class_directory)
{
	struct dirent **devices;
	int count = list_directory(class_directory, &devices);
	int err = MIN(count, 0);

	*ids = (struct hw_ids){ 0 };
	for (int i = 0; i < count && !err; i++)
		err = scan_device(ids, class_directory, devices[i]);
	free_entries(devices, count);
	if (!err)
		roles_assign(ids);
	return finish(ids, err);
}

static int scan_soft_device(struct hw_ids *ids, const char *name)
{
	struct hw_id id = { .link_layer = LINK_INFINIBAND };
	umad_ca_t adapter;
	int err = 0;

	if (umad_get_ca(name, &adapter) < 0)
		return 0;
	snprintf(id.device, sizeof(id.device), "%s", name);
	for (id.number = 0; id.number < UMAD_CA_MAX_PORTS && !err; id.number++)
		if (adapter.ports[id.number])
			err = append(ids, &id);
	umad_release_ca(&adapter);
	return err;
}

static int scan_soft(struct hw_ids *ids)
{
	struct umad_device_node *devices = umad_get_ca_device_list();
	int err = 0;

	*ids = (struct hw_ids){ 0 };
	for (const struct umad_device_node *device = devices; device && !err; device = device->next)
		err = scan_soft_device(ids, device->ca_name);
	umad_free_ca_device_list(devices);
	return finish(ids, err);
}

int hw_scan(struct hw_ids *ids)
{
	return hw_is_attached() ? scan_soft(ids) : hw_scan_sysfs(ids, HW_SYSFS_CLASS);
}
