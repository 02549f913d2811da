/* Where keys travel. */
#include <infiniband/umad_cm.h>

#include "gsad/wire/cc.h"
#include "gsad/wire/health.h"
#include "gsad/wire/sa.h"
#include "gsad/wire/segments.h"

#define ANY_ATTRIBUTE (-1)
#define SMP_DATA offsetof(struct umad_smp, data)
#define B_KEY_INFO 0x0010
#define FIRST_VENDOR_ATTRIBUTE 0xff00
#define RMPP_HEADER_END (MAD_HEADER_SIZE + sizeof(struct umad_rmpp_hdr))

/* The keys of traps 256 to 259 all lie in these bytes of the notice. */
#define NOTICE_KEYS_OFFSET 16
#define NOTICE_KEYS_SIZE 16

struct secret {
	uint8_t mgmt_class;
	int32_t attribute;
	uint16_t offset;
	uint16_t size;
};

static const struct secret secrets[] = {
	{ UMAD_CLASS_SUBN_LID_ROUTED, UMAD_SM_ATTR_PORT_INFO, SMP_DATA, 8 },
	{ UMAD_CLASS_SUBN_LID_ROUTED, UMAD_SM_ATTR_PKEY_TABLE, SMP_DATA, UMAD_LEN_SMP_DATA },
	{ UMAD_CLASS_SUBN_LID_ROUTED, UMAD_SM_ATTR_SM_INFO, SMP_DATA + 8, 8 },
	{ UMAD_CLASS_SUBN_ADM, ANY_ATTRIBUTE, offsetof(struct umad_sa_packet, sm_key), 8 },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_PORT_INFO_REC, SA_HEADER_SIZE + 4, 8 },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_SM_INFO_REC, SA_HEADER_SIZE + 12, 8 },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_PKEY_TABLE_REC, SA_HEADER_SIZE + 8, UMAD_LEN_SMP_DATA },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_SERVICE_REC, SA_HEADER_SIZE + 24, 2 },  /* P_Key */
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_SERVICE_REC, SA_HEADER_SIZE + 32, 16 }, /* ServiceKey */
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_PATH_REC, SA_HEADER_SIZE + 50, 2 },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_MULTI_PATH_REC, SA_HEADER_SIZE + 6, 2 },
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_MCMEMBER_REC, SA_HEADER_SIZE + 32, 4 }, /* Q_Key */
	{ UMAD_CLASS_SUBN_ADM, UMAD_SA_ATTR_MCMEMBER_REC, SA_HEADER_SIZE + 40, 2 }, /* P_Key */
	{ UMAD_CLASS_CM, UMAD_CM_ATTR_REQ, MAD_HEADER_SIZE + 28, 4 },		    /* Q_Key */
	{ UMAD_CLASS_CM, UMAD_CM_ATTR_REQ, MAD_HEADER_SIZE + 48, 2 },		    /* P_Key */
	{ UMAD_CLASS_CM, UMAD_CM_ATTR_REP, MAD_HEADER_SIZE + 8, 4 },
	{ UMAD_CLASS_CM, UMAD_CM_ATTR_SIDR_REQ, MAD_HEADER_SIZE + 4, 2 },
	{ UMAD_CLASS_CM, UMAD_CM_ATTR_SIDR_REP, MAD_HEADER_SIZE + 20, 4 },
	{ UMAD_CLASS_CONG_MGMT, CC_KEY_INFO, CC_DATA_OFFSET, 8 },
	{ UMAD_CLASS_BM, B_KEY_INFO, SMP_DATA, 8 },
};

static void wipe(uint8_t *mad, size_t length, size_t offset, size_t size)
{
	if (offset < length)
		memset(mad + offset, 0, MIN(size, length - offset));
}

/* M_Key, B_Key, CC_Key and their like stand where other classes have a header or data. */
static bool class_has_key(uint8_t mgmt_class)
{
	return mgmt_class != UMAD_CLASS_SUBN_ADM && mgmt_class != UMAD_CLASS_CM &&
	       !class_has_oui(mgmt_class);
}

static void mask_notice(uint8_t *mad, size_t length, size_t notice)
{
	/* Traps 256 to 259 are the ones whose number has a high byte. */
	if (notice + 4 < length && mad[notice + 4])
		wipe(mad, length, notice + NOTICE_KEYS_OFFSET, NOTICE_KEYS_SIZE);
}

/* The P_Keys and Q_Keys for redirection and for traps. */
static void mask_class_port_info(uint8_t *mad, size_t length, size_t info)
{
	wipe(mad, length, info + 30, 2);
	wipe(mad, length, info + 36, 4);
	wipe(mad, length, info + 62, 2);
	wipe(mad, length, info + 68, 4);
}

static size_t data_offset(uint8_t mgmt_class)
{
	if (mgmt_class == UMAD_CLASS_SUBN_ADM)
		return SA_HEADER_SIZE;
	if (mgmt_class == UMAD_CLASS_CM)
		return MAD_HEADER_SIZE;
	return class_has_oui(mgmt_class) ? offsetof(struct umad_vendor_packet, data) : SMP_DATA;
}

static bool has_known_layout(const uint8_t *mad, size_t length, uint8_t mgmt_class,
			     uint16_t attribute)
{
	switch (mgmt_class) {
	case UMAD_CLASS_SUBN_LID_ROUTED:
		return attribute < FIRST_VENDOR_ATTRIBUTE ||
		       attribute == UMAD_SM_ATTR_MLNX_EXT_PORT_INFO;
	case UMAD_CLASS_SUBN_ADM:
	case UMAD_CLASS_CM:
	case UMAD_CLASS_PERF_MGMT:
	case UMAD_CLASS_CONG_MGMT:
	case UMAD_CLASS_BM:
		return attribute < FIRST_VENDOR_ATTRIBUTE;
	case CLASS_PING:
	case CLASS_SYSSTAT:
	case HEALTH_CLASS:
		return length >= data_offset(mgmt_class) && vendor_oui(mad) == UMAD_OPENIB_OUI;
	default:
		return false;
	}
}

/* A vendor may put a key anywhere, so only the headers stay, and an SMP's paths. */
static void mask_unknown(uint8_t *mad, size_t length, uint8_t mgmt_class)
{
	if (class_is_smp(mgmt_class))
		wipe(mad, length, SMP_DATA, UMAD_LEN_SMP_DATA);
	else if (class_has_oui(mgmt_class))
		wipe(mad, length, data_offset(mgmt_class), length);
	else
		wipe(mad, length, class_has_rmpp(mgmt_class) ? RMPP_HEADER_END : MAD_HEADER_SIZE,
		     length);
}

/* The distance between the records of an SA table, or 0 for any other MAD. */
static size_t record_stride(const uint8_t *mad, size_t length)
{
	const struct umad_sa_packet *packet = (const struct umad_sa_packet *)mad;

	if (packet->mad_hdr.mgmt_class != UMAD_CLASS_SUBN_ADM || length < SA_HEADER_SIZE)
		return 0;
	return SA_WORD_SIZE * be16toh(packet->attr_offset);
}

void mad_mask_keys(uint8_t *mad, size_t length)
{
	const struct umad_hdr *header = (const struct umad_hdr *)mad;
	uint8_t mgmt_class;
	uint16_t attribute;
	size_t stride;

	if (length < MAD_HEADER_SIZE)
		return;
	mgmt_class = header->mgmt_class;
	if (class_is_smp(mgmt_class))
		mgmt_class = UMAD_CLASS_SUBN_LID_ROUTED;
	attribute = be16toh(header->attr_id);
	stride = record_stride(mad, length);

	if (class_has_key(mgmt_class))
		wipe(mad, length, MAD_HEADER_SIZE, sizeof(uint64_t));
	if (!has_known_layout(mad, length, mgmt_class, attribute))
		mask_unknown(mad, length, mgmt_class);
	else if (attribute == UMAD_ATTR_NOTICE)
		mask_notice(mad, length, data_offset(mgmt_class));
	else if (attribute == UMAD_ATTR_CLASS_PORT_INFO)
		mask_class_port_info(mad, length, data_offset(mgmt_class));

	for (const struct secret *s = secrets; s < secrets + ARRAY_SIZE(secrets); s++) {
		size_t step = stride && s->offset >= SA_HEADER_SIZE ? stride : length;

		if (s->mgmt_class != mgmt_class ||
		    (s->attribute != ANY_ATTRIBUTE && s->attribute != attribute))
			continue;
		for (size_t offset = s->offset; offset < length; offset += step)
			wipe(mad, length, offset, s->size);
	}
}
