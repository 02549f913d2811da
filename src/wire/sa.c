#include "gsad/wire/sa.h"

#include <strings.h>

#include "gsad/wire/segments.h"

DEFINE_LAYOUT(sa_header, SA_HEADER_FIELDS);

const char *sa_status_text(uint16_t status)
{
	static const char *const texts[] = {
		[UMAD_SA_STATUS_NO_RESOURCES] = "no resources",
		[UMAD_SA_STATUS_REQ_INVALID] = "invalid request",
		[UMAD_SA_STATUS_NO_RECORDS] = "no records",
		[UMAD_SA_STATUS_TOO_MANY_RECORDS] = "too many records",
		[UMAD_SA_STATUS_INVALID_GID] = "invalid GID",
		[UMAD_SA_STATUS_INSUF_COMPS] = "insufficient components",
		[UMAD_SA_STATUS_REQ_DENIED] = "request denied",
		[UMAD_SA_STATUS_PRI_SUGGESTED] = "priority suggested",
	};

	return NAME_IN(texts, status >> 8, status_text(status));
}

void sa_set_segmented(uint8_t *mad)
{
	((struct umad_sa_packet *)mad)->rmpp_hdr = (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_DATA,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE,
	};
}

bool sa_is_segmented(const uint8_t *mad)
{
	const struct umad_sa_packet *packet = (const struct umad_sa_packet *)mad;

	return packet->rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE;
}

#define RECORD(name, abbreviation, short_name, attribute, size, record)               \
	{                                                                             \
		name, abbreviation, short_name, UMAD_SA_ATTR_##attribute##_REC, size, \
			UMAD_SA_METHOD_GET_TABLE, &record##_record_layout             \
	}

const struct sa_record_type sa_record_types[] = {
	RECORD("PathRecord", "PR", "path", PATH, PATH_RECORD_SIZE, path),
	RECORD("NodeRecord", "NR", "node", NODE, 112, node),
	RECORD("PortInfoRecord", "PIR", "portinfo", PORT_INFO, 72, port),
	RECORD("LinkRecord", "LR", "link", LINK, 8, link),
	RECORD("SwitchInfoRecord", "SWIR", "switchinfo", SWITCH_INFO, 24, switch),
	RECORD("LFTRecord", "LFTR", "lft", LINEAR_FT, 72, lft),
	RECORD("MFTRecord", "MFTR", "mft", MCAST_FT, 72, mft),
	RECORD("GUIDInfoRecord", "GIR", "guidinfo", GUID_INFO, 72, guid),
	RECORD("PKeyTableRecord", "PKTR", "pkeys", PKEY_TABLE, 72, pkey),
	RECORD("SL2VLTableRecord", "SL2VL", "sl2vl", SLVL, 16, sl2vl),
	RECORD("VLArbitrationTableRecord", "VLAR", "vlarb", VL_ARB, 72, vlarb),
	RECORD("SMInfoRecord", "SMIR", "sminfo", SM_INFO, 32, sm),
	RECORD("MCMemberRecord", "MCMR", "mcmember", MCMEMBER, MEMBER_RECORD_SIZE, member),
	RECORD("ServiceRecord", "SR", "service", SERVICE, SERVICE_RECORD_SIZE, service),
	RECORD("InformInfoRecord", "IIR", "informinfo", INFORM_INFO, 64, inform),
	{ "ClassPortInfo", "CPI", "classportinfo", UMAD_ATTR_CLASS_PORT_INFO,
	  sizeof(struct umad_class_port_info), UMAD_METHOD_GET, &class_port_info_layout },
	{ 0 },
};

const struct sa_record_type *sa_record_type_find(const char *name)
{
	for (const struct sa_record_type *type = sa_record_types; type->name; type++)
		if (!strcasecmp(type->name, name) || !strcasecmp(type->abbreviation, name) ||
		    !strcasecmp(type->short_name, name))
			return type;
	return NULL;
}

const struct sa_record_type *sa_record_type_of(uint16_t attribute)
{
	for (const struct sa_record_type *type = sa_record_types; type->name; type++)
		if (type->attribute == attribute)
			return type;
	return NULL;
}

/* PortInfo has no rows for its reserved fields, and one of those has since become three fields. */
static uint64_t port_record_component(size_t row)
{
	size_t bit = row;

	if (row >= port_record_index_speed_ext2_active &&
	    row <= port_record_index_speed_ext2_enabled)
		return 0;
	bit += row >= port_record_index_lmc;
	bit += row >= port_record_index_response_time;
	bit += row >= port_record_index_speed_ext_enabled;
	if (row > port_record_index_speed_ext2_enabled)
		bit -= port_record_index_speed_ext2_enabled - port_record_index_speed_ext2_active;
	return BIT(bit);
}

uint64_t sa_component(const struct layout *layout, const struct field *field)
{
	size_t row = (size_t)(field - layout->fields);

	if (layout == &class_port_info_layout)
		return 0;
	if (layout == &port_record_layout)
		return port_record_component(row);
	if (layout == &path_record_layout && row == path_record_index_service_id)
		return PATH_SERVICE_ID;
	return BIT(row);
}

static bool covers_issuer(const uint8_t *info, const uint8_t *notice)
{
	uint16_t begin = inform_info_lid_begin(info);
	uint16_t end = inform_info_lid_end(info) ? inform_info_lid_end(info) : begin;
	uint16_t lid = notice_issuer_lid(notice);

	if (!gid_is_zero(inform_info_gid(info)))
		return !memcmp(inform_info_gid(info), notice_issuer_gid(notice), GID_SIZE);
	return begin == INFORM_ANY || (lid >= begin && lid <= end);
}

static bool is_or_any(uint32_t wanted, uint32_t value, uint32_t any)
{
	return wanted == value || wanted == any;
}

bool inform_info_covers(const uint8_t *info, const uint8_t *notice)
{
	return !inform_info_is_generic(info) == !notice_is_generic(notice) &&
	       is_or_any(inform_info_trap_number(info), notice_trap_number(notice), INFORM_ANY) &&
	       is_or_any(inform_info_type(info), notice_type(notice), INFORM_ANY) &&
	       is_or_any(inform_info_producer(info), notice_producer(notice),
			 INFORM_ANY_PRODUCER) &&
	       covers_issuer(info, notice);
}
