#include "gsad/node/name_index.h"

#include <ctype.h>
#include <stdlib.h>

#include "gsad/util/random.h"

/* The description and the name, each with its short name; the identifier; the GUID. */
#define KEYS_OF_NODE 6

struct name_index {
	uint32_t *buckets; /* NULL while it is empty */
	struct name_entry {
		uint32_t node, next;
	} * entries; /* the first is not used */
	uint32_t bucket_count, entry_count;
};

struct name_index *name_index_create(void)
{
	return calloc(1, sizeof(struct name_index));
}

void name_index_forget(struct name_index *index)
{
	free(index->buckets);
	free(index->entries);
	*index = (struct name_index){ 0 };
}

void name_index_destroy(struct name_index *index)
{
	if (index)
		name_index_forget(index);
	free(index);
}

/* Every kind of fit leaves the first word the same, but for its case. */
static uint64_t key_of(const char *text)
{
	uint64_t key = 0;

	for (size_t i = 0; i < NODE_DESCRIPTION_SIZE && text[i] && text[i] != ' '; i++)
		key = key * 131 + (uint64_t)tolower((unsigned char)text[i]);
	return key;
}

static uint32_t *bucket_of(const struct name_index *index, uint64_t key)
{
	return &index->buckets[random_mix(key) % index->bucket_count];
}

static void add(struct name_index *index, const struct node *node, uint64_t key)
{
	uint32_t *bucket = bucket_of(index, key);

	if (*bucket && index->entries[*bucket].node == node->index)
		return;
	index->entries[++index->entry_count] = (struct name_entry){ node->index, *bucket };
	*bucket = index->entry_count;
}

static void add_description(struct name_index *index, const struct node *node, const char *text)
{
	char name[NODE_DESCRIPTION_SIZE + 1];

	add(index, node, key_of(text));
	if (is_managed_switch(text))
		add(index, node, key_of(node_short_name(text, name)));
}

static void add_node(struct name_index *index, struct node *node)
{
	add_description(index, node, node->description);
	if (node->name)
		add_description(index, node, node->name);
	if (node->identifier)
		add(index, node, key_of(node->identifier));
	add(index, node, node->guid);
	node_for_each_end_port(port, node)
		add(index, node, port->guid);
}

/* From the last node to the first, so that each chain runs the other way. */
static bool fill(struct name_index *index, const struct node_set *nodes)
{
	size_t most = 1;

	if (index->buckets)
		return true;
	node_set_for_each(node, nodes)
		most += KEYS_OF_NODE + (node_is_switch(node) ? 1U : node->port_count);
	index->bucket_count = nodes->count + 1;
	index->buckets = calloc(index->bucket_count, sizeof(*index->buckets));
	index->entries = reallocarray(NULL, most, sizeof(*index->entries));
	if (!index->buckets || !index->entries) {
		name_index_forget(index);
		return false;
	}
	for (uint32_t i = nodes->count; i--;)
		add_node(index, nodes->all[i]);
	return true;
}

/* Without memory for the index, it gives every node. */
static struct name_cursor start(const struct node_set *nodes, const uint64_t *keys, size_t count)
{
	struct name_cursor cursor = { .nodes = nodes, .all = !fill(nodes->names, nodes) };

	for (size_t i = 0; i < count && !cursor.all; i++)
		cursor.chains[i] = *bucket_of(nodes->names, keys[i]);
	return cursor;
}

struct name_cursor name_cursor_for_search(const struct node_set *nodes,
					  const struct name_search *search)
{
	const struct name_reading *whole = &search->whole, *part = &search->before_colon;
	const uint64_t keys[NAME_KEYS] = { key_of(whole->text), whole->guid, key_of(part->text),
					   part->guid };

	if (whole->lid || part->lid || strchr(search->text, '\\'))
		return (struct name_cursor){ .nodes = nodes, .all = true };
	return start(nodes, keys, NAME_KEYS);
}

struct name_cursor name_cursor_for_word(const struct node_set *nodes, const char *text)
{
	return start(nodes, &(uint64_t){ key_of(text) }, 1);
}

struct node *name_cursor_next(struct name_cursor *cursor)
{
	const struct name_entry *entries = cursor->nodes->names->entries;
	uint32_t found = cursor->all ? cursor->next : UINT32_MAX;

	for (uint32_t *chain = cursor->chains; chain < cursor->chains + NAME_KEYS; chain++) {
		while (*chain && entries[*chain].node < cursor->next)
			*chain = entries[*chain].next;
		if (*chain)
			found = MIN(found, entries[*chain].node);
	}
	if (found >= cursor->nodes->count)
		return NULL;
	cursor->next = found + 1;
	return cursor->nodes->all[found];
}
