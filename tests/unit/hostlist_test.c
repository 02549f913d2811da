#include <stdlib.h>
#include <string.h>

#include "gsad/util/hostlist.h"
#include "support/test.h"

static int append(void *context, const char *name)
{
	fprintf(context, "%s ", name);
	return 0;
}

/* A refused list leaves its message in place of the names. */
static void expect_expansion(const char *list, int status, const char *expected)
{
	char names[256] = "";
	FILE *out = fmemopen(names, sizeof(names), "w");
	struct error error;

	assert_int_equal(hostlist_expand(list, append, out, &error), status);
	fclose(out);
	assert_string_equal(names, status ? "" : expected);
	if (status && !strstr(error.text, expected))
		fail_msg("%s: %s", list, error.text);
}

TEST(lists_expand_as_in_slurm)
{
	expect_expansion("login", 0, "login ");
	expect_expansion("gpu[08-11]", 0, "gpu08 gpu09 gpu10 gpu11 ");
	expect_expansion("h[9-10,003,7]-ib,a", 0, "h9-ib h10-ib h003-ib h7-ib a ");
	expect_expansion("r[1-2]n[0-1]", 0, "r1n0 r1n1 r2n0 r2n1 ");
	expect_expansion(" a,,b\r\nc[1]\n", 0, "a b c1 ");
	expect_expansion("[1-2]", 0, "1 2 ");
}

TEST(a_bad_list_gives_no_name)
{
	static const char *const bad[] = { "a,h[",
					   "a,h[]",
					   "a,h[1",
					   "a,h[1-]",
					   "a,h[2-1]",
					   "a,h[1,]",
					   "a,h[x]",
					   "a,h[[1]]",
					   "a,h[-1]",
					   "a,h[1-2-3]",
					   "a,h[1234567890123456789]" };
	char name[HOSTLIST_MAX_NAME + 8] = "";

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		expect_expansion(bad[i], -EINVAL, "at \"h[");
	expect_expansion("h1]", -EINVAL, "not opened");
	expect_expansion(" ,", -EINVAL, "empty");
	expect_expansion("h[0-65536]", -E2BIG, "over 65536");
	expect_expansion("a,h[1-65536]", -E2BIG, "over 65536");
	expect_expansion("[0-999999999999][0-999999999999]", -E2BIG, "over 65536");
	memset(name, 'x', HOSTLIST_MAX_NAME - 1);
	memcpy(name + HOSTLIST_MAX_NAME - 1, "[9-10]", sizeof("[9-10]"));
	expect_expansion(name, -EINVAL, "too long");
}

TEST(names_join_into_ranges)
{
	const char *names[] = { "h10", "h9",  "gpu02", "h1",	"h",	"gpu01",
				"h9",  "h11", "gpu3",  "login", "leaf7" };
	char list[256];
	FILE *out = fmemopen(list, sizeof(list), "w");

	hostlist_print(out, names, ARRAY_SIZE(names));
	fclose(out);
	assert_string_equal(list, "gpu[3,01-02],h,h[1,9-11],leaf7,login");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_expand_as_in_slurm),
		cmocka_unit_test(a_bad_list_gives_no_name),
		cmocka_unit_test(names_join_into_ranges),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
