#include "gsad/fabric/host_set.h"

#include <stdlib.h>
#include <strings.h>

#include "gsad/fabric/tiers.h"
#include "gsad/node/name.h"
#include "gsad/util/array.h"
#include "gsad/util/escape.h"
#include "gsad/util/hostlist.h"

#define MISSING_SHOWN 200 /* bytes */

static int add_name(void *context, const char *name)
{
	struct host_set *set = context;
	char **slot = array_append(set->names, set->count);

	return slot && (*slot = strdup(name)) ? 0 : -ENOMEM;
}

static int compare_names(const void *a, const void *b)
{
	return strcasecmp(*(char *const *)a, *(char *const *)b);
}

int host_set_parse(struct host_set *set, const char *list, struct error *error)
{
	size_t kept = 1;
	int err;

	*set = (struct host_set){ 0 };
	err = hostlist_expand(list, add_name, set, error);
	if (err)
		return err == -ENOMEM ? error_no_memory(error) : err;
	qsort(set->names, set->count, sizeof(*set->names), compare_names);
	for (size_t i = 1; i < set->count; i++) {
		if (compare_names(&set->names[kept - 1], &set->names[i]))
			set->names[kept++] = set->names[i];
		else
			free(set->names[i]);
	}
	set->count = kept;
	return 0;
}

void host_set_free(struct host_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->names[i]);
	free(set->names);
	*set = (struct host_set){ 0 };
}

static char **find_name(const struct host_set *set, const char *name)
{
	return bsearch(&name, set->names, set->count, sizeof(*set->names), compare_names);
}

static char **find_description(const struct host_set *set, const char *description)
{
	char name[NODE_DESCRIPTION_SIZE + 1];
	char **found = find_name(set, node_short_name(description, name));

	name[strcspn(name, ".")] = '\0';
	return found ?: find_name(set, name);
}

static char **find_node(const struct host_set *set, const struct fabric_node *node)
{
	if (!fabric_is_host(node))
		return NULL;
	return find_description(set, fabric_node_name(node))
		       ?: find_description(set, node->description);
}

bool host_set_has(const struct host_set *set, const struct fabric_node *node)
{
	return find_node(set, node);
}

static void strike_off(const struct host_set *set, const struct fabric *fabric,
		       const char **missing)
{
	fabric_for_each_node(node, fabric) {
		char **found = find_node(set, node);

		if (found)
			missing[found - set->names] = NULL;
	}
}

static int refuse(const char **missing, size_t count, struct error *error)
{
	char list[MISSING_SHOWN + 1] = "", escaped[ESCAPED_SIZE(MISSING_SHOWN)];
	FILE *out = fmemopen(list, MISSING_SHOWN, "w");

	if (!out)
		return error_no_memory(error);
	hostlist_print(out, missing, count);
	fclose(out);
	return error_set(error, ENOENT,
			 "the fabric has no adapter of %s: the name is wrong, or its link is down",
			 escape_text(escaped, sizeof(escaped), list, sizeof(list)));
}

int host_set_require(const struct host_set *set, const struct fabric *fabric,
		     const struct fabric *baseline, struct error *error)
{
	const char **missing = calloc(set->count, sizeof(*missing));
	size_t count = 0;
	int err;

	if (!missing)
		return error_no_memory(error);
	memcpy(missing, set->names, set->count * sizeof(*missing));
	strike_off(set, fabric, missing);
	if (baseline)
		strike_off(set, baseline, missing);
	for (size_t i = 0; i < set->count; i++)
		if (missing[i])
			missing[count++] = missing[i];
	err = count ? refuse(missing, count, error) : 0;
	free(missing);
	return err;
}
