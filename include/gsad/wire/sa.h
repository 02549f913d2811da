/* Subnet administration: the envelope, the statuses and the kinds of record. */
#pragma once

#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>

#include "gsad/wire/sa_records.h"

#define SA_HEADER_SIZE offsetof(struct umad_sa_packet, data)
#define SA_DATA_SIZE UMAD_LEN_SA_DATA
/* AttributeOffset, the distance between the records of a table, counts these. */
#define SA_WORD_SIZE 8

#define SA_NO_RESOURCES MAD_CLASS_STATUS(UMAD_SA_STATUS_NO_RESOURCES)
#define SA_INVALID MAD_CLASS_STATUS(UMAD_SA_STATUS_REQ_INVALID)
#define SA_NO_RECORDS MAD_CLASS_STATUS(UMAD_SA_STATUS_NO_RECORDS)
#define SA_TOO_MANY MAD_CLASS_STATUS(UMAD_SA_STATUS_TOO_MANY_RECORDS)
#define SA_INVALID_GID MAD_CLASS_STATUS(UMAD_SA_STATUS_INVALID_GID)
#define SA_INSUFFICIENT MAD_CLASS_STATUS(UMAD_SA_STATUS_INSUF_COMPS)
#define SA_DENIED MAD_CLASS_STATUS(UMAD_SA_STATUS_REQ_DENIED)

/* "no records", "insufficient components"; or else what status_text() says. */
const char *sa_status_text(uint16_t status);

/* What follows the RMPP header. Offsets are from the start of the MAD. */
#define SA_HEADER_FIELDS(F, p)                       \
	F(p, sm_key, "SM_Key", 288, 64, KEY)         \
	F(p, stride, "AttrOffset", 352, 16, DECIMAL) \
	F(p, mask, "ComponentMask", 384, 64, HEX)
DECLARE_LAYOUT(sa_header, SA_HEADER_FIELDS);

/* Marks an SA MAD as a message of segments, however short it is. */
void sa_set_segmented(uint8_t *mad);
bool sa_is_segmented(const uint8_t *mad);

struct sa_record_type {
	const char *name;	  /* as saquery has it: "NodeRecord" */
	const char *abbreviation; /* likewise: "NR" */
	const char *short_name;	  /* "node" */
	uint16_t attribute;
	uint16_t size;	/* with the padding that it has in a table */
	uint8_t method; /* the one that asks for all that match */
	const struct layout *layout;
};

/* A NULL name ends the table. */
extern const struct sa_record_type sa_record_types[];

/* By any of its names in any case, or by attribute. NULL if there is none. */
const struct sa_record_type *sa_record_type_find(const char *name);
const struct sa_record_type *sa_record_type_of(uint16_t attribute);

/* The component-mask bits that select @field, a row of @layout; 0 if none does. */
uint64_t sa_component(const struct layout *layout, const struct field *field);

/* The same by name: SA_COMPONENT(path_record, dgid). A constant, so not for PortInfo's fields. */
#define SA_COMPONENT(record, field) BIT(record##_index_##field)
#define PATH_SERVICE_ID \
	(SA_COMPONENT(path_record, service_id) | SA_COMPONENT(path_record, service_id_rest))

static inline bool gid_is_multicast(const uint8_t gid[static GID_SIZE])
{
	return gid[0] == 0xff;
}

static inline uint64_t gid_prefix(const uint8_t gid[static GID_SIZE])
{
	return bits_get(gid, 0, 64);
}

static inline uint64_t gid_guid(const uint8_t gid[static GID_SIZE])
{
	return bits_get(gid, 64, 64);
}

static inline bool gid_is_zero(const uint8_t gid[static GID_SIZE])
{
	return !gid_prefix(gid) && !gid_guid(gid);
}

static inline void gid_make(uint8_t gid[static GID_SIZE], uint64_t prefix, uint64_t guid)
{
	bits_set(gid, 0, 64, prefix);
	bits_set(gid, 64, 64, guid);
}

/* Whether a subscription asks for the notice, partitions aside. */
bool inform_info_covers(const uint8_t *info, const uint8_t *notice);
