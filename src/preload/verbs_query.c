/* libibverbs' queries of a device, its ports, and their GIDs and P_Keys. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "gsad/util/attached.h"
#include "gsad/wire/smp.h"
#include "verbs.h"

#define MAX_MESSAGE_SIZE (UINT32_C(1) << 30)
/* Linux's active_speed is a bit for each speed in turn, and newer headers have a wider one. */
#define SPEED_CODE(speed) ((uint32_t)BIT(speed))
#define WIDE_SPEED_OFFSET (offsetof(struct ibv_port_attr, port_cap_flags2) + sizeof(uint32_t))

/* Private to rdma-core, whose ibv_devinfo calls it. Type 0 is InfiniBand's. */
int ibv_query_gid_type(struct ibv_context *context, uint8_t port_num, unsigned int index,
		       unsigned int *type);

/* Returns 0 or a positive errno, and sets errno. */
static int describe_port(struct ibv_context *context, uint32_t number,
			 struct attach_port_info *port)
{
	struct attach_node_info node;
	int result = verbs_describe(context, &node);

	if (result)
		return result;
	if (number < node.first_port || number > node.last_port)
		return fail(-EINVAL, EINVAL);
	*port = node.ports[number];
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
	struct attach_node_info node;
	int result = verbs_describe(context, &node);

	if (result)
		return result;
	/* There can be no queue pair, and only memory limits what leads up to one. */
	*device_attr = (struct ibv_device_attr){
		.node_guid = node.guid,
		.sys_image_guid = node.system_guid,
		.vendor_id = node.vendor_id,
		.vendor_part_id = node.device_id,
		.hw_ver = node.revision,
		.device_cap_flags = IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR |
				    IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID,
		.max_mr_size = UINT64_MAX,
		.max_cq = INT_MAX,
		.max_cqe = INT_MAX,
		.max_mr = INT_MAX,
		.max_pd = INT_MAX,
		.max_pkeys = node.ports[node.first_port].pkey_count,
		.phys_port_cnt = node.last_port,
	};
	snprintf(device_attr->fw_ver, sizeof(device_attr->fw_ver), "%s", node.firmware);
	return 0;
}

static struct ibv_port_attr port_attributes(const struct attach_port_info *port)
{
	const uint8_t *info = port->info;

	return (struct ibv_port_attr){
		.state = port_info_state(info),
		.max_mtu = port_info_mtu_cap(info),
		.active_mtu = port_info_neighbor_mtu(info),
		.gid_tbl_len = port_info_guid_cap(info),
		.port_cap_flags = port_info_capabilities(info),
		.max_msg_sz = MAX_MESSAGE_SIZE,
		.bad_pkey_cntr = port_info_pkey_violations(info),
		.qkey_viol_cntr = port_info_qkey_violations(info),
		.pkey_tbl_len = port->pkey_count,
		.lid = port_info_lid(info),
		.sm_lid = port_info_sm_lid(info),
		.lmc = port_info_lmc(info),
		.max_vl_num = port_info_vl_cap(info),
		.sm_sl = port_info_sm_sl(info),
		.subnet_timeout = port_info_subnet_timeout(info),
		.init_type_reply = port_info_init_reply(info),
		.active_width = port_info_width_active(info),
		.active_speed = (uint8_t)SPEED_CODE(MIN(port->speed, SPEED_NDR)),
		.phys_state = port_info_physical_state(info),
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
		.flags = attached_requires_grh() ? IBV_QPF_GRH_REQUIRED : 0,
		.port_cap_flags2 = port_info_capabilities2(info),
	};
}

/* @size is that of the caller's structure, which has grown from release to release. */
static int query_port(struct ibv_context *context, uint8_t number, struct ibv_port_attr *out,
		      size_t size)
{
	struct attach_port_info port;
	struct ibv_port_attr attributes;
	int result = describe_port(context, number, &port);

	if (result)
		return result;
	attributes = port_attributes(&port);
	memset(out, 0, size);
	memcpy(out, &attributes, MIN(size, sizeof(attributes)));
	if (size >= WIDE_SPEED_OFFSET + sizeof(uint32_t))
		memcpy((char *)out + WIDE_SPEED_OFFSET, &(uint32_t){ SPEED_CODE(port.speed) },
		       sizeof(uint32_t));
	return 0;
}

int(ibv_query_port)(struct ibv_context *context, uint8_t port_num,
		    struct _compat_ibv_port_attr *port_attr)
{
	return query_port(context, port_num, (struct ibv_port_attr *)port_attr,
			  offsetof(struct ibv_port_attr, port_cap_flags2));
}

void verbs_offer_queries(struct verbs_context *verbs)
{
	verbs->query_port = query_port;
}

static struct ibv_gid_entry gid_entry(const struct attach_port_info *port, uint32_t number,
				      uint32_t index)
{
	return (struct ibv_gid_entry){
		.gid.global = { htobe64(port_info_gid_prefix(port->info)), port->guids[index] },
		.gid_index = index,
		.port_num = number,
		.gid_type = IBV_GID_TYPE_IB,
	};
}

static int query_gid(struct ibv_context *context, uint32_t number, uint32_t index,
		     struct ibv_gid_entry *entry)
{
	struct attach_port_info port;
	int result = describe_port(context, number, &port);

	if (result)
		return result;
	if (index >= port_info_guid_cap(port.info))
		return fail(-EINVAL, EINVAL);
	*entry = gid_entry(&port, number, index);
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index, union ibv_gid *gid)
{
	struct ibv_gid_entry entry;

	if (query_gid(context, port_num, index, &entry))
		return -1;
	*gid = entry.gid;
	return 0;
}

int ibv_query_gid_type(struct ibv_context *context, uint8_t port_num, unsigned int index,
		       unsigned int *type)
{
	struct ibv_gid_entry entry;

	*type = 0;
	return query_gid(context, port_num, index, &entry) ? -1 : 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port_num, uint32_t gid_index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_size)
{
	if (flags || entry_size < sizeof(*entry))
		return EINVAL;
	return query_gid(context, port_num, gid_index, entry)
		       ?: (entry->gid.global.interface_id ? 0 : ENODATA);
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t max_entries, uint32_t flags, size_t entry_size)
{
	struct attach_node_info node;
	int result =
		flags || entry_size < sizeof(*entries) ? EINVAL : verbs_describe(context, &node);
	size_t count = 0;

	if (result)
		return -result;
	for (uint32_t number = node.first_port; number <= node.last_port; number++) {
		for (uint32_t i = 0; i < ATTACH_MAX_GUIDS; i++) {
			struct ibv_gid_entry entry = gid_entry(&node.ports[number], number, i);

			if (!entry.gid.global.interface_id)
				continue;
			if (count == max_entries)
				return -EINVAL;
			memcpy((char *)entries + count++ * entry_size, &entry, sizeof(entry));
		}
	}
	return (ssize_t)count;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
	struct attach_port_info port;

	if (describe_port(context, port_num, &port))
		return -1;
	if (index < 0 || index >= port.pkey_count)
		return fail(-EINVAL, -1);
	*pkey = htobe16(port.pkeys[index]);
	return 0;
}

int ibv_get_pkey_index(struct ibv_context *context, uint8_t port_num, __be16 pkey)
{
	struct attach_port_info port;

	if (describe_port(context, port_num, &port))
		return -1;
	for (int i = 0; i < port.pkey_count; i++)
		if (port.pkeys[i] == be16toh(pkey))
			return i;
	return fail(-ENOENT, -1);
}
