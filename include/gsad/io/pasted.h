/* Text that has been through a terminal's log, a web page or a word processor. */
#pragma once

/*
 * Drops escape sequences, invisible marks and the blanks at either end of @line, and makes
 * typographic spaces and quotes plain. Text between plain quotes keeps those. Works in place, and
 * returns the line's new start.
 */
char *pasted_tidy(char *line);
