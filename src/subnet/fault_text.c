/* A fault in the words of gsactl. */
#include <ctype.h>
#include <infiniband/umad_str.h>
#include <inttypes.h>
#include <string.h>

#include "gsad/node/guid.h"
#include "gsad/node/host.h"
#include "gsad/subnet/fault.h"
#include "gsad/util/parse.h"

#define MIN_FLAP_PERIOD (10 * MILLISECOND)

enum target {
	TARGET_SUBNET,
	TARGET_HOST, /* or one node */
	TARGET_NODE,
	TARGET_NODE_OR_PORT,
	TARGET_PORT,
	TARGET_CABLE,	   /* by either end */
	TARGET_CABLE_ENDS, /* by one end or both */
	TARGET_FREE_PORTS,
};

enum value {
	VALUE_NONE,
	VALUE_TIME,
	VALUE_PERIOD,
	VALUE_SHARE,
	VALUE_RATE,
	VALUE_ANY_RATE, /* which may be left out */
	VALUE_COUNT,	/* a counter's name, and a number */
	VALUE_VERSION,
	VALUE_GUID,
	VALUE_NEW_GUID, /* which may be left out */
	VALUE_REQUESTS, /* a share, and perhaps an attribute */
};

static const struct form {
	const char *command;
	enum target target;
	enum value value;
} forms[] = {
#define FORM(kind, command, target, value) \
	[FAULT_##kind] = { command, TARGET_##target, VALUE_##value },
	FAULT_KINDS(FORM)
};

static int refuse(const char *word, const char *wanted, struct error *error)
{
	return error_set(error, EINVAL, "\"%s\" is not %s", word, wanted);
}

static int parse_host(struct fault *fault, const struct node_set *nodes, const char *name,
		      struct error *error)
{
	struct host host;
	int err = host_find(nodes, name, &host, error);

	fault->node = host.adapters[0];
	fault->whole_host = host.count > 1;
	return err;
}

static int parse_target(struct fault *fault, const struct node_set *nodes, const char *const *words,
			struct error *error)
{
	enum target target = forms[fault->kind].target;
	int err;

	if (target == TARGET_SUBNET)
		return 0;
	if (target == TARGET_HOST)
		return parse_host(fault, nodes, words[0], error);
	if (target == TARGET_NODE || target == TARGET_NODE_OR_PORT) {
		err = node_set_find_node(nodes, words[0], &fault->node, error);
		if (!err || target == TARGET_NODE || !strchr(words[0], ':'))
			return err;
	}
	err = node_set_find_port(nodes, words[0], &fault->port, error);
	if (err)
		return err;
	fault->node = fault->port->node;
	if (target == TARGET_FREE_PORTS || (target == TARGET_CABLE_ENDS && *words[1]))
		return node_set_find_port(nodes, words[1], &fault->other, error);
	return 0;
}

static int parse_count(struct fault *fault, const char *name, const char *number,
		       struct error *error)
{
	if (counter_find(name, &fault->counter))
		return error_set(error, ENOENT,
				 "no counter is called \"%s\"; use perfquery's names, such as %s",
				 name, counter_name(COUNTER_SYMBOL_ERRORS));
	if (parse_number(number, UINT64_MAX, &fault->amount))
		return refuse(number, "a whole number below 2^64", error);
	fault->amount /= counter_unit(name);
	return 0;
}

static int parse_new_guid(struct fault *fault, const char *word, struct error *error)
{
	if (fault->port && !port_is_end_port(fault->port))
		return error_set(error, EINVAL, "of a switch's ports, only port 0 has a GUID");
	if (!*word && fault->kind == FAULT_REPLACE)
		fault->guid = node_fresh_guid(fault->node);
	else if (parse_guid(word, &fault->guid) || !fault->guid)
		return refuse(word, "a GUID, such as 0x0002c90300000010", error);
	return 0;
}

/* An SMP's by name, any class's by number, or CLASS:NUMBER. */
static int parse_attribute(struct fault *fault, const char *word, struct error *error)
{
	const char *colon = strchr(word, ':');
	uint64_t mgmt_class = 0, id;
	char first[sizeof("0x0000")];

	for (uint16_t known = 1; *word != '<' && known <= UINT8_MAX; known++) {
		if (!strcasecmp(word,
				umad_attribute_str(UMAD_CLASS_SUBN_LID_ROUTED, htobe16(known)))) {
			fault->mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
			fault->attribute = known;
			return 0;
		}
	}
	snprintf(first, sizeof(first), "%.*s", colon ? (int)(colon - word) : 0, word);
	if ((colon && parse_number(first, UINT8_MAX, &mgmt_class)) ||
	    parse_number(colon ? colon + 1 : word, UINT16_MAX, &id) || !id)
		return refuse(
			word,
			"an attribute: an SMP's name such as PortInfo, a number, or CLASS:NUMBER",
			error);
	fault->mgmt_class = class_is_smp((uint8_t)mgmt_class) ? UMAD_CLASS_SUBN_LID_ROUTED
							      : (uint8_t)mgmt_class;
	fault->attribute = (uint16_t)id;
	return 0;
}

static int parse_value(struct fault *fault, const char *const *words, struct error *error)
{
	enum value value = forms[fault->kind].value;
	const char *word = words[0];

	if (value == VALUE_COUNT)
		return parse_count(fault, word, words[1], error);
	if (value == VALUE_GUID || value == VALUE_NEW_GUID)
		return parse_new_guid(fault, word, error);
	if (value == VALUE_REQUESTS && *words[1] && parse_attribute(fault, words[1], error))
		return -EINVAL;
	if (value == VALUE_VERSION && firmware_version_parse(word, &fault->firmware))
		return refuse(word, "a version from 1.0.0 to 255.x.y, such as 20.39.1002", error);
	if (value == VALUE_TIME && parse_duration(word, &fault->time))
		return refuse(word, "a time with its unit, such as 50ms", error);
	if (value == VALUE_PERIOD &&
	    (parse_duration(word, &fault->time) || fault->time < MIN_FLAP_PERIOD))
		return refuse(word, "a period of 10ms or more, such as 2s", error);
	if ((value == VALUE_SHARE || value == VALUE_REQUESTS) &&
	    parse_percentage(word, &fault->share))
		return refuse(word, "a share from 0% to 100%", error);
	if ((value == VALUE_RATE || (value == VALUE_ANY_RATE && *word)) &&
	    link_rate_parse(word, &fault->rate))
		return refuse(word, "a rate: 1x, 2x, 4x, 8x or 12x, then SDR to XDR, as in 4xEDR",
			      error);
	return 0;
}

bool is_fault_command(const char *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (!strcmp(command, forms[i].command))
			return true;
	return false;
}

int fault_parse(struct fault *fault, const struct node_set *nodes, const char *command,
		const char *const arguments[static FAULT_MAX_ARGUMENTS], struct error *error)
{
	for (enum fault_kind kind = 0; kind < ARRAY_SIZE(forms); kind++) {
		if (strcmp(command, forms[kind].command) != 0)
			continue;
		*fault = (struct fault){ .kind = kind };
		return parse_target(fault, nodes, arguments, error)
			       ?: parse_value(fault, arguments + (fault->other ? 2 : 1), error);
	}
	return refuse(command, "a fault", error);
}

static int check_port(const struct node_port *port, bool cabled, struct error *error)
{
	const char *name = port->node->description;

	if (!port->number)
		return error_set(error, EINVAL, "%s:0 is the switch itself, and takes no cable",
				 name);
	if (cabled && !port->peer)
		return error_set(error, ENOLINK, "%s:%u has no cable", name, port->number);
	if (!cabled && port->peer)
		return error_set(error, EBUSY, "%s:%u is cabled to %s:%u; remove that link first",
				 name, port->number, port->peer->node->description,
				 port->peer->number);
	return 0;
}

int fault_check(const struct fault *fault, struct error *error)
{
	enum target target = forms[fault->kind].target;
	const struct node_port *other = fault->other;
	bool cabled = target != TARGET_FREE_PORTS;
	int err;

	if (target < TARGET_CABLE)
		return 0;
	err = check_port(fault->port, cabled, error);
	if (err || !other)
		return err;
	if (cabled && other != fault->port->peer)
		return error_set(error, EINVAL, "%s:%u is not the other end of that cable",
				 other->node->description, other->number);
	if (other == fault->port)
		return error_set(error, EINVAL, "a cable needs two different ports");
	return check_port(other, cabled, error);
}

static void print_place(const struct node *node, const struct node_port *port, FILE *out)
{
	fprintf(out, " 0x%016" PRIx64, node->guid);
	if (port)
		fprintf(out, ":%u", port->number);
}

/* One word, whatever the fabric has put in it. */
static void print_host(const struct node *node, FILE *out)
{
	fputc(' ', out);
	for (const char *c = node->description; *c && *c != ' '; c++) {
		if (isalnum((unsigned char)*c) || (c > node->description && strchr("-._", *c)))
			fputc(*c, out);
		else
			fprintf(out, "\\x%02x", (uint8_t)*c);
	}
}

void fault_print(const struct fault *fault, FILE *out)
{
	enum value value = forms[fault->kind].value;
	char time[DURATION_NAME_SIZE], rate[LINK_RATE_NAME_SIZE];

	fputs(forms[fault->kind].command, out);
	if (fault->whole_host)
		print_host(fault->node, out);
	else if (fault->node)
		print_place(fault->node, fault->port, out);
	if (fault->other)
		print_place(fault->other->node, fault->other, out);

	if (value == VALUE_TIME || value == VALUE_PERIOD)
		fprintf(out, " %s%s", value == VALUE_PERIOD ? "--every " : "",
			duration_name(fault->time, time));
	else if (value == VALUE_GUID || value == VALUE_NEW_GUID)
		fprintf(out, " 0x%016" PRIx64, fault->guid);
	else if (value == VALUE_SHARE || value == VALUE_REQUESTS)
		fprintf(out, " %.9f%%", 100 * fault->share);
	else if (value == VALUE_VERSION)
		fprintf(out, " %" PRIu32 ".%" PRIu32 ".%" PRIu32, fault->firmware.major,
			fault->firmware.minor, fault->firmware.sub_minor);
	else if (value == VALUE_COUNT)
		fprintf(out, " %s %" PRIu64, counter_name(fault->counter), fault->amount);
	else if (value != VALUE_NONE && fault->rate.width)
		fprintf(out, " %s", link_rate_name(fault->rate, rate));
	if (fault->attribute)
		fprintf(out, " 0x%02x:0x%04x", fault->mgmt_class, fault->attribute);
}
