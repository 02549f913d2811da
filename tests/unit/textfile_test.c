#include "gsad/io/textfile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "support/scratch.h"
#include "support/test.h"

#define BYTES(literal) scratch_file(literal, sizeof(literal) - 1)

static struct error error;

/* The lines joined by |, or the error without the file's name. */
static const char *lines_of(const char *path)
{
	static char joined[4 * TEXTFILE_MAX_LINE];
	struct textfile *file;
	size_t used = 0;
	char *line;
	int status;

	assert_int_equal(textfile_open(&file, path, MEBIBYTE, &error), 0);
	*joined = '\0';
	while ((status = textfile_read(file, &line, &error)) > 0) {
		if (used + strlen(line) + sizeof("|") <= sizeof(joined))
			used += sprintf(joined + used, "%s|", line);
	}
	textfile_close(file);
	return status ? error.text + strlen(path) : joined;
}

static const char *repeated(const char *unit, size_t unit_size, size_t count)
{
	char *data = malloc(unit_size * count);
	const char *path;

	assert_non_null(data);
	for (size_t i = 0; i < count; i++)
		memcpy(data + i * unit_size, unit, unit_size);
	path = scratch_file(data, unit_size * count);
	free(data);
	return path;
}

TEST(every_line_ending_ends_one_line)
{
	assert_string_equal(lines_of(BYTES("a\nb\r\nc\rd\r\r\n\r\n\ne")), "a|b|c|d|||e|");
	assert_string_equal(lines_of(BYTES("")), "");
}

TEST(a_line_ending_may_straddle_two_reads)
{
	/* Three is prime to any power of two, so some read ends between CR and LF. */
	assert_int_equal(strlen(lines_of(repeated("x\r\n", 3, 60000))), 2 * 60000);
}

TEST(lines_come_as_they_are_but_for_the_byte_order_mark)
{
	assert_string_equal(lines_of(BYTES("\ufeff a\u00a0\t\n\u201cb\xe9\033[0m")),
			    " a\u00a0\t|\u201cb\xe9\033[0m|");
}

TEST(utf16_becomes_utf8)
{
	assert_string_equal(lines_of(BYTES("\xff\xfex\0\r\0\n\0\xe9\0")), "x|\u00e9|");
	assert_string_equal(lines_of(BYTES("\xfe\xff\0x\0\n\xd8\x3d\xde\x00")), "x|\U0001f600|");
	assert_non_null(strstr(lines_of(BYTES("x\0\n\0")), "UTF-16 without a byte-order mark"));
	assert_string_equal(lines_of(BYTES("\xff\xfex\0\n\0\x00\xdey\0")),
			    ":2: the file starts as UTF-16, but this line is not");
	assert_string_equal(lines_of(BYTES("\xff\xfex\0\n\0y")),
			    ":2: the file starts as UTF-16, but ends within a character");
}

TEST(a_surrogate_pair_may_straddle_two_reads)
{
	/* Only the first mark is taken for one. */
	const char *text = lines_of(repeated("\xff\xfe\x3d\xd8\x00\xde", 6, 9000));

	for (int i = 0; i < 9000; i++, text += 7)
		assert_memory_equal(text, "\U0001f600", 4);
}

TEST(gzip_is_unpacked_and_checked)
{
	const char *path = BYTES("");
	gzFile packer = gzopen(path, "w");
	char packed[128];
	FILE *file;
	size_t size;

	gzputs(packer, "one\r\ntwo\n");
	gzclose(packer);
	assert_string_equal(lines_of(path), "one|two|");

	file = fopen(path, "r");
	assert_non_null(file);
	size = fread(packed, 1, sizeof(packed), file);
	fclose(file);
	assert_string_equal(lines_of(scratch_file(packed, size - 6)),
			    ":3: the gzipped file is truncated");
	packed[size - 6] ^= 1;
	assert_string_equal(lines_of(scratch_file(packed, size)),
			    ":1: the gzipped file is damaged");
}

TEST(limits_are_named)
{
	assert_int_equal(strlen(lines_of(repeated("x", 1, TEXTFILE_MAX_LINE))),
			 TEXTFILE_MAX_LINE + 1);
	assert_string_equal(lines_of(repeated("x", 1, TEXTFILE_MAX_LINE + 1)),
			    ":1: the line is over the length limit of 65536 bytes");
	assert_int_equal(*lines_of(repeated("\n", 1, MEBIBYTE)), '|');
	assert_non_null(strstr(lines_of(repeated("\n", 1, MEBIBYTE + 1)), "size limit of 1 MiB"));
}

TEST(what_is_not_text_is_refused)
{
	struct textfile *file;

	assert_non_null(
		strstr(lines_of(BYTES("one\ntw\0o\n")), ":2: a NUL byte: this is not text"));
	assert_string_equal(lines_of("/"), ":1: Is a directory");
	assert_int_equal(textfile_open(&file, "/no/such\033", MEBIBYTE, &error), -ENOENT);
	assert_string_equal(error.text, "/no/such\\x1b: No such file or directory");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_line_ending_ends_one_line),
		cmocka_unit_test(a_line_ending_may_straddle_two_reads),
		cmocka_unit_test(lines_come_as_they_are_but_for_the_byte_order_mark),
		cmocka_unit_test(utf16_becomes_utf8),
		cmocka_unit_test(a_surrogate_pair_may_straddle_two_reads),
		cmocka_unit_test(gzip_is_unpacked_and_checked),
		cmocka_unit_test(limits_are_named),
		cmocka_unit_test(what_is_not_text_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
