#include "gsad/wire/cm.h"

DEFINE_LAYOUT(cm, CM_FIELDS);
DEFINE_LAYOUT(cm_req, CM_REQ_FIELDS);
DEFINE_LAYOUT(cm_mra, CM_MRA_FIELDS);
DEFINE_LAYOUT(cm_rej, CM_REJ_FIELDS);
DEFINE_LAYOUT(cm_rep, CM_REP_FIELDS);
DEFINE_LAYOUT(cm_dreq, CM_DREQ_FIELDS);
DEFINE_LAYOUT(cm_apr, CM_APR_FIELDS);
DEFINE_LAYOUT(cm_sidr_req, CM_SIDR_REQ_FIELDS);
DEFINE_LAYOUT(cm_sidr_rep, CM_SIDR_REP_FIELDS);
DEFINE_LAYOUT(ip_cm, IP_CM_FIELDS);

const char *cm_reason_text(uint16_t reason)
{
	static const char *const texts[] = {
		[CM_REASON_NO_QP] = "no queue pair is available",
		[2] = "no end-to-end context is available",
		[CM_REASON_NO_RESOURCES] = "out of resources",
		[CM_REASON_TIMEOUT] = "the peer gave up waiting",
		[5] = "unsupported request",
		[CM_REASON_INVALID_ID] = "no such connection",
		[7] = "invalid communication instance",
		[CM_REASON_NO_LISTENER] = "no listener for this service",
		[CM_REASON_INVALID_TRANSPORT] = "unsupported transport",
		[CM_REASON_STALE] = "stale connection",
		[11] = "no such reliable datagram channel",
		[CM_REASON_INVALID_GID] = "wrong GID or partition",
		[CM_REASON_INVALID_LID] = "wrong LID",
		[14] = "invalid service level",
		[15] = "invalid traffic class",
		[16] = "invalid hop limit",
		[17] = "invalid packet rate",
		[18] = "wrong GID on the alternate path",
		[19] = "wrong LID on the alternate path",
		[20] = "invalid service level on the alternate path",
		[21] = "invalid traffic class on the alternate path",
		[22] = "invalid hop limit on the alternate path",
		[23] = "invalid packet rate on the alternate path",
		[24] = "redirected to another port and manager",
		[25] = "redirected to another port",
		[CM_REASON_INVALID_MTU] = "invalid path MTU",
		[27] = "too few responder resources",
		[CM_REASON_CONSUMER] = "refused by the service",
		[29] = "invalid RNR retry count",
		[30] = "duplicate communication ID",
		[31] = "unsupported class version",
		[32] = "invalid flow label",
		[33] = "invalid flow label on the alternate path",
		[35] = "unsupported vendor option",
	};

	return NAME_IN(texts, reason, "unknown reason");
}

bool ip_cm_is_header(const uint8_t *data)
{
	return !ip_cm_version(data) && (ip_cm_ip_version(data) == 4 || ip_cm_ip_version(data) == 6);
}

/* The header pads an IPv4 address with zeros alone. */
static struct in6_addr unmap(const struct in6_addr *address)
{
	struct in6_addr plain = *address;

	if (IN6_IS_ADDR_V4MAPPED(address))
		plain.s6_addr32[2] = 0;
	return plain;
}

void ip_cm_write_header(uint8_t *header, const struct in6_addr *source, uint16_t source_port,
			const struct in6_addr *destination)
{
	struct in6_addr from = unmap(source), to = unmap(destination);

	ip_cm_set_ip_version(header, IN6_IS_ADDR_V4MAPPED(destination) ? 4 : 6);
	ip_cm_set_source_port(header, source_port);
	ip_cm_set_source(header, &from);
	ip_cm_set_destination(header, &to);
}
