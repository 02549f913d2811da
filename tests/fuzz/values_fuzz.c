/* Values as people type them. What is read, once it is printed, reads as the same again. */
#include "fuzz/text.h"
#include "gsad/formats/load.h"
#include "gsad/io/layout_json.h"
#include "gsad/io/moment.h"
#include "gsad/io/pasted.h"
#include "gsad/util/escape.h"
#include "gsad/util/parse.h"
#include "gsad/wire/dr_path.h"
#include "gsad/wire/mellanox.h"
#include "gsad/wire/sa.h"

#define NOW (1900000000 * SECOND)
#define MAX_TEXT 256

static void read_numbers(const char *text)
{
	char name[DURATION_NAME_SIZE];
	struct firmware_version version;
	enum counter counter;
	uint64_t value, again;
	double share;
	bool truth;

	require(parse_number(text, UINT16_MAX, &value) || value <= UINT16_MAX);
	require(parse_percentage(text, &share) || (share >= 0 && share <= 1));
	require(firmware_version_parse(text, &version) || version.major <= UINT8_MAX);
	parse_guid(text, &value);
	parse_bool(text, &truth);
	counter_find(text, &counter);
	if (!parse_duration(text, &value))
		require(!parse_duration(duration_name(value, name), &again) && again == value);
}

static void read_moment(const char *text)
{
	uint64_t moment, again;
	json_t *printed;

	if (moment_parse(text, NOW, &moment))
		return;
	printed = json_time(moment);
	require(!moment_parse(json_string_value(printed), NOW, &again));
	require(again == moment - moment % MICROSECOND);
	json_decref(printed);
}

static void read_rate(const char *text)
{
	char name[LINK_RATE_NAME_SIZE];
	struct link_rate rate, again;

	if (link_rate_parse(text, &rate))
		return;
	require(!link_rate_parse(link_rate_name(rate, name), &again));
	require(again.width == rate.width && again.speed == rate.speed);
}

static void read_route(const char *text)
{
	struct dr_path path, again;
	char name[DR_PATH_TEXT_SIZE];

	if (dr_path_parse(text, &path))
		return;
	require(!dr_path_parse(dr_path_text(&path, name), &again));
	require(again.hops == path.hops && !memcmp(again.ports, path.ports, path.hops));
}

static void read_name(const char *text)
{
	static struct fabric fabric;
	struct fabric_node *node;
	struct fabric_port *port;
	struct error error;

	if (!fabric.nodes)
		require(!fabric_load(&fabric, "rail:4,2", NULL, &error));
	if (!fabric_find(&fabric, text, &node, &port, &error))
		require(!port || fabric_node_of(&fabric, port) == node);
}

/* "NAME=VALUE" in each record that has such a field, which alone changes. */
static void read_field(char *text)
{
	const char *name = strsep(&text, "=");

	for (const struct sa_record_type *type = sa_record_types; text && type->name; type++) {
		const struct field *field = layout_find(type->layout, name);
		uint8_t record[MAD_SIZE] = { 0 };

		if (!field || field_parse(field, text, record))
			continue;
		for (unsigned int bit = 0; bit < 8 * MAD_SIZE; bit++)
			require(!bits_get(record, bit, 1) || bit - field->offset < field->width);
		json_decref(field_json(field, record, LAYOUT_KEYS));
	}
}

static void escape(const char *text)
{
	char once[ESCAPED_SIZE(MAX_TEXT)], twice[sizeof(once)];

	escape_text(once, sizeof(once), text, MAX_TEXT);
	require(!strcmp(escape_text(twice, sizeof(twice), once, sizeof(once)), once));
	require(!strcmp(unescape_text(escape_exactly(once, sizeof(once), text, MAX_TEXT, "\"")),
			text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = text_of(data, MIN(size, MAX_TEXT));

	read_numbers(text);
	read_moment(text);
	read_rate(text);
	read_route(text);
	read_name(text);
	escape(text);
	read_field(pasted_tidy(text));
	free(text);
	return 0;
}
