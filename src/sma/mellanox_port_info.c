/* The only place where FDR10 shows. */
#include "attribute.h"

#define CHANGE_SPEED_ENABLED 0x1

static enum mad_status get_mellanox_port_info(const struct sma_request *request, uint8_t *out)
{
	mellanox_port_info_set_speed_supported(out, request->port->mellanox_speed.supported);
	mellanox_port_info_set_speed_enabled(out, request->port->mellanox_speed.enabled);
	mellanox_port_info_set_speed_active(out, request->port->mellanox_speed.active);
	return MAD_OK;
}

static enum mad_status set_mellanox_port_info(const struct sma_request *request, const uint8_t *in)
{
	uint8_t enabled = mellanox_port_info_speed_enabled(in);

	if (!(mellanox_port_info_state_change_enable(in) & CHANGE_SPEED_ENABLED))
		return MAD_OK;
	if (enabled & ~request->port->mellanox_speed.supported)
		return MAD_BAD_VALUE;
	request->port->mellanox_speed.enabled = enabled;
	return MAD_OK;
}

const struct sma_attribute sma_mellanox_port_info = {
	.id = UMAD_SM_ATTR_MLNX_EXT_PORT_INFO,
	.modifier_bits = UINT8_MAX,
	.selector = SELECT_ANY_PORT,
	.get = get_mellanox_port_info,
	.set = set_mellanox_port_info,
};
