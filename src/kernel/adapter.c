/* How kernel adapters come and go, and what their kernel changes of the node. */
#include "adapter.h"

#include <stdlib.h>

#include "describe.h"
#include "device.h"
#include "gsad/node/name_index.h"
#include "gsad/util/escape.h"
#include "mads.h"
#include "rmpp.h"

static void set_added_capabilities(struct kernel_adapter *adapter, struct node_port *port,
				   uint32_t added)
{
	uint32_t before = adapter->ports[port->number].added_capabilities;
	uint32_t own = adapter->ports[port->number].own_capabilities;

	adapter->ports[port->number].added_capabilities = added;
	if (added & ~before & CAP_IS_SM)
		subnet_hold_sm(subnet_of(adapter), port);
	if (before & ~added & CAP_IS_SM)
		subnet_release_sm(subnet_of(adapter), port);
	port_set_capability(port, added & ~CAP_IS_SM, true);
	port_set_capability(port, before & ~added & ~own & ~CAP_IS_SM, false);
}

static void take_capabilities(struct kernel_adapter *adapter)
{
	node_for_each_physical_port(port, adapter->node) {
		uint32_t added = 0;

		for (size_t i = 0; i < adapter->device_count; i++)
			added |= adapter->devices[i].status.capabilities[port->number - 1];
		set_added_capabilities(adapter, port, added);
	}
}

static void destroy(struct kernel_adapter *adapter)
{
	while (adapter->device_count)
		device_close(&adapter->devices[--adapter->device_count]);
	adapter->node->driver = NULL;
	take_capabilities(adapter);
	rmpp_forget_all(adapter);
	list_remove(&adapter->link);
	free(adapter);
}

static bool all_are(const struct kernel_adapter *adapter, enum ib_gsad_phase phase)
{
	for (size_t i = 0; i < adapter->device_count; i++)
		if (adapter->devices[i].status.phase != phase)
			return false;
	return true;
}

static int refusal_of(const struct kernel_adapter *adapter)
{
	return adapter->devices[0].status.error ?: adapter->devices[1].status.error;
}

/* rdma-ndd describes all devices after their one machine, so commands keep the old name. */
static void take_description(struct node *node, const char *description)
{
	if (!strncmp(node->description, description, NODE_DESCRIPTION_SIZE))
		return;
	node->name = node->name ?: strndup(node->description, NODE_DESCRIPTION_SIZE);
	strncpy(node->description, description, NODE_DESCRIPTION_SIZE);
	name_index_forget(node->nodes->names);
}

void adapter_hear_status(struct kernel_device *device, const struct ib_gsad_status *status)
{
	struct kernel_adapter *adapter = device->adapter;
	struct kernel *kernel = adapter->kernel;
	struct node *node = adapter->node;
	bool has_moved = status->phase != device->status.phase;
	int err;

	if (memcmp(status->description, device->status.description, NODE_DESCRIPTION_SIZE) != 0)
		take_description(node, status->description);
	device->status = *status;
	take_capabilities(adapter);
	/* One device takes the other with it. */
	adapter->wanted &= status->phase < IB_GSAD_LEAVING;
	describe_changes(adapter);

	if (all_are(adapter, IB_GSAD_GONE)) {
		err = refusal_of(adapter);
		destroy(adapter);
		kernel->settled(kernel, node, err);
	} else if (has_moved && !kernel_is_under_way(node)) {
		kernel->settled(kernel, node, 0);
	}
}

bool kernel_is_under_way(const struct node *node)
{
	const struct kernel_adapter *adapter = adapter_of(node);

	return adapter && (!adapter->wanted || !all_are(adapter, IB_GSAD_PRESENT));
}

static void look_again(struct node_driver *driver)
{
	describe_changes(container_of(driver, struct kernel_adapter, driver));
}

static void hear_event(struct port_listener *listener UNUSED, struct node_port *port,
		       enum port_event event)
{
	struct kernel_adapter *adapter = adapter_of(port->node);

	if (!adapter)
		return;
	if (event == EVENT_CLIENT_REREGISTER)
		adapter->ports[port->number].reregistrations++;
	describe_changes(adapter);
}

static int refuse(const struct node *node, int err, const char *why, struct error *error)
{
	char name[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	escape_text(name, sizeof(name), node->description, NODE_DESCRIPTION_SIZE);
	error_format(error, "%s: %s", name, why);
	return err;
}

static const char *explain(int err)
{
	switch (-err) {
	case ENODEV:
		return "there is no /dev/" IB_GSAD_NAME "; run `modprobe " IB_GSAD_NAME
		       "`, from the package gsad-dkms, or try `make guest`";
	case EACCES:
	case EPERM:
		return "only a gsad that runs as root may open /dev/" IB_GSAD_NAME;
	case EPROTO:
		return "the module " IB_GSAD_NAME " is of another version than gsad " GSAD_VERSION;
	case EBUSY:
		return "the kernel has an adapter with this GUID, which is in use or on its way out";
	case EEXIST:
		return "an earlier gsad has left another kind of adapter with this GUID; "
		       "`gsactl kernel remove` takes it away";
	case ENOENT:
		return "it has no kernel adapter";
	case ENOSPC:
		return "the kernel has as many adapters as it can take";
	default:
		return strerror(-err);
	}
}

static int add_device(struct kernel_adapter *adapter)
{
	struct kernel_device *device = &adapter->devices[adapter->device_count];
	int err;

	device->adapter = adapter;
	describe_device(device);
	err = device_open(device);
	adapter->device_count += !err;
	return err;
}

/* To remove what was left behind, gsad has to take it over first. */
static int create(struct kernel *kernel, struct node *node, uint32_t quirks, bool wanted)
{
	struct kernel_adapter *adapter = malloc(sizeof(*adapter));
	int err;

	if (!adapter)
		return -ENOMEM;
	*adapter = (struct kernel_adapter){
		.driver = { mads_receive, look_again, quirks & BIT(QUIRK_NO_SMA) },
		.kernel = kernel,
		.node = node,
		.quirks = quirks,
		.wanted = wanted,
	};
	list_init(&adapter->long_messages);
	list_append(&kernel->adapters, &adapter->link);
	node->driver = &adapter->driver;
	node_for_each_physical_port(port, node)
		adapter->ports[port->number].own_capabilities = port_info_capabilities(port->info);

	err = add_device(adapter);
	if (!err && !wanted)
		add_device(adapter); /* if it has a second */
	else if (!err && quirks & BIT(QUIRK_MULTI_PLANE))
		err = add_device(adapter);
	if (err)
		destroy(adapter);
	return err;
}

static const char *obstacle(struct node *node)
{
	if (node->type != NODE_ADAPTER)
		return "only an adapter can be one of the kernel's";
	if (node->port_count > IB_GSAD_MAX_PORTS)
		return "it has too many ports for a kernel adapter";
	node_for_each_physical_port(port, node)
		if (port->attached)
			return "programs are attached to it; `gsactl status` lists them";
	return NULL;
}

int kernel_check(struct node *node, uint32_t quirks, struct error *error)
{
	const struct kernel_adapter *adapter = adapter_of(node);

	if (obstacle(node))
		return refuse(node, -EINVAL, obstacle(node), error);
	if (adapter && !adapter->wanted)
		return refuse(node, -EBUSY, "its kernel adapter is still on its way out", error);
	if (adapter && adapter->quirks != quirks)
		return refuse(node, -EEXIST, "it has a kernel adapter with other quirks", error);
	return 0;
}

int kernel_add(struct kernel *kernel, struct node *node, uint32_t quirks, struct error *error)
{
	int err = kernel_check(node, quirks, error);

	if (err || node->driver)
		return err;
	err = create(kernel, node, quirks, true);
	return err ? refuse(node, err, explain(err), error) : 0;
}

int kernel_remove(struct kernel *kernel, struct node *node, struct error *error)
{
	struct kernel_adapter *adapter = adapter_of(node);
	int err;

	if (adapter) {
		adapter->wanted = false;
		describe_changes(adapter);
		return 0;
	}
	if (obstacle(node))
		return refuse(node, -EINVAL, obstacle(node), error);
	err = create(kernel, node, 0, false);
	return err ? refuse(node, err, explain(err), error) : 0;
}

void kernel_start(struct kernel *kernel)
{
	list_init(&kernel->adapters);
	kernel->listener.event = hear_event;
	list_append(&kernel->subnet->port.listeners, &kernel->listener.link);
}

void kernel_stop(struct kernel *kernel)
{
	struct kernel_adapter *adapter;

	list_remove(&kernel->listener.link);
	list_for_each_safe(adapter, &kernel->adapters, link)
		destroy(adapter);
}
