#include "server.h"

/* 4.096 us * 2^18: the longest table takes about a second. */
#define RESPONSE_TIME 18

/* These are newer than umad_sa.h. */
#define CAP2_SEND_ONLY_FULL_MEMBER (1 << 12)
#define CAP2_2X_LINKS (1 << 13)
#define CAP2_HDR_LINKS (1 << 15)

static enum mad_status begin(struct search *search)
{
	search->end = 1;
	return MAD_OK;
}

static void visit(struct search *search, uint64_t position UNUSED)
{
	uint8_t info[SA_DATA_SIZE] = { 0 };

	class_port_info_set_base_version(info, UMAD_BASE_VERSION);
	class_port_info_set_class_version(info, UMAD_SA_CLASS_VERSION);
	class_port_info_set_capabilities(
		info, UMAD_SA_CAP_MASK_IS_UD_MCAST_SUP | UMAD_SA_CAP_MASK_IS_MULTIPATH_SUP |
			      UMAD_SA_CAP_MASK_IS_PORTINFO_CAP_MASK_MATCH_SUP);
	class_port_info_set_capabilities2(
		info, UMAD_SA_CAP_MASK2_IS_MCAST_TOP_SUP |
			      UMAD_SA_CAP_MASK2_IS_FULL_PORTINFO_REC_SUP |
			      UMAD_SA_CAP_MASK2_IS_EXT_SPEEDS_SUP |
			      UMAD_SA_CAP_MASK2_IS_MCAST_SERVICE_REC_SUP |
			      UMAD_SA_CAP_MASK2_IS_PORT_INFO_CAPMASK2_MATCH_SUP |
			      CAP2_SEND_ONLY_FULL_MEMBER | CAP2_2X_LINKS | CAP2_HDR_LINKS);
	class_port_info_set_response_time(info, RESPONSE_TIME);
	class_port_info_set_redirect_qp(info, QP_GSI);
	class_port_info_set_redirect_qkey(info, UMAD_QKEY);
	class_port_info_set_trap_qkey(info, UMAD_QKEY);
	search_add(search, info);
}

const struct record_handler sa_class_port_info = {
	.attribute = UMAD_ATTR_CLASS_PORT_INFO,
	.begin = begin,
	.visit = visit,
};
