/*
 * Soft nodes as InfiniBand devices of the running kernel. The module under kernel/ registers them
 * and moves their data. This is their firmware, and their way onto the subnet.
 */
#pragma once

#include "gsad/io/json.h"
#include "gsad/io/loop.h"
#include "gsad/subnet/subnet.h"

/* How real adapters differ from the plain kind. */
#define KERNEL_QUIRKS(X)              \
	X(NO_QP0, "no-qp0")           \
	X(MULTI_PLANE, "multi-plane") \
	X(NO_SMA, "no-sma")           \
	X(NO_VERBS, "no-verbs")       \
	X(REQUIRE_GRH, "require-grh") \
	X(VIRTUAL, "virtual")         \
	X(MANAGEMENT, "management")

enum kernel_quirk {
#define QUIRK_CONSTANT(constant, name) QUIRK_##constant,
	KERNEL_QUIRKS(QUIRK_CONSTANT) QUIRK_COUNT
#undef QUIRK_CONSTANT
};

struct kernel {
	struct loop *loop;
	struct subnet *subnet;
	/* Gives a new descriptor of the module's device that does not block, or -1 with errno. */
	int (*open_device)(void);
	/* An adapter has arrived or gone. @err is the kernel's reason, if it has refused it. */
	void (*settled)(struct kernel *kernel, struct node *node, int err);

	struct list adapters;
	struct port_listener listener;
};

/* The caller fills in the first four members. */
void kernel_start(struct kernel *kernel);
/* The devices stay in the kernel, with their ports down. */
void kernel_stop(struct kernel *kernel);

int kernel_open_device(void);

/* Adds the quirk's bit to *@quirks. */
int kernel_parse_quirk(const char *name, uint32_t *quirks, struct error *error);

/* Whether kernel_add() could take the node, as far as gsad knows. */
int kernel_check(struct node *node, uint32_t quirks, struct error *error);

/*
 * These begin the change, which is under way until settled() is called. Both also take a device
 * that an earlier gsad has left behind. Adding one that is there already does nothing.
 */
int kernel_add(struct kernel *kernel, struct node *node, uint32_t quirks, struct error *error);
int kernel_remove(struct kernel *kernel, struct node *node, struct error *error);
bool kernel_is_under_way(const struct node *node);

/* Add an item for each device of a node, or of the whole module. They return 0 or -ENOMEM. */
int kernel_list_node(const struct node *node, json_t *items);
int kernel_list(const struct kernel *kernel, json_t *items);
