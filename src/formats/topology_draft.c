#include "topology_draft.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

struct place_name draft_refer(const struct draft *draft, struct place from, struct place place)
{
	struct place_name name;

	if (from.file == place.file)
		snprintf(name.text, sizeof(name.text), "line %u", place.line);
	else
		snprintf(name.text, sizeof(name.text), "%.200s:%u", draft->files[place.file],
			 place.line);
	return name;
}

void draft_blame(struct draft *draft, struct place place)
{
	textfile_blame(draft->files[place.file], place.line, 0, draft->error);
}

struct name *draft_name(struct draft *draft, const char *text)
{
	uint64_t hash = FNV_BASIS;
	struct name *name;
	size_t length;

	for (length = 0; text[length]; length++)
		hash = (hash ^ (uint8_t)text[length]) * FNV_PRIME;
	/* A name whose hash is taken lives under the next one. */
	for (; (name = map_get(&draft->names_by_hash, hash)); hash++) {
		if (!strcmp(name->text, text))
			return name;
	}
	name = malloc(sizeof(*name) + length + 1);
	if (!name)
		return NULL;
	name->next = draft->names;
	name->node = NO_NODE;
	memcpy(name->text, text, length + 1);
	draft->names = name;
	return map_put(&draft->names_by_hash, hash, name) ? NULL : name;
}

const struct draft_link *draft_find_link(const struct draft *draft, uint32_t node, uint8_t port)
{
	const struct draft_node *source = &draft->nodes[node];

	/* Ports are mostly listed in order, so the search starts where this one would be. */
	for (uint32_t tried = 0, i = MIN(port, source->link_count); tried < source->link_count;
	     tried++) {
		i = (i ? i : source->link_count) - 1;
		if (draft->links[source->first_link + i].port == port)
			return &draft->links[source->first_link + i];
	}
	return NULL;
}

struct place draft_port_place(const struct draft *draft, uint32_t node, uint8_t port)
{
	const struct draft_link *link = port ? draft_find_link(draft, node, port) : NULL;

	return link ? link->place : draft->nodes[node].place;
}

void draft_free(struct draft *draft)
{
	while (draft->names) {
		struct name *name = draft->names;

		draft->names = name->next;
		free(name);
	}
	map_clear(&draft->names_by_hash);
	for (uint32_t i = 0; i < draft->file_count; i++)
		free(draft->files[i]);
	free(draft->nodes);
	free(draft->links);
}
