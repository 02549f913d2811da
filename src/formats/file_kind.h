/* Files that administrators have and may give by mistake, so that a refusal can name them. */
#pragma once

struct file_kind {
	const char *pattern; /* for fnmatch(), of a line that only this kind has */
	const char *name;
	const char *instead; /* what to give for a fabric; NULL if it is one */
};

/* NULL if @line tells nothing. */
const struct file_kind *file_kind_of(const char *line);
