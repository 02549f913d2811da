/*
 * sa_survey SEED COUNT: prints every table of the SA, and then the answers to COUNT queries for
 * each, with component masks drawn from SEED. Two SAs that agree give the same output: records
 * are sorted, and what tells of the manager's memory and not of the fabric is left out.
 */
#include <err.h>
#include <infiniband/umad.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "gsad/core/mad.h"
#include "gsad/util/parse.h"
#include "gsad/util/random.h"
#include "gsad/wire/sa.h"

#define PATIENCE_MS 120000
#define SM_KEY 1

struct question {
	const struct sa_record_type *type;
	uint16_t attribute;
	uint8_t method;
	uint32_t modifier;
	uint64_t sm_key, mask;
	uint8_t record[SA_DATA_SIZE];
};

struct table {
	uint16_t status;
	size_t count, size;
	uint8_t *records;
};

static const struct {
	uint16_t attribute;
	const char *field;
} remembered[] = {
	{ UMAD_SA_ATTR_PORT_INFO_REC, "local_port" },
	{ UMAD_SA_ATTR_PORT_INFO_REC, "client_reregister" },
	{ UMAD_SA_ATTR_SWITCH_INFO_REC, "port_state_change" },
	{ UMAD_SA_ATTR_SWITCH_INFO_REC, "multicast_top" },
	{ UMAD_SA_ATTR_SM_INFO_REC, "activity" },
};

static int fd, agent;
static uint16_t sm_lid, path_bits;
static struct random dice;
static void *buffer;

static const struct field *remembered_field(const struct sa_record_type *type, size_t index)
{
	return remembered[index].attribute == type->attribute
		       ? layout_find(type->layout, remembered[index].field)
		       : NULL;
}

static void normalize(const struct sa_record_type *type, uint8_t *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(remembered); i++)
		if (remembered_field(type, i))
			field_set(remembered_field(type, i), record, 0);
	/* OpenSM leaves this in its host's byte order. */
	if (type->attribute == UMAD_SA_ATTR_PKEY_TABLE_REC && !(pkey_record_block(record) & 0xff))
		pkey_record_set_block(record, pkey_record_block(record) >> 8);
}

/* OpenSM reads nothing of a port that is down, and no QoS tables of a switch's base port 0. */
static bool is_unread(const struct sa_record_type *type, const uint8_t *record)
{
	static enum {
		ORDINARY,
		BASE_PORT_0,
		DOWN
	} kinds[LID_UNICAST_MAX + 1][UINT8_MAX + 1];
	uint16_t lid = node_record_lid(record) % ARRAY_SIZE(kinds);

	switch (type->attribute) {
	case UMAD_SA_ATTR_PORT_INFO_REC:
		if (port_record_state(record) == PORT_DOWN)
			kinds[lid][port_record_port(record)] = DOWN;
		return port_record_state(record) == PORT_DOWN;
	case UMAD_SA_ATTR_SWITCH_INFO_REC:
		kinds[lid][0] = switch_record_enhanced_port0(record) ? ORDINARY : BASE_PORT_0;
		return false;
	case UMAD_SA_ATTR_PKEY_TABLE_REC:
		return kinds[lid][pkey_record_port(record)] == DOWN;
	case UMAD_SA_ATTR_SLVL_REC:
		return kinds[lid][sl2vl_record_out_port(record)] != ORDINARY;
	case UMAD_SA_ATTR_VL_ARB_REC:
		return kinds[lid][vlarb_record_port(record)] != ORDINARY;
	default:
		return false;
	}
}

static int compare_records(const void *a, const void *b, void *size)
{
	return memcmp(a, b, *(size_t *)size);
}

static int exchange(const struct question *question)
{
	static uint32_t tid;
	uint8_t *mad = umad_get_mad(buffer);
	int length = MAD_MAX_LENGTH;

	memset(buffer, 0, umad_size() + MAD_SIZE);
	header_init((struct umad_hdr *)mad, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION,
		    question->method, question->attribute, question->modifier);
	((struct umad_hdr *)mad)->tid = htobe64(++tid);
	if (question->method == UMAD_SA_METHOD_GET_MULTI)
		sa_set_segmented(mad);
	sa_header_set_sm_key(mad, question->sm_key);
	sa_header_set_mask(mad, question->mask);
	memcpy(mad + SA_HEADER_SIZE, question->record, SA_DATA_SIZE);
	umad_set_addr(buffer, sm_lid, QP_GSI, 0, (int)UMAD_QKEY);
	if (umad_send(fd, agent, buffer, MAD_SIZE, PATIENCE_MS, 0) ||
	    umad_recv(fd, buffer, &length, -1) < 0 || umad_status(buffer))
		errx(1, "no answer for %s with mask %#" PRIx64, question->type->name,
		     question->mask);
	return length;
}

/* The records last until the next question. */
static struct table ask(const struct question *question)
{
	size_t length = (size_t)exchange(question), sent = 0;
	uint8_t *mad = umad_get_mad(buffer);
	struct table table = { .status = header_status((struct umad_hdr *)mad),
			       .size = question->type->size,
			       .records = mad + SA_HEADER_SIZE };

	if (!table.status)
		sent = question->method == UMAD_METHOD_GET ? 1
							   : (length - SA_HEADER_SIZE) / table.size;
	if (sent && SA_WORD_SIZE * sa_header_stride(mad) != table.size)
		errx(1, "%s has the wrong AttributeOffset", question->type->name);
	for (size_t i = 0; i < sent; i++) {
		uint8_t *record = table.records + i * table.size;

		normalize(question->type, record);
		if (!is_unread(question->type, record))
			memmove(table.records + table.count++ * table.size, record, table.size);
	}
	qsort_r(table.records, table.count, table.size, compare_records, &table.size);
	return table;
}

static void print_hex(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		printf("%s%02x", i % 4 ? "" : " ", data[i]);
}

static void print_answer(const struct question *question, size_t size)
{
	struct table table = ask(question);
	uint64_t digest = 0;

	for (size_t i = 0; i < table.count * table.size; i++)
		digest = random_mix(digest + table.records[i] + 1);
	printf("%s method %#x modifier %#x key %" PRIu64 " mask %#" PRIx64, question->type->name,
	       question->method, question->modifier, question->sm_key, question->mask);
	print_hex(question->record, size);
	printf(": status %#x count %zu digest %" PRIx64 "\n", table.status, table.count, digest);
}

static bool one_in(uint64_t n)
{
	return !random_below(&dice, n);
}

static const uint8_t *any_record(const struct table *all)
{
	return all->records + random_below(&dice, all->count) * all->size;
}

/* Selects a field, with its own value, another record's, or a small number. */
static void select_field(struct question *question, const struct table *all, bool may_stray)
{
	const struct layout *layout = question->type->layout;
	const struct field *field = &layout->fields[random_below(&dice, layout->count)];

	question->mask |= sa_component(layout, field);
	if (!may_stray || field->format == FIELD_RESERVED || !one_in(3))
		return;
	if (field->width > 64)
		memcpy(question->record + field->offset / 8, any_record(all) + field->offset / 8,
		       field->width / 8);
	else
		field_set(field, question->record,
			  one_in(2) ? field_get(field, any_record(all))
				    : 1 + random_below(&dice, 5));
}

static void select_path(struct question *question)
{
	uint8_t *record = question->record;
	uint64_t source =
		one_in(2) ? SA_COMPONENT(path_record, sgid) : SA_COMPONENT(path_record, slid);
	uint64_t destination =
		one_in(2) ? SA_COMPONENT(path_record, dgid) : SA_COMPONENT(path_record, dlid);

	question->mask |= one_in(2) ? source | destination : one_in(2) ? source : destination;
	if (one_in(3)) {
		question->mask |=
			SA_COMPONENT(path_record, mtu) | SA_COMPONENT(path_record, mtu_selector);
		path_record_set_mtu_selector(record, (uint8_t)random_below(&dice, 4));
		path_record_set_mtu(record, (uint8_t)random_below(&dice, 7));
	}
	if (one_in(3)) {
		question->mask |=
			SA_COMPONENT(path_record, rate) | SA_COMPONENT(path_record, rate_selector);
		path_record_set_rate_selector(record, (uint8_t)random_below(&dice, 4));
		/* Debian's OpenSM knows no rate past 600 Gb/s. */
		path_record_set_rate(record, (uint8_t)random_below(&dice, 23));
	}
	if (one_in(3)) {
		question->mask |= SA_COMPONENT(path_record, packet_life) |
				  SA_COMPONENT(path_record, packet_life_selector);
		path_record_set_packet_life_selector(record, (uint8_t)random_below(&dice, 4));
		path_record_set_packet_life(record, (uint8_t)random_below(&dice, 24));
	}
	if (one_in(8))
		question->mask |= PATH_SERVICE_ID;
}

static struct question draw(const struct sa_record_type *type, const struct table *all)
{
	/* OpenSM reads past its tables for a port that the switch lacks. */
	bool fragile = type->attribute == UMAD_SA_ATTR_SLVL_REC;
	struct question question = { .type = type, .attribute = type->attribute, .mask = fragile };

	question.method = one_in(4) ? UMAD_METHOD_GET : UMAD_SA_METHOD_GET_TABLE;
	question.sm_key = one_in(3) ? 0 : SM_KEY;
	question.modifier = one_in(4) ? PORT_RECORD_MATCH_BITS : 0;
	memcpy(question.record, any_record(all), type->size);
	for (uint64_t fields = 1 + random_below(&dice, 4); fields; fields--)
		select_field(&question, all, !fragile);
	if (type->attribute == UMAD_SA_ATTR_PATH_REC)
		select_path(&question);
	/* OpenSM applies the LMC to a switch's LID too, and then does not find it. */
	if (type->attribute == UMAD_SA_ATTR_LINK_REC &&
	    (link_record_from_lid(question.record) | link_record_to_lid(question.record)) &
		    path_bits)
		question.mask &=
			~(SA_COMPONENT(link_record, from_lid) | SA_COMPONENT(link_record, to_lid));
	/* Whether a Get finds one port or many must not depend on those that are down. */
	if (type->attribute == UMAD_SA_ATTR_PORT_INFO_REC && question.method == UMAD_METHOD_GET)
		question.mask |=
			SA_COMPONENT(port_record, end_port_lid) | SA_COMPONENT(port_record, port);
	for (size_t i = 0; i < ARRAY_SIZE(remembered); i++)
		if (remembered_field(type, i))
			question.mask &= ~sa_component(type->layout, remembered_field(type, i));
	return question;
}

static void survey_multipath(const struct sa_record_type *type, const struct table *paths)
{
	struct question question = {
		.type = type,
		.attribute = UMAD_SA_ATTR_MULTI_PATH_REC,
		.method = UMAD_SA_METHOD_GET_MULTI,
		.mask = SA_COMPONENT(multipath_record, sgid_count) |
			SA_COMPONENT(multipath_record, dgid_count),
	};
	uint8_t sources = (uint8_t)random_below(&dice, 4);
	uint8_t destinations = (uint8_t)(1 + random_below(&dice, 4));
	size_t size = MULTIPATH_GIDS_OFFSET;

	multipath_record_set_sgid_count(question.record, sources);
	multipath_record_set_dgid_count(question.record, destinations);
	for (int i = 0; i < sources + destinations; i++, size += GID_SIZE)
		memcpy(question.record + size, path_record_sgid(any_record(paths)), GID_SIZE);
	if (one_in(2)) {
		question.mask |= SA_COMPONENT(multipath_record, path_count);
		multipath_record_set_path_count(question.record,
						(uint8_t)(1 + 2 * random_below(&dice, 8)));
	}
	if (one_in(2)) {
		question.mask |= SA_COMPONENT(multipath_record, rate) |
				 SA_COMPONENT(multipath_record, rate_selector);
		multipath_record_set_rate_selector(question.record,
						   (uint8_t)random_below(&dice, 4));
		multipath_record_set_rate(question.record, path_record_rate(any_record(paths)));
	}
	print_answer(&question, size);
}

static void survey(const struct sa_record_type *type, uint64_t count)
{
	struct question question = { type, type->attribute, type->method, .sm_key = SM_KEY };
	struct table all = ask(&question);
	uint8_t *kept = malloc(all.count * all.size + 1);

	if (!kept || all.status)
		errx(1, "%s: %s", type->name, kept ? sa_status_text(all.status) : "out of memory");
	all.records = memcpy(kept, all.records, all.count * all.size);
	for (size_t i = 0; i < all.count; i++) {
		fputs(type->abbreviation, stdout);
		print_hex(all.records + i * all.size, all.size);
		putchar('\n');
	}
	for (uint64_t i = 0; all.count && i < count; i++) {
		question = draw(type, &all);
		print_answer(&question, type->size);
		if (type->attribute == UMAD_SA_ATTR_PATH_REC)
			survey_multipath(type, &all);
	}
	free(kept);
}

int main(int argc, char **argv)
{
	uint64_t seed, count;
	umad_port_t port;

	if (argc != 3 || parse_number(argv[1], UINT64_MAX, &seed) ||
	    parse_number(argv[2], UINT32_MAX, &count))
		errx(2, "usage: sa_survey SEED COUNT");
	fd = umad_open_port(NULL, UMAD_ANY_PORT);
	agent = umad_register(fd, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, UMAD_RMPP_VERSION,
			      NULL);
	buffer = malloc(umad_size() + MAD_MAX_LENGTH);
	if (fd < 0 || agent < 0 || !buffer || umad_get_port(NULL, UMAD_ANY_PORT, &port))
		errx(1, "cannot open the port");
	sm_lid = (uint16_t)port.sm_lid;
	path_bits = (uint16_t)(BIT(port.lmc) - 1);
	umad_release_port(&port);

	for (const struct sa_record_type *type = sa_record_types; type->name; type++) {
		dice.state = seed + type->attribute;
		if (type->method == UMAD_SA_METHOD_GET_TABLE)
			survey(type, count);
	}
	free(buffer);
	return umad_close_port(fd);
}
