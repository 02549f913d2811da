/* Circular, intrusive, doubly linked lists. */
#pragma once

#include <stdbool.h>

#include "gsad/util/macros.h"

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list;
	list->prev = list;
}

static inline bool list_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_append(struct list *list, struct list *link)
{
	link->next = list;
	link->prev = list->prev;
	list->prev->next = link;
	list->prev = link;
}

/* Leaves @link an empty list, so removing it twice is harmless. */
static inline void list_remove(struct list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	list_init(link);
}

/* The list must not be empty. */
#define list_first(head, type, member) container_of((head)->next, type, member)

#define list_for_each(item, head, member)                                                       \
	for ((item) = list_first(head, __typeof__(*(item)), member); &(item)->member != (head); \
	     (item) = list_first(&(item)->member, __typeof__(*(item)), member))

/* The body may remove @item, and no other. */
#define list_for_each_safe(item, head, member)                                                     \
	for (struct list *link_ = (head)->next, *next_ = link_->next;                              \
	     link_ != (head) && ((item) = container_of(link_, __typeof__(*(item)), member), true); \
	     link_ = next_, next_ = link_->next)
