#include "gsad/io/layout_json.h"

#include <errno.h>
#include <stdlib.h>

#include "gsad/util/random.h"
#include "gsad/wire/sa.h"
#include "support/test.h"

static void expect_json(const struct layout *layout, const char *name, const uint8_t *data,
			unsigned int style, const char *expected)
{
	json_t *object = layout_json(layout, data, style);
	char *text = json_dumps(json_object_get(object, name), JSON_ENCODE_ANY | JSON_COMPACT);

	assert_non_null(text);
	assert_string_equal(text, expected);
	free(text);
	json_decref(object);
}

static int parse(const struct layout *layout, const char *name, const char *text, uint8_t *data)
{
	return field_parse(layout_find(layout, name), text, data);
}

TEST(codes_come_as_words_unless_numbers_are_asked_for)
{
	uint8_t info[SMP_DATA_SIZE] = { 0 };

	port_info_set_state(info, PORT_ACTIVE);
	port_info_set_physical_state(info, 13);
	port_info_set_mtu_cap(info, MTU_4096);
	port_info_set_width_supported(info, WIDTH_1X | WIDTH_2X | WIDTH_4X);
	expect_json(&port_info_layout, "state", info, LAYOUT_PLAIN, "\"Active\"");
	expect_json(&port_info_layout, "state", info, LAYOUT_NUMERIC, "4");
	expect_json(&port_info_layout, "physical_state", info, LAYOUT_PLAIN, "\"unknown (13)\"");
	expect_json(&port_info_layout, "mtu_cap", info, LAYOUT_PLAIN, "4096");
	expect_json(&port_info_layout, "neighbor_mtu", info, LAYOUT_PLAIN, "null");
	expect_json(&port_info_layout, "width_supported", info, LAYOUT_PLAIN,
		    "[\"1x\",\"2x\",\"4x\"]");
}

TEST(keys_are_shown_only_on_request)
{
	uint8_t data[MAD_SIZE];

	memset(data, 0x11, sizeof(data));
	expect_json(&path_record_layout, "pkey", data, LAYOUT_PLAIN, "null");
	expect_json(&pkey_record_layout, "pkeys", data, LAYOUT_PLAIN, "null");
	expect_json(&path_record_layout, "pkey", data, LAYOUT_DATA_KEYS, "\"0x1111\"");
	expect_json(&member_record_layout, "qkey", data, LAYOUT_DATA_KEYS, "\"0x11111111\"");
	expect_json(&port_info_layout, "m_key", data, LAYOUT_DATA_KEYS, "null");
	expect_json(&sm_record_layout, "key", data, LAYOUT_DATA_KEYS, "null");
	expect_json(&service_record_layout, "key", data, LAYOUT_DATA_KEYS, "null");
	expect_json(&port_info_layout, "m_key", data, LAYOUT_KEYS, "\"0x1111111111111111\"");
}

TEST(words_come_before_codes)
{
	uint8_t path[PATH_RECORD_SIZE] = { 0 };

	assert_int_equal(parse(&path_record_layout, "rate", "10", path), 0);
	assert_int_equal(rate_code_mbps(path_record_rate(path)), 10000);
	assert_int_equal(parse(&path_record_layout, "rate", "0xa", path), 0);
	assert_int_equal(path_record_rate(path), 10);
	assert_int_equal(parse(&path_record_layout, "mtu", "2048", path), 0);
	assert_int_equal(path_record_mtu(path), MTU_2048);
}

TEST(bad_values_are_refused)
{
	uint8_t data[MAD_SIZE] = { 0 };

	assert_int_equal(parse(&path_record_layout, "sl", "16", data), -ERANGE);
	assert_int_equal(parse(&path_record_layout, "mtu", "1500", data), -ERANGE);
	assert_int_equal(parse(&path_record_layout, "dlid", "", data), -EINVAL);
	assert_int_equal(parse(&path_record_layout, "dgid", "12", data), -EINVAL);
	assert_int_equal(parse(&node_record_layout, "node_type", "sw", data), -EINVAL);
	assert_int_equal(parse(&port_info_layout, "width_enabled", "1x,4", data), -EINVAL);
	assert_int_equal(parse(&sl2vl_record_layout, "vls", "abc", data), -EINVAL);
	assert_int_equal(parse(&sl2vl_record_layout, "vls", "000102030405060708", data), -ERANGE);
}

/* Whatever is printed can be typed again. */
static void expect_round_trip(const struct field *field, const uint8_t *data)
{
	json_t *value = field_json(field, data, LAYOUT_KEYS), *again;
	uint8_t copy[MAD_SIZE] = { 0 };
	char text[2 * MAD_SIZE] = "";

	assert_non_null(value);
	if (json_is_integer(value))
		snprintf(text, sizeof(text), "%lld", json_integer_value(value));
	else if (json_is_string(value))
		snprintf(text, sizeof(text), "%s", json_string_value(value));
	for (size_t i = 0; i < json_array_size(value); i++)
		snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s%s", i ? " " : "",
			 json_string_value(json_array_get(value, i)));
	if (*text && !strstr(text, "unknown")) {
		assert_int_equal(field_parse(field, text, copy), 0);
		again = field_json(field, copy, LAYOUT_KEYS);
		assert_true(json_equal(value, again));
		json_decref(again);
	}
	json_decref(value);
}

TEST(every_record_field_reads_back)
{
	struct random random = { 1 };
	uint8_t data[MAD_SIZE];

	for (int round = 0; round < 100; round++) {
		for (size_t i = 0; i < sizeof(data); i++)
			data[i] = (uint8_t)random_next(&random);
		for (const struct sa_record_type *type = sa_record_types; type->name; type++)
			for (size_t i = 0; i < type->layout->count; i++)
				expect_round_trip(&type->layout->fields[i], data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(codes_come_as_words_unless_numbers_are_asked_for),
		cmocka_unit_test(keys_are_shown_only_on_request),
		cmocka_unit_test(words_come_before_codes),
		cmocka_unit_test(bad_values_are_refused),
		cmocka_unit_test(every_record_field_reads_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
