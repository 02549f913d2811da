/* libibverbs' devices, and their asynchronous events. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "verbs.h"

struct device {
	struct ibv_device verbs;
	/*
	 * A provider's library looks here to tell its own devices, as mlx5dv_is_supported() does.
	 */
	const void *no_provider;
	atomic_uint references; /* its list, and each context */
	unsigned int index;
	__be64 guid;
	struct attach_request describe;
};

struct context {
	atomic_bool dead;
	struct verbs_context verbs;
};

static struct device *device_of(struct ibv_device *device)
{
	return container_of(device, struct device, verbs);
}

static struct context *context_of(struct ibv_context *context)
{
	return container_of(context, struct context, verbs.context);
}

static struct ibv_device *device_create(const struct adapter *adapter)
{
	struct device *device = calloc(1, sizeof(*device));
	struct ibv_device *verbs;

	if (!device)
		return NULL;
	device->references = 1;
	device->index = adapter->index;
	device->guid = adapter->node.guid;
	adapter_request(adapter, ATTACH_DESCRIBE, 0, &device->describe);

	verbs = &device->verbs;
	verbs->node_type = adapter->node.type;
	verbs->transport_type = IBV_TRANSPORT_IB;
	snprintf(verbs->name, sizeof(verbs->name), "%s", adapter->name);
	snprintf(verbs->dev_name, sizeof(verbs->dev_name), "uverbs%u", adapter->index);
	snprintf(verbs->dev_path, sizeof(verbs->dev_path), "/sys/class/infiniband_verbs/uverbs%u",
		 adapter->index);
	snprintf(verbs->ibdev_path, sizeof(verbs->ibdev_path), "/sys/class/infiniband/%s",
		 adapter->name);
	return verbs;
}

static void device_put(struct device *device)
{
	if (atomic_fetch_sub(&device->references, 1) == 1)
		free(device);
}

/* Frees the list if there is no memory, and returns NULL. */
static struct ibv_device **append(struct ibv_device **list, const struct adapter *adapter)
{
	struct ibv_device **longer =
		reallocarray(list, adapter->index + 2, sizeof(struct ibv_device *));

	if (longer) {
		longer[adapter->index] = device_create(adapter);
		longer[adapter->index + 1] = NULL;
		if (longer[adapter->index])
			return longer;
	}
	ibv_free_device_list(longer ?: list);
	errno = ENOMEM;
	return NULL;
}

struct ibv_device **(ibv_get_device_list)(int *num_devices)
{
	struct ibv_device **list = calloc(1, sizeof(struct ibv_device *));
	struct adapter adapter;
	int count = 0;

	for (bool more = adapter_first(&adapter); list && more; more = adapter_next(&adapter)) {
		list = append(list, &adapter);
		count++;
	}
	if (num_devices)
		*num_devices = list ? count : 0;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	for (size_t i = 0; list[i]; i++)
		device_put(device_of(list[i]));
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

__be64 ibv_get_device_guid(struct ibv_device *device)
{
	return device_of(device)->guid;
}

int ibv_get_device_index(struct ibv_device *device)
{
	return (int)device_of(device)->index;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct attach_request request = device_of(device)->describe;
	struct context *context = calloc(1, sizeof(*context));
	struct attach_reply reply;
	int fd;

	request.operation = ATTACH_EVENTS;
	fd = context ? call_daemon(&request, &reply, NULL) : -ENOMEM;
	if (fd < 0) {
		free(context);
		errno = -fd;
		return NULL;
	}
	device_of(device)->references++;
	context->verbs.sz = sizeof(context->verbs);
	context->verbs.context = (struct ibv_context){
		.device = device,
		.cmd_fd = -1,
		.async_fd = fd,
		.num_comp_vectors = 1,
		.mutex = PTHREAD_MUTEX_INITIALIZER,
		.abi_compat = __VERBS_ABI_IS_EXTENDED, /* NOLINT(performance-no-int-to-ptr) */
	};
	verbs_offer_queries(&context->verbs);
	verbs_offer_queues(&context->verbs);
	return &context->verbs.context;
}

int ibv_close_device(struct ibv_context *context)
{
	close(context->async_fd);
	device_put(device_of(context->device));
	free(context_of(context));
	return 0;
}

int verbs_describe(struct ibv_context *context, struct attach_node_info *node)
{
	struct attach_reply reply;

	if (context_of(context)->dead || ask_daemon(&device_of(context->device)->describe, &reply))
		return fail(-EIO, EIO);
	*node = reply.node;
	return 0;
}

static enum ibv_event_type event_type(enum port_event kind)
{
	static const enum ibv_event_type types[] = {
		[EVENT_LINK_DOWN] = IBV_EVENT_PORT_ERR,
		[EVENT_ACTIVE] = IBV_EVENT_PORT_ACTIVE,
		[EVENT_LID_CHANGE] = IBV_EVENT_LID_CHANGE,
		[EVENT_GID_CHANGE] = IBV_EVENT_GID_CHANGE,
		[EVENT_PKEY_CHANGE] = IBV_EVENT_PKEY_CHANGE,
		[EVENT_SM_CHANGE] = IBV_EVENT_SM_CHANGE,
		[EVENT_CLIENT_REREGISTER] = IBV_EVENT_CLIENT_REREGISTER,
	};

	return NAME_IN(types, kind, IBV_EVENT_DEVICE_FATAL);
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct attach_event news;
	ssize_t length = recv(context->async_fd, &news, sizeof(news), 0);

	if (length < 0 && errno != ECONNRESET)
		return -1;
	if (length == sizeof(news)) {
		*event = (struct ibv_async_event){ .element.port_num = news.port,
						   .event_type = event_type(news.kind) };
		return 0;
	}
	/* gsad has gone. Linux tells of a device's removal so, and once. */
	if (atomic_exchange(&context_of(context)->dead, true))
		return fail(-EIO, -1);
	*event = (struct ibv_async_event){ .event_type = IBV_EVENT_DEVICE_FATAL };
	return 0;
}

/* Only the events of queues are counted, so that a queue can outlast them. */
void ibv_ack_async_event(struct ibv_async_event *event UNUSED)
{
}
