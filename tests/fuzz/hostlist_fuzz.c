/* Host lists: the names of one, printed as a list, expand to the same names. */
#include "fuzz/message.h"
#include "gsad/util/hostlist.h"

/* Longer expansions are cut short, for speed. */
#define KEPT 200

struct names {
	char text[KEPT][HOSTLIST_MAX_NAME + 1];
	const char *pointers[KEPT];
	size_t count;
};

static int keep(void *context, const char *name)
{
	struct names *names = context;

	require(*name && strlen(name) <= HOSTLIST_MAX_NAME && !strpbrk(name, "[], "));
	if (names->count == KEPT)
		return 1;
	names->pointers[names->count] = memcpy(names->text[names->count], name, strlen(name) + 1);
	names->count++;
	return 0;
}

static void require_within(const struct names *some, const struct names *all)
{
	for (size_t i = 0; i < some->count; i++) {
		size_t j = 0;

		while (j < all->count && strcmp(some->text[i], all->text[j]) != 0)
			j++;
		require(j < all->count);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char list[KEPT * (HOSTLIST_MAX_NAME + 1) + 1];
	static struct names names, again;
	struct error error;
	FILE *out;

	names.count = again.count = 0;
	snprintf(list, sizeof(list), "%.*s", (int)size, size ? (const char *)data : "");
	if (hostlist_expand(list, keep, &names, &error) < 0) {
		require(!names.count);
		require_clean(error.text);
		return 0;
	}
	out = fmemopen(list, sizeof(list), "w");
	require(out);
	hostlist_print(out, names.pointers, names.count);
	fclose(out);
	require(!hostlist_expand(list, keep, &again, &error));
	require_within(&names, &again);
	require_within(&again, &names);
	return 0;
}
