/* What a program under test prints, for targets that judge it. */
#pragma once

enum printed_form {
	PRINTED_TEXT,
	PRINTED_JSON,	/* any number of objects */
	PRINTED_ANYHOW, /* from a source that is trusted to have escaped it */
};

/* Takes over stdout, and silences the log. */
void printed_begin(void);

/* Gives stdout back. What was printed must have that form, and nothing that needs escaping. */
void printed_end(enum printed_form form);
