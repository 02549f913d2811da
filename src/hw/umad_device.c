#include "umad_device.h"

#include <dirent.h>
#include <fcntl.h>
#include <infiniband/umad_sa.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "gsad/hw/sysfs.h"

static bool belongs_to(const char *name, const char *adapter, uint8_t number)
{
	char directory[PATH_MAX], device[HW_DEVICE_NAME_SIZE + 1];

	snprintf(directory, sizeof(directory), SYS_INFINIBAND_MAD "/%s", name);
	return strncmp(name, "umad", strlen("umad")) == 0 &&
	       sysfs_read(directory, SYS_IB_MAD_DEV, device, sizeof(device)) &&
	       strcmp(device, adapter) == 0 && sysfs_number(directory, SYS_IB_MAD_PORT) == number;
}

static bool find_device_file(const char *adapter, uint8_t number, char path[static PATH_MAX])
{
	DIR *directory = opendir(SYS_INFINIBAND_MAD);
	const struct dirent *entry;
	bool found = false;

	if (!directory)
		return false;
	while (!found && (entry = readdir(directory))) {
		found = belongs_to(entry->d_name, adapter, number);
		snprintf(path, PATH_MAX, DEVICE_DIRECTORY "/%s", entry->d_name);
	}
	closedir(directory);
	return found;
}

/* libibumad looks at the first 64 devices only, and at 19 characters of a name. */
static int open_device_file(const char *path)
{
	int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	if (!ioctl(fd, IB_USER_MAD_ENABLE_PKEY, NULL))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

static const char *open_advice(int err)
{
	switch (err) {
	case -EACCES:
	case -EPERM:
		return "; run as root, or give this user the device as gsad's udev rule does";
	case -EMFILE:
		return "; raise the limit on open files";
	default:
		return "";
	}
}

int umad_device_open(struct umad_device *device, const char *adapter, uint8_t number,
		     struct error *error)
{
	char path[PATH_MAX] = "the port";
	bool soft = hw_is_attached();

	*device = (struct umad_device){ .fd = -1 };
	if (!soft && !find_device_file(adapter, number, path))
		return error_set(error, ENOENT,
				 "%s/%u: the port has no umad device; run \"modprobe ib_umad\"",
				 adapter, number);
	device->fd = umad_open_port(adapter, number);
	if (device->fd < 0 && !soft)
		device->fd = open_device_file(path);
	if (device->fd < 0)
		return error_set(error, -device->fd, "%s/%u: cannot open %s: %s%s", adapter, number,
				 path, strerror(-device->fd), open_advice(device->fd));
	return 0;
}

void umad_device_close(struct umad_device *device)
{
	if (device->fd >= 0)
		umad_close_port(device->fd);
	device->fd = -1;
}

static int add_agent(struct umad_device *device, struct umad_agent agent, uint64_t methods,
		     bool rmpp)
{
	struct umad_reg_attr request = {
		.mgmt_class = agent.mgmt_class,
		.mgmt_class_version = agent.version,
		.method_mask = { methods },
		.oui = agent.oui,
		.rmpp_version = rmpp ? UMAD_RMPP_VERSION : 0,
	};
	int err;

	if (device->agent_count == ARRAY_SIZE(device->agents))
		return -ENOSPC;
	err = umad_register2(device->fd, &request, &agent.id);
	if (err)
		return -err;
	device->agents[device->agent_count++] = agent;
	return 0;
}

int umad_device_claim(struct umad_device *device, const struct mad_class *mad_class)
{
	const struct umad_agent agent = {
		.mgmt_class = mad_class->id,
		.version = mad_class->version,
		.oui = mad_class->oui,
		.claim = mad_class,
	};
	int err = add_agent(device, agent, mad_class->methods, mad_class->rmpp);

	return err == -EINVAL ? -EADDRINUSE : err;
}

void umad_device_release(struct umad_device *device, const struct mad_class *mad_class)
{
	for (size_t i = 0; i < device->agent_count; i++) {
		if (device->agents[i].claim != mad_class)
			continue;
		umad_unregister(device->fd, (int)device->agents[i].id);
		device->agents[i] = device->agents[--device->agent_count];
		return;
	}
}

static const struct umad_agent *find_agent(const struct umad_device *device,
					   const struct umad_agent *like, bool claimed)
{
	for (size_t i = 0; i < device->agent_count; i++) {
		const struct umad_agent *agent = &device->agents[i];

		if (agent->mgmt_class == like->mgmt_class && agent->version == like->version &&
		    agent->oui == like->oui && !!agent->claim == claimed)
			return agent;
	}
	return NULL;
}

int umad_device_agent(struct umad_device *device, const struct mad *mad)
{
	uint8_t mgmt_class = mad->header->mgmt_class;
	const struct umad_agent wanted = {
		.mgmt_class = mgmt_class,
		.version = mad->header->class_version,
		.oui = class_has_oui(mgmt_class) ? vendor_oui(mad->data) : 0,
	};
	const struct umad_agent *agent = NULL;
	int err;

	/*
	 * RMPP acknowledgements of a response go to the agent with the claim. A request has an
	 * agent of its own, so that it outlives a claim that is released.
	 */
	if (method_is_response(mad->header->method))
		agent = find_agent(device, &wanted, true);
	if (!agent)
		agent = find_agent(device, &wanted, false);
	if (agent)
		return (int)agent->id;
	err = add_agent(device, wanted, 0,
			mgmt_class == UMAD_CLASS_SUBN_ADM || class_has_oui(mgmt_class));
	return err ?: (int)device->agents[device->agent_count - 1].id;
}

/* Only a registration tells. This one takes no method, and stays to carry requests to the SA. */
bool umad_device_has_gsi(struct umad_device *device)
{
	const struct umad_agent sa = { .mgmt_class = UMAD_CLASS_SUBN_ADM,
				       .version = UMAD_SA_CLASS_VERSION };

	return find_agent(device, &sa, false) || add_agent(device, sa, 0, true) != -EPROTONOSUPPORT;
}
