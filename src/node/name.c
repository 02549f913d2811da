#include "gsad/node/name.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>

#include "gsad/util/escape.h"
#include "gsad/util/parse.h"
#include "gsad/wire/sa.h"

#define GUID_DIGITS 16
#define MANAGED_PREFIX "MF0;"

enum fit {
	FIT_NONE,
	FIT_WORDS_ANY_CASE,
	FIT_ANY_CASE,
	FIT_WORDS,
	FIT_LID,
	FIT_DESCRIPTION,
	FIT_NAME,
	FIT_IDENTIFIER,
	FIT_PORT_GUID,
	FIT_NODE_GUID,
	FIT_WHOLE, /* added where the colon, if there is one, is part of the node's name */
};

bool is_managed_switch(const char *description)
{
	return !strncmp(description, MANAGED_PREFIX, strlen(MANAGED_PREFIX));
}

char *node_short_name(const char *description, char name[static NODE_DESCRIPTION_SIZE + 1])
{
	bool managed = is_managed_switch(description);
	size_t skipped = managed ? strlen(MANAGED_PREFIX) : 0;

	snprintf(name, NODE_DESCRIPTION_SIZE + 1, "%.*s", (int)(NODE_DESCRIPTION_SIZE - skipped),
		 description + skipped);
	name[strcspn(name, managed ? ":" : " ")] = '\0';
	return name;
}

bool name_is_factory(const char *name)
{
	static const char *const marks[] = { "Mellanox Technologies", "QLogic Infiniband HCA" };

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		if (strstr(name, marks[i]))
			return true;
	return !name[strspn(name, " ")] || !strncmp(name, "localhost", strlen("localhost"));
}

static void read_name(struct name_reading *reading, const char *text, size_t length)
{
	char *name = reading->text;
	uint8_t gid[GID_SIZE];
	uint64_t number;

	snprintf(name, sizeof(reading->text), "%.*s", (int)MIN(length, NAME_SIZE), text);
	reading->typed = text;
	reading->length = length;
	if (length < GUID_DIGITS && !parse_number(name, UINT16_MAX, &number))
		reading->lid = number;
	if (inet_pton(AF_INET6, name, gid) == 1)
		reading->guid = gid_guid(gid);
	else if ((!reading->lid || *name == '0') && !parse_guid(name, &number))
		reading->guid = number;
	unescape_text(name);
}

void name_search_start(struct name_search *search, const char *text, enum name_kind kind)
{
	/* The last colon: descriptions may have their own. */
	const char *colon = strrchr(text, ':');

	*search = (struct name_search){ .text = text, .kind = kind };
	if (kind != NAME_PORT)
		read_name(&search->whole, text, strlen(text));
	if (kind != NAME_NODE && colon && !parse_number(colon + 1, UINT32_MAX, &search->number))
		read_name(&search->before_colon, text, (size_t)(colon - text));
}

static enum fit fit_description(const char *text, const char *description)
{
	size_t length = strlen(text), end = strnlen(description, NODE_DESCRIPTION_SIZE);
	char name[NODE_DESCRIPTION_SIZE + 1];
	bool same_case;

	if (length > end || strncasecmp(text, description, length) != 0) {
		if (*description != *MANAGED_PREFIX ||
		    strcasecmp(text, node_short_name(description, name)) != 0)
			return FIT_NONE;
		return strcmp(text, name) != 0 ? FIT_WORDS_ANY_CASE : FIT_WORDS;
	}
	same_case = !strncmp(text, description, length);
	/* Real descriptions often end in a space that nobody would type. */
	while (end > length && description[end - 1] == ' ')
		end--;
	if (length == end)
		return same_case ? FIT_DESCRIPTION : FIT_ANY_CASE;
	if (description[length] != ' ')
		return FIT_NONE;
	return same_case ? FIT_WORDS : FIT_WORDS_ANY_CASE;
}

/* A description may itself hold what looks like an escape, and that is printed as it is. */
static bool is_as_printed(const struct name_reading *reading, const char *description)
{
	char printed[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	if (!memchr(reading->typed, '\\', reading->length))
		return false;
	escape_text(printed, sizeof(printed), description, NODE_DESCRIPTION_SIZE);
	return strlen(printed) == reading->length &&
	       !strncmp(printed, reading->typed, reading->length);
}

static enum fit fit_of(const struct name_reading *reading, const struct name_candidate *candidate)
{
	enum fit fit;

	if (!*reading->text)
		return FIT_NONE;
	if (reading->guid && reading->guid == candidate->node_guid)
		return FIT_NODE_GUID;
	if (reading->guid && reading->guid == candidate->port_guid)
		return FIT_PORT_GUID;
	if (candidate->identifier && !strcmp(reading->text, candidate->identifier))
		return FIT_IDENTIFIER;
	if (candidate->name && !strcmp(reading->text, candidate->name))
		return FIT_NAME;
	if (is_as_printed(reading, candidate->description))
		return FIT_DESCRIPTION;
	fit = fit_description(reading->text, candidate->description);
	if (candidate->name)
		fit = MAX(fit, fit_description(reading->text, candidate->name));
	if (candidate->lid && (reading->lid ^ candidate->lid) < BIT(candidate->lmc))
		return MAX(fit, FIT_LID);
	return fit;
}

static void show(struct name_search *search, const struct name_candidate *candidate)
{
	char name[ESCAPED_SIZE(NODE_DESCRIPTION_SIZE)];

	escape_text(name, sizeof(name), candidate->description, NODE_DESCRIPTION_SIZE);
	error_format(&search->shown, "%s%s0x%016" PRIx64 " \"%s\"", search->shown.text,
		     search->count ? ", " : "", candidate->node_guid, name);
}

bool name_search_offer(struct name_search *search, const struct name_candidate *candidate)
{
	enum fit whole = fit_of(&search->whole, candidate);
	unsigned int fit = whole ? FIT_WHOLE + whole : fit_of(&search->before_colon, candidate);
	bool better = fit > search->fit;

	if (!fit || fit < search->fit)
		return false;
	if (better) {
		search->fit = fit;
		search->count = 0;
		*search->shown.text = '\0';
		search->found = *candidate;
		search->port = whole ? candidate->port : (uint32_t)search->number;
		search->names_port =
			!whole || (candidate->port && (whole == FIT_PORT_GUID || whole == FIT_LID));
	} else if (candidate->node == search->found.node || candidate->node == search->last_node) {
		return false;
	}
	if (search->count < NAME_CANDIDATES_SHOWN)
		show(search, candidate);
	search->count++;
	search->last_node = candidate->node;
	return better;
}

int name_search_finish(const struct name_search *search, struct error *error)
{
	const struct name_candidate *found = &search->found;
	bool split = *search->before_colon.text && search->fit < FIT_WHOLE;
	const char *text = search->text;
	int length = (int)(split ? (size_t)(strrchr(text, ':') - text) : strlen(text));

	if (search->kind == NAME_PORT && !split)
		return error_set(error, EINVAL, "\"%s\" is not a port; write NODE:NUMBER", text);
	if (!search->count)
		return error_set(error, ENOENT, "no node is called \"%.*s\"", length, text);
	if (search->count > 1)
		return error_set(error, ENOTUNIQ,
				 "%" PRIu32 " nodes are called \"%.*s\"; choose one: %s%s",
				 search->count, length, text, search->shown.text,
				 search->count > NAME_CANDIDATES_SHOWN ? ", ..." : "");
	/* Only a switch offers port 0. */
	if (split && (search->port > found->port_count || (!search->port && found->port)))
		return error_set(error, ENOENT, "\"%.*s\" has no port %" PRIu32 "; its last is %u",
				 length, text, search->port, found->port_count);
	return 0;
}

int name_search_finish_on_fabric(const struct name_search *search, struct error *error)
{
	int err = name_search_finish(search, error);

	if (err == -ENOENT && !search->count)
		error_format(error, "%s: the name is wrong, or the node is cut off", error->text);
	return err;
}
