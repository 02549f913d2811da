#include <errno.h>
#include <string.h>

#include "gsad/util/escape.h"
#include "gsad/util/macros.h"
#include "gsad/util/map.h"
#include "gsad/util/parse.h"
#include "gsad/util/random.h"
#include "gsad/util/time.h"
#include "support/test.h"

TEST(map_agrees_with_an_array)
{
	static char values[500];
	bool present[ARRAY_SIZE(values)] = { 0 };
	struct random random = { 1 };
	struct map map = { 0 };
	size_t count = 0;

	for (int round = 0; round < 50000; round++) {
		uint64_t key = random_below(&random, ARRAY_SIZE(values));

		assert_ptr_equal(map_get(&map, key), present[key] ? &values[key] : NULL);
		count -= present[key];
		present[key] = random_below(&random, 2);
		count += present[key];
		if (present[key])
			assert_int_equal(map_put(&map, key, &values[key]), 0);
		else
			map_remove(&map, key);
		assert_int_equal(map.count, count);
	}
	map_clear(&map);
}

TEST(numbers_are_decimal_or_hex)
{
	static const char *const junk[] = {
		"", "0x", "-1", "+1", " 1", "1 ", "1k", "1.5", "0x0x1"
	};
	uint64_t value;

	assert_int_equal(parse_number("010", 99, &value), 0);
	assert_int_equal(value, 10);
	assert_int_equal(parse_number("0XfF", 255, &value), 0);
	assert_int_equal(value, 255);
	assert_int_equal(parse_number("256", 255, &value), -ERANGE);
	assert_int_equal(parse_number("18446744073709551616", UINT64_MAX, &value), -ERANGE);
	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		assert_int_equal(parse_number(junk[i], UINT64_MAX, &value), -EINVAL);
}

TEST(durations_need_a_unit)
{
	static const char *const junk[] = { "", "5", "ms", "-1s", "1e3s", "infs", "0x1s", "0y" };
	uint64_t value;

	assert_int_equal(parse_duration("1.5s", &value), 0);
	assert_int_equal(value, 1500 * MILLISECOND);
	assert_int_equal(parse_duration("50 MS", &value), 0);
	assert_int_equal(value, 50 * MILLISECOND);
	assert_int_equal(parse_duration("0", &value), 0);
	assert_int_equal(value, 0);
	assert_int_equal(parse_duration("9000h", &value), -ERANGE);
	for (size_t i = 0; i < ARRAY_SIZE(junk); i++)
		assert_int_equal(parse_duration(junk[i], &value), -EINVAL);
}

TEST(percentages_end_at_100)
{
	double fraction;

	assert_int_equal(parse_percentage("12.5%", &fraction), 0);
	assert_true(fraction == 0.125);
	assert_int_equal(parse_percentage("100.1%", &fraction), -ERANGE);
	assert_int_equal(parse_percentage("nan", &fraction), -EINVAL);
	assert_int_equal(parse_percentage("5%%", &fraction), -EINVAL);
}

TEST(escaping_keeps_text_and_defuses_the_rest)
{
	static const char *const cases[][2] = {
		{ "n\xc5\x93ud \"1\"", "n\xc5\x93ud \"1\"" },
		{ "a\x1b[2J\n", "a\\x1b[2J\\x0a" },
		{ "\xc2\x9b", "\\xc2\\x9b" },	       /* a one-character CSI */
		{ "\xc0\xaf", "\\xc0\\xaf" },	       /* overlong */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "cut \xe2\x82", "cut \\xe2\\x82" },
	};
	char out[64];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(escape_text(out, sizeof(out), cases[i][0], 64), cases[i][1]);
	assert_string_equal(escape_text(out, sizeof(out), "unterminated", 2), "un");
	assert_string_equal(escape_text(out, 6, "ab\n", 3), "ab");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(numbers_are_decimal_or_hex),
		cmocka_unit_test(durations_need_a_unit),
		cmocka_unit_test(percentages_end_at_100),
		cmocka_unit_test(escaping_keeps_text_and_defuses_the_rest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
