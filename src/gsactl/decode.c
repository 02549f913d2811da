#include "decode.h"

#include <infiniband/umad_str.h>
#include <stdio.h>

#include "gsad/wire/cm.h"
#include "gsad/wire/notice.h"
#include "gsad/wire/pma.h"
#include "gsad/wire/sa.h"
#include "gsad/wire/segments.h"

static const char *pma_attribute_name(uint16_t attribute)
{
	static const char *const names[] = {
		[PMA_PORT_COUNTERS] = "PortCounters",
		[PMA_RCV_ERROR_DETAILS] = "PortRcvErrorDetails",
		[PMA_XMIT_DISCARD_DETAILS] = "PortXmitDiscardDetails",
		[PMA_PORT_COUNTERS_EXTENDED] = "PortCountersExtended",
		[PMA_EXTENDED_SPEEDS_COUNTERS] = "PortExtendedSpeedsCounters",
		[PMA_XMIT_DATA_SL] = "PortXmitDataSL",
		[PMA_RCV_DATA_SL] = "PortRcvDataSL",
	};

	return NAME_IN(names, attribute, NULL);
}

/* libibumad says "<unknown>" for what it has no name for, and has spaces in two names. */
static json_t *name_or_number(const char *name, unsigned int number, int digits)
{
	return *name == '<' ? json_sprintf("0x%0*x", digits, number) : json_string(name);
}

static json_t *attribute_json(const struct umad_hdr *header)
{
	uint16_t attribute = be16toh(header->attr_id);
	const char *name = NULL;

	if (attribute == UMAD_ATTR_CLASS_PORT_INFO)
		name = "ClassPortInfo";
	else if (attribute == UMAD_ATTR_INFORM_INFO)
		name = "InformInfo";
	else if (header->mgmt_class == UMAD_CLASS_PERF_MGMT)
		name = pma_attribute_name(attribute);
	return name_or_number(name ?: umad_attribute_str(header->mgmt_class, header->attr_id),
			      attribute, 4);
}

static void add(json_t *object, const char *name, json_t *value)
{
	json_object_set_new(object, name, value);
}

static void add_notice(json_t *object, const uint8_t *notice)
{
	if (!notice_is_generic(notice))
		return;
	add(object, "trap", json_count(notice_trap_number(notice)));
	add(object, "meaning", json_string(trap_text(notice_trap_number(notice))));
}

static void add_smp(json_t *object, const struct umad_smp *smp)
{
	char route[UMAD_SMP_MAX_HOPS * sizeof(",255")] = "0", *end = route + 1;

	if (smp->mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE) {
		for (int hop = 1; hop <= MIN(smp->hop_cnt, UMAD_SMP_MAX_HOPS - 1); hop++)
			end += sprintf(end, ",%u", smp->initial_path[hop]);
		add(object, "route", json_string(route));
	}
	if (smp->method == UMAD_METHOD_TRAP)
		add_notice(object, smp->data);
}

static void add_sa(json_t *object, const uint8_t *mad, uint32_t length)
{
	const struct umad_hdr *header = (const struct umad_hdr *)mad;
	uint32_t stride = sa_header_stride(mad) * SA_WORD_SIZE;

	if (header->method == UMAD_METHOD_REPORT)
		add_notice(object, mad + SA_HEADER_SIZE);
	else if (!method_is_response(header->method) && sa_header_mask(mad))
		add(object, "components", json_identifier(sa_header_mask(mad)));
	else if (segments_active(mad) && length >= SA_HEADER_SIZE && !header_status(header))
		add(object, "records", json_count(stride ? (length - SA_HEADER_SIZE) / stride : 0));
}

static void add_cm(json_t *object, uint16_t attribute, const uint8_t *message)
{
	add(object, "local_id", json_sprintf("0x%08x", cm_local_id(message)));
	if (attribute == UMAD_CM_ATTR_REQ)
		add(object, "service", json_identifier(cm_req_service_id(message)));
	else if (attribute == UMAD_CM_ATTR_SIDR_REQ)
		add(object, "service", json_identifier(cm_sidr_req_service_id(message)));
	else if (attribute != UMAD_CM_ATTR_SIDR_REP)
		add(object, "remote_id", json_sprintf("0x%08x", cm_remote_id(message)));
	if (attribute == UMAD_CM_ATTR_REJ) {
		add(object, "reason", json_count(cm_rej_reason(message)));
		add(object, "meaning", json_string(cm_reason_text(cm_rej_reason(message))));
	}
}

json_t *decode_mad(const uint8_t *mad, uint32_t length)
{
	const struct umad_hdr *header = (const struct umad_hdr *)mad;
	uint8_t mgmt_class = header->mgmt_class;
	uint16_t attribute = be16toh(header->attr_id), status = header_status(header);
	char name[CLASS_NAME_SIZE];
	const struct json_member members[] = {
		{ "class", json_string(class_name(mgmt_class, name)) },
		{ "method",
		  name_or_number(umad_method_str(mgmt_class, header->method), header->method, 2) },
		{ "attribute", attribute_json(header) },
		{ "modifier", header->attr_mod ? json_count(be32toh(header->attr_mod)) : NULL },
	};
	json_t *object = json_from(members);

	if (class_is_smp(mgmt_class))
		add_smp(object, (const struct umad_smp *)mad);
	else if (mgmt_class == UMAD_CLASS_SUBN_ADM)
		add_sa(object, mad, length);
	else if (mgmt_class == UMAD_CLASS_CM)
		add_cm(object, attribute, mad + MAD_HEADER_SIZE);
	else if (mgmt_class == UMAD_CLASS_PERF_MGMT && pma_attribute_name(attribute))
		add(object, "port_select", json_count(pma_select_port(mad + PMA_DATA_OFFSET)));
	if (status) {
		add(object, "status", json_sprintf("0x%04x", status));
		add(object, "error",
		    json_string(mgmt_class == UMAD_CLASS_SUBN_ADM ? sa_status_text(status)
								  : status_text(status)));
	}
	add(object, "tid", json_identifier(be64toh(header->tid)));
	return object;
}
