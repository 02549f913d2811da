#include "gsad/util/hostlist.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "gsad/util/escape.h"

#define DIGITS "0123456789"
#define SEPARATORS ", \t\r\n"
#define MAX_DIGITS 18 /* so that any number fits in 64 bits */
#define QUOTED_LENGTH 60

struct range {
	uint64_t first, last;
	int width; /* zeros fill a number up to this */
};

struct expansion {
	int (*take)(void *context, const char *name);
	void *context;
	char name[HOSTLIST_MAX_NAME + 1];
};

static bool read_number(const char **text, uint64_t *number)
{
	size_t digits = strspn(*text, DIGITS);

	*number = strtoull(*text, NULL, 10);
	*text += digits;
	return digits && digits <= MAX_DIGITS;
}

/* Reads "7" or "01-16", and moves on to the comma or bracket that must follow. */
static bool read_range(const char **text, struct range *range)
{
	range->width = (int)strspn(*text, DIGITS);
	if (!read_number(text, &range->first))
		return false;
	range->last = range->first;
	if (**text == '-') {
		++*text;
		if (!read_number(text, &range->last))
			return false;
	}
	return range->first <= range->last && (**text == ',' || **text == ']');
}

static size_t plain_length(const char *text)
{
	return strcspn(text, "[]" SEPARATORS);
}

/* Moves past one item, and counts its names. Returns why it is malformed, or NULL. */
static const char *measure_item(const char **text, uint64_t *names)
{
	size_t longest = 0;

	for (*names = 1;; ++*text) {
		uint64_t choices = 0;
		struct range range;
		int width = 0;

		longest += plain_length(*text);
		*text += plain_length(*text);
		if (**text != '[')
			break;
		while (**text != ']') {
			++*text;
			if (!read_range(text, &range))
				return "brackets must close, and hold rising ranges such as [01-16,20]";
			choices = MIN(choices + range.last - range.first, HOSTLIST_MAX_NAMES) + 1;
			width = MAX(width,
				    snprintf(NULL, 0, "%0*" PRIu64, range.width, range.last));
		}
		*names = MIN(*names * choices, HOSTLIST_MAX_NAMES + 1);
		longest += width;
	}
	if (longest > HOSTLIST_MAX_NAME)
		return "the name is too long";
	return **text == ']' ? "a bracket closes that was not opened" : NULL;
}

static int check_list(const char *text, struct error *error)
{
	char quoted[ESCAPED_SIZE(QUOTED_LENGTH)];
	uint64_t total = 0, names;

	while (*(text += strspn(text, SEPARATORS))) {
		const char *item = text, *flaw = measure_item(&text, &names);

		if (flaw)
			return error_set(error, EINVAL, "cannot read the host list at \"%s\": %s",
					 escape_text(quoted, sizeof(quoted), item, QUOTED_LENGTH),
					 flaw);
		total += names;
		if (total > HOSTLIST_MAX_NAMES)
			return error_set(error, E2BIG, "the host list has over %d names",
					 HOSTLIST_MAX_NAMES);
	}
	return total ? 0 : error_set(error, EINVAL, "the host list is empty");
}

/* Gives each name that the rest of an item makes of the @length bytes so far. */
/* NOLINTNEXTLINE(misc-no-recursion): each level adds to a name of bounded length */
static int expand_item(struct expansion *expansion, const char *text, size_t length)
{
	size_t plain = plain_length(text);
	struct range range;
	const char *rest;
	int err = 0;

	memcpy(expansion->name + length, text, plain);
	length += plain;
	text += plain;
	if (*text != '[') {
		expansion->name[length] = '\0';
		return expansion->take(expansion->context, expansion->name);
	}
	rest = text + strcspn(text, "]") + 1;
	while (!err && ++text < rest && read_range(&text, &range)) {
		for (uint64_t number = range.first; !err && number <= range.last; number++) {
			int digits =
				snprintf(expansion->name + length, sizeof(expansion->name) - length,
					 "%0*" PRIu64, range.width, number);

			err = expand_item(expansion, rest, length + digits);
		}
	}
	return err;
}

int hostlist_expand(const char *list, int (*take)(void *context, const char *name), void *context,
		    struct error *error)
{
	struct expansion expansion = { .take = take, .context = context };
	int err = check_list(list, error);
	uint64_t names;

	while (!err && *(list += strspn(list, SEPARATORS))) {
		err = expand_item(&expansion, list, 0);
		measure_item(&list, &names);
	}
	return err;
}

/* A name, split before the number that ends it. */
struct numbered {
	const char *name;
	int stem, digits;
	uint64_t number;
};

static struct numbered split(const char *name)
{
	int length = (int)strlen(name), stem = length;

	while (stem && length - stem < MAX_DIGITS && isdigit((unsigned char)name[stem - 1]))
		stem--;
	return (struct numbered){ name, stem, length - stem, strtoull(name + stem, NULL, 10) };
}

static int compare_stems(struct numbered a, struct numbered b)
{
	return memcmp(a.name, b.name, MIN(a.stem, b.stem)) ?: a.stem - b.stem;
}

static int compare_names(const void *first, const void *second)
{
	struct numbered a = split(*(const char *const *)first);
	struct numbered b = split(*(const char *const *)second);

	return compare_stems(a, b) ?: a.digits - b.digits ?: strcmp(a.name, b.name);
}

/* Whether a range from @first that has got to @last goes on with @next. */
static bool continues(struct numbered first, struct numbered last, struct numbered next)
{
	return next.number == last.number + 1 &&
	       next.digits == snprintf(NULL, 0, "%0*" PRIu64, first.digits, next.number);
}

/* @names are at least two, sorted and distinct, with one stem and a number each. */
static void print_ranges(FILE *out, const char *const *names, size_t count)
{
	fprintf(out, "%.*s", split(names[0]).stem, names[0]);
	for (size_t i = 0; i < count;) {
		struct numbered first = split(names[i]), last = first;

		fprintf(out, "%c%s", i ? ',' : '[', first.name + first.stem);
		while (++i < count && continues(first, last, split(names[i])))
			last = split(names[i]);
		if (last.name != first.name)
			fprintf(out, "-%s", last.name + last.stem);
	}
	fputc(']', out);
}

static size_t sort_distinct(const char **names, size_t count)
{
	size_t kept = 0;

	if (count)
		qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++)
		if (!kept || strcmp(names[kept - 1], names[i]) != 0)
			names[kept++] = names[i];
	return kept;
}

void hostlist_print(FILE *out, const char **names, size_t count)
{
	count = sort_distinct(names, count);
	for (size_t i = 0, end; i < count; i = end) {
		struct numbered first = split(names[i]);

		end = i + 1;
		while (first.digits && end < count && !compare_stems(first, split(names[end])))
			end++;
		fputs(i ? "," : "", out);
		if (end - i > 1)
			print_ranges(out, names + i, end - i);
		else
			fputs(first.name, out);
	}
}
