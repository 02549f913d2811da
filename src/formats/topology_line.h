/* The syntax of one line of ibnetdiscover's output or of an ibsim net file. */
#pragma once

#include "reader.h"

/* What `ibquery discover` adds, all in comments so that ibsim still reads the file. */
#define TOPOLOGY_START "# Whole only if it ends with: End of topology"
#define TOPOLOGY_END "# End of topology"

enum line_kind {
	LINE_OTHER,    /* a blank, a comment, a heading, a prompt, a tool's complaint */
	LINE_DOUBTFUL, /* of no use, but its author may think otherwise */
	LINE_ORIGIN,
	LINE_START,
	LINE_END,
	LINE_MORE, /* of the last node's description */
	LINE_SUPPORT,
	LINE_SETTING,
	LINE_NODE,
	LINE_LINK,
	LINE_INCLUDE,
};

enum setting {
	SETTING_VENDOR,
	SETTING_DEVICE,
	SETTING_SYSTEM_GUID,
	SETTING_GUID,
	SETTING_RATE,
};

/* ibsim gives a rate as PortInfo's masks of what is enabled. */
enum rate_mask {
	MASK_WIDTH,
	MASK_SPEED,
	MASK_EXTENDED,
	MASK_COUNT,
};

struct rate_masks {
	uint8_t bits[MASK_COUNT];
	bool given[MASK_COUNT];
};

/* Strings point into the text. What the line does not say is 0. */
struct line {
	enum line_kind kind;
	const char *doubt; /* worth a warning */
	enum node_type type;
	char *name; /* a node's identifier, the far end's, or an included file's */
	uint64_t guid;
	uint64_t port_guid;
	uint16_t lid;
	uint8_t lmc;
	bool dumped; /* it has the comment that ibnetdiscover writes */

	enum setting setting;
	uint64_t value;
	bool relative; /* "caguid+16" */

	const char *description;
	uint8_t port_count;
	bool enhanced_port0;

	uint8_t port;
	uint8_t peer_port;
	uint64_t peer_guid;
	struct link_rate rate;
	struct link_rate best; /* that this port supports */
	struct rate_masks masks;
};

/* @text has no blanks at its ends, and is changed. */
int line_parse(char *text, struct line *line, struct error *error);

/* The GUID in an identifier such as "H-0002c90300000010", or 0. */
uint64_t identifier_guid(const char *identifier);

bool take_node_word(char **text, enum node_type *type);

/* A rate begins with its width: "4x", or "??" where ibnetdiscover did not know it. */
bool looks_like_rate(const char *word);

/* The tool that printed @text, if it is one that lists a fabric in another form; or NULL. */
const char *stray_listing(char *text);

/* Refuses a line that resembles a node or a link, and may raise a doubt about another. */
int stray_parse(char *text, struct line *line, struct error *error);
