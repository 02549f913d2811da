#include "sa_fields.h"

#define FIELD_NAME_SIZE 64

static int refuse_field(struct query *query, const struct sa_record_type *type, const char *name)
{
	const struct layout *layout = type->layout;

	error_format(&query->error, "%s has no field \"%s\" to match on; it has", type->name, name);
	for (const struct field *field = layout->fields; field < layout->fields + layout->count;
	     field++)
		if (field->format != FIELD_RESERVED && sa_component(layout, field))
			error_format(&query->error, "%s %s", query->error.text, field->name);
	return -EINVAL;
}

/* A value without its selector would mean "greater than" to some SAs. */
static void select_exactly(const struct layout *layout, const struct field *field,
			   struct sa_query *question)
{
	char name[FIELD_NAME_SIZE];
	const struct field *selector;

	snprintf(name, sizeof(name), "%s_selector", field->name);
	selector = layout_find(layout, name);
	if (!selector || question->mask & sa_component(layout, selector))
		return;
	field_set(selector, question->record, UMAD_SA_SELECTOR_EXACTLY);
	question->mask |= sa_component(layout, selector);
}

static int add_component(struct query *query, const struct sa_record_type *type, const char *word,
			 struct sa_query *question)
{
	const char *equals = strchr(word, '=');
	const struct field *field;
	char name[FIELD_NAME_SIZE];
	int err;

	if (!equals)
		return query_fail(query, EINVAL, "\"%s\" is not FIELD=VALUE", word);
	snprintf(name, sizeof(name), "%.*s", (int)(equals - word), word);
	field = layout_find(type->layout, name);
	if (!field || !sa_component(type->layout, field))
		return refuse_field(query, type, name);

	err = field_parse(field, equals + 1, question->record);
	if (err == -ERANGE)
		return query_fail(query, EINVAL, "the value does not fit the %u bits of %s",
				  field->width, field->name);
	/* The value is not repeated, since a mistyped key is still mostly the key. */
	if (err)
		return query_fail(query, EINVAL,
				  "cannot read the value of %s; write it as it is printed",
				  field->name);
	question->mask |= sa_component(type->layout, field);
	select_exactly(type->layout, field, question);
	return 0;
}

int sa_fields_parse(struct query *query, const struct sa_record_type *type, char *const *words,
		    struct sa_query *question)
{
	int err = 0;

	while (!err && *words)
		err = add_component(query, type, *words++, question);
	return err;
}
