/*
 * Connection management messages. Offsets are from the end of the MAD header. "Local" and
 * "remote" are the sender's words.
 */
#pragma once

#include <infiniband/umad_cm.h>
#include <netinet/in.h>

#include "gsad/wire/mad.h"

#define CM_CLASS_VERSION 2
#define CM_MESSAGE_SIZE (MAD_SIZE - MAD_HEADER_SIZE)

#define CM_REQ_PRIVATE_SIZE 92
#define CM_REP_PRIVATE_SIZE 196
#define CM_REJ_PRIVATE_SIZE 148
#define CM_SIDR_REQ_PRIVATE_SIZE 216
#define CM_SIDR_REP_PRIVATE_SIZE 136

#define CM_MAX_RETRIES 15
#define PSN_MAX 0xffffff

enum cm_transport {
	CM_TRANSPORT_RC,
	CM_TRANSPORT_UC,
};

/* What an MRA or a REJ is about. */
enum cm_subject {
	CM_SUBJECT_REQ,
	CM_SUBJECT_REP,
	CM_SUBJECT_OTHER,
};

/* The reasons that gsad gives. cm_reason_text() knows the rest. */
enum cm_reason {
	CM_REASON_NO_QP = 1,
	CM_REASON_NO_RESOURCES = 3,
	CM_REASON_TIMEOUT = 4,
	CM_REASON_INVALID_ID = 6,
	CM_REASON_NO_LISTENER = 8,
	CM_REASON_INVALID_TRANSPORT = 9,
	CM_REASON_STALE = 10,
	CM_REASON_INVALID_GID = 12,
	CM_REASON_INVALID_LID = 13,
	CM_REASON_INVALID_MTU = 26,
	CM_REASON_CONSUMER = 28,
};

enum cm_sidr_status {
	CM_SIDR_OK,
	CM_SIDR_NO_LISTENER,
	CM_SIDR_REJECTED,
	CM_SIDR_NO_QP,
};

enum cm_apr_status {
	CM_APR_INVALID_ID = 1,
	CM_APR_UNSUPPORTED = 2,
};

#define CM_FAILOVER_UNSUPPORTED 1

/* How every message but REQ and the SIDR pair begins. */
#define CM_FIELDS(F, p)                           \
	F(p, local_id, "LocalCommID", 0, 32, HEX) \
	F(p, remote_id, "RemoteCommID", 32, 32, HEX)
DECLARE_LAYOUT(cm, CM_FIELDS);

#define CM_REQ_FIELDS(F, p)                                                    \
	F(p, local_id, "LocalCommID", 0, 32, HEX)                              \
	F(p, service_id, "ServiceID", 64, 64, HEX)                             \
	F(p, ca_guid, "LocalCAGUID", 128, 64, HEX)                             \
	F(p, qpn, "LocalQPN", 256, 24, HEX)                                    \
	F(p, responder_resources, "ResponderResources", 280, 8, DECIMAL)       \
	F(p, initiator_depth, "InitiatorDepth", 312, 8, DECIMAL)               \
	F(p, remote_response_time, "RemoteCMResponseTimeout", 344, 5, DECIMAL) \
	F(p, transport, "TransportServiceType", 349, 2, DECIMAL)               \
	F(p, flow_control, "EndToEndFlowControl", 351, 1, DECIMAL)             \
	F(p, psn, "StartingPSN", 352, 24, HEX)                                 \
	F(p, local_response_time, "LocalCMResponseTimeout", 376, 5, DECIMAL)   \
	F(p, retry_count, "RetryCount", 381, 3, DECIMAL)                       \
	F(p, pkey, "PartitionKey", 384, 16, KEY)                               \
	F(p, mtu, "PathPacketPayloadMTU", 400, 4, DECIMAL)                     \
	F(p, rnr_retry_count, "RNRRetryCount", 405, 3, DECIMAL)                \
	F(p, max_retries, "MaxCMRetries", 408, 4, DECIMAL)                     \
	F(p, local_lid, "PrimaryLocalPortLID", 416, 16, DECIMAL)               \
	F(p, remote_lid, "PrimaryRemotePortLID", 432, 16, DECIMAL)             \
	F(p, local_gid, "PrimaryLocalPortGID", 448, 128, GID)                  \
	F(p, remote_gid, "PrimaryRemotePortGID", 576, 128, GID)                \
	F(p, flow_label, "PrimaryFlowLabel", 704, 20, HEX)                     \
	F(p, rate, "PrimaryPacketRate", 730, 6, DECIMAL)                       \
	F(p, traffic_class, "PrimaryTrafficClass", 736, 8, DECIMAL)            \
	F(p, hop_limit, "PrimaryHopLimit", 744, 8, DECIMAL)                    \
	F(p, sl, "PrimarySL", 752, 4, DECIMAL)                                 \
	F(p, subnet_local, "PrimarySubnetLocal", 756, 1, DECIMAL)              \
	F(p, ack_timeout, "PrimaryLocalACKTimeout", 760, 5, DECIMAL)           \
	F(p, alternate_lid, "AlternateLocalPortLID", 768, 16, DECIMAL)         \
	F(p, private, "PrivateData", 1120, 8 * CM_REQ_PRIVATE_SIZE, BYTES)
DECLARE_LAYOUT(cm_req, CM_REQ_FIELDS);

#define CM_MRA_FIELDS(F, p)                           \
	F(p, subject, "MessageMRAed", 64, 2, DECIMAL) \
	F(p, service_time, "ServiceTimeout", 72, 5, DECIMAL)
DECLARE_LAYOUT(cm_mra, CM_MRA_FIELDS);

/* The additional information is a GUID after a timeout, and a GID or LID after a wrong one. */
#define CM_REJ_FIELDS(F, p)                                   \
	F(p, subject, "MessageRejected", 64, 2, DECIMAL)      \
	F(p, info_length, "RejectInfoLength", 72, 7, DECIMAL) \
	F(p, reason, "Reason", 80, 16, DECIMAL)               \
	F(p, ca_guid, "CAGUID", 96, 64, HEX)                  \
	F(p, gid, "GID", 96, 128, GID)                        \
	F(p, lid, "LID", 96, 16, DECIMAL)                     \
	F(p, private, "PrivateData", 672, 8 * CM_REJ_PRIVATE_SIZE, BYTES)
DECLARE_LAYOUT(cm_rej, CM_REJ_FIELDS);

#define CM_REP_FIELDS(F, p)                                              \
	F(p, qpn, "LocalQPN", 96, 24, HEX)                               \
	F(p, psn, "StartingPSN", 160, 24, HEX)                           \
	F(p, responder_resources, "ResponderResources", 192, 8, DECIMAL) \
	F(p, initiator_depth, "InitiatorDepth", 200, 8, DECIMAL)         \
	F(p, target_ack_delay, "TargetACKDelay", 208, 5, DECIMAL)        \
	F(p, failover, "FailoverAccepted", 213, 2, DECIMAL)              \
	F(p, flow_control, "EndToEndFlowControl", 215, 1, DECIMAL)       \
	F(p, rnr_retry_count, "RNRRetryCount", 216, 3, DECIMAL)          \
	F(p, ca_guid, "LocalCAGUID", 224, 64, HEX)                       \
	F(p, private, "PrivateData", 288, 8 * CM_REP_PRIVATE_SIZE, BYTES)
DECLARE_LAYOUT(cm_rep, CM_REP_FIELDS);

#define CM_DREQ_FIELDS(F, p) F(p, remote_qpn, "RemoteQPN", 64, 24, HEX)
DECLARE_LAYOUT(cm_dreq, CM_DREQ_FIELDS);

#define CM_APR_FIELDS(F, p) F(p, status, "APStatus", 72, 8, DECIMAL)
DECLARE_LAYOUT(cm_apr, CM_APR_FIELDS);

#define CM_SIDR_REQ_FIELDS(F, p)                   \
	F(p, id, "RequestID", 0, 32, HEX)          \
	F(p, pkey, "PartitionKey", 32, 16, KEY)    \
	F(p, service_id, "ServiceID", 64, 64, HEX) \
	F(p, private, "PrivateData", 128, 8 * CM_SIDR_REQ_PRIVATE_SIZE, BYTES)
DECLARE_LAYOUT(cm_sidr_req, CM_SIDR_REQ_FIELDS);

#define CM_SIDR_REP_FIELDS(F, p)                   \
	F(p, id, "RequestID", 0, 32, HEX)          \
	F(p, status, "Status", 32, 8, DECIMAL)     \
	F(p, qpn, "QPN", 64, 24, HEX)              \
	F(p, service_id, "ServiceID", 96, 64, HEX) \
	F(p, qkey, "QKey", 160, 32, KEY)           \
	F(p, private, "PrivateData", 768, 8 * CM_SIDR_REP_PRIVATE_SIZE, BYTES)
DECLARE_LAYOUT(cm_sidr_rep, CM_SIDR_REP_FIELDS);

/* A reject reason in words. */
const char *cm_reason_text(uint16_t reason);

/*
 * rdma_cm maps its TCP ports to service IDs, and begins the private data of a request to one of
 * them with an IP header.
 */
#define IP_CM_SERVICE(port) (UINT64_C(0x01060000) + (port))
#define IP_CM_HEADER_SIZE 36

#define IP_CM_FIELDS(F, p)                               \
	F(p, version, "Version", 0, 8, HEX)              \
	F(p, ip_version, "IPVersion", 8, 4, DECIMAL)     \
	F(p, source_port, "SourcePort", 16, 16, DECIMAL) \
	F(p, source, "SourceAddress", 32, 128, GID)      \
	F(p, destination, "DestinationAddress", 160, 128, GID)
DECLARE_LAYOUT(ip_cm, IP_CM_FIELDS);

static inline bool service_is_ip_cm(uint64_t service_id)
{
	return IP_CM_SERVICE((uint16_t)service_id) == service_id;
}

bool ip_cm_is_header(const uint8_t *data);

/* Fills in a zeroed header. IPv4 addresses are given mapped into IPv6, as RoCE's GIDs have them. */
void ip_cm_write_header(uint8_t *header, const struct in6_addr *source, uint16_t source_port,
			const struct in6_addr *destination);
