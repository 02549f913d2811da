#include "live.h"

#include <limits.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "gsad/io/stop.h"

#define CLEAR_SCREEN "\033[H\033[2J"
#define CUT_LONG_LINES "\033[?7l"
#define WRAP_LONG_LINES "\033[?7h"

const struct cli_option live_interval = {
	"interval",	   .kind = CLI_DURATION,
	.value = "TIME",   .min = 10 * MILLISECOND,
	.initial = SECOND, .help = "the time between two looks (default: 1s)",
};

const struct cli_option live_count = {
	"count",  .kind = CLI_NUMBER, .value = "NUMBER",
	.min = 1, .max = UINT32_MAX,  .help = "stop after so many",
};

/* With a blank line and the headings, and a last line if rows are left out. */
static int section_height(const json_t *look, const struct live_section *section, int most_rows)
{
	int count = (int)json_array_size(json_object_get(look, section->name));

	return count ? 2 + MIN(count, most_rows + 1) : 0;
}

static void print_section(const json_t *look, const struct live_section *section, int most_rows)
{
	json_t *rows = json_copy(json_object_get(look, section->name));
	int count = (int)json_array_size(rows);

	while (json_array_size(rows) > (size_t)most_rows)
		json_array_remove(rows, json_array_size(rows) - 1);
	if (count) {
		putchar('\n');
		output_table(rows, section->columns);
	}
	if (count > most_rows)
		printf("and %d more\n", count - most_rows);
	json_decref(rows);
}

/* Long tables give way first, so that none pushes another off the screen. */
void live_print_sections(const json_t *look, const struct live_section *sections, size_t count,
			 int most_rows, int lines)
{
	for (; most_rows > 1; most_rows--) {
		int height = 0;

		for (size_t i = 0; i < count; i++)
			height += section_height(look, &sections[i], most_rows);
		if (height <= lines)
			break;
	}
	for (size_t i = 0; i < count; i++) {
		lines -= section_height(look, &sections[i], most_rows);
		if (lines >= 0)
			print_section(look, &sections[i], most_rows);
	}
}

bool live_show(json_t *look, enum output_format format,
	       void (*print)(const json_t *look, int lines))
{
	struct winsize screen = { 0 };

	if (format != OUTPUT_TEXT) {
		output_line(format, json_incref(look));
	} else if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) && screen.ws_row) {
		fputs(CLEAR_SCREEN CUT_LONG_LINES, stdout);
		print(look, screen.ws_row - 1);
		fputs(WRAP_LONG_LINES, stdout);
	} else {
		print(look, INT_MAX);
		putchar('\n');
	}
	json_decref(look);
	return !output_flush();
}

bool live_wait(const struct cli_line *line, uint64_t shown)
{
	uint64_t count = cli_number(line, &live_count);

	return (!count || shown < count) &&
	       wait_unless_stopped(NULL, 0, cli_number(line, &live_interval));
}
