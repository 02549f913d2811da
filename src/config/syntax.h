/* Turns a file's lines into headings and settings, through inih. */
#pragma once

#include "gsad/io/textfile.h"

/* Embedded in the reader. The calls may change their text, and fill in the error if they fail. */
struct ini_listener {
	int (*heading)(struct ini_listener *listener, char *name);
	int (*setting)(struct ini_listener *listener, const char *key, char *value);
	void (*prompt_skipped)(struct ini_listener *listener);
};

/* Stops at the first error, and puts "file:line: " before it. */
int ini_read(struct textfile *file, struct ini_listener *listener, struct error *error);

/* Without the blanks around @text, and then without its quotes. */
char *ini_unquote(char *text);
