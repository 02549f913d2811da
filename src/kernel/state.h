/* What the files of this directory share. */
#pragma once

#include "../../kernel/abi.h"
#include "gsad/kernel/kernel.h"

/* A multi-plane adapter has its QP0 on a second one. */
#define ADAPTER_MAX_DEVICES 2

/* One ib_device, and the descriptor that serves it. */
struct kernel_device {
	struct kernel_adapter *adapter;
	struct event *reader;
	int fd;
	struct ib_gsad_adapter told;  /* last, to the module */
	struct ib_gsad_status status; /* last, from it */
	struct list delayed;	      /* messages for it that slow links hold up */
	uint32_t delayed_count;
};

struct kernel_adapter {
	struct node_driver driver;
	struct list link;
	struct kernel *kernel;
	struct node *node;
	uint32_t quirks; /* a bit for each */
	bool wanted;

	struct kernel_device devices[ADAPTER_MAX_DEVICES];
	size_t device_count;
	struct {
		uint32_t own_capabilities;   /* that it had as a soft port */
		uint32_t added_capabilities; /* by the kernel and its programs */
		uint8_t reregistrations;
	} ports[IB_GSAD_MAX_PORTS + 1];

	struct ib_gsad_query *query; /* the SMP that is being answered */
	struct list long_messages;
	uint32_t long_message_count;
};

/* NULL if the node has none. */
static inline struct kernel_adapter *adapter_of(const struct node *node)
{
	return node->driver ? container_of(node->driver, struct kernel_adapter, driver) : NULL;
}

static inline struct subnet *subnet_of(const struct kernel_adapter *adapter)
{
	return adapter->kernel->subnet;
}

static inline struct timers *timers_of(const struct kernel_adapter *adapter)
{
	return subnet_of(adapter)->port.core->timers;
}

static inline struct kernel_device *device_with(struct kernel_adapter *adapter, uint32_t qp)
{
	return &adapter->devices[qp == QP_SMI ? adapter->device_count - 1 : 0];
}
