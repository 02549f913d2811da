/* Lines that are no part of a topology. Most are harmless, but some were meant to be one. */
#include "scan.h"
#include "topology_line.h"

const char *stray_listing(char *text)
{
	enum node_type type;

	if (!take_word(&text, "sw") && !take_node_word(&text, &type))
		return NULL;
	return take_char(&text, ':') ? "iblinkinfo, ibnodes or `ibnetdiscover -l`" : NULL;
}

/* A word, a number and a quote, as in a node with a mistyped type or behind a time stamp. */
static bool resembles_node(char *text)
{
	for (char *at = text; *at; at++) {
		enum node_type type;
		uint64_t ports;
		char *rest = at;

		if (!is_letter(*at) || (at > text && is_letter(at[-1])))
			continue;
		if (!take_node_word(&rest, &type) && at > text)
			continue;
		while (is_letter(*rest))
			rest++;
		if (take_number(&rest, 10, &ports) && take_char(&rest, '"'))
			return true;
	}
	return false;
}

/* A far end, or the tail of a link that a terminal wrapped. */
static bool resembles_link(char *text)
{
	char *last = text + strlen(text);
	struct link_rate rate;

	for (char *quote = strchr(text, '"'); quote; quote = strchr(quote + 1, '"')) {
		char *rest = quote + 1;

		if (take_char(&rest, '[') && is_digit(*rest))
			return true;
	}
	while (last > text && !strchr(BLANKS, last[-1]))
		last--;
	return looks_like_rate(last) && !link_rate_parse(last, &rate);
}

int stray_parse(char *text, struct line *line, struct error *error)
{
	char *at = text;
	uint64_t number;

	if (resembles_node(text) || resembles_link(text))
		return error_set(
			error, EINVAL,
			"this looks like part of a node or a link, but cannot be read as one");
	if (take_char(&at, '[') && take_number(&at, 10, &number) && (!*at || *at == ']')) {
		line->kind = LINE_DOUBTFUL;
		line->doubt = "this begins like a link but names no node, and is ignored";
	}
	return 0;
}
