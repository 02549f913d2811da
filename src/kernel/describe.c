#include "describe.h"

#include "device.h"
#include "gsad/io/log.h"
#include "gsad/node/tables.h"

_Static_assert(IB_GSAD_MAX_PKEYS >= MAX_PKEYS, "the module has room for any P_Key table");
_Static_assert(IB_GSAD_MAX_GUIDS >= MAX_GUIDS, "and for any GUID table");
_Static_assert(IB_GSAD_DESCRIPTION_SIZE == NODE_DESCRIPTION_SIZE, "and for a description");

/* PCI's vital product data: a name, and the keyword of an NVLink switch's management function. */
static const char management_vpd[] = "\x82\x04\0gsad\x90\x0e\0VA\x0bSMDL=SW_MNG\x78";

static bool has_quirk(const struct kernel_device *device, enum kernel_quirk quirk)
{
	return device->adapter->quirks & BIT(quirk);
}

static bool is_plane(const struct kernel_device *device)
{
	return device != device->adapter->devices;
}

static uint32_t traits_of(const struct kernel_device *device)
{
	if (is_plane(device))
		return IB_GSAD_NO_SA | IB_GSAD_NO_VERBS;
	return (has_quirk(device, QUIRK_NO_QP0) ? IB_GSAD_NO_QP0 : 0) |
	       (has_quirk(device, QUIRK_MULTI_PLANE) ? IB_GSAD_NO_QP0 : 0) |
	       (has_quirk(device, QUIRK_NO_VERBS) ? IB_GSAD_NO_VERBS : 0) |
	       (has_quirk(device, QUIRK_REQUIRE_GRH) ? IB_GSAD_GRH_REQUIRED : 0) |
	       (has_quirk(device, QUIRK_VIRTUAL) ? IB_GSAD_VIRTUAL : 0);
}

/* The kernel adds the bits that its software has set. Told of them, it would clear them late. */
static uint32_t capabilities_of(const struct kernel_device *device, const struct node_port *port)
{
	uint32_t added = device->status.capabilities[port->number - 1];
	uint32_t own = device->adapter->ports[port->number].own_capabilities;

	return port_info_capabilities(port->info) & ~(added & ~own);
}

static void describe_port(const struct kernel_device *device, const struct node_port *port,
			  struct ib_gsad_port *out)
{
	const uint8_t *info = port->info;

	*out = (struct ib_gsad_port){
		.gid_prefix = htobe64(port_info_gid_prefix(info)),
		.capabilities = capabilities_of(device, port),
		.capabilities2 = port_info_capabilities2(info),
		.lid = port_info_lid(info),
		.sm_lid = port_info_sm_lid(info),
		.pkey_violations = port_info_pkey_violations(info),
		.qkey_violations = port_info_qkey_violations(info),
		.speed = (uint16_t)BIT(port_rate(port).speed),
		.width = port_info_width_active(info),
		.state = port_info_state(info),
		.physical_state = port_info_physical_state(info),
		.lmc = port_info_lmc(info),
		.sm_sl = port_info_sm_sl(info),
		.subnet_timeout = port_info_subnet_timeout(info),
		/* A replayed dump may have any number here. */
		.max_mtu = MIN(MAX(port_info_mtu_cap(info), MTU_256), MTU_4096),
		.mtu = MIN(MAX(port_info_neighbor_mtu(info), MTU_256), MTU_4096),
		.vl_cap = port_info_vl_cap(info),
		.reregistrations = device->adapter->ports[port->number].reregistrations,
	};
	/* By this bit libibumad tells a multi-plane adapter's devices apart. */
	if (has_quirk(device, QUIRK_MULTI_PLANE) && !is_plane(device))
		out->capabilities |= CAP_SM_DISABLED;
	for (uint8_t i = 0; i < MAX_GUIDS; i++)
		out->guids[i] = htobe64(port_guid_at(port, i));
	for (uint16_t i = 0; i < MAX_PKEYS; i++)
		out->pkeys[i] = port_pkey(port, i);
}

static void describe_state(const struct kernel_device *device, struct ib_gsad_adapter *out)
{
	struct node *node = device->adapter->node;

	out->present = device->adapter->wanted;
	out->firmware[0] = (uint16_t)node->firmware.major;
	out->firmware[1] = (uint16_t)node->firmware.minor;
	out->firmware[2] = (uint16_t)node->firmware.sub_minor;
	node_for_each_physical_port(port, node)
		describe_port(device, port, &out->ports[port->number - 1]);
}

void describe_device(struct kernel_device *device)
{
	struct ib_gsad_adapter *told = &device->told;
	struct node *node = device->adapter->node;

	*told = (struct ib_gsad_adapter){
		.header.type = IB_GSAD_ADAPTER,
		.version = IB_GSAD_VERSION,
		.identity = {
			.guid = htobe64(node->guid),
			.system_guid = htobe64(node->system_guid),
			.traits = traits_of(device),
			.port_count = node->port_count,
			.guid_count = MAX_GUIDS,
			.pkey_count = (uint8_t)MAX(port_pkey_cap(node_first_port(node)), 1),
		},
	};
	if (has_quirk(device, QUIRK_MANAGEMENT)) {
		told->identity.vpd_size = sizeof(management_vpd);
		memcpy(told->identity.vpd, management_vpd, sizeof(management_vpd));
	}
	memcpy(told->description, node->description, sizeof(told->description));
	memcpy(device->status.description, node->description, sizeof(told->description));
	describe_state(device, told);
}

void describe_changes(struct kernel_adapter *adapter)
{
	for (size_t i = 0; i < adapter->device_count; i++) {
		struct kernel_device *device = &adapter->devices[i];
		struct ib_gsad_adapter now = device->told;
		int err;

		describe_state(device, &now);
		if (!memcmp(&now, &device->told, sizeof(now)))
			continue;
		err = device_write(device, &now, sizeof(now));
		if (err)
			log_warning("kernel adapter %u has refused a change: %s",
				    device->status.number, strerror(-err));
		else
			device->told = now;
	}
}
