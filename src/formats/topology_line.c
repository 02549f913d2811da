#include "topology_line.h"

#include <inttypes.h>

#include "gsad/util/escape.h"
#include "scan.h"

#define GUID_DIGITS 16
#define MAX_LMC 7

#define refuse(...) error_set(error, EINVAL, __VA_ARGS__)

static const struct {
	const char *word;
	enum node_type type;
} node_words[] = {
	{ "switch", NODE_SWITCH }, { "ca", NODE_ADAPTER },    { "hca", NODE_ADAPTER },
	{ "rt", NODE_ROUTER },	   { "router", NODE_ROUTER },
};

static const struct {
	const char *setting;
	const char *option;
	uint8_t min;
	uint8_t max;
} mask_words[MASK_COUNT] = {
	[MASK_WIDTH] = { "width", "w", 1, 0x1f },
	[MASK_SPEED] = { "speed", "s", 0, 0x07 },
	[MASK_EXTENDED] = { "extspeed", "e", 0, 0x3f },
};

static const struct setting_word {
	const char *word;
	enum setting setting;
	enum node_type type;
	uint64_t max;
} setting_words[] = {
	{ "vendid", SETTING_VENDOR, 0, 0xffffff },
	{ "devid", SETTING_DEVICE, 0, UINT16_MAX },
	{ "sysimgguid", SETTING_SYSTEM_GUID, 0, UINT64_MAX },
	{ "caguid", SETTING_GUID, NODE_ADAPTER, UINT64_MAX },
	{ "caguids", SETTING_GUID, NODE_ADAPTER, UINT64_MAX },
	{ "hcaguid", SETTING_GUID, NODE_ADAPTER, UINT64_MAX },
	{ "hcaguids", SETTING_GUID, NODE_ADAPTER, UINT64_MAX },
	{ "switchguid", SETTING_GUID, NODE_SWITCH, UINT64_MAX },
	{ "switchguids", SETTING_GUID, NODE_SWITCH, UINT64_MAX },
	{ "rtguid", SETTING_GUID, NODE_ROUTER, UINT64_MAX },
	{ "rtguids", SETTING_GUID, NODE_ROUTER, UINT64_MAX },
};

uint64_t identifier_guid(const char *identifier)
{
	uint64_t guid = 0;

	if (!is_letter(identifier[0]) || identifier[1] != '-')
		return 0;
	identifier += 2;
	for (int i = 0; i < GUID_DIGITS; i++) {
		if (digit_value(identifier[i]) >= 16)
			return 0;
		guid = guid << 4 | digit_value(identifier[i]);
	}
	return identifier[GUID_DIGITS] ? 0 : guid;
}

/* An identifier that spells a GUID means the same in any case. */
static bool take_identifier(char **text, char **identifier)
{
	if (!take_quoted(text, identifier) || !**identifier)
		return false;
	if (identifier_guid(*identifier)) {
		for (char *c = *identifier + 2; *c; c++)
			*c |= 0x20;
		**identifier &= ~0x20;
	}
	return true;
}

bool take_node_word(char **text, enum node_type *type)
{
	for (size_t i = 0; i < ARRAY_SIZE(node_words); i++) {
		if (take_word(text, node_words[i].word)) {
			*type = node_words[i].type;
			return true;
		}
	}
	return false;
}

/* "lid 4 lmc 1", if it is there. */
static int parse_lid(char **text, struct line *line, struct error *error)
{
	uint64_t lid = 0, lmc = 0;

	if (take_word(text, "lid") && !take_number(text, 10, &lid))
		return refuse("expected a number after \"lid\"");
	if (take_word(text, "lmc") && (!take_number(text, 10, &lmc) || lmc > MAX_LMC))
		return refuse("expected a number from 0 to %d after \"lmc\"", MAX_LMC);
	if (!lid || lid == LID_PERMISSIVE)
		return 0;
	if (lid > LID_UNICAST_MAX)
		return refuse("LID %" PRIu64 " is over the limit of %d LIDs", lid, LID_UNICAST_MAX);
	if (lid % BIT(lmc))
		return refuse("LID %" PRIu64 " is not a multiple of %" PRIu64 ", as LMC %" PRIu64
			      " requires",
			      lid, BIT(lmc), lmc);
	line->lid = (uint16_t)lid;
	line->lmc = (uint8_t)lmc;
	return 0;
}

/* Old dumps and ibsim's files leave the quotes out. */
static char *end_of_bare_description(char *text)
{
	static const char *const stops[] = { " enhanced port ", " base port ", " lid " };
	char *end = text + strlen(text);

	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		char *stop = strcasestr(text, stops[i]);

		if (stop && stop < end)
			end = stop;
	}
	return end;
}

/* "leaf" enhanced port 0 lid 1 lmc 0 */
static int parse_node_comment(char *text, struct line *line, struct error *error)
{
	char *end, *rest;
	uint64_t zero;

	line->dumped = take_char(&text, '"');
	end = line->dumped ? strrchr(text, '"') : end_of_bare_description(text);
	if (!end)
		return refuse("the description lacks its closing quote");
	rest = end + !!*end;
	*end = '\0';
	if (!line->dumped)
		text = skip_blanks(text);
	if (line->dumped || *text)
		line->description = unescape_text(text); /* as `ibquery discover` writes it */
	text = rest;

	line->enhanced_port0 = take_word(&text, "enhanced");
	if ((line->enhanced_port0 || take_word(&text, "base")) && take_word(&text, "port"))
		take_number(&text, 10, &zero);
	return parse_lid(&text, line, error);
}

/* After the node's type: 36 "S-0002c90200000001" # comment */
static int parse_node(char *text, struct line *line, struct error *error)
{
	uint64_t ports;

	line->kind = LINE_NODE;
	if (!take_number(&text, 10, &ports) || !take_identifier(&text, &line->name) ||
	    !at_end(text))
		return refuse("expected a node, such as: Switch 36 \"name\"");
	if (!ports)
		return refuse("a node needs at least one port");
	if (ports > NODE_MAX_PORTS)
		return refuse("%" PRIu64 " ports are over the limit of %d for a node", ports,
			      NODE_MAX_PORTS);
	line->port_count = (uint8_t)ports;
	line->description = line->name;
	return take_char(&text, '#') ? parse_node_comment(text, line, error) : 0;
}

static int parse_mask(char **text, enum rate_mask mask, struct line *line, struct error *error)
{
	uint64_t bits;

	if (!take_number(text, 10, &bits) || bits < mask_words[mask].min ||
	    bits > mask_words[mask].max)
		return refuse("the %s must be a mask from %u to %u", mask_words[mask].setting,
			      mask_words[mask].min, mask_words[mask].max);
	line->masks.bits[mask] = (uint8_t)bits;
	line->masks.given[mask] = true;
	return 0;
}

/* Takes an option such as w=2. Returns 1 if there is one. */
static int parse_option(char **text, struct line *line, struct error *error)
{
	char *at = skip_blanks(*text);
	uint64_t unused;

	if (!is_letter(at[0]) || at[1] != '=')
		return 0;
	*text = at + 2;
	for (int mask = 0; mask < MASK_COUNT; mask++) {
		if (take_word(&at, mask_words[mask].option))
			return parse_mask(text, mask, line, error) ? -EINVAL : 1;
	}
	take_number(text, 10, &unused);
	return 1;
}

bool looks_like_rate(const char *word)
{
	size_t digits = strspn(word, "0123456789");

	return !strncmp(word, "??", 2) || (digits && *word != '0' && (word[digits] | 0x20) == 'x' &&
					   !is_digit(word[digits + 1]));
}

/* lid 2 lmc 0 "leaf" lid 1 4xHDR s=4 w=2 v=4; or whatever a person wrote. */
static int parse_link_comment(char *text, struct line *line, struct error *error)
{
	char *start = text;
	int status = parse_lid(&text, line, error);

	if (status)
		return status;
	line->dumped = text != start;
	if (take_char(&text, '"')) {
		line->dumped = true;
		text = strrchr(text, '"');
		if (!text)
			return refuse("the description lacks its closing quote");
		text++;
	}
	for (char *word; !line->rate.width && (word = strsep(&text, BLANKS));) {
		status = parse_option(&word, line, error);
		if (status < 0)
			return status;
		if (looks_like_rate(word) && link_rate_parse(word, &line->rate) && line->dumped)
			line->doubt = "the link's rate is not one that gsad knows, and is ignored";
	}
	return 0;
}

/* [1], and then any of (GUID), a cage's label (1/2/1) and [ext 3]. */
static bool take_port(char **text, uint64_t *number, uint64_t *guid)
{
	if (!take_char(text, '[') || !take_number(text, 10, number) || !take_char(text, ']'))
		return false;
	for (;;) {
		char *at = skip_blanks(*text), *inside = at + 1;
		char *end = *at == '(' ? strchr(at, ')') : *at == '[' ? strchr(at, ']') : NULL;
		uint64_t value;

		if (!end || (*at == '[' && !take_word(&inside, "ext")))
			return true;
		if (*at == '(' && take_number(&inside, 16, &value) && skip_blanks(inside) == end)
			*guid = MAX(*guid, value);
		*text = end + 1;
	}
}

/* [1](GUID) "S-0002c90200000001"[3] w=2 # comment. For ibsim the far port is 1 unless given. */
static int parse_link(char *text, struct line *line, struct error *error)
{
	uint64_t port, peer_port = 1;
	bool good =
		take_port(&text, &port, &line->port_guid) && take_identifier(&text, &line->name);
	int status = 1;

	line->kind = LINE_LINK;
	if (good && *skip_blanks(text) == '[')
		good = take_port(&text, &peer_port, &line->peer_guid);
	while (good && status > 0)
		status = parse_option(&text, line, error);
	if (status < 0)
		return status;
	if (!good || !at_end(text))
		return refuse("expected a link, such as: [1] \"name\"[2]");
	if (!port || !peer_port)
		return refuse("port 0 takes no cable");
	if (MAX(port, peer_port) > NODE_MAX_PORTS)
		return refuse("port %" PRIu64 " is over the limit of %d ports for a node",
			      MAX(port, peer_port), NODE_MAX_PORTS);
	line->port = (uint8_t)port;
	line->peer_port = (uint8_t)peer_port;
	return take_char(&text, '#') ? parse_link_comment(text, line, error) : 0;
}

/* After the word and its sign: 0x2c90200000001(2c90200000001) */
static int parse_setting(char *text, const struct setting_word *word, struct line *line,
			 struct error *error)
{
	bool good = take_number(&text, 10, &line->value) && line->value <= word->max;

	line->kind = LINE_SETTING;
	line->setting = word->setting;
	line->type = word->type;
	if (good && take_char(&text, '('))
		good = take_number(&text, 16, &line->port_guid) && take_char(&text, ')');
	if (!good || !at_end(text))
		return refuse("%s must be a number of up to %d bits", word->word,
			      __builtin_popcountll(word->max));
	return 0;
}

/* Leaves the kind alone if the line is not one. */
static int parse_assignment(char *text, struct line *line, struct error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(setting_words); i++) {
		char *at = text;

		if (!take_word(&at, setting_words[i].word))
			continue;
		line->relative = setting_words[i].type && take_char(&at, '+');
		if (!take_char(&at, '=') && !line->relative)
			return refuse("expected = after %s", setting_words[i].word);
		return parse_setting(at, &setting_words[i], line, error);
	}
	for (int mask = 0; mask < MASK_COUNT; mask++) {
		char *at = text;

		if (take_word(&at, mask_words[mask].setting) && take_char(&at, '=')) {
			line->kind = LINE_SETTING;
			line->setting = SETTING_RATE;
			return parse_mask(&at, mask, line, error);
		}
	}
	return 0;
}

/* Leaves the kind alone if the line is none of ibsim's directives. */
static int parse_directive(char *text, struct line *line, struct error *error)
{
	if (take_word(&text, "include")) {
		line->kind = LINE_INCLUDE;
		line->name = skip_blanks(text);
		take_quoted(&text, &line->name);
		return *line->name ? 0 : refuse("expected a file's name after \"include\"");
	}
	if (take_word(&text, "do")) {
		line->kind = LINE_DOUBTFUL;
		line->doubt = "ibsim's console commands are not run; gsactl makes such changes";
		return 0;
	}
	if (!strncmp(text, "@[", 2) || (take_word(&text, "module") && take_char(&text, '=')))
		return refuse(
			"ibsim's modules and aliases are not supported; load the file in ibsim and save what ibnetdiscover prints");
	return 0;
}

/* @words are lower-case, and end with NULL. */
static bool take_words(char **text, const char *const *words)
{
	char *at = *text;

	while (*words && take_word(&at, *words))
		words++;
	*text = *words ? *text : at;
	return !*words;
}

#define take_phrase(text, ...) take_words(text, (const char *const[]){ __VA_ARGS__, NULL })

static void parse_comment(char *text, struct line *line)
{
	uint64_t port;
	char *more;

	if (take_phrase(&text, "initiated", "from", "node") &&
	    take_number(&text, 16, &line->guid)) {
		line->kind = LINE_ORIGIN;
		if (take_word(&text, "port"))
			take_number(&text, 16, &line->port_guid);
	} else if (take_phrase(&text, "whole", "only", "if", "it", "ends", "with")) {
		line->kind = LINE_START;
	} else if (take_phrase(&text, "end", "of", "topology")) {
		line->kind = LINE_END;
	} else if (take_phrase(&text, "description", "continues") && take_quoted(&text, &more)) {
		line->kind = LINE_MORE;
		line->description = unescape_text(more);
	} else if (take_word(&text, "port") && take_number(&text, 10, &port) && port <= UINT8_MAX &&
		   take_word(&text, "supports") &&
		   !link_rate_parse(skip_blanks(text), &line->best)) {
		line->kind = LINE_SUPPORT;
		line->port = (uint8_t)port;
	}
}

/* Tells a link from a shell's "[root@host ~]#" and "[1]+ Done", and from a time stamp. */
static bool begins_link(char *text)
{
	uint64_t port;

	return take_char(&text, '[') && take_number(&text, 10, &port) && take_char(&text, ']') &&
	       strpbrk(text, "\"[(") && !strchr("+-", *text);
}

int line_parse(char *text, struct line *line, struct error *error)
{
	const char *tool;
	char *rest = text;
	int status;

	*line = (struct line){ .kind = LINE_OTHER };
	if (at_end(text)) {
		parse_comment(text + strspn(text, "#"), line);
		return 0;
	}
	if (begins_link(text))
		return parse_link(text, line, error);
	tool = stray_listing(text);
	if (tool)
		return refuse(
			"this is the output of %s; save that of plain `ibnetdiscover` instead",
			tool);
	if (take_node_word(&rest, &line->type) &&
	    (is_digit(*skip_blanks(rest)) || *skip_blanks(rest) == '"'))
		return parse_node(rest, line, error);

	status = parse_assignment(text, line, error);
	if (!status && line->kind == LINE_OTHER)
		status = parse_directive(text, line, error);
	if (!status && line->kind == LINE_OTHER)
		status = stray_parse(text, line, error);
	return status;
}
