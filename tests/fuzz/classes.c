#include "fuzz/classes.h"

#include "../../src/cc/attribute.h"
#include "../../src/pma/attribute.h"
#include "../../src/sma/attribute.h"
#include "../../src/vendor/attribute.h"
#include "../../src/vendor/mellanox_attribute.h"
#include "gsad/wire/health.h"
#include "gsad/wire/sa.h"

#define MAX_CHANGES 16
#define SA_KEY 1

const struct gsa_settings scant_settings = {
	.send_depth = 32,
	.recv_depth = 32,
	.buffers_per_port = 16,
	.reserve_per_port = 4,
	.max_buffers = 64,
};

#define ID_OF(name) (name).id,
#define RETURN_ONE_OF(choice, ...)                      \
	do {                                            \
		const uint16_t ids[] = { __VA_ARGS__ }; \
		return ids[(choice) % ARRAY_SIZE(ids)]; \
	} while (0)

static uint16_t sma_id(uint8_t choice)
{
	RETURN_ONE_OF(choice, SMA_ATTRIBUTES(ID_OF));
}

static uint16_t pma_id(uint8_t choice)
{
	RETURN_ONE_OF(choice, UMAD_ATTR_CLASS_PORT_INFO, PMA_ATTRIBUTES(ID_OF));
}

static uint16_t cc_id(uint8_t choice)
{
	RETURN_ONE_OF(choice, CC_ATTRIBUTES(ID_OF));
}

static uint16_t mellanox_id(uint8_t choice)
{
	RETURN_ONE_OF(choice, UMAD_ATTR_CLASS_PORT_INFO, MELLANOX_ATTRIBUTES(ID_OF));
}

static uint16_t vendor_id(uint8_t choice)
{
	RETURN_ONE_OF(choice, vendor_ping.id, vendor_sysstat_ping.id, vendor_sysstat_host.id,
		      vendor_sysstat_cpu.id, HEALTH_ATTRIBUTE);
}

/* What can be asked, but is in no table of records. */
static const struct sa_record_type sa_requests[] = {
	{ .attribute = UMAD_ATTR_INFORM_INFO,
	  .method = UMAD_METHOD_SET,
	  .layout = &inform_info_layout },
	{ .attribute = UMAD_SA_ATTR_MULTI_PATH_REC,
	  .method = UMAD_SA_METHOD_GET_MULTI,
	  .layout = &multipath_record_layout },
};

static uint16_t sa_id(uint8_t choice)
{
	size_t count = 1, index;

	while (sa_record_types[count].name)
		count++;
	index = choice % (count + ARRAY_SIZE(sa_requests));
	return index < count ? sa_record_types[index].attribute
			     : sa_requests[index - count].attribute;
}

static const struct sa_record_type *sa_type_of(uint16_t attribute)
{
	return sa_record_type_of(attribute) ?: &sa_requests[attribute != sa_requests[0].attribute];
}

static void take_bytes(const struct fuzzed_class *fuzzed, struct input *input,
		       struct node_port *const ports[static END_PORTS] UNUSED, uint8_t *mad)
{
	for (unsigned int changes = take_byte(input) % MAX_CHANGES; changes; changes--) {
		uint8_t offset = take_byte(input) % fuzzed->data_size;

		mad[fuzzed->data_offset + offset] = take_byte(input);
	}
}

/* A port's, the broadcast group's, another group's, or nonsense. */
static void take_gid(struct input *input, struct node_port *const ports[static END_PORTS],
		     uint8_t gid[static GID_SIZE])
{
	uint8_t choice = take_byte(input);

	if (choice < 0x80)
		port_gid(ports[choice % END_PORTS], gid);
	else if (choice < 0xf0)
		gid_make(gid, choice & 4 ? 0xff15000000000000 : 0xff12401bffff0000,
			 UINT32_MAX - choice % 4);
	else
		gid_make(gid, (uint64_t)take_word(input) << 48, choice % 2);
}

static uint64_t take_number(struct input *input, struct node_port *const ports[static END_PORTS])
{
	uint8_t choice = take_byte(input);

	if (choice < 0xc0)
		return choice % 0x20;
	if (choice < 0xd0)
		return UINT64_MAX - choice % 2;
	return choice < 0xe0 ? ports[choice % END_PORTS]->guid : take_word(input);
}

/* Returns its component. */
static uint64_t take_field(const struct layout *layout, struct input *input,
			   struct node_port *const ports[static END_PORTS], uint8_t *record)
{
	uint8_t choice = take_byte(input);
	const struct field *field = &layout->fields[choice % 0x80 % layout->count];

	if (choice >= 0x80)
		return sa_component(layout, field);
	if (field->format == FIELD_GID)
		take_gid(input, ports, record + field->offset / 8);
	else if (field->offset % 8 + field->width <= 64)
		field_set(field, record, take_number(input, ports));
	else
		record[field->offset / 8] = take_byte(input);
	return sa_component(layout, field);
}

static void take_record(const struct fuzzed_class *fuzzed UNUSED, struct input *input,
			struct node_port *const ports[static END_PORTS], uint8_t *mad)
{
	static const uint8_t methods[] = { UMAD_SA_METHOD_GET_TABLE, UMAD_METHOD_GET,
					   UMAD_METHOD_SET, UMAD_SA_METHOD_DELETE };
	struct umad_hdr *header = (struct umad_hdr *)mad;
	const struct sa_record_type *type = sa_type_of(be16toh(header->attr_id));
	uint8_t choice = take_byte(input), *record = mad + SA_HEADER_SIZE;
	uint64_t mask = 0;

	header->method = choice % 4 ? methods[choice % 4] : type->method;
	sa_header_set_sm_key(mad, choice & 4 ? SA_KEY : 0);
	for (unsigned int changes = take_byte(input) % MAX_CHANGES; changes; changes--)
		mask |= take_field(type->layout, input, ports, record);
	sa_header_set_mask(mad, mask);
	for (size_t i = 0; type->attribute == UMAD_SA_ATTR_MULTI_PATH_REC && i < 4; i++)
		take_gid(input, ports, record + MULTIPATH_GIDS_OFFSET + i * GID_SIZE);
}

#define SMP_DATA offsetof(struct umad_smp, data), SMP_DATA_SIZE
#define DATA_FROM(offset) (offset), MAD_SIZE - (offset)
#define VENDOR_DATA DATA_FROM(offsetof(struct umad_vendor_packet, data))

const struct fuzzed_class
	fuzzed_lid_routed = { UMAD_CLASS_SUBN_LID_ROUTED, 1, SMP_DATA, sma_id, take_bytes },
	fuzzed_directed = { UMAD_CLASS_SUBN_DIRECTED_ROUTE, 1, SMP_DATA, sma_id, take_bytes },
	fuzzed_sa = { UMAD_CLASS_SUBN_ADM, 2, DATA_FROM(SA_HEADER_SIZE), sa_id, take_record },
	fuzzed_pma = { UMAD_CLASS_PERF_MGMT, 1, DATA_FROM(PMA_DATA_OFFSET), pma_id, take_bytes },
	fuzzed_ping = { CLASS_PING, 1, VENDOR_DATA, vendor_id, take_bytes },
	fuzzed_sysstat = { CLASS_SYSSTAT, 1, VENDOR_DATA, vendor_id, take_bytes },
	fuzzed_health = { HEALTH_CLASS, 1, VENDOR_DATA, vendor_id, take_bytes },
	fuzzed_cc = { UMAD_CLASS_CONG_MGMT, 2, DATA_FROM(CC_DATA_OFFSET), cc_id, take_bytes },
	fuzzed_mellanox = { MELLANOX_CLASS, 1, DATA_FROM(MELLANOX_DATA_OFFSET), mellanox_id,
			    take_bytes },
	fuzzed_unserved = { UMAD_CLASS_BM, 1, VENDOR_DATA, vendor_id, take_bytes };
