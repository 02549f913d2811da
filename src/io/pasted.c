#include "gsad/io/pasted.h"

#include <stdbool.h>
#include <string.h>

#include "gsad/util/macros.h"

#define ESCAPE '\033'
#define BELL '\a'
#define DOS_END_OF_FILE "\032"
#define BLANKS " \t\f"

/* Colours and cursor movements (ESC [), and window titles (ESC ]). */
static const char *skip_escape_sequence(const char *text)
{
	if (*++text == '[') {
		do
			text++;
		while (*text >= ' ' && *text < '@');
	} else if (*text == ']') {
		while (*text && *text != BELL && *text != ESCAPE)
			text++;
	}
	return text + (*text && *text != ESCAPE);
}

/* Copies one character of @in to *@out in its plain form, and returns what follows it. */
static const char *copy_plainly(const char *in, char **out)
{
	static const struct {
		const char *fancy;
		const char *plain;
	} forms[] = {
		{ "\ufeff", "" },  { "\u200b", "" },   { DOS_END_OF_FILE, "" }, { "\u00a0", " " },
		{ "\u202f", " " }, { "\u201c", "\"" }, { "\u201d", "\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (*in == forms[i].fancy[0] &&
		    !strncmp(in, forms[i].fancy, strlen(forms[i].fancy))) {
			*out = mempcpy(*out, forms[i].plain, strlen(forms[i].plain));
			return in + strlen(forms[i].fancy);
		}
	}
	*(*out)++ = *in;
	return in + 1;
}

static char *copy_line(char *line)
{
	const char *closing = line; /* of the quoted text that was opened last */
	bool comment = false;
	char *out = line;

	for (const char *in = line; *in;) {
		if (*in == ESCAPE) {
			in = skip_escape_sequence(in);
		} else if (in < closing) {
			*out++ = *in++;
		} else {
			/* ibnetdiscover's comments quote descriptions that may have quotes too. */
			const char *quote = *in != '"' ? NULL
					    : comment  ? strrchr(in + 1, '"')
						       : strchr(in + 1, '"');

			closing = quote ? quote + 1 : closing;
			comment |= *in == '#';
			in = copy_plainly(in, &out);
		}
	}
	return out;
}

char *pasted_tidy(char *line)
{
	char *end = line;

	while ((*end >= ' ' && *end <= '~') || *end == '\t')
		end++;
	if (*end)
		end = copy_line(line);
	while (end > line && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	return line + strspn(line, BLANKS);
}
