#include "gsad/formats/name_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gsad/io/pasted.h"
#include "gsad/io/textfile.h"
#include "gsad/node/name.h"
#include "gsad/util/array.h"
#include "gsad/util/parse.h"

#define MAX_SIZE (32 * MEBIBYTE)
#define BLANKS " \t"

struct name_map_entry {
	uint64_t guid;
	char *name;
};

struct reader {
	struct name_map *map;
	struct textfile *file;
	unsigned int bad_lines;
	struct error first_flaw;
};

/* Quotes are optional, as is the closing one. Outside them, # starts a comment. */
static char *cut_name(char *text)
{
	char *name = text + strspn(text, BLANKS), *end;
	bool quoted = *name == '"';

	name += quoted;
	end = name + strcspn(name, quoted && strchr(name, '"') ? "\"" : "\"#");
	while (end > name && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	return name + strspn(name, BLANKS);
}

static int add_name(struct name_map *map, uint64_t guid, const char *name)
{
	struct name_map_entry *entry = array_append(map->entries, map->count);

	if (!entry)
		return -ENOMEM;
	*entry = (struct name_map_entry){ guid, strdup(name) };
	return entry->name ? map_put(&map->by_guid, guid, entry->name) : -ENOMEM;
}

static int read_line(struct name_map *map, char *line, struct error *flaw)
{
	size_t length = strcspn(line, BLANKS "\"#");
	char word[NAME_SIZE];
	const char *name, *earlier;
	uint64_t guid;

	snprintf(word, sizeof(word), "%.*s", (int)length, line);
	if (parse_guid(word, &guid) || !guid)
		return error_set(flaw, EINVAL,
				 "expected a GUID and a name, as in 0x0002c90300000010 \"leaf1\"");
	name = cut_name(line + length);
	earlier = name_map_name(map, guid);
	if (!*name)
		return error_set(flaw, EINVAL, "%s has no name after it", word);
	if (strlen(name) >= NAME_SIZE)
		return error_set(flaw, EINVAL, "a name may have %d bytes", NAME_SIZE - 1);
	if (earlier && strcmp(earlier, name) != 0)
		return error_set(flaw, EINVAL, "%s is \"%s\" already", word, earlier);
	return earlier ? 0 : add_name(map, guid, name);
}

static int read_lines(struct reader *reader, struct error *error)
{
	struct error flaw;
	char *line;
	int err;

	while ((err = textfile_read(reader->file, &line, error)) > 0) {
		line = pasted_tidy(line);
		err = *line && *line != '#' ? read_line(reader->map, line, &flaw) : 0;
		if (err == -ENOMEM)
			return error_no_memory(error);
		if (err && !reader->bad_lines++) {
			textfile_blame(textfile_name(reader->file),
				       textfile_line_number(reader->file), err, &flaw);
			reader->first_flaw = flaw;
		}
	}
	return err;
}

static void warn(const struct warner *warner, const struct error *warning)
{
	if (warner)
		warner->warn(warner->context, warning->text);
}

static int read_file(struct name_map *map, const char *path, const struct warner *warner,
		     struct error *error)
{
	struct reader reader = { .map = map };
	int err = textfile_open(&reader.file, path, MAX_SIZE, error);

	if (err)
		return err;
	err = read_lines(&reader, error);
	textfile_close(reader.file);
	if (err || !reader.bad_lines)
		return err;
	if (!map->count)
		return error_set(error, EINVAL, "%s; this is no node name map",
				 reader.first_flaw.text);
	error_format(error, "%s; %u line%s left out", reader.first_flaw.text, reader.bad_lines,
		     reader.bad_lines > 1 ? "s are" : " is");
	warn(warner, error);
	return 0;
}

int name_map_load(struct name_map *map, const char *path, const struct warner *warner,
		  struct error *error)
{
	int err;

	*map = (struct name_map){ 0 };
	if (!path && access(DEFAULT_NAME_MAP, F_OK))
		return 0;
	err = read_file(map, path ?: DEFAULT_NAME_MAP, warner, error);
	if (err)
		name_map_free(map);
	if (err && !path)
		warn(warner, error);
	return path ? err : 0;
}

void name_map_free(struct name_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->entries[i].name);
	free(map->entries);
	map_clear(&map->by_guid);
	*map = (struct name_map){ 0 };
}

const char *name_map_name(const struct name_map *map, uint64_t node_guid)
{
	return map_get(&map->by_guid, node_guid);
}

size_t name_map_find(const struct name_map *map, const char *name, uint64_t *node_guid)
{
	size_t count = 0;

	for (size_t i = 0; i < map->count; i++)
		if (!strcmp(map->entries[i].name, name) && !count++)
			*node_guid = map->entries[i].guid;
	return count;
}

int name_map_rename(const struct name_map *map, uint64_t node_guid, char **name)
{
	const char *mapped = name_map_name(map, node_guid);

	if (!mapped)
		return 0;
	free(*name);
	*name = strdup(mapped);
	return *name ? 0 : -ENOMEM;
}

int name_map_name_fabric(const struct name_map *map, struct fabric *fabric)
{
	fabric_for_each_node(node, fabric)
		if (name_map_rename(map, node->guid, &node->name))
			return -ENOMEM;
	return 0;
}
