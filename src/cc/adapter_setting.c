/* CACongestionSetting. */
#include "attribute.h"

static void get_setting(const struct cc_request *request UNUSED, const struct cc_port *port,
			uint8_t *out)
{
	memcpy(out, port->adapter.head, CC_ADAPTER_HEAD_SIZE);
	memcpy(out + CC_ADAPTER_HEAD_SIZE, port->adapter.entries, sizeof(port->adapter.entries));
}

static enum mad_status set_setting(const struct cc_request *request UNUSED, struct cc_port *port,
				   const uint8_t *in)
{
	const uint8_t *entry = in + CC_ADAPTER_HEAD_SIZE;

	memcpy(port->adapter.head, in, CC_ADAPTER_HEAD_SIZE);
	for (unsigned int sl = 0; sl < CC_ADAPTER_ENTRIES; sl++, entry += CC_ADAPTER_ENTRY_SIZE)
		if (cc_adapter_setting_control_map(in) & BIT(sl))
			memcpy(port->adapter.entries[sl], entry, CC_ADAPTER_ENTRY_SIZE);
	return MAD_OK;
}

const struct cc_attribute cc_adapter_setting = {
	.id = CC_ADAPTER_SETTING,
	.nodes = CC_ADAPTERS,
	.get = get_setting,
	.set = set_setting,
};
