/* Forward error correction. A soft link has one mode: none at FDR, and Reed-Solomon from EDR. */
#include "attribute.h"

#define CAP_FEC_MODES 0x1
#define MODE_NO_FEC 0x1
#define MODE_REED_SOLOMON 0x4
#define ACTIVE_REED_SOLOMON 2

static enum mad_status get_port_info_extended(const struct sma_request *request, uint8_t *out)
{
	struct speed_bits speeds = { .extended =
					     port_info_speed_ext_supported(request->port->info) };

	port_info_ext_set_capabilities(out, CAP_FEC_MODES);
	if (speed_in(speeds, SPEED_FDR)) {
		port_info_ext_set_fdr_fec_supported(out, MODE_NO_FEC);
		port_info_ext_set_fdr_fec_enabled(out, MODE_NO_FEC);
	}
	if (speed_in(speeds, SPEED_EDR)) {
		port_info_ext_set_edr_fec_supported(out, MODE_REED_SOLOMON);
		port_info_ext_set_edr_fec_enabled(out, MODE_REED_SOLOMON);
	}
	if (port_rate(request->port).speed >= SPEED_EDR)
		port_info_ext_set_fec_active(out, ACTIVE_REED_SOLOMON);
	return MAD_OK;
}

static enum mad_status set_port_info_extended(const struct sma_request *request UNUSED,
					      const uint8_t *in)
{
	if (port_info_ext_fdr_fec_enabled(in) & ~MODE_NO_FEC ||
	    port_info_ext_edr_fec_enabled(in) & ~MODE_REED_SOLOMON)
		return MAD_BAD_VALUE;
	return MAD_OK;
}

const struct sma_attribute sma_port_info_extended = {
	.id = UMAD_SM_ATTR_PORT_INFO_EXT,
	.modifier_bits = UINT8_MAX,
	.selector = SELECT_ANY_PORT,
	.get = get_port_info_extended,
	.set = set_port_info_extended,
};
