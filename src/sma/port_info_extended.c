/* Forward error correction. A soft link offers every mode, and a manager's choice is not kept. */
#include "attribute.h"
#include "gsad/node/counters.h"

#define CAP_FEC_MODES 0x1

enum fec_mode {
	FEC_NONE,
	FEC_FIRE_CODE, /* which counts blocks for each lane */
	FEC_REED_SOLOMON,
};

#define ALL_MODES (BIT(FEC_NONE) | BIT(FEC_FIRE_CODE) | BIT(FEC_REED_SOLOMON))

static bool has_counted(const struct sma_request *request, enum counter first, unsigned int count)
{
	for (unsigned int i = 0; request->port->counters && i < count; i++)
		if (counter_read(request->port, first + i, VIEW_WIDE, port_now(request->clock)))
			return true;
	return false;
}

/* Tools show only the counters of the active mode, so injected errors decide it. */
static enum fec_mode active_mode(const struct sma_request *request)
{
	if (has_counted(request, COUNTER_FEC_CORRECTED, 2))
		return FEC_REED_SOLOMON;
	if (has_counted(request, COUNTER_LANE_ERRORS, 3 * LANE_COUNT))
		return FEC_FIRE_CODE;
	return port_rate(request->port).speed >= SPEED_EDR ? FEC_REED_SOLOMON : FEC_NONE;
}

static enum mad_status get_port_info_extended(const struct sma_request *request, uint8_t *out)
{
	struct speed_bits speeds = { .extended =
					     port_info_speed_ext_supported(request->port->info) };

	port_info_ext_set_capabilities(out, CAP_FEC_MODES);
	port_info_ext_set_fec_active(out, active_mode(request));
	if (speed_in(speeds, SPEED_FDR)) {
		port_info_ext_set_fdr_fec_supported(out, ALL_MODES);
		port_info_ext_set_fdr_fec_enabled(out, ALL_MODES);
	}
	if (speed_in(speeds, SPEED_EDR)) {
		port_info_ext_set_edr_fec_supported(out, ALL_MODES);
		port_info_ext_set_edr_fec_enabled(out, ALL_MODES);
	}
	return MAD_OK;
}

static enum mad_status set_port_info_extended(const struct sma_request *request UNUSED,
					      const uint8_t *in)
{
	uint16_t modes = port_info_ext_fdr_fec_enabled(in) | port_info_ext_edr_fec_enabled(in);

	return modes & ~ALL_MODES ? MAD_BAD_VALUE : MAD_OK;
}

const struct sma_attribute sma_port_info_extended = {
	.id = UMAD_SM_ATTR_PORT_INFO_EXT,
	.modifier_bits = UINT8_MAX,
	.selector = SELECT_ANY_PORT,
	.get = get_port_info_extended,
	.set = set_port_info_extended,
};
