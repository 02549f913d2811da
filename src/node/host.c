#include "gsad/node/host.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/node/name_index.h"
#include "gsad/util/escape.h"

static size_t first_word_length(const char *text)
{
	return strcspn(text, " ");
}

static bool is_in_host(const struct node *node)
{
	return node->type == NODE_ADAPTER && first_word_length(node->description) &&
	       !name_is_factory(node->description);
}

bool host_has_both(const struct node *a, const struct node *b)
{
	size_t length = first_word_length(a->description);

	return !strncmp(a->description, b->description, length) &&
	       length == first_word_length(b->description) && is_in_host(a) && is_in_host(b);
}

static bool has_host_name(const struct node *node, const char *name)
{
	size_t length = strlen(name);

	return !strncasecmp(node->description, name, length) &&
	       length == first_word_length(node->description) && is_in_host(node);
}

/* An adapter of the one host that has this name, or NULL. Letter case decides only between two. */
static const struct node *find_member(const struct node_set *nodes, const char *name)
{
	struct name_cursor cursor = name_cursor_for_word(nodes, name);
	const struct node *found = NULL;
	bool several = false;

	for (const struct node *node; (node = name_cursor_next(&cursor));) {
		if (!has_host_name(node, name))
			continue;
		if (!strncmp(node->description, name, strlen(name)))
			return node;
		several |= found && !host_has_both(found, node);
		found = node;
	}
	return several ? NULL : found;
}

static int compare_adapters(const void *first, const void *second)
{
	const struct node *a = *(struct node *const *)first, *b = *(struct node *const *)second;

	return strverscmp(a->description, b->description) ?: (int)a->index - (int)b->index;
}

static int gather(struct host *host, const struct node *member)
{
	struct name_cursor cursor = name_cursor_for_word(member->nodes, member->description);

	host->whole = true;
	host->count = 0;
	for (struct node *node; (node = name_cursor_next(&cursor));) {
		if (!host_has_both(member, node))
			continue;
		if (host->count == HOST_MAX_ADAPTERS)
			return -E2BIG;
		host->adapters[host->count++] = node;
	}
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers */
	qsort(host->adapters, host->count, sizeof(*host->adapters), compare_adapters);
	return 0;
}

int host_find(const struct node_set *nodes, const char *name, struct host *host,
	      struct error *error)
{
	int err = node_set_find_node(nodes, name, &host->adapters[0], error);
	const struct node *member = host->adapters[0];
	char plain[NAME_SIZE];

	host->whole = false;
	host->count = !err;
	snprintf(plain, sizeof(plain), "%s", name);
	unescape_text(plain);
	if (err == -ENOTUNIQ)
		member = find_member(nodes, plain);
	if (!member || !has_host_name(member, plain))
		return err;
	if (gather(host, member))
		return error_set(error, E2BIG, "host \"%s\" is over the limit of %d adapters", name,
				 HOST_MAX_ADAPTERS);
	return 0;
}

/* The second and last word, if it is such as Linux gives. "HCA-1" only counts the adapters. */
static bool read_device_name(const struct node *node, char name[static UMAD_CA_NAME_LEN])
{
	const char *word = node->description + first_word_length(node->description);
	size_t length;

	word += strspn(word, " ");
	length = strspn(word, DEVICE_NAME_CHARACTERS);
	if (length >= UMAD_CA_NAME_LEN || word[length + strspn(word + length, " ")])
		return false;
	snprintf(name, UMAD_CA_NAME_LEN, "%.*s", (int)length, word);
	return islower((unsigned char)*name) && strpbrk(name, "0123456789");
}

bool host_device_name(const struct host *host, size_t index, char name[static UMAD_CA_NAME_LEN])
{
	char names[HOST_MAX_ADAPTERS][UMAD_CA_NAME_LEN] = { 0 };

	for (size_t i = 0; i < host->count; i++) {
		if (!host->whole || !read_device_name(host->adapters[i], names[i]))
			return false;
		for (size_t earlier = 0; earlier < i; earlier++)
			if (!strcmp(names[earlier], names[i]))
				return false;
	}
	memcpy(name, names[index], UMAD_CA_NAME_LEN);
	return true;
}
